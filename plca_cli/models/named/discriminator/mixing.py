"""Training data: random mixtures of the sources' example frames."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ....native.learning import mixed
from .network import NEIGHBOURS, FrontEnd

SEMITONES = (-1, -0.5, 0, 0.5, 1)  # each example is also used transposed
GAIN_SPREAD = 0.5  # in nats of power; a single hit, as an example, has only one level of its own


class Examples(NamedTuple):
    """One source's training material."""

    magnitudes: Callable[[np.ndarray], np.ndarray]  # from frequencies to frames of magnitudes there
    seconds: float


class Mixer:
    """power = Σₛ Sₛ, where Sₛ is a random stack of source s at a log-normal gain."""

    def __init__(self, sources: Sequence[Examples], front_end: FrontEnd) -> None:
        pools, stacks = zip(*(_pool(source, front_end) for source in sources), strict=True)
        firsts = np.cumsum([0, *map(len, pools[:-1])])
        self._pool, self._stacks = np.vstack(pools), np.vstack(list(map(np.add, stacks, firsts)))
        self._bounds = np.cumsum([0, *map(len, stacks)])

    def draw(self, count: int, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """The mixtures' stacks; and the Sₛ of their middle frames, rows by sources by bands."""
        picks = random.integers(self._bounds[:-1], self._bounds[1:], (count, len(self._bounds) - 1))
        gains = np.exp(GAIN_SPREAD * random.standard_normal(picks.shape, np.float32))
        return mixed(self._pool, self._stacks.take(picks, 0), gains)


def _pool(source: Examples, front_end: FrontEnd) -> tuple[np.ndarray, np.ndarray]:
    """The source's powers at a mean of one, one transposition after another; and the rows of each stack.

    Silent frames only part one stretch from the next, so a stack that reaches one repeats its middle frame there.
    """
    magnitudes = front_end.pooled(source.magnitudes(front_end.grid_hz * 2 ** (np.c_[list(SEMITONES)] / -12)))
    relative = np.pad(magnitudes.swapaxes(0, 1) / (magnitudes.max() or 1), ((0, 0), (1, 1), (0, 0)))
    powers = front_end.powers(relative.reshape(-1, len(front_end.hz)))
    totals = powers.sum(1)
    middles = np.flatnonzero(totals)[:, None] if totals.any() else np.array([[1]])
    powers *= np.float32(1 / (totals[middles].mean() or 1))
    powers += np.float32(1e-12)
    return powers, np.where(totals[middles + NEIGHBOURS] > 0, middles + NEIGHBOURS, middles)
