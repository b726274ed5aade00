"""Filters along the frames of each bin. Spectra are bins by frames, and tap `k` takes frame `t + k - past`."""

from . import Array, exported, inlined
from .vectors import ZERO, f32

WHOLE = 32  # filters run over a multiple of this, with zeros, so that no loop ends a value at a time


@inlined
def _split(values: Array, real: Array, imaginary: Array) -> None:
    for t in range(len(values)):
        real[t], imaginary[t] = values[t].real, values[t].imag


@exported(
    source="complex64[bins, frames]",
    filters="complex64[bins, _]",
    past="int64",
    scratch="out float32[4, _]",
    out="out complex64[bins, frames]",
)
def convolve(source: Array, filters: Array, past: int, scratch: Array, out: Array) -> None:
    frames, taps = source.shape[1], filters.shape[1]
    whole = -(-frames // WHOLE) * WHOLE
    real, imaginary, first, second = scratch[0], scratch[1], scratch[2], scratch[3]
    for f in range(len(source)):
        _split(source[f], real[past:], imaginary[past:])
        for t in range(whole):
            first[t] = second[t] = ZERO
        for k in range(0, taps, 4):  # four taps for each time that the sums are fetched
            a, b, own = real[k:], imaginary[k:], filters[f, k:]
            h0, h1, h2, h3 = own[0], _tap(own, 1), _tap(own, 2), _tap(own, 3)
            for t in range(whole):
                total = h0 * complex(a[t], b[t]) + h1 * complex(a[t + 1], b[t + 1])
                total += h2 * complex(a[t + 2], b[t + 2]) + h3 * complex(a[t + 3], b[t + 3])
                first[t], second[t] = first[t] + total.real, second[t] + total.imag
        for t in range(frames):
            out[f, t] = complex(first[t], second[t])


@inlined
def _tap(taps: Array, number: int) -> Array:
    return taps[min(number, len(taps) - 1)] * f32(number < len(taps))


@exported(
    spectrum="complex64[bins, frames]",
    gains="out complex64[frames]",
    steps="complex64[frames]",
    out="out complex64[bins, frames]",
)
def turn(spectrum: Array, gains: Array, steps: Array, out: Array) -> None:
    """Bin `f` of each frame, times its gain and its step to the power of `f`."""
    for f in range(len(spectrum)):
        for t in range(len(gains)):
            out[f, t] = spectrum[f, t] * gains[t]
            gains[t] *= steps[t]


@exported(
    predicted="complex64[bins, frames]",
    heard="complex64[bins, frames]",
    weights="float32[bins, frames]",
    out="out float32[4, frames]",
)
def project(predicted: Array, heard: Array, weights: Array, out: Array) -> None:
    """Add to each frame Σ w Re(p̄ h), Σ w |p|², Σ w f Im(p̄ h) and Σ w f² |p|², over its bins f."""
    along, energy, across, spread = out[0], out[1], out[2], out[3]
    for f in range(len(heard)):
        for t in range(heard.shape[1]):
            p, h, w = predicted[f, t], heard[f, t], weights[f, t]
            along[t] += w * (p.real * h.real + p.imag * h.imag)
            across[t] += w * f32(f) * (p.real * h.imag - p.imag * h.real)
        for t in range(heard.shape[1]):
            p = predicted[f, t]
            power = weights[f, t] * (p.real * p.real + p.imag * p.imag)
            energy[t] += power
            spread[t] += power * f32(f) * f32(f)


@exported(spectrum="complex64[_, frames]", edges="int64[_]", out="out float32[_, frames]")
def band_powers(spectrum: Array, edges: Array, out: Array) -> None:
    """Add each band's mean squared magnitude."""
    for band in range(len(out)):
        share = f32(1) / f32(edges[band + 1] - edges[band])
        for f in range(edges[band], edges[band + 1]):
            for t in range(out.shape[1]):
                value = spectrum[f, t]
                out[band, t] += share * (value.real * value.real + value.imag * value.imag)


@exported(powers="float32[rows, frames]", keep="float64", out="out float32[rows, frames]")
def ring(powers: Array, keep: float, out: Array) -> None:
    """A mean of each row's earlier frames, whose weights fall by the factor `keep`."""
    old, new = f32(keep), f32(1 - keep)
    for start in range(0, len(powers), 8):  # several rows at once hide the latency of the recursion
        rows = range(start, min(start + 8, len(powers)))
        for row in rows:
            out[row, 0] = powers[row, 0]
        for t in range(1, powers.shape[1]):
            for row in rows:
                out[row, t] = old * out[row, t - 1] + new * powers[row, t - 1] + f32(1e-30)  # never subnormal
