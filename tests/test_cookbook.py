"""The cookbook's commands, as printed, write the files that it promises. Floors are 3 to 6 dB under the scores."""

import csv
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

from plca_cli.analysis.metrics import si_sdr
from plca_cli.io.audio.reader import AudioFile

ROOT = Path(__file__).parents[1]
JOBS = dict(re.findall(r"^## (.*)\n((?:(?!## ).*\n)*)", (ROOT / "docs/cookbook.md").read_text(encoding="utf-8"), re.M))
RATE = 16_000  # of the examples with speech

# For each job, its files: the input, the true stems that should be in the file with their gains, and the floor.
WANTED = {
    "An episode with two microphones": {"episode/host/clean.wav": ("host.flac", {"host-stems/clean": 1}, 30)},
    "A siren in a take": {
        "fixed.wav": ("take.flac", {"take-stems/clean": 1}, 10),
        "fixed-by-labels.wav": ("take.flac", {"take-stems/clean": 1}, 9),
    },
    "A play-along": {
        "play-along.mp3": ("trio.flac", {"trio-stems/flute": 1, "trio-stems/bassoon": 1}, 11),
        "no-flute.m4a": ("song.wav", {"stems/drums": 1, "stems/bass": 1, "stems/piano": 1}, 10),
    },
    "A drum loop": {
        "new-loop.wav": ("loop.wav", {"loop-stems/kick": 1, "loop-stems/snare": 0.5}, 10),
        "kick.wav": ("loop.wav", {"loop-stems/kick": 1}, 15),
    },
    "A noisy interview": {"interview.m4a": ("interview.wav", {"interview-stems/clean": 1}, 4)},
    "A song behind a voice": {"voice.flac": ("voiceover.flac", {"voiceover-stems/rest": 1}, 25)},
    "One of two speakers": {"high.wav": ("talk.wav", {"talk-stems/high": 1}, 8)},
}


def read(path):
    return np.concatenate(list(AudioFile(Path(path)).blocks()))


def commands(job, program):
    lines = "".join(re.findall(r"```sh\n(.*?)```", JOBS[job], re.DOTALL)).replace("\\\n", "").splitlines()
    assert {line.split()[0] for line in lines} <= {"plca", "ffmpeg"}
    return [line.removeprefix(program) for line in lines if line.startswith(program)]


@pytest.fixture
def cook(typed):
    Path("examples").symlink_to(ROOT / "examples")

    def run(job):
        for line in commands(job, "plca"):
            assert typed(line).exit_code == 0

    return run


def test_every_job_is_scored():
    assert {*JOBS} == {*WANTED, "A survey"}


@pytest.mark.parametrize("job", WANTED)
def test_a_job_ends_in_its_file(cook, examples, job):
    cook(job)
    for name, (mix, stems, floor) in WANTED[job].items():
        result, truth = read(name), sum(gain * read(examples / f"{stem}.flac") for stem, gain in stems.items())
        assert result.shape == truth.shape
        assert si_sdr(result, truth) - si_sdr(read(examples / mix), truth) > floor, name
        assert result.std() == pytest.approx(truth.std(), rel=0.25), name


@pytest.mark.skipif(not shutil.which("ffmpeg"), reason="the last step needs the ffmpeg program")
def test_the_episode_has_each_voice_once_and_on_time(cook, examples):
    cook(job := "An episode with two microphones")
    (line,) = commands(job, "ffmpeg")
    subprocess.run(["ffmpeg", *shlex.split(line)], check=True, capture_output=True, stdin=subprocess.DEVNULL)
    late = np.pad(read(examples / "guest.flac"), ((round(1.25 * RATE), 0), (0, 0)))
    episode, host = read("episode.mp3"), read(examples / "host-stems/clean.flac")
    host_alone, guest_alone = slice(2 * RATE, 4 * RATE), slice(6 * RATE, 9 * RATE)
    for truth, turn in (host, host_alone), (late, guest_alone):
        assert si_sdr(episode[turn], truth[turn]) > 13  # with the bleed left in, the guest has 4


def test_the_survey_lists_each_call_and_has_its_clip(cook, examples):
    cook("A survey")
    with Path("survey/forest/events.csv").open(encoding="utf-8-sig") as table:
        birds = [row for row in csv.DictReader(table) if row["source"] == "bird"]
    found = np.array([[float(row[key]) for key in ("start", "end", "low_hz", "high_hz")] for row in birds])
    np.testing.assert_allclose(found[:, :2], np.loadtxt(examples / "forest-calls.txt", usecols=(0, 1)), atol=0.3)
    assert (found[:, 2:] > 2000).all() and (found[:, 2] < 3500).all() and (found[:, 3] > 3500).all()
    lengths = np.array([len(read(clip)) / RATE for clip in sorted(Path("survey/forest/clips").glob("bird-*.wav"))])
    np.testing.assert_allclose(lengths, found[:, 1] - found[:, 0] + 0.5, atol=0.01)
    assert Path("survey/forest/selections.txt").read_text(encoding="utf-8").count("\tbird") == len(birds)
