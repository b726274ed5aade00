"""From estimates of each source's magnitude to masks."""

import numpy as np

from ..native.arrays import power


def soft_masks(estimates: np.ndarray, exponent: float) -> np.ndarray:
    """Estimates (sources first) raised to a power and scaled to sum to one, even where all of them are zero."""
    peak = estimates.max(0)
    empty = peak < np.finfo(np.float32).tiny
    relative = estimates / np.where(empty, np.float32(1), peak)  # at most 1, so no power of it can overflow
    weights = power(relative, exponent)
    if empty.any():
        weights[:, empty] = 1
    weights /= weights.sum(0)
    return weights
