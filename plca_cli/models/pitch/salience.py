"""What a recording and a score are compared by: how much each semitone stands out from those around it."""

import numpy as np

from ...dsp.grid import Grid
from ...dsp.smoothing import blurred
from ...native.arrays import power
from .score import KEYS, hertz, unrolled

SEMITONES = np.arange(30, 108)  # as keys: 46 to 3,951 Hz
THIRDS = (SEMITONES[:, None] + np.array([-1, 0, 1]) / 3).ravel()
HARMONICS = np.arange(1, 17)
EXPONENT = 0.5
SURROUNDINGS = 3  # semitones
RINGING_SECONDS = 0.1  # how long a written note takes to fade by 1/e
FEW = 1e-20


class PitchBank:
    """From band magnitudes to levels at every third of a semitone, which is all that is kept of a whole recording."""

    def __init__(self, grid: Grid) -> None:
        reach = np.maximum(hertz(THIRDS + 1 / 3) - hertz(THIRDS), grid.bin_hz * grid.widths[:, None])
        weights = np.maximum(1 - abs(grid.hz[:, None] - hertz(THIRDS)) / reach, 0) * grid.widths[:, None]
        self._bank = weights.astype(np.float32)

    def __call__(self, magnitudes: np.ndarray) -> np.ndarray:
        """Each frame peaks at 1, so that half precision is enough."""
        levels = magnitudes @ self._bank
        return (levels / (levels.max(1, keepdims=True) + np.float32(FEW))).astype(np.float16)


def tuning_of(thirds: np.ndarray) -> float:
    """In cents from A = 440, within half a semitone: the circular mean of where the levels lie among the semitones."""
    chosen = thirds[:: len(thirds) // 4000 + 1].astype(np.float32)
    peaks = np.maximum(chosen - blurred(chosen, 2), 0).sum(0)
    return float(np.angle((peaks * hertz(THIRDS)) @ np.exp(2j * np.pi * THIRDS)) / (2 * np.pi) * 100)


def heard_levels(thirds: np.ndarray, cents: float) -> np.ndarray:
    """Frames by semitones."""
    bank = np.clip(2 - 3 * abs(THIRDS[:, None] - SEMITONES - cents / 100), 0, 1).astype(np.float32)
    return np.concatenate([part.astype(np.float32) @ bank for part in np.array_split(thirds, len(thirds) // 4096 + 1)])


def key_levels(grid: Grid, semitones: int) -> np.ndarray:
    """Keys by semitones: harmonics that fall as 1/h, as wide as the window makes them."""
    partials = hertz(np.arange(KEYS) + semitones)[:, None, None] * HARMONICS[:, None]
    width = np.hypot(grid.bin_hz, 0.02 * partials)
    peaks = np.exp(-0.5 * np.minimum(((hertz(SEMITONES) - partials) / width) ** 2, 60)) / HARMONICS[:, None]
    return (peaks.sum(1) * (hertz(SEMITONES) < grid.rate / 2)).astype(np.float32)


def piano_roll(notes: np.ndarray, step: float, first: int, stop: int) -> np.ndarray:
    """Cells by keys: how much of each cell each key sounds for. Cell `n` is centred on `n * step` seconds."""
    starts, ends = notes["start"] / step + 0.5, np.maximum(notes["end"], notes["start"] + step / 2) / step + 0.5
    ringing = RINGING_SECONDS / step
    which, cells = unrolled(
        np.maximum(starts.astype(int), first), np.minimum((ends + 3 * ringing).astype(int) + 1, stop)
    )
    level = np.minimum(cells + 1 - starts[which], 1) * np.exp(np.minimum(ends[which] - cells - 0.5, 0) / ringing)
    roll = np.zeros((stop - first, KEYS), np.float32)
    np.add.at(roll, (cells - first, notes["key"][which]), level.astype(np.float32))
    return roll


def salience(levels: np.ndarray) -> np.ndarray:
    """Rows of length 1, or 0 for silence, whose products are correlations."""
    compressed = power(levels, EXPONENT)
    return _unit(compressed - blurred(compressed, SURROUNDINGS))


def onsets(levels: np.ndarray) -> np.ndarray:
    """What each row's neighbours say has risen there, against the length of the row."""
    rows = np.pad(_unit(power(levels, EXPONENT)), ((1, 1), (0, 0)), "edge")
    rise = np.maximum(rows[2:] - rows[:-2], 0)
    rise -= blurred(rise, SURROUNDINGS)
    return rise / np.sqrt(np.linalg.norm(rise, axis=1, keepdims=True) + np.float32(0.02))


def _unit(rows: np.ndarray) -> np.ndarray:
    return rows / (np.linalg.norm(rows, axis=1, keepdims=True) + np.float32(FEW))
