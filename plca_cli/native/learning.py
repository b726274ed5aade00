"""Training small networks. All arrays are float32."""

import math

import numpy as np

from .arrays import aligned_empty, aligned_zeros
from .loader import call
from .signatures import check_indices
from .words import LARGEST_SUM, STRIP, WIDTH, packed_rows


def product(left: np.ndarray, right: np.ndarray, out: np.ndarray, signs: np.ndarray | None = None) -> np.ndarray:
    """`left @ right` to about three digits, for sides of whole strips. Either may be a transposed view.

    It is zero wherever `signs` are not positive; if they are `out` itself, that is a rectifier.
    """
    (rows, depth), columns, signs = left.shape, right.shape[1], out[:0] if signs is None else signs
    if (rows | depth | columns) % STRIP or len(right) != depth or out.shape != (rows, columns) or 0 < len(signs) < rows:
        raise ValueError(f"{left.shape} by {right.shape} is no product of whole strips")
    scratch = aligned_empty(depth + (columns // WIDTH + 1) * packed_rows(depth), WIDTH)
    flips = [not one.flags.c_contiguous for one in (left.T, right)]
    sides, top = (left if flips[0] else left.T, right.T if flips[1] else right), math.isqrt(LARGEST_SUM // depth)
    packed = scratch[depth:].reshape(-1, packed_rows(depth), WIDTH)
    call("learning.product", *sides, *flips, float(top), signs, scratch[:depth], packed, out)
    return out


def mixed(pool: np.ndarray, picks: np.ndarray, gains: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Mixtures' stacks, a row each, and each source's part of their middle frames.

    `picks` are mixtures by sources by the rows of `pool` in a stack, and `gains` are mixtures by sources.
    """
    check_indices("picks", picks, len(pool))
    (count, sources, span), bands = picks.shape, pool.shape[1]
    stacks, parts = aligned_zeros(count, span, bands), aligned_empty(count, sources, bands)
    call("learning.mix", pool, picks, gains, parts, stacks)
    return stacks.reshape(count, -1), parts


def compressed(powers: np.ndarray, shares: np.ndarray, offsets: np.ndarray, scales: np.ndarray) -> np.ndarray:
    """log₂(r / (r · shares) + 0.3) scales + offsets, in place, where r is the fourth root of a row."""
    call("learning.compress", shares, offsets, scales, powers)
    return powers


def softmax(odds: np.ndarray) -> np.ndarray:
    """In place, from rows by sources by bands of log-odds against one more source, to their probabilities."""
    call("learning.softmax", odds[:0, :0], odds[0, 0], aligned_empty(2, odds.shape[2]), odds)
    return odds


def softmax_slopes(odds: np.ndarray, parts: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """In place, from those log-odds to the slopes of -Σ weights √P (parts / P) log softmax, where P = Σ parts."""
    if parts.shape[:2] != (len(odds), odds.shape[1] + 1):
        raise ValueError(f"{parts.shape} are not the parts for log-odds of {odds.shape}")
    call("learning.softmax", parts, weights, aligned_empty(2, odds.shape[2]), odds)
    return odds


def adam_step(slopes: np.ndarray, rate: float, means: np.ndarray, squares: np.ndarray, values: np.ndarray) -> None:
    """Move `values` down the `slopes`, and update Adam's running sums."""
    call("learning.adam", slopes, float(rate), means, squares, values)
