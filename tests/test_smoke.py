"""Every command and every library once. CI runs this on the oldest versions that pyproject.toml allows, too."""

import json

import av
import numpy as np
import soundfile

from plca_cli.cli.commands import COMMANDS

RATE = 16_000
TIME = np.arange(3 * RATE) / RATE
LOW, HIGH = 0.3 * np.sin(2 * np.pi * 300 * TIME) * (TIME < 2), 0.3 * np.sin(2 * np.pi * 2000 * TIME) * (TIME > 1)
MIX = LOW + HIGH + 0.003 * np.random.default_rng(0).standard_normal(len(TIME))
LINES = [
    "separate mix.mp3 mix.m4a -k 2 --format flac -o batch",
    "separate mix.flac --sources 2 --model -o blind",
    "separate mix.flac --guide labels.txt --report --events -o guided",
    "denoise mix.m4a --noise 2.1-3 -o clean.wav",
    "denoise mix.flac --guide labels.txt --during 0.5-1 -o fixed.opus",
    "separate mix.flac -k 2 --gain component-01=off -o remix.mp3",
    "separate mix.flac -k 2 --format m4a -o lossy",
    "denoise examples/interview.wav -o speech.wav",
    "separate examples/trio.flac --score examples/trio.mid -o scored",
    "debleed near.wav far.wav -o debled",
    "separate near.wav --known voice=examples/train/low.ogg -o known",
    "learn-dict low.wav -o low.npz",
    "inspect low.npz --plot low.png",
    "separate mix.flac -d low.npz --example high=2.1-3 -o named",
    "evaluate named/mix true --mix mix.flac --json",
]


def encode(path, codec):
    with av.open(str(path), "w") as container:
        stream = container.add_stream(codec, RATE, layout="mono")
        frame = av.AudioFrame.from_ndarray(MIX[None].astype(np.float32), "fltp", "mono")
        frame.rate = RATE
        container.mux([*stream.encode(frame), *stream.encode()])


def test_every_command_runs(plca, tmp_path, examples):
    assert {line.split()[0] for line in LINES} == {command.name for command in COMMANDS}
    (tmp_path / "true").mkdir()
    for name, audio in {"mix.flac": MIX, "low.wav": LOW, "true/low.wav": LOW, "true/high.wav": HIGH}.items():
        soundfile.write(tmp_path / name, audio, RATE)
    (tmp_path / "examples").symlink_to(examples)
    low, high = (soundfile.read(examples / f"train/{name}.ogg", 8 * RATE)[0] for name in ("low", "high"))
    low[5 * RATE :] = high[: 3 * RATE] = 0
    soundfile.write(tmp_path / "near.wav", low + 0.2 * np.roll(high, 50), RATE)
    soundfile.write(tmp_path / "far.wav", high + 0.2 * np.roll(low, 50), RATE)
    encode(tmp_path / "mix.mp3", "mp3")
    encode(tmp_path / "mix.m4a", "aac")
    (tmp_path / "labels.txt").write_text("0 2 low\n\\ 100 1000\n1 3 high\n")

    *_, scores = [plca(*line.split()) for line in LINES]
    assert [score["si_sdr_improvement"] > 10 for score in json.loads(scores.stdout)] == [True, True]
    assert np.corrcoef(soundfile.read(tmp_path / "guided/mix/low.wav")[0], LOW)[0, 1] > 0.9
    assert [abs(soundfile.info(stem).duration - 3) < 0.2 for stem in tmp_path.glob("batch/*/*.flac")] == [True] * 4
    assert (tmp_path / "guided/mix/report.html").exists() and (tmp_path / "low.png").exists()
