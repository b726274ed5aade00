"""The discriminator: from a mixture's magnitudes to each source's share of its power."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ....dsp.grid import resampled
from ....native.learning import compressed, mixed
from ....native.words import whole_strips
from .perceptron import Perceptron

NEIGHBOURS = np.arange(-1, 2)  # the frames of one input, a stack
SINGLE_BANDS, MOST_BANDS = 112, 180  # above the first it takes the grid's bands in pairs, by default up to 8.5 kHz
TEST_SEMITONES = (-0.5, 0.5)  # test-time transpositions, whose errors differ and so average out


class FrontEnd:
    """The network's own bands, which are the lowest `reach` of a grid's, and then some empty ones."""

    def __init__(self, hz: np.ndarray, widths: np.ndarray) -> None:
        self.cuts = np.r_[: min(SINGLE_BANDS, len(hz)), SINGLE_BANDS : len(hz) : 2, len(hz)][: MOST_BANDS + 1]
        self.reach, self.bands = int(self.cuts[-1]), whole_strips(len(self.cuts))
        self.grid_hz, self.hz = hz, self.pooled(hz)
        self.widths = np.pad(np.add.reduceat(widths[: self.reach], self.cuts[:-1]), (0, self.bands - len(self.hz)))

    def pooled(self, magnitudes: np.ndarray) -> np.ndarray:
        """From the grid's bands to the network's."""
        return (np.take(magnitudes, self.cuts[:-1], -1) + np.take(magnitudes, self.cuts[1:] - 1, -1)) / 2

    def powers(self, pooled: np.ndarray) -> np.ndarray:
        """From frames of magnitudes in the network's bands."""
        return np.square(np.pad(pooled, ((0, 0), (0, self.bands - len(self.hz))))) * self.widths


@dataclass(frozen=True)
class Features:
    """log(r / mean r + 0.3) with r = power^¼, standardised. The last band is empty, and gives a constant one."""

    shares: np.ndarray  # of the mean
    offsets: np.ndarray
    scales: np.ndarray

    @classmethod
    def of(cls, front_end: FrontEnd, stacks: np.ndarray) -> Self:
        used = np.tile(front_end.widths > 0, len(NEIGHBOURS)).astype(np.float32)
        raw = compressed(stacks, used / used.sum(), 0 * used, used)
        scales = used / (raw.std(0) + np.float32(0.43))
        offsets = -raw.mean(0) * scales
        offsets[-1] = 1
        return cls(used / used.sum(), offsets, scales)

    def __call__(self, stacks: np.ndarray) -> np.ndarray:
        """In place."""
        return compressed(stacks, self.shares, self.offsets, self.scales)


@dataclass(frozen=True)
class Discriminator:
    front_end: FrontEnd
    features: Features
    perceptron: Perceptron

    def shares(self, magnitudes: np.ndarray) -> np.ndarray:
        """Sources by frames by the lowest `reach` bands: the mean of P(s|f,t) over the test-time transpositions."""
        covered = magnitudes[:, : len(self.front_end.grid_hz)]
        shares = [self._transposed_shares(covered, 2 ** (step / 12)) for step in TEST_SEMITONES]
        return np.repeat(np.mean(shares, 0), np.diff(self.front_end.cuts), 2)

    def _transposed_shares(self, magnitudes: np.ndarray, ratio: float) -> np.ndarray:
        """Divide every frequency by `ratio`, predict, and transpose the prediction back."""
        front, frames = self.front_end, len(magnitudes)
        rows = front.pooled(resampled(magnitudes, front.grid_hz, front.grid_hz * ratio))
        # Whole strips of stacks, with silence beyond each end.
        pool = front.powers(np.pad(rows, ((1, whole_strips(frames) - frames + 1), (0, 0))))
        picks = np.arange(1, len(pool) - 1)[:, None, None] + NEIGHBOURS
        stacks, _ = mixed(pool, picks, np.ones((len(picks), 1), np.float32))
        shares = self.perceptron(self.features(stacks))[:, :frames]
        return resampled(shares, front.hz * ratio, front.hz)
