"""Least squares for the filters of `cancelling.py`, a bin in each lane of a vector. `lanes.py` says what a slot is."""

from typing import Any

import numpy as np
from numba.core import cgutils

from . import Array, exported
from .fourier import gather_rows
from .lanes import Complex, Memory, emitter
from .vectors import LANES, generated

LOADING = 1 + 1e-5  # of the diagonal, to outweigh the rounding of float32 sums
SHIFTS = 4  # sums that are taken together


@exported(
    source="float32[bins, values]", weighted="float32[bins, values]", weights="float32[bins, frames]", past="int64",
    ones="float32[values]", starts="out int64[2, _]", work="out float32[_]", shifted="out float32[_]",
    gram="out complex64[bins, taps, taps]", cross="out complex64[bins, taps]",
)  # fmt: skip
def correlate(
    source: Array, weighted: Array, weights: Array, past: int, ones: Array, starts: Array, work: Array, shifted: Array,
    gram: Array, cross: Array,
) -> None:  # fmt: skip
    """Add Σ w s̄_k s_l to the upper half of `gram`, and Σ s̄_k `weighted` to `cross`.

    `work` holds the sums, 0, -1, `weighted`, and the source between silences. `shifted` has the weights between zeros.
    """
    (bins, frames), taps = weights.shape, cross.shape[1]
    zero, minus, heard = SHIFTS, SHIFTS + 1, SHIFTS + 2
    own = heard + frames
    for lane in range(LANES):
        work[2 * minus * LANES + lane] = -1
    for first in range(0, bins, LANES):
        count = min(LANES, bins - first)
        for lane in range(LANES):
            starts[1, lane] = (first + min(lane, count - 1)) * frames
            starts[0, lane] = 2 * starts[1, lane]
        gather_rows(work[2 * (own + past) * LANES :], source[0], starts[0], ones)
        gather_rows(work[2 * heard * LANES :], weighted[0], starts[0], ones)
        gather_rows(shifted[(SHIFTS - 1) * LANES :], weights[0], starts[1], ones[:frames])
        for k in range(taps):
            eliminate(work, 0, zero, heard, own + k, frames, minus)
            for lane in range(count):
                cross[first + lane, k] += complex(work[lane], work[LANES + lane])
        for lag in range(taps):
            for k in range(0, taps - lag, SHIFTS):
                shifted_sums(work, own + k + lag, own + k, frames + SHIFTS - 1, shifted)
                for i in range(min(SHIFTS, taps - lag - k)):
                    sums = work[2 * i * LANES :]
                    for lane in range(count):
                        gram[first + lane, k + i, k + i + lag] += complex(sums[lane], sums[LANES + lane])


@exported(
    gram="complex64[bins, taps, taps]", cross="complex64[bins, taps]", deviations="float32[bins, taps]",
    work="out float64[_]", filters="out complex64[bins, taps]", uncertainty="out float32[bins, taps]",
)  # fmt: skip
def posterior(gram: Array, cross: Array, deviations: Array, work: Array, filters: Array, uncertainty: Array) -> None:
    """Each tap's mean D V Vᴴ D c, and its variance as a share of the prior's, diag(V Vᴴ), where V Vᴴ = (D G D + I)⁻¹.

    The slots of `work` make a square. The Cholesky factor L lies below its diagonal, and V = L⁻ᴴ on and above it. Row
    `taps` turns from (D c)ᴴ into (D c)ᴴ V as if it were L's, and the last row holds 0, 1, -1 and a tap's two results.
    """
    bins, taps = cross.shape
    width = taps + 5
    zero = (taps + 1) * width
    one, minus, mean, variance = zero + 1, zero + 2, zero + 3, zero + 4
    for lane in range(LANES):
        work[2 * one * LANES + lane], work[2 * minus * LANES + lane] = 1, -1
    for first in range(0, bins, LANES):
        count = min(LANES, bins - first)
        for lane in range(LANES):
            f = first + min(lane, count - 1)
            for j in range(taps):
                for i in range(j, taps + 1):
                    value = gram[f, j, i] * np.float64(deviations[f, i]) if i < taps else np.complex128(cross[f, j])
                    at = np.uint64(2 * (i * width + j) * LANES + lane)
                    work[at], work[at + np.uint64(LANES)] = (
                        value.real * deviations[f, j],
                        -value.imag * deviations[f, j],
                    )
        for i in range(taps + 1):
            row = i * width
            for j in range(i):
                eliminate(work, row + j, row + j, row, j * width, j, j * width + j)
            if i == taps:
                break
            diagonal = work[2 * (row + i) * LANES :]
            for lane in range(LANES):
                diagonal[lane] = diagonal[lane] * LOADING + 1
            eliminate(work, row + i, row + i, row, row, i, one)
            for lane in range(LANES):
                diagonal[lane], diagonal[LANES + lane] = 1 / np.sqrt(max(diagonal[lane], 1.0)), 0
            for j in range(i):
                eliminate(work, j * width + i, zero, j * width + j, row + j, i - j, row + i)
        for j in range(taps):
            eliminate(work, mean, zero, j * width + j, taps * width + j, taps - j, minus)
            eliminate(work, variance, zero, j * width + j, j * width + j, taps - j, minus)
            results = work[2 * mean * LANES :]
            for lane in range(count):
                filters[first + lane, j] = complex(results[lane], results[LANES + lane]) * deviations[first + lane, j]
                uncertainty[first + lane, j] = results[2 * LANES + lane]


@generated
def eliminate(typing: Any, work: Any, target: Any, start: Any, a: Any, b: Any, count: Any, by: Any) -> Any:
    """Slot `target` becomes (`start` − Σ (`a` + k) (`b` + k)*), for k below `count`, times the real part of `by`."""

    def emit(builder: Any, work: Memory, target: Any, start: Any, a: Any, b: Any, count: Any, by: Any) -> None:
        left = Sum(work[start])
        with cgutils.for_range(builder, count) as k:
            left.set(left.get() - work[builder.add(a, k.index)] * work[builder.add(b, k.index)].conjugate())
        work[target] = left.get().scaled(work[by].real)

    return emitter(emit, work, target, start, a, b, count, by)


@generated
def shifted_sums(typing: Any, work: Any, a: Any, b: Any, count: Any, weights: Any) -> Any:
    """Slot i, below `SHIFTS`, becomes Σ `weights`[t + `SHIFTS` − 1 − i] (`a` + t) (`b` + t)*, for t below `count`."""

    def emit(builder: Any, work: Memory, a: Any, b: Any, count: Any, weights: Memory) -> None:
        sums = [Sum(work[a.type(SHIFTS)]) for _ in range(SHIFTS)]  # that slot is zero
        with cgutils.for_range(builder, count) as t:
            product = work[builder.add(a, t.index)] * work[builder.add(b, t.index)].conjugate()
            for later, total in enumerate(reversed(sums)):
                weight = weights.load(builder.mul(builder.add(t.index, a.type(later)), a.type(LANES)))
                total.set(total.get() + product.scaled(weight))
        for slot, total in enumerate(sums):
            work[a.type(slot)] = total.get()

    return emitter(emit, work, a, b, count, weights)


class Sum:
    """A value that a loop changes."""

    def __init__(self, start: Complex) -> None:
        self._builder = start.builder
        self._parts = [cgutils.alloca_once_value(start.builder, part) for part in (start.real, start.imag)]

    def get(self) -> Complex:
        return Complex(self._builder, *map(self._builder.load, self._parts))

    def set(self, value: Complex) -> None:
        for part, place in zip((value.real, value.imag), self._parts, strict=True):
            self._builder.store(part, place)
