"""The steps of `dsp/lulls.py`."""

from typing import NamedTuple

import numpy as np

from .arrays import dense
from .loader import call
from .signatures import check_indices


class Lulls(NamedTuple):
    frames: np.ndarray  # the numbers of those that have any, in order
    depths: np.ndarray  # d: those frames by samples
    heard: np.ndarray  # x: by channels by samples
    weights: np.ndarray  # likewise: a = Σ weights y

    @classmethod
    def none(cls, channels: int, samples: int) -> "Lulls":
        heard = np.empty((0, channels, samples), np.float32)
        return cls(np.empty(0, np.int64), heard[:, 0], heard, heard)

    def within(self, frames: slice) -> "Lulls":
        """Those of a run of frames, numbered from its start."""
        own = slice(*self.frames.searchsorted((frames.start, frames.stop)))
        return Lulls(self.frames[own] - frames.start, self.depths[own], self.heard[own], self.weights[own])


def frame_levels(samples: np.ndarray, weights: np.ndarray, hop: int, block: int) -> tuple[np.ndarray, np.ndarray]:
    """Of channels by samples: each sample's power; and 2 by frames, its weighted sum and its least sum in a block."""
    if min(hop, block) < 1:
        raise ValueError("a hop and a block take a sample at least")
    powers = np.zeros(samples.shape[1], np.float32)
    levels = np.empty((2, max(0, (len(powers) - len(weights)) // hop + 1)), np.float32)
    call("lulls.levels", dense(samples), dense(weights), hop, block, powers, levels)
    return powers, levels


def depths_below(powers: np.ndarray, starts: np.ndarray, limits: np.ndarray, length: int, span: int) -> np.ndarray:
    """Frames by `length`: how far each frame's level, over the `span` just past, lies below its limit, from 0 to 1."""
    check_indices("starts", starts, len(powers) - length + 1)
    if not 1 <= span <= length:
        raise ValueError(f"a span takes from 1 to {length} samples")
    out = np.empty((len(starts), length), np.float32)
    call("lulls.depths", dense(powers), starts, dense(limits), span, np.empty(length), out)
    return out
