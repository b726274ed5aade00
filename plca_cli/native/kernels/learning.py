"""Training small networks."""

import numpy as np

from ..words import WIDTH
from . import Array, exported
from .vectors import FLOOR, exp2, f32, log2
from .words import flip, multiply, pack, rectify


@exported(
    left="float32[_, _]", right="float32[_, _]", is_left_flipped="int64", is_right_flipped="int64", top="float64",
    signs="float32[_, columns]", flipped="out float32[_, width]", packed="out float32[_, _, width]",
    out="out float32[_, columns]",
)  # fmt: skip
def product(
    left: Array, right: Array, is_left_flipped: int, is_right_flipped: int, top: float, signs: Array, flipped: Array,
    packed: Array, out: Array,
) -> None:  # fmt: skip
    """`out = left.T @ right`, or either's transpose. It packs every strip of `right`, then those of `left` in turn."""
    across = out.shape[1] // WIDTH
    for number in range(across + len(out) // WIDTH):
        if number < across:
            values, is_flipped, first = right, is_right_flipped, number * WIDTH
        else:
            values, is_flipped, first = left, is_left_flipped, (number - across) * WIDTH
        if is_flipped:
            flip(flipped, values[first:])
        pack(packed[min(number, across)], flipped if is_flipped else values[:, first:], f32(top))
        for column in range(across if number >= across else 0):
            square = out[first : first + WIDTH, column * WIDTH :]
            multiply(square, packed[across], packed[column], False)
            if len(signs):
                rectify(square, signs[first:, column * WIDTH :])


@exported(
    pool="float32[_, bands]", picks="int64[rows, sources, span]", gains="float32[rows, sources]",
    parts="out float32[rows, sources, bands]", stacks="out float32[rows, span, bands]",
)  # fmt: skip
def mix(pool: Array, picks: Array, gains: Array, parts: Array, stacks: Array) -> None:
    """Each of `stacks`, which start at zero, gains the picked rows of `pool`."""
    for row in range(len(picks)):
        for source in range(picks.shape[1]):
            gain = gains[row, source]
            for slot in range(picks.shape[2]):
                frame = pool[picks[row, source, slot]]
                for i in range(len(frame)):
                    stacks[row, slot, i] += gain * frame[i]
            middle = pool[picks[row, source, picks.shape[2] // 2]]
            for i in range(len(middle)):
                parts[row, source, i] = gain * middle[i]


@exported(shares="float32[width]", offsets="float32[width]", scales="float32[width]", stacks="out float32[_, width]")
def compress(shares: Array, offsets: Array, scales: Array, stacks: Array) -> None:
    """Powers become log2(r / Σ r shares + 0.3) scales + offsets, where r is their fourth root."""
    for row in range(len(stacks)):
        stack, mean = stacks[row], FLOOR
        for i in range(len(stack)):
            stack[i] = np.sqrt(np.sqrt(stack[i]))
            mean += stack[i] * shares[i]
        gain = f32(1) / mean
        for i in range(len(stack)):
            stack[i] = log2(stack[i] * gain + f32(0.3)) * scales[i] + offsets[i]


@exported(
    parts="float32[_, _, bands]", weights="float32[bands]", sums="out float32[2, bands]",
    odds="out float32[_, _, bands]",
)  # fmt: skip
def softmax(parts: Array, weights: Array, sums: Array, odds: Array) -> None:
    """Log-odds against a last source become probabilities; or with `parts`, the slopes of the cross-entropy."""
    total, power = sums[0], sums[1]
    for row in range(len(odds)):
        for i in range(len(total)):
            total[i], power[i] = f32(1), FLOOR * FLOOR
        for source in range(odds.shape[1]):
            own = odds[row, source]
            for i in range(len(own)):
                own[i] = exp2(min(max(own[i], f32(-30)), f32(30)) * f32(1.442695))
                total[i] += own[i]
        for source in range(parts.shape[1]):
            part = parts[row, source]
            for i in range(len(part)):
                power[i] += part[i]
        for source in range(odds.shape[1]):
            own = odds[row, source]
            if len(parts):
                part = parts[row, source]
                for i in range(len(own)):
                    own[i] = (own[i] / total[i] - part[i] / power[i]) * np.sqrt(power[i]) * weights[i]
            else:
                for i in range(len(own)):
                    own[i] /= total[i]


@exported(
    slopes="float32[size]", rate="float64", means="out float32[size]", squares="out float32[size]",
    values="out float32[size]",
)  # fmt: skip
def adam(slopes: Array, rate: float, means: Array, squares: Array, values: Array) -> None:
    """One step of Adam."""
    for i in range(len(values)):
        slope = slopes[i] + FLOOR  # which keeps a dead unit's averages from turning subnormal
        means[i] = f32(0.9) * means[i] + slope
        squares[i] = f32(0.99) * squares[i] + slope * slope
        values[i] -= f32(rate) * means[i] / (np.sqrt(squares[i]) + f32(1e-3))
