"""The transport, the mixer and the two players. Tests wait for what must come, and never for a time."""

import shutil

import numpy as np
import pytest
import soundfile
from result_data import REPAIR, SONG, TONES, in_one_browser, samples

Keys = pytest.importorskip("selenium.webdriver").Keys

PICTURE = "$('#spectrogram').toDataURL()"
STEMS = [f"component-0{number}" for number in range(1, 9)]


def once_it_moves(page, script):
    """The page does this itself, since the sound could end before a slow test came to it."""
    page.read(
        f"void (heard[0].ontimeupdate = (_, [track] = heard) => !track.paused && (track.ontimeupdate = null, {script}))"
    )


def test_a_time_is_clicked_typed_and_stepped(report):
    page = report(SONG)
    page.drag((0.25, 0.5), (0.25, 0.5))
    assert page.read("now") == pytest.approx(4, abs=0.03)
    page.press("t", "0:02,5", Keys.ENTER, Keys.RIGHT, Keys.RIGHT, Keys.LEFT)
    page.press(Keys.RIGHT, holding=Keys.SHIFT)
    assert page.texts("#now") == ["0:07.600"]
    page.press("++++")
    page.click("#back")
    page.press("t", "soon", Keys.ENTER)
    assert page.texts("#now") == ["0:07.595"]

    page.press("t", "15.9", Keys.ENTER, " ")
    page.wait("!isPlaying && now === 16")
    page.read("void (heard[0].onseeking = () => (window.isBack ||= heard[0].currentTime < 15))")
    page.press(" ")
    page.wait("window.isBack")


def test_solo_mute_and_faders_change_what_is_heard_and_drawn(report):
    page = report(SONG)
    whole = page.read(PICTURE)
    page.click(".mute")
    page.painted()
    assert page.heard() == STEMS[1:] and page.read(PICTURE) != whole
    page.click(".solo", 1)
    page.find(".fader input", 1).send_keys(Keys.LEFT * 6)
    assert page.heard() == [STEMS[1]] and page.read("heard[0].volume") == pytest.approx(0.5, abs=0.01)
    page.click("#hear-all")
    page.painted()
    assert page.heard() == ["song"] and page.read(PICTURE) == whole


def test_solo_works_where_volume_is_ignored(report):
    page = report(TONES)
    page.read("tracks.forEach((track) => Object.defineProperty(track, 'volume', {get: () => 1, set() {}}))")  # as iOS
    page.click(".solo", 1)
    assert page.read("tracks.map((track) => track.muted)") == [True, False, True]


def test_eight_stems_play_as_one_and_a_stem_that_stalls_is_brought_back(report):
    page = report(SONG)
    assert page.heard() == ["song"]
    page.click(".solo", 0)
    page.click(".solo", 7)
    page.press("t", "8", Keys.ENTER)
    once_it_moves(page, "track.currentTime = 0, track.onseeking = () => (window.isBack ||= track.currentTime >= 8)")
    page.click("#play")
    page.wait("window.isBack")


@pytest.mark.parametrize("fate", ["moved", "cut"])
def test_the_stems_stand_in_for_an_input_that_is_not_as_it_was(report, tmp_path, fate):
    page = report(TONES, lost=["tones.wav"])
    if fate == "cut":
        soundfile.write(tmp_path / "tones.wav", np.zeros(8000), 8000)
        page.driver.refresh()
    page.wait("heard.length === 2")
    assert page.texts("#trouble") == [""]


def test_a_media_key_is_noticed(report):
    page = report(SONG)
    once_it_moves(page, "track.pause()")
    page.click("#play")
    page.wait("!isPlaying && tracks.every((track) => track.paused)")
    assert page.read("now") < 16
    page.read("void heard[0].play()")
    page.wait("isPlaying || now === 16")


def test_a_selection_loops(report):
    page = report(SONG)
    page.fill("[name=start]", "3")
    page.fill("[name=end]", "3.2")
    page.read(
        "void (window.starts = [], heard[0].addEventListener('seeking', ({target}) => starts.push(target.currentTime)))"
    )
    page.press("l")
    page.wait("starts.length > 2")
    assert page.read("starts.slice(0, 3)") == pytest.approx([3] * 3, abs=0.19)


def test_locked_stems_are_queued_sample_for_sample(report, tmp_path):
    page = report(SONG)
    paths = [tmp_path / f"separated/song/{stem}.wav" for stem in STEMS]
    page.find("#stem-files").send_keys(str(paths[0]))
    page.wait("$('#locking').textContent.includes('Still needed: component-02, ')")
    page.read("void ($('#stem-files').value = '')")
    page.find("#stem-files").send_keys("\n".join(map(str, paths)))
    page.wait("$('#lock').disabled && !tracks.length")
    page.read("""void (window.queue = [], AudioBufferSourceNode.prototype.start = function (at) {
        queue.push([at, [...this.buffer.getChannelData(0).slice(0, 20)]]) })""")
    page.press("t", "8", Keys.ENTER, " ")
    page.wait("queue.length >= 16")
    starts, blocks = zip(*page.read("queue.slice(0, 16)"), strict=True)
    assert len(set(starts[:8])) == len(set(starts[8:])) == 1
    np.testing.assert_allclose(blocks[:8], [samples(path)[8 * 11025 :][:20] for path in paths], atol=1e-7)


@pytest.mark.parametrize(
    "arguments, versions",
    [(REPAIR, ["interview", "clean", "noise"]), ("debleed host.flac guest.flac", ["host", "clean", "bleed"])],
)
def test_original_cleaned_and_removed(report, arguments, versions):
    page = report(arguments)
    for number in 2, 1, 0:
        page.click("#versions button", number)
        assert page.heard() == [versions[number]]
        assert page.texts("#versions [aria-pressed=true]") == [["Original", "Cleaned", "Removed"][number]]


def test_every_missing_stem_is_named_and_the_others_play(report):
    page = report(SONG, lost=[f"separated/song/{stem}.wav" for stem in STEMS[:6]])
    page.wait(f"$('#trouble').textContent.startsWith('Not found: {', '.join(STEMS[:5])}, and {STEMS[5]}. Keep')")
    assert page.heard() == STEMS[6:] and len(page.texts(".silenced")) == 6
    page.click("#play")
    page.wait("heard.every((track) => track.currentTime > 0)")


def test_a_format_that_cannot_be_played_is_not_called_missing(report, tmp_path):
    page = report(TONES)
    shutil.copy(tmp_path / "separated/tones/run.json", tmp_path / "separated/tones/component-01.wav")
    page.driver.refresh()
    (notice,) = page.wait("$('#trouble').textContent && [$('#trouble').textContent]")
    assert notice.startswith("This browser cannot play component-01 (WAV, 16000 Hz, mono). Try another browser")


def test_stems_that_were_not_written_do_not_look_audible(report):
    page = report(f"{TONES} --only component-02")
    assert page.texts(".silenced h4") == ["component-01"] and page.read("$('.solo').disabled")
    assert page.heard() == ["component-02"]


@in_one_browser
def test_a_remix_is_played_in_place_of_its_stems(report):
    page = report(f"{TONES} --gain component-01=-6")
    assert page.heard() == ["remix"] and page.texts(".fader span") == ["−6 dB", "0 dB"]
