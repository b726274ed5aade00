"""Sums over the bins of each band."""

import numpy as np

from . import Array, exported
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
