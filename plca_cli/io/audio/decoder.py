"""What the decoders have in common."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from typing import Literal

import numpy as np

from .info import AudioInfo
from .mishaps import Mishaps


class NotAudio(Exception):
    """This decoder finds no audio in these bytes."""


class NoSuchTrack(Exception):
    """The recording has fewer audio tracks: `args[0]` of them."""


class Decoder(ABC):
    """One pass over a recording."""

    info: AudioInfo
    mishaps: Mishaps  # complete at the end of the pass
    track, tracks = 1, 1  # which of how many audio tracks
    wide_bits: str | None = None  # what it takes to write its samples, if float32 would round them
    dtype: Literal["float32", "float64"] = "float32"  # of its blocks; one with `wide_bits` can give either

    @abstractmethod
    def blocks(self, frames: int, start: int = 0) -> Iterator[np.ndarray]:
        """Fresh arrays of about `frames` by channels, from frame `start` on."""


def skipping(frames: int, blocks: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
    """`blocks` without their first `frames` frames."""
    for block in blocks:
        if frames < len(block):
            yield block[max(frames, 0) :]
        frames -= len(block)
