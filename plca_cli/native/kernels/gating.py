"""The E step under a guide's gates."""

from . import Array, exported, inlined
from .counting import OPERANDS, divide
from .vectors import ZERO, f32, product


@exported(
    **OPERANDS, open_bands="uint8[_, bands]", gates="int64[stacks, _]", firsts="int64[_]",
    scratch="out float32[2, _, width]",
)  # fmt: skip
def count_gated(
    features: Array, starts: Array, taper: Array, scales: Array, spectra: Array, transposed: Array, activations: Array,
    weighted: Array, activation_sums: Array, spectrum_sums: Array, likelihoods: Array, open_bands: Array, gates: Array,
    firsts: Array, scratch: Array,
) -> None:  # fmt: skip
    """`count`, a source at a time, each through its gate. Source `s` has the components from `firsts[s]` on."""
    for slot in range(len(spectra)):
        for first in range(0, len(activations), scratch.shape[1]):
            last = min(first + scratch.shape[1], len(activations))
            ratio, part, gate = scratch[0, : last - first], scratch[1, : last - first], gates[first:last]
            for t in range(len(ratio)):
                for f in range(ratio.shape[1]):
                    ratio[t, f] = ZERO
            for source in range(gates.shape[1]):
                if _is_open(gate, source):
                    low, high = firsts[source], firsts[source + 1]
                    product(part, activations[first:last, low:high], spectra[slot, low:high], False)
                    for t in range(len(gate)):
                        _pass(part[t], open_bands[gate[t, source]], ratio[t], True)
            for t in range(len(gate)):
                observed, scale = features[starts[first + t] + slot], scales[first + t] * taper[slot]
                if len(likelihoods):
                    likelihoods[first + t] += divide(ratio[t], observed, scale, True)
                else:
                    divide(ratio[t], observed, scale, False)
            for source in range(gates.shape[1]):
                if _is_open(gate, source):
                    low, high = firsts[source], firsts[source + 1]
                    for t in range(len(gate)):
                        _pass(ratio[t], open_bands[gate[t, source]], part[t], False)
                    product(activation_sums[first:last, low:high], part, transposed[slot, :, low:high], True)
                    if len(spectrum_sums):
                        product(spectrum_sums[slot, low:high], weighted[first:last, low:high].T, part, True)


@inlined
def _is_open(gates: Array, source: int) -> bool:
    highest = 0
    for t in range(len(gates)):
        highest = max(highest, gates[t, source])
    return highest > 0


@inlined
def _pass(values: Array, is_open: Array, out: Array, keep: bool) -> None:
    """The values in open bands, added to `out` if `keep`."""
    for f in range(len(is_open)):
        out[f] = (out[f] if keep else ZERO) + values[f] * f32(is_open[f])
