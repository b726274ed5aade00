"""From estimates of each source's magnitude to masks."""

import numpy as np

from ..native.masks import shared


def soft_masks(estimates: np.ndarray, exponent: float) -> np.ndarray:
    """M(s) = S(s) ^ p / Σ_s' S(s') ^ p, for estimates S (sources first), and equal where all of them are zero.

    With magnitudes for S, p = 1 is PLCA's posterior and p = 2 the Wiener filter.
    """
    return shared(estimates, exponent)


def logistic(odds: np.ndarray) -> np.ndarray:
    """1 / (1 + exp(-odds)), a probability from log-odds. Beyond ±30 they count as that, so it is never zero."""
    return 1 / (1 + np.exp(-np.clip(odds, -30, 30)))
