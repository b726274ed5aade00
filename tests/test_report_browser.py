"""The page in use, opened from disk in headless Chromium."""

import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
import soundfile

playwright = pytest.importorskip("playwright.sync_api", reason="the page's tests need Playwright")
expect = playwright.expect

TIMES = "[...document.querySelectorAll('audio')].map(track => track.currentTime)"
MUTED = "[...document.querySelectorAll('audio')].map(track => track.volume < 1e-6)"


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("the page's tests need chromium on the PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium)


@pytest.fixture
def report(browser, plca, tmp_path, examples):
    """Run a command with --report, and open its page, which must raise no error and load only its stems."""
    shutil.copy(examples / "song.wav", tmp_path)
    page, errors, requests = browser.new_page(), [], []
    page.on("pageerror", lambda error: errors.append(error))
    page.on("request", lambda request: requests.append(request.url))

    def run(*arguments):
        plca(*arguments, "--report", errors="replace")
        (path,) = tmp_path.glob("separated/*/report.html")
        page.goto(path.as_uri())
        return page

    yield run
    page.close()
    assert not errors
    assert all(url.startswith("file:") for url in requests)


def play(page, until, tracks):
    page.get_by_role("button", name="Play").click()
    page.wait_for_function(f"{TIMES}.filter(time => time > {until}).length === {tracks}")


def make_group(page, number, name, components):
    group = page.locator(".group").nth(number)
    group.get_by_role("textbox").fill(name)
    for component in components:
        group.get_by_role("checkbox").nth(component - 1).check()
    return group


def run_shown_command(page, folder):
    script = f'plca() {{ "$0" -m plca_cli "$@"; }}; {page.locator("#command").text_content()}'
    subprocess.run(["bash", "-c", script, sys.executable], cwd=folder, check=True)


def read(path):
    with path.open("rb") as file:
        return soundfile.read(file)[0]


def test_the_transport_moves_every_stem(report):
    page = report("separate", "song.wav", "-k", 3)
    plot = page.locator("#mixture .plot")
    box = plot.bounding_box()
    plot.click(position={"x": box["width"] / 4, "y": 50})
    assert page.evaluate(TIMES) == pytest.approx([4] * 3, abs=0.05)

    play(page, until=4.5, tracks=3)
    page.evaluate("document.querySelector('audio').currentTime -= 2")  # as if it had stalled
    page.wait_for_function(f"Math.max(...{TIMES}) - Math.min(...{TIMES}) < 0.02")
    page.get_by_role("button", name="Pause").click()
    time = page.evaluate(TIMES)[0]
    assert time > 4.5
    assert (plot.locator(".playhead").bounding_box()["x"] - box["x"]) / box["width"] == pytest.approx(
        time / 16, abs=0.01
    )

    page.get_by_role("slider").fill("15.8")
    page.get_by_role("button", name="Play").click()
    page.wait_for_function(f"{TIMES}.includes(16)")
    page.get_by_role("button", name="Play").click()
    page.wait_for_function(f"{TIMES}.every(time => time > 0 && time < 15)")


def test_solo_and_mute_change_what_is_heard_and_drawn(report):
    page = report("separate", "song.wav", "-k", 3)
    picture = "document.querySelector('canvas').toDataURL()"
    whole = page.evaluate(picture)
    page.get_by_label("Mute component-01").click()
    assert page.evaluate(MUTED) == [True, False, False]
    assert page.evaluate(picture) != whole
    page.get_by_label("Solo component-02").click()
    assert page.evaluate(MUTED) == [True, False, True]
    make_group(page, 0, "ends", [1, 3]).get_by_role("button").click()
    assert page.evaluate(MUTED) == [False, True, False]
    page.get_by_role("button", name="Hear all").click()
    assert (page.evaluate(MUTED), page.evaluate(picture)) == ([False] * 3, whole)


def test_keyboard_in_a_narrow_window(report):
    page = report("separate", "song.wav", "-k", 2)
    page.set_viewport_size({"width": 320, "height": 600})
    assert page.evaluate("document.documentElement.scrollWidth") == 320
    for key in "ArrowRight", "ArrowRight", "ArrowLeft":
        page.keyboard.press(key)
    assert page.evaluate(TIMES) == [5, 5]
    page.keyboard.press("Space")
    page.wait_for_function(f"{TIMES}.every(time => time > 5)")
    for key in "Tab", "Tab", "Tab", "Space":
        page.keyboard.press(key)
    assert page.evaluate(MUTED) == [False, True]
    page.get_by_role("checkbox").first.press("Space")
    expect(page.locator("#command")).to_contain_text("--group group-1=1 ")


def test_the_shown_command_adds_up_the_components_that_were_heard(report, tmp_path):
    page = report("separate", "song.wav", "-k", 5, "--seed", 3, "--window", 60, "--mask-power", 1.5, "--iterations", 9)
    heard = [read(tmp_path / f"separated/song/component-0{number}.wav") for number in range(1, 6)]
    name = "-it's $low"
    make_group(page, 0, name, [1, 2, 4, 5])
    run_shown_command(page, tmp_path)
    make_group(page, 1, "top", [5])  # which leaves the first group
    run_shown_command(page, tmp_path)

    (top,) = tmp_path.glob("separated/regrouped-*/song/top.wav")
    np.testing.assert_allclose(read(top.with_stem(name)), heard[0] + heard[1] + heard[3], atol=1e-6)
    np.testing.assert_allclose(read(top), heard[4], atol=1e-6)
    np.testing.assert_array_equal(read(tmp_path / "separated/song/component-01.wav"), heard[0])

    for refused in "", "Rest", "a/b", ".a", "a=b", name.upper():
        make_group(page, 1, refused, [])
        expect(page.get_by_role("button", name="Copy")).to_be_disabled()


@pytest.mark.parametrize(
    "name, title",
    [("<img src=x> #?%41&amp;'\" {{ 1 }} <!--<script> 歌 עב",) * 2, (os.fsdecode(b"caf\xe9\n"), r"caf\udce9\n")],
    ids=["markup", "undecodable"],
)
def test_odd_names_stay_text_and_still_play(report, tmp_path, name, title):
    try:
        (tmp_path / "song.wav").rename(tmp_path / f"{name}.wav")
    except OSError:
        pytest.skip("this file system refuses the name")
    stem = '<b>"x" &lt;#'
    page = report("separate", f"{name}.wav", "-k", 3, "--group", f"{stem}=1,3", "--prefix", "--format", "flac")
    assert page.locator("h1").text_content() == f"{title}.wav"
    assert page.locator("h4").all_text_contents() == [stem, "rest"]
    assert page.locator("img, b").count() == 0
    play(page, until=0, tracks=2)
    make_group(page, 0, "again", [1])
    run_shown_command(page, tmp_path)
    (again,) = tmp_path.glob("separated/regrouped-*/*/again.flac")
    np.testing.assert_allclose(read(again), read(tmp_path / "separated" / name / f"{name}-{stem}.flac"), atol=1e-6)


@pytest.mark.parametrize(
    "arguments, stems, tracks, can_group",
    [
        ("separate song.wav -k 1", 1, 1, False),
        ("separate song.wav -k 3 --only component-02", 3, 1, True),
        ("separate song.wav -k 200 --iterations 2 --no-audio", 200, 0, True),
        ("separate song.wav --percussive", 2, 2, False),
        ("separate song.wav --example flute=0-4 --example band=8-11 --no-rest", 2, 2, False),
        ("denoise song.wav --noise 0-2", 2, 2, False),
    ],
)
def test_every_kind_of_run(report, arguments, stems, tracks, can_group):
    page = report(*arguments.split())
    assert [page.locator(curve).count() for curve in ("path.mean", "path.share")] == [stems, stems]
    assert (page.locator("audio").count(), page.locator("#regrouping").count()) == (tracks, can_group)
    if tracks:
        play(page, until=0, tracks=tracks)
    else:
        expect(page.locator("#transport")).to_be_hidden()


@pytest.mark.parametrize("samples", [1, 8000])
def test_silence(report, tmp_path, samples):
    soundfile.write(tmp_path / "silence.wav", np.zeros(samples), 8000)
    assert report("separate", "silence.wav", "-k", 2).locator(".character").all_text_contents() == ["silent"] * 2


def test_a_missing_stem_is_named_and_the_others_play(report, tmp_path):
    page = report("separate", "song.wav", "-k", 3)
    (tmp_path / "separated/song/component-01.wav").unlink()
    page.reload()
    expect(page.get_by_role("alert")).to_contain_text("component-01 cannot be played")
    play(page, until=0.1, tracks=2)
