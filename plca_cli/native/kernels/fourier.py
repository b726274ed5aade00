"""Real Fourier transforms, many at a time. `native/fourier.py` explains the method and makes the tables."""

from . import Array, exported, inlined
from .lanes import butterflies, gather, scatter, untangle
from .vectors import LANES

TABLES = {"steps": "int64[_, 4]", "roots": "float32[_]", "turns": "float32[_]", "slots": "int64[_]"}


@exported(
    source="float32[_]", starts="int64[2, _]", window="float32[_]", **TABLES, order="int64[_]",
    work="out float32[_]", out="out float32[_]",
)  # fmt: skip
def forward(
    source: Array, starts: Array, window: Array, steps: Array, roots: Array, turns: Array, slots: Array, order: Array,
    work: Array, out: Array,
) -> None:  # fmt: skip
    """Rows of `source`, times `window`, to rows of `out`. `starts` says where each begins in the one and the other."""
    half = len(roots) // 2
    for row in range(0, starts.shape[1], LANES):
        gather_rows(work, source, starts[0, row:], window)
        decimate(work, steps, roots)
        for i in range(2 * LANES):  # the spectrum repeats
            work[2 * half * LANES + i] = work[i]
        for i in range(len(order)):
            k = order[i]
            untangle(work, slots[k], slots[half - k], turns, k)
        scatter_rows(work, out, starts[1, row:], slots)


@inlined
def decimate(work: Array, steps: Array, roots: Array) -> None:
    for number in range(len(steps)):
        radix, start, stop, length = steps[number, 0], steps[number, 1], steps[number, 2], steps[number, 3]
        apart, step = length // radix, len(roots) // 2 // length
        while start < stop:
            if radix == 8:
                butterflies(work, 8, start, apart, roots, step)
            elif radix == 4:
                butterflies(work, 4, start, apart, roots, step)
            elif radix == 2:
                butterflies(work, 2, start, apart, roots, step)
            elif radix == 3:
                butterflies(work, 3, start, apart, roots, step)
            elif radix == 5:
                butterflies(work, 5, start, apart, roots, step)
            else:
                butterflies(work, 7, start, apart, roots, step)
            start += length


@inlined
def gather_rows(work: Array, source: Array, starts: Array, weights: Array) -> None:
    whole = len(weights) // LANES * LANES
    for column in range(0, whole, LANES):
        gather(work, source, starts, column, weights)
    for column in range(whole, len(weights)):
        for lane in range(LANES):
            work[column * LANES + lane] = source[starts[lane] + column] * weights[column]


@inlined
def scatter_rows(work: Array, out: Array, starts: Array, slots: Array) -> None:
    whole = 2 * len(slots) // LANES * LANES
    for column in range(0, whole, LANES):
        scatter(work, out, starts, column, slots)
    for column in range(whole, 2 * len(slots)):
        for lane in range(LANES):
            out[starts[lane] + column] = work[(2 * slots[column // 2] + column % 2) * LANES + lane]
