"""Filters along the frames of each bin. Spectra are bins by frames, and tap `k` takes frame `t + k - past`."""

import numpy as np

from .arrays import aligned_zeros, dense
from .fourier import ROWS
from .loader import call
from .signatures import check_indices

SPARE_SLOTS = 16  # for the kernel's sums, and its overrun


def add_correlations(
    source: np.ndarray, weighted: np.ndarray, weights: np.ndarray, past: int, gram: np.ndarray, cross: np.ndarray
) -> None:
    """Add Σ w s̄_k s_l to the upper half of `gram` (bins by taps by taps), and Σ s̄_k `weighted` to `cross`."""
    frames, taps = weights.shape[1], cross.shape[1]
    _check_past(past, taps)
    if not source.dtype == weighted.dtype == np.complex64 or source.shape != weights.shape:
        raise ValueError(f"weights of shape {weights.shape} need complex64 spectra like them")
    work, shifted = aligned_zeros(2, 2 * (2 * frames + taps + SPARE_SLOTS) * ROWS)
    scratch = np.ones(2 * frames, np.float32), np.empty((2, ROWS), np.int64), work, shifted
    call(
        "regression.correlate", source.view(np.float32), weighted.view(np.float32), weights, past, *scratch, gram, cross
    )


def posterior(gram: np.ndarray, cross: np.ndarray, variances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The likeliest taps under a prior of these `variances`, and the share of each variance that remains."""
    filters, uncertainty, taps = np.empty_like(cross), np.empty(cross.shape, np.float32), cross.shape[1]
    work = aligned_zeros(4 * (taps + 2) * (taps + 5) * ROWS).view(np.float64)
    call("regression.posterior", gram, cross, dense(np.sqrt(variances)), work, filters, uncertainty)
    return filters, uncertainty


def convolved(source: np.ndarray, filters: np.ndarray, past: int) -> np.ndarray:
    out = np.empty_like(source)
    _check_past(past, filters.shape[1])
    scratch = aligned_zeros(4, (source.shape[1] + filters.shape[1] + 64) // 16 * 16)
    call("cancelling.convolve", source, filters, past, scratch, out)
    return out


def turned(spectra: np.ndarray, gains: np.ndarray, radians: np.ndarray) -> np.ndarray:
    """Every channel, with each frame at its gain and with its phase turned by so many `radians` a bin."""
    out, steps = np.empty_like(spectra), np.exp(1j * radians).astype(np.complex64)
    for spectrum, channel in zip(spectra, out, strict=True):
        call("cancelling.turn", spectrum, gains.astype(np.complex64), steps, channel)
    return out


def projections(predicted: np.ndarray, heard: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """For each frame, Σ w Re(p̄ h), Σ w |p|², Σ w f Im(p̄ h) and Σ w f² |p|², over channels and bins f."""
    out = np.zeros((4, weights.shape[1]), np.float32)
    for one, other in zip(predicted, heard, strict=True):
        call("cancelling.project", one, other, weights, out)
    return out.astype(np.float64)


def band_powers(spectra: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """From channels by bins by frames to bands by frames: the mean squared magnitude."""
    check_indices("edges", edges, spectra.shape[1] + 1)
    out = np.zeros((len(edges) - 1, spectra.shape[2]), np.float32)
    for spectrum in spectra:
        call("cancelling.band_powers", spectrum, edges, out)
    return out / np.float32(len(spectra)) if len(spectra) > 1 else out


def ringing(powers: np.ndarray, keep: float) -> np.ndarray:
    """A mean of each row's earlier frames, whose weights fall by the factor `keep`."""
    out = np.empty(powers.shape, np.float32)
    if out.size:
        call("cancelling.ring", dense(powers), float(keep), out)
    return out


def _check_past(past: int, taps: int) -> None:
    if not 0 <= past < taps:
        raise IndexError(f"`past` must be from 0 to {taps - 1}")
