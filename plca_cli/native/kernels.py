"""The inner loops. Each is serial and works in arrays that its caller owns."""

from typing import Any

import numpy as np
from numba import complex64, float32, float64, int32, int64, uint32

from .export import exported, inlined
from .vectors import exp2, f32, log2, product

Array = Any  # the `exported` line above each kernel gives the real types
ZERO = f32(0)
FLOOR = f32(1e-15)  # of a probability: the product of two is still a normal float32


@exported(
    float32[:, ::1], int64[::1], float32[::1], float32[::1], float32[:, :, ::1], float32[:, :, ::1],
    float32[:, ::1], float32[:, ::1], float32[:, ::1], float32[:, :, ::1], float64[::1], float32[:, ::1],
)  # fmt: skip
def count(
    features: Array, starts: Array, taper: Array, scales: Array, spectra: Array, transposed: Array, activations: Array,
    weighted: Array, activation_sums: Array, spectrum_sums: Array, likelihoods: Array, ratio: Array,
) -> None:  # fmt: skip
    """The E step, fused: model, ratio and both sums for one tile of frames at a time, which never leaves the cache.

    Spectra come as (frame of the stack, component, band). An empty `spectrum_sums` or `likelihoods` skips that work.
    """
    for slot in range(len(spectra)):
        for first in range(0, len(activations), len(ratio)):
            last = min(first + len(ratio), len(activations))
            tile = ratio[: last - first]
            product(tile, activations[first:last], spectra[slot], False)
            for t in range(first, min(last, len(starts))):
                observed, scale = features[starts[t] + slot], scales[t] * taper[slot]
                if len(likelihoods):
                    likelihoods[t] += _divide(tile[t - first], observed, scale, True)
                else:
                    _divide(tile[t - first], observed, scale, False)
            product(activation_sums[first:last], tile, transposed[slot], True)
            if len(spectrum_sums):
                product(spectrum_sums[slot], weighted[first:last].T, tile, True)


@inlined
def _divide(model: Array, observed: Array, scale: Any, measure: bool) -> Any:
    """Replace the model by observed / model, and return the log-likelihood in bits."""
    total = ZERO
    for f in range(len(observed)):
        share, expected = observed[f] * scale, model[f]
        if measure:
            total += share * log2(expected + FLOOR * FLOOR)
        model[f] = share / expected if expected > 0 else ZERO
    return total


@exported(float32[:, ::1], float64[:, ::1])
def row_sums(values: Array, out: Array) -> None:
    """For each row, the sum of v and the sum of v log2 v."""
    for row in range(len(values)):
        total = information = ZERO
        for i in range(values.shape[1]):
            total += values[row, i]
            information += values[row, i] * log2(values[row, i])
        out[row, 0], out[row, 1] = total, information


@exported(float32[:, ::1], float32[:, ::1], float32[:, ::1])
def normalise(values: Array, factors: Array, out: Array) -> None:
    """Rows of `values * factors` as distributions. Zeros stay zero; a row of nothing becomes uniform."""
    for row in range(len(values)):
        source, factor = values[row], factors[row if len(factors) > 1 else 0]
        for i in range(out.shape[1]):
            out[row, i] = source[i] * factor[i]
        _normalise(out[row])


@exported(float32[:, ::1], float32[:, ::1], float64, float32[:, ::1])
def extrapolate(new: Array, old: Array, momentum: float, out: Array) -> None:
    """Rows of `new * (new / old) ** momentum` as distributions."""
    for row in range(len(new)):
        for i in range(out.shape[1]):
            change = log2((new[row, i] + FLOOR) / (old[row, i] + FLOOR))
            out[row, i] = new[row, i] * exp2(f32(momentum) * min(max(change, f32(-4)), f32(4)))
        _normalise(out[row])


@inlined
def _normalise(row: Array) -> None:
    total = ZERO
    for i in range(len(row)):
        total += row[i]
    scale, empty = (f32(1) / total, ZERO) if total > FLOOR * FLOOR else (ZERO, f32(1 / len(row)))
    for i in range(len(row)):
        share = row[i] * scale
        row[i] = max(share, FLOOR) if share > 0 else empty


@exported(float32[::1], float64, float32[::1])
def power(values: Array, exponent: float, out: Array) -> None:
    for i in range(len(values)):
        out[i] = exp2(f32(exponent) * log2(values[i])) if values[i] > 0 else ZERO


@exported(complex64[:, ::1], int64[::1], int64, float32[::1], float32[:, ::1])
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


@exported(complex64[:, :, ::1], float32[:, ::1], uint32[::1], float32[::1], complex64[:, :, ::1])
def apply_mask(spectrum: Array, mask: Array, band_of_bin: Array, scratch: Array, out: Array) -> None:
    """Scale every channel by one mask, given in bands."""
    frames, channels, bins = spectrum.shape
    for t in range(frames):
        for f in range(bins):
            scratch[f] = mask[t, band_of_bin[f]]
        for c in range(channels):
            for f in range(bins):
                out[t, c, f] = complex(spectrum[t, c, f].real * scratch[f], spectrum[t, c, f].imag * scratch[f])


@exported(float32[:, :, ::1], float32[::1], int64, int64, float32[:, ::1])
def overlap_add(frames: Array, window: Array, hop: int, first: int, out: Array) -> None:
    """Add windowed frames to `out` (channels by samples), the first at sample `first`, dropping what falls outside."""
    for t in range(len(frames)):
        start = first + t * hop
        low, high = max(0, -start), max(0, min(len(window), out.shape[1] - start))
        for c in range(len(out)):
            source, weights, target = frames[t, c, low:high], window[low:high], out[c, start + low :]
            for i in range(len(source)):
                target[i] += source[i] * weights[i]


@exported(float32[::1], int64, int64, float32[::1])
def transpose(values: Array, rows: int, columns: int, out: Array) -> None:
    """Mostly for going between interleaved and separate channels, where NumPy's copy takes one value at a time."""
    if rows == 2:  # a constant size lets these two loops become shuffles
        left, right = values[:columns], values[columns:]
        for i in range(columns):
            out[np.uint64(2 * i)], out[np.uint64(2 * i + 1)] = left[i], right[i]
    elif columns == 2:
        left, right = out[:rows], out[rows:]
        for i in range(rows):
            left[i], right[i] = values[np.uint64(2 * i)], values[np.uint64(2 * i + 1)]
    else:
        for first in range(0, columns, 64):
            for row in range(rows):
                for column in range(first, min(first + 64, columns)):
                    out[np.uint64(column * rows + row)] = values[np.uint64(row * columns + column)]


@exported(complex64[:, :, ::1], int64[::1], float32[:, :, ::1])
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


@exported(complex64[:, :, ::1], complex64[:, :, :, ::1], uint32[::1], complex64[:, :, ::1])
def apply_matrices(spectrum: Array, gains: Array, band_of_bin: Array, out: Array) -> None:
    """Mix two channels through a matrix for each frame and band. `gains` is 2 by 2 by frames by bands."""
    for t in range(len(spectrum)):
        for c in range(2):
            for f in range(len(band_of_bin)):
                band = band_of_bin[f]
                out[t, c, f] = gains[c, 0, t, band] * spectrum[t, 0, f] + gains[c, 1, t, band] * spectrum[t, 1, f]


@exported(float32[:, ::1], float64, float32[::1], float32[::1], float32[::1])
def adam(slopes: Array, rate: float, means: Array, squares: Array, values: Array) -> None:
    """One step of Adam down the sum of two slopes."""
    for i in range(len(values)):
        slope = slopes[0, i] + slopes[1, i] + FLOOR  # which keeps a dead unit's averages from turning subnormal
        means[i] = f32(0.9) * means[i] + slope
        squares[i] = f32(0.99) * squares[i] + slope * slope
        values[i] -= f32(rate) * means[i] / (np.sqrt(squares[i]) + f32(1e-3))


@exported(float32[:, ::1], float32[::1], float32[:, ::1])
def smooth(values: Array, weights: Array, out: Array) -> None:
    """Weighted sums of neighbouring rows. The first and last rows stand in for those beyond."""
    for row in range(len(values)):
        for i in range(values.shape[1]):
            out[row, i] = ZERO
        for tap in range(len(weights)):
            source, weight = values[min(max(row + tap - len(weights) // 2, 0), len(values) - 1)], weights[tap]
            for i in range(values.shape[1]):
                out[row, i] += weight * source[i]


@exported(int32[:, ::1], int32[:, ::1], int32[::1], int32[:, ::1])
def median(padded: Array, lowest: Array, carried: Array, out: Array) -> None:
    """Running medians down the columns, by insertion into the `lowest` half of a sorted list, which needs no branch."""
    for row in range(len(out)):
        for count in range(2 * len(lowest) - 1):
            _copy(padded[row + count], carried)
            for place in range(min(count, len(lowest))):
                for i in range(len(carried)):
                    a, b = lowest[place, i], carried[i]
                    lowest[place, i], carried[i] = min(a, b), max(a, b)
            if count < len(lowest):
                _copy(carried, lowest[count])
        _copy(lowest[-1], out[row])


@inlined
def _copy(source: Array, target: Array) -> None:
    for i in range(len(target)):
        target[i] = source[i]
