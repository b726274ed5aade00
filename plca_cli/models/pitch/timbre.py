"""What is believed of a note's partials besides what the recording shows of that note."""

import numpy as np

from ...dsp.grid import Grid
from ...em.solver import Schedule, solve
from ...native.arrays import normalised
from .ensemble import Ensemble, frames_of
from .partials import nearness, partial_hz
from .salience import PitchBank, heard_levels, key_levels, salience, tuning_of
from .score import KEYS

NEIGHBOURHOOD = 3  # the deviation, in semitones, of the bell over which a part's notes resemble each other
NEIGHBOURS_WEIGHT, EXAMPLE_WEIGHT, UNISON_WEIGHT = 0.1, 0.1, 2  # each is worth this many of the median note's quanta
MARGIN = 0.002  # a difference in the mean coefficient that is no evidence either way
LEARNING_AN_EXAMPLE = Schedule(8, measure=False)


class TimbrePrior:
    """A Dirichlet prior on P(h|n): each note is drawn to its part's nearby notes, and to an example's if `taught`.

    It matters for a note that is rare, or that is always under another's partials.
    """

    def __init__(self, ensemble: Ensemble, pitches: np.ndarray) -> None:
        stem = ensemble.stem[: ensemble.notes]
        self._nearness = nearness(pitches, pitches, NEIGHBOURHOOD) * (stem[:, None] == stem)
        self._own, self._is_heard = np.s_[: ensemble.notes, : ensemble.hz.shape[1]], ensemble.weights > 0
        self._plain = ensemble.weights.copy()
        self.taught = np.zeros_like(self._plain)
        self.counts = np.zeros_like(self._plain)  # of the last pass

    def __call__(self, counts: np.ndarray) -> np.ndarray:
        self.counts, believed = counts[self._own], counts.copy()
        totals = self.counts.sum(1)
        usual = np.median(totals[totals > 0]) if totals.any() else 1
        believed[self._own] += usual * (NEIGHBOURS_WEIGHT * self._expected(self._nearness) + self.taught)
        return believed

    def teach(self, notes: np.ndarray, weights: np.ndarray, in_unison: np.ndarray) -> bool:
        """Believe an example's `weights` for these notes as far as the recording bears them out. Returns if it does.

        Where a note is heard apart, the example must foretell its counts better than its neighbours do, by the
        Bhattacharyya coefficient. Where it is always `in_unison`, there is only the example to go by.
        """
        others = self._expected(self._nearness * (1 - np.eye(len(self._nearness), dtype=np.float32)))[notes]
        is_known, counts = weights.sum(1) > 0, self.counts[notes]
        weights = np.where(is_known[:, None], normalised(weights * self._is_heard[notes]), others)
        gains = (np.sqrt(normalised(counts)) * (np.sqrt(weights) - np.sqrt(others))).sum(1)
        gain = gains @ (counts.sum(1) * ~in_unison) / (counts.sum() or 1)
        is_apt, is_needed = (gains > 0) & (gain > MARGIN), in_unison & is_known & (gain > -MARGIN)
        worth = EXAMPLE_WEIGHT * is_apt + UNISON_WEIGHT * is_needed
        self.taught[notes] = weights * worth[:, None]
        return bool(worth.any())

    def _expected(self, kin: np.ndarray) -> np.ndarray:
        return normalised((_pooled(kin, self.counts) + 1e-6 * self._plain) * self._is_heard)


def example_weights(magnitudes: np.ndarray, pitches: np.ndarray, stiffness: float, grid: Grid) -> np.ndarray:
    """P(h|n) at these pitches, or zeros where frames of the instrument alone have no note nearby.

    Each frame is taken for the key that it is most like, within an octave of the part's.
    """
    thirds = PitchBank(grid)(magnitudes)
    cents, choices = tuning_of(thirds), np.flatnonzero(abs(np.arange(KEYS)[:, None] - pitches).min(1) < 12)
    likeness = salience(heard_levels(thirds, cents)) @ salience(key_levels(grid, 0)[choices]).T
    keys, note, frames = np.unique(choices[likeness.argmax(1)], return_inverse=True, return_counts=True)
    ensemble = Ensemble.of(partial_hz(keys + cents / 100, np.array(stiffness)), np.zeros_like(keys), [], grid)
    gates = np.eye(len(keys) + 1, dtype=np.float32)[note] + ensemble.presence
    problem = ensemble.problem(frames_of(normalised(magnitudes), grid), gates, learn=True)
    weights = solve(problem, LEARNING_AN_EXAMPLE).spectra[: len(keys), : ensemble.hz.shape[1]]
    kin = nearness(pitches, keys + cents / 100, 1) * frames
    return normalised(kin @ weights) * (kin.sum(1, keepdims=True) > 1)


def _pooled(kin: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """The notes' weights, each counting by its nearness and by the root of its quanta."""
    return kin @ (counts / np.sqrt(counts.sum(1, keepdims=True) + np.float32(1e-20)))
