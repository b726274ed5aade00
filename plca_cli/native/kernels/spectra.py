"""Complex spectra: pooling into bands, masking, mixing, and the way back to samples."""

import numpy as np

from . import Array, exported
from .lanes import fill
from .vectors import ZERO


@exported(
    spectra="complex64[rows, bins]",
    edges="int64[_]",
    squared="int64",
    scratch="out float32[bins]",
    out="out float32[rows, _]",
)
def pool(spectra: Array, edges: Array, squared: int, scratch: Array, out: Array) -> None:
    """Sum each row's magnitudes, or their squares, over the bins of each band."""
    for row in range(len(spectra)):
        for f in range(len(scratch)):
            energy = spectra[row, f].real * spectra[row, f].real + spectra[row, f].imag * spectra[row, f].imag
            scratch[f] = energy if squared else np.sqrt(energy)
        for band in range(out.shape[1]):
            low, high = np.uint64(edges[band]), np.uint64(edges[band + 1])  # unsigned indices need no wrap-around
            total = scratch[low]
            for f in range(low + np.uint64(1), high):
                total += scratch[f]
            out[row, band] = total


@exported(
    spectrum="complex64[frames, channels, bins]",
    mask="float32[frames, _]",
    edges="int64[_]",
    scratch="out complex64[_]",
    out="out complex64[frames, channels, bins]",
)
def apply_mask(spectrum: Array, mask: Array, edges: Array, scratch: Array, out: Array) -> None:
    """Scale every channel by one mask, given in bands."""
    frames, channels, bins = spectrum.shape
    for t in range(frames):
        for band in range(mask.shape[1]):
            fill(scratch, edges[band], edges[band + 1], mask[t, band], mask[t, band])
        for c in range(channels):
            for f in range(bins):
                value, gain = spectrum[t, c, f], scratch[f]
                out[t, c, f] = complex(value.real * gain.real, value.imag * gain.imag)


@exported(spectrum="complex64[frames, _, _]", edges="int64[_]", out="out float32[frames, 4, _]")
def covariances(spectrum: Array, edges: Array, out: Array) -> None:
    """For the first two channels, each band's sums of |L|², |R|², and the real and imaginary parts of L R*."""
    for t in range(len(spectrum)):
        for band in range(out.shape[2]):
            lefts = rights = real = imaginary = ZERO
            for f in range(np.uint64(edges[band]), np.uint64(edges[band + 1])):
                left, right = spectrum[t, 0, f], spectrum[t, 1, f]
                lefts += left.real * left.real + left.imag * left.imag
                rights += right.real * right.real + right.imag * right.imag
                real += left.real * right.real + left.imag * right.imag
                imaginary += left.imag * right.real - left.real * right.imag
            out[t, 0, band], out[t, 1, band], out[t, 2, band], out[t, 3, band] = lefts, rights, real, imaginary


@exported(
    spectrum="complex64[frames, 2, bins]",
    gains="complex64[2, 2, frames, _]",
    edges="int64[_]",
    scratch="out complex64[2, _]",
    out="out complex64[frames, 2, bins]",
)
def apply_matrices(spectrum: Array, gains: Array, edges: Array, scratch: Array, out: Array) -> None:
    """Mix two channels through a matrix for each frame and band. `gains` is 2 by 2 by frames by bands."""
    for t in range(len(spectrum)):
        for c in range(2):
            for other in range(2):
                for band in range(gains.shape[3]):
                    gain = gains[c, other, t, band]
                    fill(scratch[other], edges[band], edges[band + 1], gain.real, gain.imag)
            for f in range(spectrum.shape[2]):
                out[t, c, f] = scratch[0, f] * spectrum[t, 0, f] + scratch[1, f] * spectrum[t, 1, f]


@exported(frames="float32[_, _, length]", window="float32[length]", hop="int64", first="int64", out="out float32[_]")
def overlap_add(frames: Array, window: Array, hop: int, first: int, out: Array) -> None:
    """Add windowed frames to the interleaved `out`, the first at sample `first`, dropping what falls outside."""
    channels = frames.shape[1]
    for t in range(len(frames)):
        start = first + t * hop
        low, high = max(0, -start), max(0, min(len(window), len(out) // channels - start))
        weights, target = window[low:high], out[(start + low) * channels :]
        if channels == 2:  # a constant lets this loop become shuffles
            left, right = frames[t, 0, low:high], frames[t, 1, low:high]
            for i in range(len(weights)):
                target[np.uint64(2 * i)] += left[i] * weights[i]
                target[np.uint64(2 * i + 1)] += right[i] * weights[i]
            continue
        for c in range(channels):
            source = frames[t, c, low:high]
            if channels == 1:
                for i in range(len(weights)):
                    target[i] += source[i] * weights[i]
            else:
                for i in range(len(weights)):
                    target[np.uint64(i * channels + c)] += source[i] * weights[i]
