"""Where a guide leaves one named source alone with the rest, the recording holds an example of it."""

from functools import partial

import numpy as np

from ...dsp.grid import resampled
from .discriminator.mixing import Examples
from .guide import Scenes

FEWEST_FRAMES, MOST_FRAMES = 12, 1000


def solo_rows(guide: Scenes, named: int) -> dict[int, np.ndarray]:
    """By source, for the labelled ones that have enough. The first `named` sources are not the rest."""
    present: np.ndarray = guide.gate_of_row[:, :named] > 0
    rows = map(np.flatnonzero, present.T & (present.sum(1) == 1) & ~np.c_[present.all(0)])
    return {source: own[:MOST_FRAMES] for source, own in enumerate(rows) if len(own) >= FEWEST_FRAMES}


def with_solos(examples: Examples | None, solos: np.ndarray, hz: np.ndarray, frame_seconds: float) -> Examples:
    """`solos` is frames by bands of magnitudes. They make a third of the result at least, however short they are."""
    rows = _levelled(solos)
    if examples:
        others = _levelled(examples.magnitudes(hz))
        rows = np.vstack([others, np.tile(rows, (len(others) // (2 * len(rows)) + 1, 1))])
    return Examples(partial(resampled, rows, hz), len(solos) * frame_seconds + (examples.seconds if examples else 0))


def _levelled(magnitudes: np.ndarray) -> np.ndarray:
    return magnitudes / np.float32(np.sqrt(np.square(magnitudes, dtype=np.float64).mean()) or 1)
