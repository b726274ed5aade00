"""Between recordings, which stream, and tapes, which can be read anywhere."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..dsp.tape import Spool, Tape
from ..io.audio.info import AudioInfo
from ..models.reference.blocks import Reached
from .progress import Watched
from .recordings import Recording, Wrapper, blocks_of


def spooled(recording: Recording, groups: Sequence[slice] = (slice(None),)) -> list[Spool]:
    """A copy of each group of its channels."""
    info = recording.info
    spools = [Spool(info.rate, len(range(info.channels)[group])) for group in groups]
    for block in recording.blocks():
        for spool, group in zip(spools, groups, strict=True):
            spool.add(spool.length, block[:, group])
    return spools


def reporting(recording: Recording, stage: str, total: float) -> Reached:
    """Tells whoever watches the recording how far another stage of the work has come."""
    if isinstance(recording, Watched):
        return lambda seconds: recording.progress(stage, min(seconds, total), total)
    return lambda seconds: None


@dataclass
class Taped(Wrapper):
    """A recording whose samples are replaced by the first `length` of a tape."""

    tape: Tape
    length: int

    @property
    def info(self) -> AudioInfo:
        return replace(self.whole.info, frames_hint=self.length)

    def blocks(self, start: int = 0) -> Iterator[np.ndarray]:
        return blocks_of(self.tape, start, self.length)
