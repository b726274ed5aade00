"""Stretches seek, and what would not fit in memory is refused before it is read."""

import numpy as np
import pytest
import soundfile

import plca_cli
from plca_cli import PlcaError, UsageError
from plca_cli.pipeline.fit import fit
from plca_cli.pipeline.memory import require_memory
from plca_cli.pipeline.progress import Watched, unwatched
from plca_cli.pipeline.recordings import ArrayRecording, Kept, Stretch
from plca_cli.pipeline.request import Request
from plca_cli.pipeline.sources import Source
from plca_cli.pipeline.tasks import COMPONENTS, DENOISE, NAMED, TEXTBOOK
from plca_cli.pipeline.to_disk import separate_file
from plca_cli.settings import Settings

pytestmark = pytest.mark.usefixtures("limited")


class Counted(ArrayRecording):
    read = 0

    def blocks(self, start=0):
        for block in super().blocks(start):
            self.read += len(block)
            yield block


def test_a_late_stretch_reads_only_itself():
    ramp = Counted(np.arange(2_000_000), 1000)
    stretch = Stretch.between(Watched(Kept(ramp), "reading", unwatched), 1500, 1500.5)
    assert np.concatenate([*stretch.blocks(100)]).ravel().tolist() == list(range(1_500_100, 1_500_500))
    assert stretch.info.frames_hint == 500 and ramp.read < 200_000


@pytest.mark.parametrize(("room", "folder", "passes"), [(10**7, ".", 1), (10**6, ".", 2), (10**7, "missing", 2)])
def test_a_recording_is_decoded_once_if_a_copy_can_be_kept(tmp_path, monkeypatch, room, folder, passes):
    monkeypatch.setattr("plca_cli.pipeline.recordings.HELD_BYTES", 1000)
    ramp = Counted(np.arange(600_000).reshape(-1, 2), 1000)
    kept = Kept(ramp, folder=tmp_path / folder, room=room)
    next(kept.blocks())  # a glance is no pass
    ramp.read = 0
    for start in 0, 7:
        assert np.array_equal(np.concatenate([*kept.blocks(start)]).ravel(), np.arange(2 * start, 600_000))
    assert round(ramp.read / 300_000) == passes
    kept.discard()
    assert not list(tmp_path.iterdir())


def test_a_stretch_has_a_sample_or_is_refused():
    ramp = ArrayRecording(np.arange(2000), 1000)
    assert [block.tolist() for block in Stretch.between(ramp, 1.0006, 1.0007).blocks()] == [[[1001]]]
    for start in 2, 1e300:
        with pytest.raises(PlcaError, match=r"it ends at 2\.00 s"):
            next(Stretch.between(ramp, start, np.inf).blocks())


@pytest.mark.parametrize(
    "task, channels, rate, settings",
    [
        (COMPONENTS, 64, 768_000, {"window": 2000}),
        (DENOISE, 64, 768_000, {"window": 300}),
        (COMPONENTS, 64, 192_000, {"window": 1000, "hop": 32}),
        (COMPONENTS, 64, 192_000, {"k": 200, "window": 500}),
        (TEXTBOOK, 1, 768_000, {"k": 200, "window": 2000, "groups": (("a", (1,)),)}),
    ],
)
def test_too_large_a_tile_is_refused_unread(task, channels, rate, settings):
    recording = Counted(np.ones((100, channels)), rate)
    with pytest.raises(UsageError, match="GB of memory"):
        fit(recording, Request(task, Settings(**settings)))
    assert not recording.read


def test_nor_is_it_learned_from():
    with pytest.raises(UsageError, match="GB of memory"):
        plca_cli.learn_dictionary(np.ones((100, 64)), 768_000, window=2000)


@pytest.mark.parametrize(
    "task, channels, rate, window",
    [
        *((task, 64, 768_000, None) for task in (COMPONENTS, TEXTBOOK, NAMED)),
        *((task, 8, 96_000, 2000) for task in (COMPONENTS, TEXTBOOK, NAMED)),
        *((DENOISE, *case) for case in [(64, 192_000, None), (16, 768_000, None), (2, 96_000, 2000)]),
    ],
)
def test_real_use_is_within_the_limit(task, channels, rate, window):
    recording = ArrayRecording(np.ones((100, channels)), rate)
    request = Request(task, Settings(window=window), (Source("a"),))
    require_memory(recording, request.grid(recording), request.masks, task.context)


@pytest.mark.parametrize("name", ["take.wav", "take.flac"])
def test_an_input_overwritten_while_stems_are_written_leaves_no_result(tmp_path, name):
    audio, path = np.random.default_rng(0).uniform(-0.5, 0.5, 8000), tmp_path / name
    soundfile.write(path, audio, 8000)

    def overwrite(stage, *_):
        if stage == "writing":
            soundfile.write(path, audio[::2], 8000)

    with pytest.raises(PlcaError, match="changed while"):
        separate_file(path, name, tmp_path / "out", Request(COMPONENTS, Settings(k=2)), overwrite)
    assert not (tmp_path / "out").exists()
