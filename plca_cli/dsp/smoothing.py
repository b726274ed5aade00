"""Running filters over frames by bands. SciPy's take longer to import than these take to run."""

import functools

import numpy as np

from ..native.arrays import dense
from ..native.loader import call


def running_median(values: np.ndarray, width: int) -> np.ndarray:
    """Down the columns of non-negative values, over an odd width. Their bits sort as integers, which is faster."""
    padded = dense(np.pad(values, ((width // 2, width // 2), (0, 0)), "symmetric")).view(np.int32)
    out, scratch = np.empty(values.shape, np.int32), np.empty((width // 2 + 2, values.shape[1]), np.int32)
    call("median", padded, scratch[1:], scratch[0], out)
    return out.view(np.float32)


def running_mean(values: np.ndarray, width: int) -> np.ndarray:
    """Down the columns. It is summed afresh each time, so a quiet stretch is not lost in a loud one's rounding."""
    return _smoothed(values, np.full(width, 1 / width, np.float32))


def blurred(values: np.ndarray, bands: float) -> np.ndarray:
    """Along the rows, by a bell curve of this standard deviation."""
    return values @ _blur(values.shape[-1], bands)


@functools.lru_cache(maxsize=4)
def _blur(size: int, deviation: float) -> np.ndarray:
    bell = np.exp(-0.5 * np.linspace(-4, 4, 2 * round(4 * deviation) + 1) ** 2)
    return _smoothed(np.eye(size), bell / bell.sum()).T


def _smoothed(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    out = np.empty(values.shape, np.float32)
    call("smooth", dense(values).reshape(len(values), -1), dense(weights), out.reshape(len(values), -1))
    return out
