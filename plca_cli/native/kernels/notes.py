"""The E step over the notes that sound, and the sums between a note's partials and its spectra."""

from . import Array, exported, inlined
from .counting import divide
from .vectors import ZERO, product

LOBES = {"lobes": "float32[shapes, tunings, partials, _]", "firsts": "int64[shapes, tunings, partials]"}


@exported(
    features="float32[_, bands]", starts="int64[frames]", scales="float32[frames]", voices="int64[blocks, slots]",
    spectra="float32[count, tunings, width]", transposed="float32[count, width, tunings]",
    activations="float32[blocks, rows, k]", weighted="float32[_, rows, k]",
    activation_sums="out float32[blocks, rows, k]", spectrum_sums="out float32[_, tunings, width]",
    likelihoods="out float64[_]", ratio="out float32[rows, width]",
)  # fmt: skip
def count_voices(
    features: Array, starts: Array, scales: Array, voices: Array, spectra: Array, transposed: Array, activations: Array,
    weighted: Array, activation_sums: Array, spectrum_sums: Array, likelihoods: Array, ratio: Array,
) -> None:  # fmt: skip
    """`count`, for blocks of frames that each have a few of the voices, one in each slot. An empty slot holds -1."""
    rows, tunings = len(ratio), spectra.shape[1]
    for block in range(len(voices)):
        _mix(voices[block], spectra, activations[block], ratio)
        for t in range(block * rows, min((block + 1) * rows, len(starts))):
            if len(likelihoods):
                likelihoods[t] = divide(ratio[t - block * rows], features[starts[t]], scales[t], True)
            else:
                divide(ratio[t - block * rows], features[starts[t]], scales[t], False)
        for slot in range(voices.shape[1]):
            voice, low, high = voices[block, slot], slot * tunings, (slot + 1) * tunings
            if voice >= 0:
                product(activation_sums[block, :, low:high], ratio, transposed[voice], False)
                if len(spectrum_sums):
                    product(spectrum_sums[voice], weighted[block, :, low:high].T, ratio, True)


@exported(
    voices="int64[blocks, _]", spectra="float32[_, _, width]", activations="float32[blocks, rows, _]",
    out="out float32[blocks, rows, width]",
)  # fmt: skip
def mix_voices(voices: Array, spectra: Array, activations: Array, out: Array) -> None:
    for block in range(len(voices)):
        _mix(voices[block], spectra, activations[block], out[block])


@inlined
def _mix(voices: Array, spectra: Array, activations: Array, out: Array) -> None:
    tunings = spectra.shape[1]
    for t in range(len(out)):
        for f in range(out.shape[1]):
            out[t, f] = ZERO
    for slot in range(len(voices)):
        if voices[slot] >= 0:
            product(out, activations[:, slot * tunings : (slot + 1) * tunings], spectra[voices[slot]], True)


@exported(**LOBES, shape="int64[notes]", weights="float32[notes, partials]", out="out float32[notes, tunings, _]")
def spread_partials(lobes: Array, firsts: Array, shape: Array, weights: Array, out: Array) -> None:
    """Add each partial's lobe, times its weight, to the note's spectrum at each tuning."""
    for note in range(len(out)):
        for tuning in range(lobes.shape[1]):
            for h in range(lobes.shape[2]):
                lobe, weight = lobes[shape[note], tuning, h], weights[note, h]
                bands = out[note, tuning, firsts[shape[note], tuning, h] :]
                for f in range(len(lobe)):
                    bands[f] += weight * lobe[f]


@exported(**LOBES, shape="int64[notes]", sums="float32[notes, tunings, _]", out="out float32[notes, partials]")
def gather_partials(lobes: Array, firsts: Array, shape: Array, sums: Array, out: Array) -> None:
    """The adjoint of `spread_partials`."""
    for note in range(len(out)):
        for h in range(lobes.shape[2]):
            total = ZERO
            for tuning in range(lobes.shape[1]):
                lobe, bands = lobes[shape[note], tuning, h], sums[note, tuning, firsts[shape[note], tuning, h] :]
                for f in range(len(lobe)):
                    total += lobe[f] * bands[f]
            out[note, h] = total
