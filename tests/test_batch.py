"""Many files in one command, on this machine."""

import csv
import gc
import json
import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import psutil
import pytest
import soundfile as sf
from click.testing import CliRunner

from plca_cli import cli
from plca_cli.batch import inputs, worker
from plca_cli.native.threads import available

RATE = 8000
SLOW = ("-k", 2, "--solver", "em", "--iterations", 1500)  # a moment for a short clip, and many seconds for a long one
PATIENCE = 60  # seconds after which a test gives up, rather than hang


def write_clips(folder, *names, seconds=1.0):
    """Two tones that take turns over a little noise, at other pitches in each clip."""
    time = np.arange(int(seconds * RATE)) / RATE
    for number, name in enumerate(names):
        pitch = np.where(time % 0.5 < 0.25, 200, 1500) + 37 * number
        audio = 0.3 * np.sin(2 * np.pi * pitch * time) + np.random.default_rng(number).normal(0, 0.01, len(time))
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        sf.write(folder / name, audio, RATE)


def stems_in(folder):
    stems = {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*.wav")}
    assert stems
    return stems


def by_input(stdout):
    return {record["input"]["path"]: record for record in map(json.loads, stdout.splitlines())}


def eventually(condition):
    for _ in range(100 * PATIENCE):
        if result := condition():
            return result
        time.sleep(0.01)
    pytest.fail("it never happened")


def working_in(folder, processes):
    """The one of `processes` that holds a result's lock at or under `folder`."""
    for process in processes:
        with suppress(psutil.Error, OSError):
            paths = [Path(file.path) for file in process.open_files()]
            if any(path.name == ".plca-lock" and path.is_relative_to(folder) for path in paths):
                return process
    return None


@contextmanager
def started(folder, *arguments, **options):
    """The command, running in a process group of its own."""
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    command = [sys.executable, "-m", "plca_cli", *map(str, arguments)]
    with subprocess.Popen(
        command,
        cwd=folder,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background shell job ignores it
        **pipes | options,
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def test_each_file_gets_the_stems_of_a_run_alone(plca, tmp_path):
    write_clips(tmp_path, "in/a.wav", "in/deep/b.flac", "c.wav")
    result = plca("separate", "in", "c.wav", "-k", 3, "-j", 2)
    lines = ["c.wav -> separated/c", "in/a.wav -> separated/a", "in/deep/b.flac -> separated/deep/b"]
    assert sorted(result.stdout.splitlines()) == lines
    assert result.stderr == "3 inputs: 3 done\n"
    for path, output in ("in/a.wav", "alone"), ("in/deep/b.flac", "alone/deep"), ("c.wav", "alone"):
        plca("separate", path, "-k", 3, "-o", output)
    assert stems_in(tmp_path / "separated") == stems_in(tmp_path / "alone")


@pytest.mark.parametrize(
    "command", [("denoise", "--noise", "clip.wav"), ("separate", "--example", "tone=clip.wav@0-0.25")]
)
def test_clips_learned_once_give_the_result_of_a_run_alone(plca, tmp_path, command):
    write_clips(tmp_path, "clip.wav", "a.wav", "b.wav")
    batch = by_input(plca(*command, "a.wav", "b.wav", "--json").stdout)
    alone = json.loads(plca(*command, "b.wav", "-o", "alone", "--json").stdout)
    assert stems_in(tmp_path / "separated/b") == stems_in(tmp_path / "alone/b")
    assert batch["b.wav"]["fingerprint"] == alone["fingerprint"]


def test_bad_inputs_fail_alone_and_a_second_run_does_what_is_left(plca, tmp_path):
    write_clips(tmp_path, "in/a.wav", "in/c.wav")
    (tmp_path / "in/sub").mkdir()
    (tmp_path / "in/sub/bad.wav").write_text("not audio")
    (tmp_path / "empty").mkdir()
    result = plca("separate", "in", "gone.wav", "empty", "-k", 2, "--json", status=1)
    records = by_input(result.stdout)
    assert {path for path, record in records.items() if "error" in record} == {"in/sub/bad.wav", "gone.wav", "empty"}
    assert "plca: gone.wav: no such file" in result.stderr
    assert result.stderr.endswith("5 inputs: 2 done, 3 failed:\n  empty\n  gone.wav\n  in/sub/bad.wav\n")
    assert sorted(path.name for path in (tmp_path / "separated").iterdir()) == ["a", "c"]

    write_clips(tmp_path, "in/sub/bad.wav")
    records = by_input(plca("separate", "in", "-k", 2, "--json").stdout)
    states = {path: record["up_to_date"] for path, record in records.items()}
    assert states == {"in/a.wav": True, "in/c.wav": True, "in/sub/bad.wav": False}


def test_a_killed_worker_fails_only_its_own_file(tmp_path):
    write_clips(tmp_path, "in/long.wav", seconds=600)
    write_clips(tmp_path, "in/x.wav", "in/y.wav", seconds=0.2)
    with started(tmp_path, "separate", "in", *SLOW, "-j", 1) as batch:
        eventually(lambda: working_in(tmp_path / "separated/long", psutil.Process(batch.pid).children())).kill()
        _, errors = batch.communicate(timeout=PATIENCE)
    assert batch.returncode == 1
    assert "in/long.wav: its worker died (Killed" in errors
    assert errors.endswith("3 inputs: 2 done, 1 failed:\n  in/long.wav\n")
    assert sorted(path.name for path in (tmp_path / "separated").iterdir()) == ["x", "y"]


@pytest.mark.parametrize(
    ("send", "number", "status"),
    [
        (os.killpg, signal.SIGINT, 130),
        (os.kill, signal.SIGINT, 130),
        (os.kill, signal.SIGTERM, 143),
        (os.killpg, signal.SIGTERM, 143),
        (os.kill, signal.SIGKILL, -9),
    ],
)
def test_stopping_the_command_stops_its_workers_and_leaves_nothing(tmp_path, send, number, status):
    write_clips(tmp_path, "in/a.wav", "in/b.wav", "in/c.wav", seconds=5)
    with started(tmp_path, "separate", "in", "-k", 100, "--solver", "em", "--iterations", 100_000, "-j", 2) as batch:
        for name in "ab":
            eventually((tmp_path / "separated" / name / ".plca-work/new").exists)
        send(batch.pid, number)
        output, errors = batch.communicate(timeout=PATIENCE)  # the workers hold these pipes until they end
    assert (batch.returncode, output, errors.strip()) == (status, "", "")
    assert not list(tmp_path.glob("separated/*"))
    assert number == signal.SIGKILL or not (tmp_path / "separated").exists()


def test_a_closed_pipe_ends_the_batch_quietly(tmp_path):
    write_clips(tmp_path, *(f"in/{number}.wav" for number in range(8)))
    with started(tmp_path, "separate", "in", "-k", 2, "-j", 2) as batch:
        batch.stdout.close()
        assert (batch.stderr.read(), batch.wait()) == ("", 1)
    assert 1 <= len(list(tmp_path.glob("separated/*/run.json"))) < 8
    assert not list(tmp_path.rglob(".plca*"))


def test_stdin_is_left_for_the_shell_loop(plca, tmp_path):
    write_clips(tmp_path, "a.wav", "b.wav")
    (tmp_path / "list").write_text("next.wav\n")
    with (tmp_path / "list").open() as names:
        result = plca("separate", "a.wav", "b.wav", "-k", 2, "-q", stdin=names)
        assert names.read() == "next.wav\n"
    assert result.stdout == result.stderr == ""


def test_a_terminal_gets_one_bar_for_the_batch(tmp_path):
    termios = pytest.importorskip("termios")
    write_clips(tmp_path, "a.wav", "b.wav")
    screen, terminal = os.openpty()
    termios.tcsetwinsize(terminal, (24, 80))
    shown = b""
    with started(tmp_path, "separate", "a.wav", "b.wav", "-k", 2, stderr=terminal), os.fdopen(screen, "rb", 0) as file:
        os.close(terminal)
        with suppress(OSError):  # how Linux ends a terminal
            while text := file.read(4096):
                shown += text
    assert b"0/2" in shown and b"2/2" in shown and b"fitting" not in shown


@pytest.mark.skipif(sys.platform != "linux", reason="only a forked worker inherits the spy")
@pytest.mark.parametrize(
    ("options", "variable", "workers", "threads"),
    [(["--threads", "4"], "1", 2, 2), (["--threads", "4", "-j", "1"], "1", 1, 4), ([], "1", 1, 1)],
)
def test_thread_limits_cover_the_whole_batch(tmp_path, monkeypatch, options, variable, workers, threads):
    write_clips(tmp_path, "a.wav", "b.wav")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("OMP_NUM_THREADS", variable)
    run = inputs.separate_file
    monkeypatch.setattr(inputs, "separate_file", lambda *all: run(*all) | {"by": os.getpid(), "threads": available()})
    result = CliRunner().invoke(cli.plca, ["separate", "a.wav", "b.wav", "-k", "2", "--json", *options])
    records = by_input(result.stdout).values()
    assert len({record["by"] for record in records}) == workers
    assert [record["threads"] for record in records] == [threads, threads]


@pytest.mark.skipif(sys.platform != "linux", reason="only a forked worker inherits garbage")
def test_a_worker_leaves_its_parents_garbage_alone(tmp_path, monkeypatch):
    """Collecting the decoder of a compressed example would hang it."""

    class Decoder:
        def __del__(self):
            (tmp_path / f"freed-by-{os.getpid()}").touch()

    write_clips(tmp_path, "a.wav", "b.wav")
    monkeypatch.chdir(tmp_path)
    run = inputs.separate_file
    monkeypatch.setattr(inputs, "separate_file", lambda *all: run(*all) | {"collected": gc.collect()})
    gc.disable()
    try:
        garbage = Decoder()
        garbage.cycle = garbage
        del garbage
        assert CliRunner().invoke(cli.plca, ["separate", "a.wav", "b.wav", "-k", "2", "-j", "1"]).exit_code == 0
    finally:
        gc.enable()
    gc.collect()
    assert [path.name for path in tmp_path.glob("freed-*")] == [f"freed-by-{os.getpid()}"]


def test_spawned_workers_give_the_same_stems(plca, tmp_path, monkeypatch):
    """As on macOS and Windows."""
    write_clips(tmp_path, "a.wav", "b.wav")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(worker, "Process", worker.multiprocessing.get_context("spawn").Process)
    CliRunner().invoke(cli.plca, ["separate", "a.wav", "b.wav", "-k", "2", "-j", "1", "-o", "spawned"])
    plca("separate", "a.wav", "b.wav", "-k", 2)
    assert stems_in(tmp_path / "spawned") == stems_in(tmp_path / "separated")


def test_events_are_joined_in_input_order(plca, tmp_path):
    def rows(folder):
        with (tmp_path / folder / "events.csv").open(encoding="utf-8-sig", newline="") as file:
            return list(csv.reader(file))

    write_clips(tmp_path, "b.wav", "a.wav")
    write_clips(tmp_path, "c.wav", seconds=2)
    options = "-k", 2, "--events", "--no-audio"
    plca("separate", "b.wav", "a.wav", *options)
    plca("separate", "b.wav", "gone.wav", "c.wav", "a.wav", *options, status=1)
    header, *events = rows("separated")
    assert header == ["file", "source", "start", "end", "score", "low_hz", "high_hz"]
    assert events == [row for name in "bca" for row in rows(f"separated/{name}")[1:]]
    assert list(dict.fromkeys(row[0] for row in events)) == ["b.wav", "c.wav", "a.wav"]

    table = tmp_path / "separated/events.csv"
    written = table.read_bytes()
    assert written.startswith(b"\xef\xbb\xbf")
    table.write_bytes(written + b"my note")
    assert "edited" in plca("separate", "b.wav", "a.wav", *options, status=1).stderr
    assert table.read_bytes() == written + b"my note"
    (tmp_path / "separated/a/labels.txt").write_text("0\t1\tcorrected\n")
    said = plca("separate", "b.wav", "c.wav", "a.wav", *options, "--force", "-q").stderr
    assert "events.new.csv" in said and "labels.new.txt" in said
    assert "corrected" in (tmp_path / "separated/a/labels.txt").read_text()
    assert table.read_bytes() == written + b"my note"
    assert table.with_name("events.new.csv").read_bytes() == written


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        ("denoise in --noise 0-1", "FILE@RANGE"),
        ("separate in/a.wav in/b.wav --example tone=0-1", "FILE@RANGE"),
        ("separate in --guide labels.txt", "its own labels"),
        ("denoise in -o clean.wav", "give -o a folder"),
        ("denoise in/a.wav in/b.wav -o -", "give -o a folder"),
        ("separate in/a.wav -", "the only input"),
        ("separate in -j 0", "from 1 to"),
        ("separate in --threads 0", "from 1 to"),
        ("separate - --scheduler tcp://127.0.0.1:1", "cannot reach a pipe"),
    ],
)
def test_usage_errors(plca, tmp_path, arguments, advice):
    write_clips(tmp_path, "in/a.wav", "in/b.wav")
    (tmp_path / "labels.txt").write_text("0\t1\ttone\n")
    (line,) = plca(*arguments.split(), status=2).stderr.splitlines()
    assert advice in line
    assert not (tmp_path / "separated").exists()
