"""How well a long sound matches each moment, from 0 to 1, at any level of the recording. One half is a bare match.

A stem alone cannot tell: a mask shapes even rain into something like its source. So the sound must both hold its bands
and resemble its example more than featureless noise does.
"""

from abc import ABC, abstractmethod

import numpy as np

from ...dsp.grid import Grid
from ...dsp.smoothing import blurred, running_mean, running_median
from ...models.named.dictionary import LearnedSound
from .calls import Example
from .templates import unit

TINY = 1e-30
FAINT_SHARE = 0.02  # a stem with less of the mixture's magnitude than this is leakage

MOST_MOMENTS, STEADYING_SECONDS, MOST_STEADYING = 256, 0.2, 50
BARE_LIKENESS = 0.55  # the likeness that scores one half
NOISE_SHARE, FEATURELESS_BANDS = 0.78, 8  # the most that a stem holds of plain noise, and the blur that makes noise


class Matcher(ABC):
    """It takes a recording's frames in order, and keeps two bytes of each."""

    def __init__(self) -> None:
        self._kept = bytearray()

    @abstractmethod
    def add(self, energies: np.ndarray, mask: np.ndarray) -> None:
        """Both are frames by bands: the mixture, and the source's mask."""

    def scores(self) -> np.ndarray:
        """One for each frame so far."""
        return np.frombuffer(self._kept, np.float16).astype(np.float32)

    def _keep(self, scores: np.ndarray) -> None:
        self._kept += scores.astype(np.float16).tobytes()


class ShareMatcher(Matcher):
    """For a source with no example: its share of the mixture, in the bands where its stem lies."""

    def add(self, energies: np.ndarray, mask: np.ndarray) -> None:
        self._keep(_share(np.sqrt(energies), mask))


class TimbreMatcher(Matcher):
    """For a long sound: its share, times the cosine between its stem and the nearest moment of its example."""

    def __init__(self, sound: LearnedSound, grid: Grid) -> None:
        super().__init__()
        self._bands = sound.bands_covered(grid)
        magnitudes = sound.magnitudes(grid.hz)
        moments = Example.of_magnitudes(magnitudes * (grid.hz < sound.rate / 2), grid).moments
        frames = running_mean(magnitudes, 3)[moments[:: len(moments) // MOST_MOMENTS + 1]]
        self._timbres = unit((frames * np.sqrt(grid.widths))[:, : self._bands])
        # Noise resembles a smooth spectrum closely, so such a one asks for more.
        smoothness = np.vecdot(self._timbres, unit(blurred(self._timbres, FEATURELESS_BANDS)))
        self._bare = np.maximum(BARE_LIKENESS, NOISE_SHARE * smoothness)
        self._steadying = min(grid.frames_in(STEADYING_SECONDS), MOST_STEADYING) | 1

    def add(self, energies: np.ndarray, mask: np.ndarray) -> None:
        magnitudes, mask = np.sqrt(energies[:, : self._bands]), mask[:, : self._bands]
        cosines = unit(magnitudes * mask) @ self._timbres.T
        likeness, bare = _share(magnitudes, mask) * cosines.max(1), self._bare[cosines.argmax(1)]
        self._keep(np.where(likeness < bare, likeness / bare, 1 + (likeness - bare) / (1 - bare)) / 2)

    def scores(self) -> np.ndarray:
        return running_median(super().scores()[:, None], self._steadying)[:, 0]


def _share(magnitudes: np.ndarray, mask: np.ndarray) -> np.ndarray:
    stem = mask * magnitudes
    return np.vecdot(stem, mask) / (stem.sum(1) + FAINT_SHARE * magnitudes.sum(1) + TINY)
