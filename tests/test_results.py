"""Nothing is lost: reruns, refusals, and runs that are cut short."""

import json
import resource
import shutil
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
import soundfile as sf
from test_batch import started

from plca_cli.settings import EVENT_FILES


@pytest.fixture
def done(plca, tmp_path, examples):
    """The folder of a finished run."""
    shutil.copy(examples / "loop.wav", tmp_path)
    plca("separate", "loop.wav", "-k", 3)
    return tmp_path / "separated" / "loop"


def contents(folder):
    return {path.name: (path.read_bytes(), path.stat().st_mtime_ns) for path in folder.iterdir() if path.is_file()}


def test_the_same_run_is_up_to_date(plca, done):
    before = contents(done)
    assert "up to date" in plca("separate", "./loop.wav", "-k", 3, "--threads", 1).stderr
    assert contents(done) == before


def test_a_finished_run_gains_a_report_and_events(plca, done):
    before = contents(done)
    plca("separate", "loop.wav", "-k", 3, "--report", "--events")
    record = json.loads((done / "run.json").read_text())
    assert {"report.html", "events.csv", "component-03.wav"} <= set(record["files"])
    assert record["stems"][0]["file"] == "component-01.wav"
    assert all(contents(done)[name] == before[name] for name in before if name.endswith(".wav"))
    assert "up to date" in plca("separate", "loop.wav", "-k", 3, "--events").stderr
    plca("separate", "loop.wav", "-k", 3, "--events", "--threshold", 0.9)
    assert json.loads((done / "run.json").read_text())["events"]["threshold"] == 0.9

    (done / "labels.txt").write_text("0\t1\tcorrected\n")
    assert "edited" in plca("separate", "loop.wav", "-k", 3, "--events", status=1).stderr
    assert "corrected" in (done / "labels.txt").read_text()


@pytest.mark.parametrize("change", [["-k", 2], ["-k", 3, "--seed", 1], ["-k", 3, "--bits", 16], ["--percussive"]])
def test_another_run_is_refused(plca, done, change):
    before = contents(done)
    message = plca("separate", "loop.wav", *change, status=1).stderr
    assert "-o" in message and "--force" in message
    assert contents(done) == before


def test_a_damaged_stem_is_not_up_to_date(plca, done):
    (done / "component-02.wav").write_bytes(b"")
    assert "--force" in plca("separate", "loop.wav", "-k", 3, status=1).stderr


def test_a_result_gains_the_stems_and_extras_that_it_lacks(plca, tmp_path, done):
    line, folder = ("separate", "loop.wav", "-k", 3, "-o", "later", "--events"), tmp_path / "later" / "loop"
    plca(*line, "--no-audio")
    (folder / "levels.csv").unlink()
    plca(*line, "--only", "component-02")
    assert sorted(contents(folder)) == sorted(["component-02.wav", "run.json", *EVENT_FILES])
    assert contents(folder)["component-02.wav"][0] == contents(done)["component-02.wav"][0]
    plca(*line, status=1)


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
def test_a_full_stdout_is_one_line(tmp_path, done):
    command = f"'{sys.executable}' -m plca_cli separate loop.wav -k 3 --json -q >/dev/full"
    result = subprocess.run(command, shell=True, cwd=tmp_path, capture_output=True, text=True)
    assert (
        result.returncode == 1 and result.stderr.startswith("plca: stdout: No space") and result.stderr.count("\n") == 1
    )


def test_a_changed_input_or_example_is_another_run(plca, tmp_path, done):
    audio, rate = sf.read(tmp_path / "loop.wav")
    sf.write(tmp_path / "clip.wav", audio[:rate], rate)
    plca("separate", "loop.wav", "--example", "x=clip.wav", "-o", "named")
    sf.write(tmp_path / "clip.wav", audio[-rate:], rate)
    plca("separate", "loop.wav", "--example", "x=clip.wav", "-o", "named", status=1)
    sf.write(tmp_path / "loop.wav", audio[::-1], rate)
    plca("separate", "loop.wav", "-k", 3, status=1)


def test_force_leaves_no_stale_stem_and_keeps_other_files(plca, done):
    (done / "notes.txt").write_text("mine")
    plca("separate", "loop.wav", "-k", 2, "--force")
    assert sorted(contents(done)) == ["component-01.wav", "component-02.wav", "notes.txt", "run.json"]


def test_no_input_is_overwritten(plca, tmp_path, done):
    before = contents(done), contents(tmp_path)
    plca("denoise", "loop.wav", "-o", "loop.wav", "-f", status=1)
    with (tmp_path / "loop.wav").open("rb") as redirected:
        plca("denoise", "-", "-o", "loop.wav", "-f", status=1, stdin=redirected)
    plca("learn-dict", "loop.wav", "-o", "loop.wav", "-f", status=1)
    plca("separate", "loop.wav", "--example", f"x={done / 'component-01.wav'}", "-f", status=1)
    assert (contents(done), contents(tmp_path)) == before


def test_a_disk_that_fills_loses_nothing(plca, done):
    before = contents(done)
    limit = lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))  # noqa: E731
    message = plca("separate", "loop.wav", "-k", 2, "-f", status=1, preexec_fn=limit).stderr
    assert "disk" in message and message.count("\n") == 1
    assert contents(done) == before and len(list(done.iterdir())) == len(before)


@pytest.mark.parametrize("stop, status", [(signal.SIGINT, 130), (signal.SIGTERM, 143), (signal.SIGKILL, -9)])
def test_a_run_cut_short_loses_nothing(plca, tmp_path, done, stop, status):
    before = contents(done)
    sf.write(tmp_path / "loop.wav", np.random.default_rng(0).standard_normal(8000 * 900) / 9, 8000)
    with started(tmp_path, "separate", "loop.wav", "-k", 40, "-f", text=False) as run:
        while run.poll() is None and not any(path.stat().st_size for path in done.glob(".*/*/component-40.wav")):
            time.sleep(0.005)
        run.send_signal(stop)
        assert run.wait() == status and b"Traceback" not in run.stderr.read()
    assert {name: held for name, held in contents(done).items() if not name.startswith(".")} == before

    plca("separate", "loop.wav", "-k", 1, "-f")
    assert sorted(path.name for path in done.iterdir()) == ["component-01.wav", "run.json"]


def test_corrected_labels_guide_a_run_into_their_own_folder(plca, done):
    plca("separate", "loop.wav", "-k", 3, "--events")
    (done / "labels.txt").write_text("0\t1\ta: b\n2\t2\tlook\n")
    said = plca("separate", "loop.wav", "--guide", done / "labels.txt", "--events", "--force", "-q").stderr
    assert [line.count("plca: warning: ") for line in said.splitlines()] == [1, 1]
    assert "point marker" in said and "labels.new.txt" in said
    assert "look" in (done / "labels.txt").read_text() and (done / "a: b.wav").exists()
