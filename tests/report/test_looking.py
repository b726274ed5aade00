"""Zoom, events, layout, and what the page remembers."""

import json

import numpy as np
import pytest
import soundfile
from result_data import CALL_HZ, CALL_SECONDS, FOREST, REPAIR, SONG, TONES, in_one_browser, write_long_page

from plca_cli.io.formats.events import read_events

Keys = pytest.importorskip("selenium.webdriver").Keys

# Where the spectrogram is brightest, as fractions from its bottom left, and how much of its width is nearly as bright.
BRIGHTEST = """(() => {
  const canvas = $("#spectrogram"), { width, height } = canvas;
  const pixels = canvas.getContext("2d").getImageData(0, 0, width, height).data;
  const light = (i) => pixels[4 * i] + pixels[4 * i + 1] + pixels[4 * i + 2];
  let best = 0;
  for (let i = 0; i < width * height; i++) if (light(i) > light(best)) best = i;
  const line = Math.floor(best / width);
  const lit = [...Array(width).keys()].filter((x) => light(line * width + x) > 0.7 * light(best));
  return [best % width / width, 1 - line / height, lit.length / width];
})()"""
IN_VIEW = (
    "document.elementFromPoint(innerWidth / 2, $('#viewer .plot').getBoundingClientRect().top + 9)?.id === 'marks'"
)


@pytest.fixture(scope="module")
def hour(made, tmp_path_factory):
    folder = tmp_path_factory.mktemp("hour")
    write_long_page(folder, json.loads((made(TONES) / "separated/tones/run.json").read_text()), 4, 3600)
    return folder


def test_one_call_in_an_hour(hour, show, tmp_path):
    assert (hour / "report.html").stat().st_size < 5e6
    (tmp_path / "report.html").write_bytes((hour / "report.html").read_bytes())
    (tmp_path / "report-tiles").symlink_to(hour / "report-tiles")
    page = show(tmp_path)
    assert page.read(BRIGHTEST)[0] == pytest.approx(CALL_SECONDS / 3600, abs=0.005)
    edges = {"start": CALL_SECONDS - 0.5, "end": CALL_SECONDS + 0.5, "low": CALL_HZ / 1.5, "high": CALL_HZ * 1.5}
    for edge, value in edges.items():
        page.fill(f"[name={edge}]", str(value))
    page.press("z")
    page.painted()
    assert page.read(BRIGHTEST) == pytest.approx([0.5, 0.5, 0.03], abs=0.035)
    assert "33:20.0" in page.texts("#viewer .across span") and "3k" in page.texts("#viewer .up span")

    (tmp_path / "report-tiles").unlink()
    page.driver.refresh()
    page.wait("$('#trouble').textContent.includes('without the folder “report-tiles”')")


def test_events_are_marked_listed_and_played(report, tmp_path):
    page = report(FOREST)
    events = read_events(tmp_path / "separated/forest/events.csv")
    assert page.texts(".event .score") == [f"{event.score:.2f}" for event in events]
    assert f"{len(events)} times from 0:0{events[0].start:.1f}"[:-1] in page.texts(".stem")[0]
    marks = "(x => $('#marks').getContext('2d').getImageData(x / 40 * $('#marks').width, 2, 1, 1).data[3])"
    assert page.read(f"arguments[0].map({marks})", [events[1].start + 0.3, events[1].start - 1]) == [255, 0]

    page.click(".event", 2)
    page.wait(f"!isPlaying && now > {events[2].end}")
    assert page.read("now") < events[2].end + 0.2
    for key, number in ("n", 3), ("p", 2), ("p", 1):
        page.press(key)
        assert page.read("$('.event[aria-current=true]').value") == str(number)
    page.choose("#event-order", "1")
    assert page.texts(".event .score") == sorted(f"{event.score:.2f}" for event in events)


def test_reload_and_back_lose_nothing(report):
    page = report(SONG)
    page.click(".members input", 2)
    page.fill(".group .name", "bass")
    page.click(".solo", 4)
    page.drag((0.2, 0.3), (0.4, 0.6))
    page.press("b", "dog", Keys.ENTER, "z", "t", "5.5", Keys.ENTER)

    def shown():
        page.painted()
        return page.texts("code, input[type=text], #viewer .across"), page.heard(), page.read("now")

    before = shown()
    assert before[1:] == (["component-05"], 5.5) and "--group bass=3" in "".join(before[0])
    page.driver.refresh()
    assert shown() == before
    page.driver.get("about:blank")
    page.driver.back()
    assert shown() == before
    page.click("#start-over")
    page.driver.switch_to.alert.accept()
    page.wait("now === 0 && heard[0]?.src.endsWith('song.wav') && !$('.box')")


def test_the_spectrogram_stays_in_view(report):
    page = report(SONG)
    page.click(".solo", 7)
    assert page.read("scrollY") > 200 and page.read(IN_VIEW)


@pytest.mark.parametrize("arguments", [SONG, REPAIR, FOREST])
def test_a_phone(report, tmp_path, arguments):
    page = report(arguments)
    page.open_in_frame(next(tmp_path.glob("separated/*/report.html")), 340, 600)
    sizes = "$$('button, select, summary, input:not(#finds-events)').map((one) => one.getBoundingClientRect())"
    assert page.read(f"{sizes}.filter(({{width, height}}) => width && Math.min(width, height) < 43.5).length") == 0
    assert page.read("document.documentElement.scrollWidth <= document.documentElement.clientWidth")
    page.click(".solo", -1)
    assert page.read(IN_VIEW)


@pytest.mark.parametrize("samples", [1, 8000])
@in_one_browser
def test_silence(inputs, report, samples):
    soundfile.write(inputs / f"silence-{samples}.wav", np.zeros(samples), 8000)
    page = report(f"separate silence-{samples}.wav -k 2")
    page.press("+", "-", "i", "z")
    page.painted()
    assert page.texts(".character") == ["silent"] * 2


@in_one_browser
@pytest.mark.parametrize(
    "options, stems, tracks, ticks",
    [("-k 1", 1, 1, 0), ("-k 3 --group low=1,3", 2, 3, 4), ("-k 200 --iterations 2 --no-audio", 200, 0, 400)],
)
def test_other_kinds_of_run(report, options, stems, tracks, ticks):
    page = report(f"separate tones.wav {options}")
    counted = "['path.mean', 'path.share', 'audio', '.members input'].map((selector) => $$(selector).length)"
    assert page.read(counted) == [stems, stems, tracks, ticks]
    assert page.read("$('#play').hidden") == (not tracks)
