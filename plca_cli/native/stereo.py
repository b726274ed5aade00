"""Wiener filters W(s) = v(s) R(s) (Σ_s' v(s') R(s'))⁻¹, of `shares` v and `positions` R.

Shares are sources by frames by bands. A Hermitian matrix is 4 by bands, laid out as `Bands.covariances` has it.
"""

import numpy as np

from .arrays import dense
from .loader import call


def wiener_filters(shares: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """Sources by 2 by 2 by frames by bands. If the shares sum to one, these sum to the identity."""
    sources, frames, bands = shares.shape
    out, scratch = np.empty((sources, 4, frames, bands), np.complex64), np.empty((4, bands), np.float32)
    call("stereo.filters", dense(shares), dense(positions), scratch, np.empty(bands, np.complex64), out)
    return out.reshape(sources, 2, 2, frames, bands)


def passed(shares: np.ndarray, positions: np.ndarray, observed: np.ndarray) -> np.ndarray:
    """W(s) X W(s)ᴴ, sources by frames by 4 by bands, where X is `observed` in each frame."""
    out, scratch = np.empty((len(shares), *observed.shape), np.float32), np.empty(observed.shape[1:], np.float32)
    call("stereo.passed", dense(shares), dense(positions), dense(observed), scratch, out)
    return out
