"""The general-purpose kernels as array functions. All take and return float32."""

import math
from typing import TYPE_CHECKING

import numpy as np

from .loader import call

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


def dense(values: "ArrayLike") -> np.ndarray:
    """`values` as the kernels need them: float32, row after row."""
    return np.ascontiguousarray(values, np.float32)


def aligned_empty(*shape: int) -> np.ndarray:
    """An array that starts on a cache line, so that no vector straddles two."""
    size = math.prod(shape)
    buffer = np.empty(size + 16, np.float32)
    start = -buffer.ctypes.data % 64 // 4
    return buffer[start : start + size].reshape(shape)


def aligned_zeros(*shape: int) -> np.ndarray:
    zeros = aligned_empty(*shape)
    zeros.fill(0)
    return zeros


def normalised(rows: np.ndarray, factors: np.ndarray | float = 1.0) -> np.ndarray:
    """Each row of `rows * factors` as a distribution. Zeros stay zero; a row of nothing becomes uniform."""
    out = np.empty(rows.shape, np.float32)
    shape = rows.shape if np.ndim(factors) == 2 else (1, rows.shape[1])
    call("arrays.normalise", dense(rows), dense(np.broadcast_to(factors, shape)), out)
    return out


def extrapolated(new: np.ndarray, old: np.ndarray, momentum: float) -> np.ndarray:
    """Distributions that carry on along the step from `old` to `new`. It is in logarithms, so none turns negative."""
    out = np.empty(new.shape, np.float32)
    call("arrays.extrapolate", dense(new), dense(old), float(momentum), out)
    return out


def power(values: np.ndarray, exponent: float) -> np.ndarray:
    """`values ** exponent` for values of zero or more, to six digits and several times faster than NumPy."""
    if exponent == 1:
        return values
    out = np.empty(values.shape, np.float32)
    call("arrays.power", dense(values).reshape(-1), float(exponent), out.reshape(-1))
    return out


def transposed(matrix: np.ndarray) -> np.ndarray:
    """`dense(matrix.T)`, faster."""
    if matrix.T.flags.c_contiguous:
        return dense(matrix.T)
    out = np.empty(matrix.shape[::-1], np.float32)
    call("arrays.transpose", dense(matrix).reshape(-1), *matrix.shape, out.reshape(-1))
    return out
