"""Audio on stdin and stdout."""

import io
import os
import signal
import subprocess
import sys
import threading

import numpy as np
import pytest
import soundfile as sf
from test_batch import PATIENCE, eventually, started, stems_in, write_clips

from plca_cli.io.audio import pcm
from plca_cli.io.audio.info import AudioInfo
from plca_cli.io.audio.wav_header import build_header

ONE_STEM = ("-k", 2, "--only", "component-01")


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    """The command's temporary folder, which every test must leave empty."""
    folder = tmp_path / "scratch"
    folder.mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    yield folder
    assert not list(folder.iterdir())


@pytest.fixture
def clip(tmp_path):
    write_clips(tmp_path, "clip.wav", seconds=10)
    return (tmp_path / "clip.wav").read_bytes()


@pytest.fixture(scope="module")
def voices(examples, tmp_path_factory):
    """Options that make the command a filter for the low voice of talk.wav."""
    folder = tmp_path_factory.mktemp("voices")
    for name in "low", "high":
        learn = ["learn-dict", f"{examples}/train/{name}.ogg@0-12", "-k", "24", "-o", folder / f"{name}.npz"]
        subprocess.run([sys.executable, "-m", "plca_cli", *learn], check=True, capture_output=True)
    return ["-d", str(folder / "low.npz"), "-d", str(folder / "high.npz"), "--no-rest", "--only", "low"]


def endless_wav(audio, rate):
    return build_header(AudioInfo(rate, 1), pcm.ENCODING_OF_BITS["float"], None), audio.astype("<f4").tobytes()


def test_stdin_gives_the_stems_of_the_file(plca, tmp_path, clip):
    plca("separate", "-", "-k", 2, input=clip, text=False)
    plca("separate", "clip.wav", "-k", 2)
    assert stems_in(tmp_path / "separated/stdin") == stems_in(tmp_path / "separated/clip")
    assert '"path": "stdin"' in (tmp_path / "separated/stdin/run.json").read_text()


def test_a_named_pipe_is_read_like_stdin(plca, tmp_path, clip):
    os.mkfifo(tmp_path / "pipe")
    threading.Thread(target=(tmp_path / "pipe").write_bytes, args=[clip], daemon=True).start()
    plca("separate", "pipe", "-k", 2, "--prefix")
    stems = [sf.read(tmp_path / f"separated/stdin/stdin-component-0{number}.wav")[0] for number in (1, 2)]
    np.testing.assert_allclose(sum(stems), sf.read(io.BytesIO(clip))[0], atol=1e-5)


@pytest.mark.parametrize(
    ("options", "file"), [((), "a.wav"), (("--bits", 16), "a.wav"), (("--format", "flac"), "a.flac")]
)
def test_stdout_gets_exactly_the_stem(plca, tmp_path, clip, options, file):
    plca("separate", "clip.wav", *ONE_STEM, *options, "-o", file)
    result = plca("separate", "-", *ONE_STEM, *options, "-o", "-", input=clip, text=False)
    assert result.stdout == (tmp_path / file).read_bytes()
    assert not (tmp_path / "separated").exists()


@pytest.mark.parametrize(("data", "cause"), [(b"", b"it is empty"), (b"some words" * 99, b"it is not audio")])
def test_bad_stdin_is_named_and_writes_nothing(plca, data, cause):
    result = plca("separate", "-", *ONE_STEM, "-o", "-", input=data, text=False, status=1)
    assert result.stderr.startswith(b"plca: stdin: " + cause)
    assert result.stdout == b""


@pytest.mark.parametrize(("stream", "arguments"), [("stdin", ["-"]), ("stdout", ["clip.wav", "-o", "-"])])
def test_a_terminal_carries_no_audio(tmp_path, clip, stream, arguments):
    screen, terminal = os.openpty()
    with started(tmp_path, "denoise", *arguments, **{stream: terminal}) as process:
        assert process.wait(PATIENCE) == 2
        assert f"{stream} is a terminal" in process.stderr.read()
    os.close(screen)
    os.close(terminal)


@pytest.mark.parametrize(("number", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
def test_an_interrupted_spool_is_removed(tmp_path, scratch, number, status):
    with started(tmp_path, "separate", "-", stdin=subprocess.PIPE) as process:
        eventually(lambda: list(scratch.glob("*/stdin")))
        process.send_signal(number)
        assert process.wait(PATIENCE) == status


def test_a_closed_stdout_ends_quietly(tmp_path, clip):
    with started(tmp_path, "separate", "clip.wav", *ONE_STEM, "-o", "-", text=False) as process:
        assert process.stdout.read(4) == b"RIFF"
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 1)


def test_the_filter_is_within_half_a_decibel_of_the_file_result(plca, tmp_path, examples, voices):
    def score(estimate):
        target = truth * (estimate @ truth) / (truth @ truth)
        return 10 * np.log10(np.sum(target**2) / np.sum((estimate - target) ** 2))

    (mix, rate), (truth, _) = sf.read(examples / "talk.wav"), sf.read(examples / "talk-stems/low.flac")
    header, samples = endless_wav(mix, rate)
    plca("separate", examples / "talk.wav", *voices, "-o", "low.wav")
    piped = plca("separate", "-", *voices, "-o", "-", input=header + samples, text=False).stdout
    assert piped.startswith(header)
    filtered = score(np.frombuffer(piped[len(header) :], "<f4"))
    assert filtered == pytest.approx(score(sf.read(tmp_path / "low.wav")[0]), abs=0.5)
    assert filtered > score(mix) + 2


def test_the_filter_is_never_two_seconds_behind(tmp_path, examples, voices):
    """Whether the audio trickles in, or comes in a rush and then pauses."""
    mix, rate = sf.read(examples / "talk.wav")
    header, samples = endless_wav(mix, rate)
    written, sent = tmp_path / "stdout", 0
    command = "separate", "-", *voices, "-o", "-"
    with written.open("wb") as stdout, started(tmp_path, *command, stdin=subprocess.PIPE, stdout=stdout) as process:
        for seconds in 2.2, 0.3, 0.3, 0.3, 5, 0.3, 99:
            stop = min(sent + 4 * round(seconds * rate), len(header + samples))
            process.stdin.buffer.write((header + samples)[sent:stop])
            process.stdin.flush()
            sent = stop
            eventually(lambda: stop - written.stat().st_size < 4 * 2 * rate)  # noqa: B023
        process.stdin.close()
        assert process.wait(PATIENCE) == 0
    assert written.stat().st_size == len(header + samples)


def test_ctrl_c_ends_a_filter_that_waits_for_input(tmp_path, voices):
    with started(tmp_path, "separate", "-", *voices, "-o", "-", stdin=subprocess.PIPE, text=False) as process:
        process.stdin.write(b"".join(endless_wav(np.zeros(32_000), 16_000)))
        process.stdin.flush()
        assert len(process.stdout.read(999)) == 999
        process.send_signal(signal.SIGINT)
        assert (process.wait(PATIENCE), process.stderr.read().strip()) == (130, b"")


def test_the_filter_answers_on_an_open_pipe_and_ends_quietly_with_its_reader(tmp_path, examples, voices):
    mix, rate = sf.read(examples / "talk.wav", frames=32_000)
    header, samples = endless_wav(mix, rate)
    command = "separate", "-", *voices, "-o", "-"
    with started(tmp_path, *command, stdin=subprocess.PIPE, text=False, bufsize=0) as process:
        process.stdin.write(header + samples)
        heard = b""
        while len(heard) <= len(header):
            heard += process.stdout.read(4096) or pytest.fail("the filter ended")
        process.stdout.close()
        with pytest.raises(BrokenPipeError):
            for _ in range(100):
                process.stdin.write(samples)
        assert (process.stderr.read(), process.wait()) == (b"", 1)
