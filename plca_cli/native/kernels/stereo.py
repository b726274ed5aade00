"""The 2 by 2 algebra of `dsp/stereo.py`. A Hermitian matrix is four rows: its diagonal, then its upper corner."""

from typing import Any

from . import Array, exported, inlined
from .vectors import ZERO, f32


@exported(
    shares="float32[sources, frames, bands]",
    positions="float32[sources, 4, bands]",
    observed="float32[frames, 4, bands]",
    inverse="out float32[4, bands]",
    out="out float32[sources, frames, 4, bands]",
)
def passed(shares: Array, positions: Array, observed: Array, inverse: Array, out: Array) -> None:
    """W X Wᴴ, for each source's Wiener filter W and the `observed` X."""
    for t in range(len(observed)):
        _invert_total(shares, t, positions, inverse)
        for s in range(len(shares)):
            for f in range(shares.shape[2]):
                a, b, c, d = _filter(shares[s, t, f], positions[s], inverse, f)
                left, right, corner = _matrix(observed[t], f)
                first, second = _row_times(a, b, left, right, corner)
                third, fourth = _row_times(c, d, left, right, corner)
                across = first * c.conjugate() + second * d.conjugate()
                out[s, t, 0, f] = (first * a.conjugate() + second * b.conjugate()).real
                out[s, t, 1, f] = (third * c.conjugate() + fourth * d.conjugate()).real
                out[s, t, 2, f], out[s, t, 3, f] = across.real, across.imag


@exported(
    shares="float32[sources, frames, bands]",
    positions="float32[sources, 4, bands]",
    inverse="out float32[4, bands]",
    lost="out complex64[bands]",
    out="out complex64[sources, 4, frames, bands]",
)
def filters(shares: Array, positions: Array, inverse: Array, lost: Array, out: Array) -> None:
    """Each source's W, row by row. What rounding loses of their sum, the identity, is shared out."""
    sources, frames, bands = shares.shape
    for t in range(frames):
        _invert_total(shares, t, positions, inverse)
        for s in range(sources):
            for f in range(bands):
                a, b, c, d = _filter(shares[s, t, f], positions[s], inverse, f)
                out[s, 0, t, f], out[s, 1, t, f], out[s, 2, t, f], out[s, 3, t, f] = a, b, c, d
        for entry in range(4):
            for f in range(bands):
                lost[f] = complex(f32(entry % 3 == 0), ZERO)
            for s in range(sources):
                for f in range(bands):
                    lost[f] -= out[s, entry, t, f]
            for s in range(sources):
                for f in range(bands):
                    out[s, entry, t, f] += _scaled(lost[f], shares[s, t, f])


@inlined
def _invert_total(shares: Array, t: int, positions: Array, out: Array) -> None:
    """(Σ_s v(s) R(s))⁻¹"""
    for row in range(4):
        for f in range(out.shape[1]):
            out[row, f] = ZERO
        for s in range(len(shares)):
            for f in range(out.shape[1]):
                out[row, f] += shares[s, t, f] * positions[s, row, f]
    for f in range(out.shape[1]):
        left, right, real, imaginary = out[0, f], out[1, f], out[2, f], out[3, f]
        scale = f32(1) / (left * right - real * real - imaginary * imaginary)
        out[0, f], out[1, f], out[2, f], out[3, f] = right * scale, left * scale, -real * scale, -imaginary * scale


@inlined
def _filter(share: Any, position: Array, inverse: Array, f: int) -> Any:
    """v R times the `inverse`, row by row."""
    upper, lower, corner = _matrix(position, f)
    left, right, across = _matrix(inverse, f)
    a, b = _row_times(complex(upper, ZERO), corner, left, right, across)
    c, d = _row_times(corner.conjugate(), complex(lower, ZERO), left, right, across)
    return _scaled(a, share), _scaled(b, share), _scaled(c, share), _scaled(d, share)


@inlined
def _matrix(rows: Array, f: int) -> Any:
    return rows[0, f], rows[1, f], complex(rows[2, f], rows[3, f])


@inlined
def _row_times(a: Any, b: Any, left: Any, right: Any, corner: Any) -> Any:
    """The row (a, b) times a Hermitian matrix."""
    return _scaled(a, left) + b * corner.conjugate(), a * corner + _scaled(b, right)


@inlined
def _scaled(value: Any, factor: Any) -> Any:
    return complex(value.real * factor, value.imag * factor)
