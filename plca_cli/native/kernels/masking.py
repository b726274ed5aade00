"""Complex spectra through gains that are given in bands."""

from . import Array, exported
from .lanes import fill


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
