"""Results to look at, each made once, and the browsers that open them."""

import functools
import shlex
import shutil
import subprocess
import sys

import numpy as np
import pytest
import soundfile
from result_data import RATE

# Errors of the page's own scripts, which WebDriver does not pass on.
CATCH_ERRORS = """<script>window.errors = []; onerror = (text) => errors.push(text);
onunhandledrejection = ({reason}) => errors.push(String(reason))</script>"""


def run_in_shell(command, folder):
    script = f'plca() {{ "$0" -m plca_cli "$@" --threads 1; }}; {command}'
    done = subprocess.run(["bash", "-c", script, sys.executable], cwd=folder, capture_output=True, errors="replace")
    assert done.returncode == 0, done.stderr


@pytest.fixture(scope="session")
def inputs(tmp_path_factory, examples):
    folder = tmp_path_factory.mktemp("inputs")
    for name in "forest.flac", "bird.wav", "interview.wav", "host.flac", "guest.flac":
        shutil.copy(examples / name, folder)
    song, rate = soundfile.read(examples / "song.wav")
    soundfile.write(folder / "song.wav", song[:, 0].reshape(-1, 4).mean(1), rate // 4, "FLOAT")
    time = np.arange(4 * RATE) / RATE  # 300 Hz for two seconds, then 3 kHz for two
    soundfile.write(folder / "tones.wav", 0.5 * np.sin(2 * np.pi * np.where(time < 2, 300, 3000) * time), RATE)
    return folder


@pytest.fixture(scope="session")
def made(inputs):
    """From the arguments of a command, to the folder in which it ran. Tests work on copies."""

    @functools.cache
    def make(arguments):
        folder = inputs.with_name(f"made-{make.cache_info().currsize}")
        shutil.copytree(inputs, folder, ignore=lambda _, names: [name for name in names if name not in arguments])
        run_in_shell(f"plca {arguments} --report", folder)
        return folder

    return make


@pytest.fixture(scope="session", params=["chromium", "firefox"])
def browser(request, tmp_path_factory):
    pytest.importorskip("selenium", reason="the page's tests need Selenium")
    from browsers import PROGRAMS, Page, start

    downloads = tmp_path_factory.mktemp("downloads")
    if not (driver := start(request.param, downloads)):
        pytest.skip(f"the page's tests need {request.param} and {PROGRAMS[request.param][1]} on the PATH")
    with driver:
        yield Page(driver, downloads)


@pytest.fixture
def page(browser):
    """It must raise no error."""
    yield browser
    errors = browser.read("window.errors")
    browser.driver.get("about:blank")
    assert errors == []


@pytest.fixture
def show(page):
    def open_page(folder):
        path = folder / "report.html"
        path.write_text(path.read_text("utf-8").replace("<title>", f"{CATCH_ERRORS}<title>", 1), "utf-8")
        page.open(path)
        return page

    return open_page


@pytest.fixture
def report(made, show, tmp_path):
    """Open the page of a command, as if that had been run in the test's folder, less any files that are `lost`."""

    def open_report(arguments, lost=()):
        shutil.copytree(made(arguments), tmp_path, dirs_exist_ok=True)
        for name in lost:
            (tmp_path / name).unlink()
        return show(tmp_path / "separated" / shlex.split(arguments)[1].rpartition(".")[0])

    return open_report


@pytest.fixture
def run_shown(page, tmp_path):
    """Run the command that a panel shows, having saved its labels if it offers any. Returns the command."""

    def run(panel):
        (command,) = page.texts(f"#{panel} code")
        if page.read(f"$('#{panel} .save')?.hidden === false"):
            words = shlex.split(command)
            shutil.move(page.download(f"#{panel} .save", words[words.index("--guide") + 1]), tmp_path)
        run_in_shell(command, tmp_path)
        return command

    return run
