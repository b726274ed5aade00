"""Running filters along one axis. SciPy's take longer to import than these take to run."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view


def running_median(values: np.ndarray, width: int, axis: int) -> np.ndarray:
    windows = sliding_window_view(_extended(values, width, axis, "symmetric"), width, axis)
    return np.sort(windows)[..., width // 2]


def running_mean(values: np.ndarray, width: int, axis: int = 0) -> np.ndarray:
    """Summed directly, so that a quiet stretch is not lost in the rounding of a loud one."""
    windows = sliding_window_view(_extended(values, width, axis, "edge"), width, axis)
    return np.einsum("...w->...", windows) / values.dtype.type(width)


def _extended(values: np.ndarray, width: int, axis: int, mode: str) -> np.ndarray:
    padding = [(0, 0)] * values.ndim
    padding[axis] = (width // 2, (width - 1) // 2)
    return np.pad(values, padding, mode)  # type: ignore[call-overload]
