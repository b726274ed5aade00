"""Training data: random mixtures of the sources' example frames."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from .network import SPAN, FrontEnd

SEMITONES = (-1, -0.5, 0, 0.5, 1)  # each example is also used transposed
GAIN_SPREAD = 0.5  # in nats of power; a single hit, as an example, has only one level of its own


class Examples(NamedTuple):
    """One source's training material."""

    magnitudes: Callable[[np.ndarray], np.ndarray]  # from frequencies to frames of magnitudes there
    seconds: float


class Batch(NamedTuple):
    powers: np.ndarray  # rows by `SPAN` by bands
    targets: np.ndarray  # rows by sources by bands: the ideal ratio mask of the middle frame
    importance: np.ndarray  # rows by 1 by bands: that frame's magnitude, which weighs the loss


class Mixer:
    """power = Σₛ Sₛ, where Sₛ is a random stack of source s at a log-normal gain. The target is Sₛ / power."""

    def __init__(self, sources: Sequence[Examples], front_end: FrontEnd) -> None:
        self._widths = front_end.widths
        self.pools = [_pool(source, front_end) for source in sources]

    def draw(self, count: int, random: np.random.Generator) -> Batch:
        parts = np.array([powers[stacks[random.integers(len(stacks), size=count)]] for powers, stacks in self.pools])
        parts *= np.exp(GAIN_SPREAD * random.standard_normal((len(parts), count, 1, 1), np.float32))
        mixture = parts.sum(0)
        middle = mixture[:, SPAN // 2]
        importance = np.sqrt(middle) * self._widths
        targets = (parts[:, :, SPAN // 2] / middle).swapaxes(0, 1)
        return Batch(mixture, targets, (importance / importance.mean())[:, None])


def _pool(source: Examples, front_end: FrontEnd) -> tuple[np.ndarray, np.ndarray]:
    """The source's powers at a mean of one, one transposition after another; and the rows of each stack.

    Silent frames only part one stretch from the next, so a stack that reaches one repeats its middle frame there.
    """
    magnitudes = front_end.pooled(source.magnitudes(front_end.grid_hz * 2 ** (np.c_[list(SEMITONES)] / -12)))
    relative = np.pad(magnitudes / (magnitudes.max() or 1), ((SPAN // 2, SPAN // 2), (0, 0), (0, 0)))
    powers = np.square(relative).swapaxes(0, 1).reshape(-1, len(front_end.hz))
    sounding = powers.any(1)
    middles = np.flatnonzero(sounding) if sounding.any() else np.array([SPAN // 2])
    rows = middles[:, None] + np.arange(SPAN) - SPAN // 2
    gain = np.float32(1 / ((powers @ front_end.widths)[middles].mean() or 1))
    return powers * gain + np.float32(1e-12), np.where(sounding[rows], rows, middles[:, None])
