"""A call's own spectrogram: a window that suits its length and pitch, and coarse bands that forgive the exact pitch."""

import math

import numpy as np

from ...dsp.blocks import Regrouper
from ...dsp.grid import Grid
from ...dsp.stft import BATCH_VALUES, Tile
from ...settings import Analysis

RESOLUTION, OVERLAP = 32, 3  # bands lie 3% apart


def with_window(seconds: float) -> Analysis:
    return Analysis(1000 * seconds, 1000 * seconds / OVERLAP, RESOLUTION)


def suited_analysis(seconds: float, hz: float) -> Analysis:
    """The window lies midway, as a ratio, between a call's period and its length.

    So a call that is played ten times as fast gives the same picture.
    """
    return with_window(math.sqrt(seconds / hz))


def coarse(grid: Grid) -> Grid:
    return Grid(grid.analysis._replace(resolution=RESOLUTION), grid.rate)


def overlaps(edges: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """Bands by wanted bands, both given by their edges: the part of each band's energy that lies in each."""
    below = ((wanted - edges[:-1, None]) / np.diff(edges)[:, None]).clip(0, 1)
    return np.diff(below).astype(np.float32)


class Spectrogram:
    """Energies, frames by bands, from samples as they arrive. Frame `j` is centred on sample `j * hop`.

    The first and last samples carry on beyond the ends. A step from wind or an offset to silence would be a click.
    """

    def __init__(self, grid: Grid, channels: int) -> None:
        self._grid, window, hop = grid, grid.transform.window, grid.transform.hop
        self._lead = window // 2
        self._tiles = Regrouper(hop * (BATCH_VALUES // (channels * window) + 1), after=window - hop)

    def add(self, samples: np.ndarray) -> list[np.ndarray]:
        """The runs of frames that these samples by channels complete."""
        if self._lead and len(samples):
            samples, self._lead = np.pad(samples, ((self._lead, 0), (0, 0)), "edge"), 0
        return list(map(self._energies, self._tiles.add(samples)))

    def rest(self) -> np.ndarray:
        return self._energies(np.pad(self._tiles.rest, ((0, self._grid.transform.window // 2), (0, 0)), "edge"))

    def _energies(self, samples: np.ndarray) -> np.ndarray:
        return self._grid.energies(self._grid.transform.forward(Tile(0, 0, 0, samples))).mean(1)


def spectrogram(samples: np.ndarray, grid: Grid) -> np.ndarray:
    """Of a whole clip, between silent frames."""
    frames = Spectrogram(grid, samples.shape[1])
    return np.pad(np.vstack([*frames.add(samples), frames.rest()]), ((1, 1), (0, 0)))
