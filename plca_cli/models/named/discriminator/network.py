"""The discriminator: from a mixture's magnitudes to each source's share of its power."""

from dataclasses import dataclass

import numpy as np

from ....dsp.grid import resampled
from .perceptron import Perceptron

SPAN = 3  # frames in one input
SINGLE_BANDS, MOST_BANDS = 112, 180  # above the first it takes the grid's bands in pairs, by default up to 8.5 kHz
TEST_SEMITONES = (-0.9, 0, 0.9)  # test-time transpositions, whose errors differ and so average out


class FrontEnd:
    """The network's own bands, which are the lowest `reach` of a grid's, and its input features."""

    def __init__(self, hz: np.ndarray, widths: np.ndarray) -> None:
        self.cuts = np.r_[: min(SINGLE_BANDS, len(hz)), SINGLE_BANDS : len(hz) : 2, len(hz)][: MOST_BANDS + 1]
        self.reach = int(self.cuts[-1])
        self.widths = np.add.reduceat(widths[: self.reach], self.cuts[:-1])
        self.grid_hz, self.hz = hz, self.pooled(hz)

    def pooled(self, magnitudes: np.ndarray) -> np.ndarray:
        """From the grid's bands to the network's."""
        return (magnitudes[..., self.cuts[:-1]] + magnitudes[..., self.cuts[1:] - 1]) / 2

    def features(self, powers: np.ndarray) -> np.ndarray:
        """log(r / mean r + 0.3) with r = power^¼. `powers` is rows by `SPAN` by bands."""
        roots = np.sqrt(np.sqrt(powers * self.widths))
        roots /= roots.mean((1, 2), keepdims=True) + np.float32(1e-30)
        return np.log(roots + np.float32(0.3)).reshape(len(powers), -1)


@dataclass(frozen=True)
class Discriminator:
    front_end: FrontEnd
    mean: np.ndarray  # of each feature
    scale: np.ndarray
    perceptron: Perceptron

    def inputs(self, powers: np.ndarray) -> np.ndarray:
        """The features, standardised."""
        return (self.front_end.features(powers) - self.mean) * self.scale

    def shares(self, magnitudes: np.ndarray) -> np.ndarray:
        """Sources by frames by the lowest `reach` bands: the mean of P(s|f,t) over the test-time transpositions."""
        covered = magnitudes[:, : len(self.front_end.grid_hz)]
        shares = [self._transposed_shares(covered, 2 ** (step / 12)) for step in TEST_SEMITONES]
        return np.repeat(np.mean(shares, 0), np.diff(self.front_end.cuts), 2)

    def _transposed_shares(self, magnitudes: np.ndarray, ratio: float) -> np.ndarray:
        """Divide every frequency by `ratio`, predict, and transpose the prediction back."""
        front = self.front_end
        rows = front.pooled(resampled(magnitudes, front.grid_hz, front.grid_hz * ratio))
        stacks = np.pad(rows, ((SPAN // 2, SPAN // 2), (0, 0)))[np.arange(len(rows))[:, None] + np.arange(SPAN)]
        stacks /= stacks.max((1, 2), keepdims=True) + np.float32(1e-30)
        return resampled(self.perceptron(self.inputs(np.square(stacks))).swapaxes(0, 1), front.hz * ratio, front.hz)
