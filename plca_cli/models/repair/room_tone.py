"""The steady sound of a place. A mask takes it away along with whatever is louder, and the hole is heard.

With N the power of the room tone in a band, and P that of a cell, the cell keeps all of P up to cN, since the room tone
itself flutters that much. Above that it keeps N + (c − 1) N · cN/P, which tends to N.
"""

import numpy as np

from ...dsp.grid import Grid
from ...dsp.smoothing import running_mean, running_median

FLUTTER = 2.5  # c
PAUSE_SHARE, PAUSE_RISE = 0.05, 1.25  # pauses are the frames within this ratio of that quantile of the levels
STEADYING_FRAMES, LOW_SHARE, MEAN_OVER_LOW = 5, 0.1, 4  # a steady noise's mean is under this many times that quantile
STANDS_OUT, MOST = 6, 0.5  # a cell stands out at this many times the room tone
NEIGHBOURS = 3  # bands that are judged together: the width of a partial
LINE_RISE, LINE_BANDS = 2, 15  # a line has this many times the median of so many bands
TINY = np.float32(1e-30)


def powers(grid: Grid, spectrum: np.ndarray) -> np.ndarray:
    """Frames by bands."""
    return grid.energies(spectrum).mean(1)


def tone_in(heard: np.ndarray, is_outside: np.ndarray) -> np.ndarray:
    """The mean power of the pauses round a span. A band that falls quieter, there or within, held a note in those."""
    steadied = running_mean(heard, STEADYING_FRAMES)
    levels = np.log(steadied[is_outside] + TINY).mean(1)
    pauses = heard[is_outside][levels <= np.quantile(levels, PAUSE_SHARE) + np.log(PAUSE_RISE)]
    lows = [np.quantile(side, LOW_SHARE, axis=0) for side in (steadied[is_outside], steadied[~is_outside]) if len(side)]
    return np.minimum(pauses.mean(0), MEAN_OVER_LOW * np.min(lows, 0))


class RoomTone:
    """As measured round some frames. Any other frame has that of the nearest."""

    def __init__(self, grid: Grid, frames: np.ndarray, tones: np.ndarray) -> None:
        self._grid, self._borders, self._tones = grid, (frames[:-1] + frames[1:]) / 2, tones.astype(np.float32)

    def at(self, first: int, frames: int) -> np.ndarray:
        return self._tones[np.searchsorted(self._borders, first + np.arange(frames))]

    def mean(self) -> np.ndarray:
        return self._tones.mean(0)

    def give_up(self, bands: np.ndarray) -> None:
        self._tones[:, bands] = 0

    def holds(self, hz: np.ndarray, magnitudes: np.ndarray) -> bool:
        """Whether the floor keeps most of these steady lines."""
        own = np.square(magnitudes) * 2 / self._grid.transform.mean_square
        return bool(own[own < FLUTTER * np.interp(hz, self._grid.hz, self.mean())].sum() > MOST * own.sum())

    def floor(self, spectrum: np.ndarray, first: int) -> np.ndarray:
        """The least mask that keeps it."""
        tone = self.at(first, len(spectrum))
        share = tone / np.maximum(powers(self._grid, spectrum), FLUTTER * tone + TINY)
        return np.minimum(np.sqrt(share + (FLUTTER - 1) * FLUTTER * np.square(share)), 1)


def is_bursts(tone: np.ndarray, removed: np.ndarray) -> bool:
    """Whether most of the power that a model removes stands out from the room tone."""
    return bool(removed[removed > STANDS_OUT * tone].sum() > MOST * removed.sum())


def noise_in(tone: np.ndarray, within: np.ndarray, around: np.ndarray) -> np.ndarray:
    """The bands in which the room tone is itself the noise, from the powers that a model removes in and round a span.

    There are none if some band has more of it in the span than round it.
    """
    usual, share = around.mean(0), around.mean(0).sum() / (tone.sum() + TINY)
    excess = running_mean((within.mean(0) - FLUTTER * usual - min(share, 1) * tone)[:, None], NEIGHBOURS)
    if excess.max() > 0:
        return np.zeros(len(tone), bool)
    # The masks understate what subtraction takes from the lines of a hum.
    is_line = tone > LINE_RISE * running_median(tone[:, None], LINE_BANDS)[:, 0]
    return (share > MOST) | (np.median(around, 0) > np.where(is_line, MOST**2, MOST) * tone)
