"""Running filters over frames by bands. SciPy's take longer to import than these take to run."""

import functools

import numpy as np

from ..native.filters import running_median as running_median
from ..native.filters import smoothed


def running_mean(values: np.ndarray, width: int) -> np.ndarray:
    """Down the columns. It is summed afresh each time, so a quiet stretch is not lost in a loud one's rounding."""
    return smoothed(values, np.full(width, 1 / width, np.float32))


def running_opening(values: np.ndarray, width: int) -> np.ndarray:
    """Down the columns, the highest minimum of any `width` rows that hold each row: a floor that follows a step."""
    padded = np.pad(values, ((width - 1, width - 1), (0, 0)), "reflect")
    return _running(np.maximum, _running(np.minimum, padded, width), width)


def _running(extreme: np.ufunc, values: np.ndarray, width: int) -> np.ndarray:
    """The extreme of every `width` rows, by doubling."""
    covered = 1
    while step := min(covered, width - covered):
        values, covered = extreme(values[step:], values[:-step]), covered + step
    return values


def blurred(values: np.ndarray, bands: float) -> np.ndarray:
    """Along the rows, by a bell curve of this standard deviation."""
    return values @ _blur(values.shape[-1], bands)


@functools.lru_cache(maxsize=4)
def _blur(size: int, deviation: float) -> np.ndarray:
    bell = np.exp(-0.5 * np.linspace(-4, 4, 2 * round(4 * deviation) + 1) ** 2)
    return smoothed(np.eye(size), bell / bell.sum()).T
