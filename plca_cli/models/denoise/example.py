"""What an example tells of a noise: its atoms, its level in each band, and how that varies."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from ...dsp.grid import Grid, resampled
from ...em.frames import Frames
from ...em.priors import sparsity
from ...em.problem import Problem
from ...em.solver import Schedule, solve
from ...em.starts import exemplars, spread_picks
from ...native.arrays import normalised
from ..named.dictionary import USABLE_BAND

ATOMS, MOST_FRAMES = 16, 500
LEARNING = Schedule(8, overshoot=0.5, measure=False)
SEMITONES = (0, -2, 2)  # the next bark or chirp will not have quite the pitch of the example's
QUANTILES = (0.2, 0.5, 0.8, 0.97)
DEPTH = np.float32(1e-5)  # of its strongest band: whatever is fainter counts as this


class RecordedNoise(NamedTuple):
    magnitudes: np.ndarray  # frames by bands, as loud as it was recorded
    grid: Grid

    def on(self, grid: Grid) -> np.ndarray:
        """On another grid. A noise's power in a bin goes with its width. Above its own band it carries on flat."""
        top = self.grid.hz[-1] if self.grid.rate >= grid.rate else USABLE_BAND * self.grid.rate
        moved = resampled(self.magnitudes[self.magnitudes.any(1)], self.grid.hz, np.minimum(grid.hz, top))
        return moved * np.float32((grid.bin_hz / self.grid.bin_hz) ** 0.5)


@dataclass(frozen=True)
class NoiseExample:
    """Nothing here depends on the order of the example's frames, which a dictionary does not keep."""

    atoms: np.ndarray  # P(f|z) over `quanta`, atoms by bands
    rms: np.ndarray  # the magnitude of each band, as recorded
    quantiles: np.ndarray  # of those magnitudes, `QUANTILES` by bands
    peakiness: np.ndarray  # how far each band stands from its neighbours when it is loud, from 0 to 1

    @classmethod
    def of(cls, grid: Grid, magnitudes: np.ndarray, random: np.random.Generator) -> Self:
        """From frames by bands, not all silent."""
        magnitudes = magnitudes[magnitudes.any(1)]
        rms = band_levels(magnitudes)
        level = rms.max()
        shapes = magnitudes / level + DEPTH
        ranks = [int(quantile * len(shapes)) for quantile in QUANTILES]
        shapes, quantiles = shapes[:: len(shapes) // MOST_FRAMES + 1], np.sort(shapes.T).T[ranks] * level
        steps = np.abs(np.diff(shapes, append=shapes[:, -1:])).sum(0)
        peakiness = steps / (shapes + np.roll(shapes, -1, 1)).sum(0)
        return cls(_atoms(grid, shapes, random), rms, quantiles, peakiness)

    @property
    def median(self) -> np.ndarray:
        return self.quantiles[QUANTILES.index(0.5)]

    def __add__(self, other: "NoiseExample") -> "NoiseExample":
        """Both noises at once: each keeps its atoms, and their powers add."""
        rms = np.hypot(self.rms, other.rms)
        peakiness = self.peakiness + (other.peakiness - self.peakiness) * np.square(other.rms / rms)
        return NoiseExample(
            np.vstack([self.atoms, other.atoms]), rms, np.hypot(self.quantiles, other.quantiles), peakiness
        )


def band_levels(magnitudes: np.ndarray) -> np.ndarray:
    """The RMS of each band, over the frames that are not silent."""
    rms = np.sqrt(np.square(magnitudes[magnitudes.any(1)], dtype=np.float64).mean(0)).astype(np.float32)
    return rms + DEPTH * rms.max()


def quanta(grid: Grid, magnitudes: np.ndarray) -> np.ndarray:
    """What PLCA counts: magnitudes, a wide band weighing more than a narrow one but less than all its bins."""
    return magnitudes * np.sqrt(grid.widths)


def _atoms(grid: Grid, magnitudes: np.ndarray, random: np.random.Generator) -> np.ndarray:
    frames = Frames.of(quanta(grid, magnitudes))
    start = exemplars(frames, spread_picks(frames.totals, ATOMS, random), blur=0.3)
    learned = solve(Problem(frames, start, prior=sparsity(1.05)), LEARNING).spectra / quanta(grid, np.ones(1, "f4"))
    transposed = np.vstack([resampled(learned, grid.hz, grid.hz * 2 ** (step / 12)) for step in SEMITONES])
    return normalised(quanta(grid, transposed))
