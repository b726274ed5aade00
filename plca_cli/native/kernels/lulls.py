"""Finding the lulls of `dsp/lulls.py`, which has the method."""

import numpy as np

from . import Array, exported
from .vectors import ZERO, f32


@exported(
    samples="float32[_, length]", weights="float32[_]", hop="int64", block="int64", powers="out float32[length]",
    out="out float32[2, _]",
)  # fmt: skip
def levels(samples: Array, weights: Array, hop: int, block: int, powers: Array, out: Array) -> None:
    """Add every channel's squares to `powers`. For each frame: their weighted sum, and their least sum in a block."""
    for c in range(len(samples)):
        for i in range(len(powers)):
            powers[i] += samples[c, i] * samples[c, i]
    for t in range(out.shape[1]):
        frame, total, least = powers[t * hop :], ZERO, f32(np.inf)
        for i in range(len(weights)):
            total += frame[i] * weights[i]
        for number in range(len(weights) // block):
            part, energy = frame[number * block :], ZERO
            for i in range(block):
                energy += part[i]
            least = min(least, energy)
        out[0, t], out[1, t] = total, least


@exported(
    powers="float32[_]", starts="int64[frames]", limits="float32[frames]", span="int64", sums="out float64[length]",
    out="out float32[frames, length]",
)  # fmt: skip
def depths(powers: Array, starts: Array, limits: Array, span: int, sums: Array, out: Array) -> None:
    """1 - √(the mean of a frame's last `span` powers / its limit), and no less than zero."""
    for t in range(len(starts)):
        frame, total, scale = powers[starts[t] :], 0.0, 1 / np.float64(limits[t])
        for i in range(len(sums)):
            total += frame[i]
            sums[i] = total
        for i in range(span):
            out[t, i] = sums[i] * scale / (i + 1)
        later, row, scale = sums[span:], out[t, span:], scale / span
        for i in range(len(later)):
            row[i] = (later[i] - sums[i]) * scale
        for i in range(len(sums)):
            out[t, i] = f32(1) - np.sqrt(min(out[t, i], f32(1)))
