"""Weighted clustering with no random start and no empty cluster."""

from typing import NamedTuple

import numpy as np

SETTLING_STEPS = 8
FAINTEST = 0.05  # of a point's largest share; a smaller one is not worth rendering


class _Cut(NamedTuple):
    spread: float
    group: np.ndarray
    halves: tuple[np.ndarray, ...]


def memberships(points: np.ndarray, masses: np.ndarray, count: int) -> np.ndarray:
    """Each group's share of each point: groups by points."""
    points, masses = points.astype(np.float64), masses.astype(np.float64)
    return _shared(points, masses, _settle(points, masses, _bisect(points, masses, count)))


def _bisect(points: np.ndarray, masses: np.ndarray, count: int) -> list[np.ndarray]:
    """Cut the most spread-out group across its main axis until there are enough."""
    cuts = [_cut(points, masses, np.arange(len(points)))]
    while len(cuts) < count:
        cuts.sort(key=lambda cut: cut.spread)
        cuts += [_cut(points, masses, half) for half in cuts.pop().halves]
    return [cut.group for cut in cuts]


def _shared(points: np.ndarray, masses: np.ndarray, belongs: np.ndarray) -> np.ndarray:
    """A point between groups is shared among them, by its posterior under Gaussians a quarter as spread as they are."""
    distances = _distances(points, masses, belongs)
    spread = np.average((distances * belongs).sum(0) + np.square(points).sum(1), weights=masses)
    weights = np.exp((distances.min(0) - distances) / max(spread / 2, 1e-9))
    weights = np.maximum(weights * (weights > FAINTEST), belongs)
    return weights / weights.sum(0)


def _distances(points: np.ndarray, masses: np.ndarray, belongs: np.ndarray) -> np.ndarray:
    """Groups by points: squared, from each group's centre, less each point's own squared length."""
    centres = (belongs * masses) @ points / (belongs @ masses)[:, None]
    return np.square(centres).sum(1)[:, None] - 2 * centres @ points.T


def _settle(points: np.ndarray, masses: np.ndarray, groups: list[np.ndarray]) -> np.ndarray:
    """A few steps of k-means, stopping before a group would empty."""
    belongs = np.zeros((len(groups), len(points)), bool)
    for number, group in enumerate(groups):
        belongs[number, group] = True
    for _ in range(SETTLING_STEPS):
        nearest = _distances(points, masses, belongs).argmin(0) == np.c_[: len(groups)]
        if not nearest.any(1).all() or np.array_equal(nearest, belongs):
            break
        belongs = nearest
    return belongs


def _cut(points: np.ndarray, masses: np.ndarray, group: np.ndarray) -> _Cut:
    if len(group) == 1:
        return _Cut(-1, group, ())
    offsets = (points[group] - np.average(points[group], 0, masses[group])) * np.sqrt(masses[group, None])
    spreads, axes = np.linalg.eigh(offsets.T @ offsets)
    along = offsets @ axes[:, -1]
    order = group[np.argsort(along)]
    middle = np.clip((along < 0).sum(), 1, len(group) - 1)  # identical points must still part
    return _Cut(max(spreads[-1], 0), group, (order[:middle], order[middle:]))
