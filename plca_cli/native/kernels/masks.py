"""Making masks, and measuring what they let through."""

import numpy as np

from . import Array, exported
from .vectors import ZERO, exp2, f32, log2

TINY = np.finfo(np.float32).tiny


@exported(values="float32[sources, n]", exponent="float64", scratch="out float32[2, _]", out="out float32[sources, n]")
def share(values: Array, exponent: float, scratch: Array, out: Array) -> None:
    """Each column's powers as a distribution, uniform if it is empty. Over its peak, none of them can overflow."""
    for first in range(0, values.shape[1], scratch.shape[1]):
        peaks, totals, count = scratch[0], scratch[1], min(scratch.shape[1], values.shape[1] - first)
        for i in range(count):
            peaks[i] = totals[i] = ZERO
        for s in range(len(values)):
            source = values[s, first:]
            for i in range(count):
                peaks[i] = max(peaks[i], source[i])
        for s in range(len(values)):
            source, target = values[s, first:], out[s, first:]
            for i in range(count):
                weight = source[i] / peaks[i] if peaks[i] >= TINY else f32(1)
                target[i] = exp2(f32(exponent) * log2(weight)) if weight > 0 and exponent != 1 else weight
                totals[i] += target[i]
        for s in range(len(values)):
            target = out[s, first:]
            for i in range(count):
                target[i] /= totals[i]


@exported(
    masks="float32[stems, frames, bands]", energies="float32[frames, channels, bands]", total="float32[frames, bands]",
    row="out float32[bands]", by_frame="out float32[frames, stems, channels]", by_band="out float32[stems, bands]",
    tonal="out float32[stems]",
)  # fmt: skip
def weigh(
    masks: Array, energies: Array, total: Array, row: Array, by_frame: Array, by_band: Array, tonal: Array
) -> None:
    """`native/masks.py` says what these are."""
    for t in range(len(energies)):
        for s in range(len(masks)):
            for c in range(energies.shape[1]):
                level = ZERO
                for b in range(len(row)):
                    level += masks[s, t, b] * masks[s, t, b] * energies[t, c, b]
                by_frame[t, s, c] = level
            for b in range(len(row)):
                row[b] = masks[s, t, b] * masks[s, t, b] * total[t, b]
                by_band[s, b] += row[b]
            excess, middle, above = ZERO, row[2:], row[4:]
            for b in range(len(above)):
                excess += max(middle[b] - f32(4) * (row[b] + above[b]), ZERO)
            tonal[s] += excess
