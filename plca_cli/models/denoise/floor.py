"""The floor under a spectrogram, judged locally."""

import numpy as np

from ...dsp.smoothing import running_median

PARTIAL_BANDS, PARTIAL_RISE = 15, 4  # a partial has this many times the median power of so many bands around it


def without_partials(powers: np.ndarray) -> np.ndarray:
    """Frames by bands, with narrow peaks cut down."""
    return np.minimum(powers, PARTIAL_RISE * running_median(powers.T, PARTIAL_BANDS).T)
