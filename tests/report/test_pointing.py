"""The commands that the page shows, run in a shell as they stand."""

import os
import shutil

import numpy as np
import pytest
from result_data import REPAIR, SONG, TONES, in_one_browser, samples

from plca_cli.io.formats.labels import read_labels

Keys = pytest.importorskip("selenium.webdriver").Keys

HOSTILE = '-<b>it\'s "$(touch x)" `id` !é'


def keep_box(page, start, end, use, name=""):
    page.drag(start, end)
    page.press("b", name, Keys.ENTER)
    page.choose(".box select", use, -1)


def test_examples_and_labels(report, run_shown, show, tmp_path):
    page = report(TONES)
    keep_box(page, (0.1, 0.5), (0.4, 0.5), "example", HOSTILE)
    keep_box(page, (0.5, 0.7), (0.99, 0.9), "label", "high = 1")
    run_shown("separating")
    (labels,) = map(read_labels, tmp_path.glob("labels-*.txt"))
    low, high = (30 * (8000 / 30) ** y for y in (0.7, 0.9))
    assert labels == [("high = 1", *(pytest.approx(value, rel=0.03) for value in (2, 3.96, low, high)))]
    (folder,) = tmp_path.glob("separated/tones-sources-*/tones")
    for name, own, other in (HOSTILE, 1, 3), ("high = 1", 3, 1):
        levels = samples(folder / f"{name}.wav").reshape(8, -1).std(1)
        assert levels[2 * own] > 0.3 and levels[2 * other] < 0.02
    assert not (tmp_path / "x").exists()

    # The next page starts with these boxes, and so with this same request.
    before = page.texts("#separating code")[0].partition(" -o ")[0]
    show(folder)
    assert page.texts("#separating code")[0].partition(" -o ")[0] == before
    assert page.texts("h4") == [HOSTILE, "high = 1", "rest"] and not page.texts("b")
    for refused in "", "Rest", "a/b", ".a", "a=b":
        page.fill(".box .name", refused)
        assert page.read("$('#separating .copy').disabled")


@in_one_browser
def test_noise_and_ranges_to_repair(report, run_shown, tmp_path):
    page = report(REPAIR)
    assert (page.read("now"), page.texts("#selection .time")) == (4, ["0:04", "0:07"])
    page.fill("[name=end]", "5")  # of the run's own range
    keep_box(page, (0.75, 0.5), (0.8, 0.5), "repair")
    assert "--noise 0:00-0:02 --during 0:04-0:05,0:0" in run_shown("denoising")

    # With no noise and with a band, it takes labels.
    page.click(".box .remove")
    page.click(".box .where")
    page.fill("[name=high]", "1k")
    assert "--guide labels-" in run_shown("denoising")
    assert read_labels(next(tmp_path.glob("labels-*.txt")))[0] == ("noise", 4, 5, 0, 1000)
    heard = samples(tmp_path / "interview.wav")
    first, second = map(samples, tmp_path.glob("separated/interview-repaired-*.wav"))
    for repaired in first, second:
        assert set(np.flatnonzero(repaired != heard) // 16000) - {8} == {4, 9}


def test_faders_give_the_mix_that_is_heard(report, run_shown, tmp_path):
    page = report(SONG)
    page.find(".fader input", 1).send_keys(Keys.LEFT * 12)
    page.click(".mute", 4)
    assert "--gain component-02=-12 --gain component-05=off" in run_shown("remix")
    stems = [samples(path) for path in sorted(tmp_path.glob("separated/song/*.wav"))]
    gains = [1, 10 ** (-12 / 20), 1, 1, 0, 1, 1, 1]
    np.testing.assert_allclose(samples(*tmp_path.glob("separated/song-remix-*.wav")), np.dot(gains, stems), atol=1e-5)


@in_one_browser
def test_a_remix_of_one_microphone_needs_them_all(report):
    page = report("debleed host.flac guest.flac")
    page.click("#versions button", 1)
    assert page.texts("#remix code")[0].startswith("plca debleed host.flac guest.flac --gain bleed=off -o separated/")


def test_groups_add_up_the_components_that_were_heard(report, run_shown, tmp_path):
    page = report(SONG)
    heard = [samples(path) for path in sorted(tmp_path.glob("separated/song/*.wav"))]
    page.fill(".group .name", HOSTILE)
    for tick in 0, 1, 3, 4, 8 + 4:  # the last takes a component from the first group
        page.click(".members input", tick)
    run_shown("grouping")
    (second,) = tmp_path.glob("separated/regrouped-*/song/group-2.wav")
    np.testing.assert_allclose(samples(second.with_stem(HOSTILE)), heard[0] + heard[1] + heard[3], atol=1e-6)
    np.testing.assert_allclose(samples(second), heard[4], atol=1e-6)

    page.click(".listen")
    assert page.heard() == ["component-01", "component-02", "component-04"]
    page.click(".listen")
    assert page.heard() == ["song"]
    page.fill(".group .name", "GROUP-2")
    assert page.texts("#grouping code") == ["Two groups have the same name."]


def test_space_plays_after_a_click_and_ticks_after_a_tab(report):
    page = report(SONG)
    page.press("i", "l")  # so that it plays until it is stopped
    page.click(".members input")
    page.press(" ")
    assert page.read("[isPlaying, $('.members input').checked]") == [False, True]
    page.click("#add-group")
    page.press(" ")
    assert page.read("isPlaying") and page.texts(".group .name")[2] == "group-3"
    page.press("a b", Keys.TAB, " ")
    assert page.read("isPlaying") and "--group 'a b=1' " in page.texts("#grouping code")[0]


@pytest.mark.parametrize(
    "name, title",
    [("<img src=x> #?%41&amp;'\" {{ 1 }} <!--<script> 歌 עב",) * 2, (os.fsdecode(b"-caf\xe9\n"), r"-caf\udce9\n")],
    ids=["markup", "undecodable"],
)
@in_one_browser
def test_odd_file_names_stay_text(plca, inputs, show, run_shown, tmp_path, name, title):
    try:
        shutil.copy(inputs / "tones.wav", tmp_path / f"{name}.wav")
    except OSError:
        pytest.skip("this file system refuses the name")
    example = f"--example={HOSTILE}=./{name}.wav@0-1"
    plca("separate", f"./{name}.wav", example, "--prefix", "--format", "flac", "--report", errors="replace")
    (folder,) = tmp_path.glob("separated/*")
    page = show(folder)
    assert page.texts("h1, h4") == [f"{title}.wav", HOSTILE, "rest"] and not page.texts("img, b")
    page.wait("tracks.length === 3 && tracks.every((track) => track.duration === 4)")
    page.click(".solo")
    run_shown("remix")
    (remix,), (stem,) = tmp_path.glob("separated/*.flac"), folder.glob("*<b>*.flac")
    np.testing.assert_allclose(samples(remix), samples(stem), atol=1e-5)


@in_one_browser
def test_what_came_through_a_pipe_gets_no_command_that_would_fail(report):
    page = report("separate tones.wav --guide <(echo 0 2 low)")
    page.click(".mute")
    assert "through a pipe" in page.texts("#remix code")[0] and "--guide labels-" in page.texts("#separating code")[0]


@in_one_browser
def test_a_box_cannot_add_to_a_known_recording_and_a_repair_is_exact(report):
    page = report("separate tones.wav --known same=tones.wav --format mp3")
    keep_box(page, (0.1, 0.5), (0.4, 0.5), "example", "Same")
    assert "Give this example another name" in page.texts("#separating code")[0]
    page.choose(".box select", "repair")
    assert page.texts("#denoising code")[0].endswith(".wav")
