"""Making masks, and measuring what they let through."""

from typing import NamedTuple

import numpy as np

from .arrays import dense
from .loader import call

COLUMNS = 512  # worked on together, in the nearest cache


class StemEnergies(NamedTuple):
    by_frame: np.ndarray  # frames by stems by channels
    by_band: np.ndarray  # stems by bands
    tonal: np.ndarray  # for each stem, what bands hold beyond four times the sum of the two that lie two bands away


def shared(values: np.ndarray, exponent: float) -> np.ndarray:
    """`values ** exponent`, scaled to sum to one over the first axis."""
    out, scratch = np.empty(values.shape, np.float32), np.empty((2, COLUMNS), np.float32)
    call("masks.share", dense(values).reshape(len(out), -1), float(exponent), scratch, out.reshape(len(out), -1))
    return out


def stem_energies(masks: np.ndarray, energies: np.ndarray) -> StemEnergies:
    """What `masks` (stems by frames by bands) leave of `energies` (frames by channels by bands)."""
    stems, frames, bands = masks.shape
    shapes = (frames, stems, energies.shape[1]), (stems, bands), (stems,)
    out = StemEnergies(*(np.zeros(shape, np.float32) for shape in shapes))
    call("masks.weigh", dense(masks), dense(energies), dense(energies.sum(1)), np.empty(bands, np.float32), *out)
    return out
