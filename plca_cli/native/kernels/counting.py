"""The E step."""

from typing import Any

from . import Array, exported, inlined
from .vectors import FLOOR, ZERO, log2, product

OPERANDS = dict(  # noqa: C408
    features="float32[_, bands]", starts="int64[stacks]", taper="float32[span]", scales="float32[stacks]",
    spectra="float32[span, k, width]", transposed="float32[span, width, k]", activations="float32[rows, k]",
    weighted="float32[rows, k]", activation_sums="out float32[rows, k]", spectrum_sums="out float32[_, k, width]",
    likelihoods="out float64[_]",
)  # fmt: skip


@exported(**OPERANDS, ratio="out float32[_, _]")
def count(
    features: Array, starts: Array, taper: Array, scales: Array, spectra: Array, transposed: Array, activations: Array,
    weighted: Array, activation_sums: Array, spectrum_sums: Array, likelihoods: Array, ratio: Array,
) -> None:  # fmt: skip
    """The E step, fused: model, ratio and both sums for a tile of frames and bands at a time, which stays in the cache.

    Spectra come as (frame of the stack, component, band). An empty `spectrum_sums` or `likelihoods` skips that work.
    """
    rows, columns = ratio.shape
    for slot in range(len(spectra)):
        for low in range(0, spectra.shape[2], columns):
            high = min(low + columns, spectra.shape[2])
            for first in range(0, len(activations), rows):
                last = min(first + rows, len(activations))
                tile = ratio[: last - first, : high - low]
                product(tile, activations[first:last], spectra[slot, :, low:high], False)
                for t in range(first, min(last, len(starts))):
                    observed, scale = features[starts[t] + slot, low:high], scales[t] * taper[slot]
                    if len(likelihoods):
                        likelihoods[t] += divide(ratio[t - first], observed, scale, True)
                    else:
                        divide(ratio[t - first], observed, scale, False)
                product(activation_sums[first:last], tile, transposed[slot, low:high], True)
                if len(spectrum_sums):
                    product(spectrum_sums[slot, :, low:high], weighted[first:last].T, tile, True)


@inlined
def divide(model: Array, observed: Array, scale: Any, measure: bool) -> Any:
    """Replace the model by observed / model, and return the log-likelihood in bits."""
    total = ZERO
    for f in range(len(observed)):
        share, expected = observed[f] * scale, model[f]
        if measure:
            total += share * log2(expected + FLOOR * FLOOR)
        model[f] = share / expected if expected > 0 else ZERO
    return total


@exported(left="float32[rows, depth]", right="float32[depth, columns]", out="out float32[rows, columns]")
def multiply(left: Array, right: Array, out: Array) -> None:
    product(out, left, right, False)


@exported(values="float32[rows, _]", out="out float64[rows, 2]")
def row_sums(values: Array, out: Array) -> None:
    """For each row, the sum of v and the sum of v log2 v."""
    for row in range(len(values)):
        total = information = ZERO
        for i in range(values.shape[1]):
            total += values[row, i]
            information += values[row, i] * log2(values[row, i])
        out[row, 0], out[row, 1] = total, information
