"""Keep stems quiet where the recording is quiet.

A mask smears a hit over its whole frame. The smears of the stems cancel in their sum, but each is heard alone as
pre-echo. So in the lulls of a frame, a stem y gives way to a plain share a of the frame's own windowed samples x:

    y ← y + d (a x − y),    where a = Σ (d + ε) y x / Σ (d + ε) x²,

and the depth d goes from 0 to 1 as the recording falls from `LULL_DB` below the frame's level to silence. The shares
of all stems sum to one, so the stems still add up, and none needs to know the others.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..native.arrays import dense, transposed
from ..native.lulls import Lulls, depths_below, frame_levels

LULL_DB = 30
LEVEL_SECONDS = 0.006  # a level is taken over the time just past, so that it is zero right up to a hit
EPSILON = 1e-5  # in a lull that is fainter than this, a stem has its share of the whole frame


def find_lulls(samples: np.ndarray, window: np.ndarray, hop: int, rate: int) -> Lulls:
    """In the frames of `samples`, which are by channels."""
    block = int(min(max(LEVEL_SECONDS * rate / 2, 1), len(window) // 2))
    span, channels = 2 * block, transposed(samples)
    weights = window**2 * np.float32(10 ** (-LULL_DB / 10) / (window @ window))
    powers, (limits, quietest) = frame_levels(channels, weights, hop, block)
    # Every span holds a whole block. Only the last of a silence may be shorter, at the start of a frame.
    frames = np.flatnonzero(quietest / span * (powers[::hop][: len(limits)] > 0) < limits)

    depths = depths_below(powers, frames * hop, limits[frames], len(window), span)
    heard = dense(sliding_window_view(channels, len(window), axis=1).swapaxes(0, 1)[frames * hop] * window)
    weighted = heard * (depths[:, None] + np.float32(EPSILON))
    energies = np.einsum("tcs,tcs->t", weighted, heard, dtype=np.float64)
    return Lulls(frames, depths, heard, dense(weighted / np.where(energies, energies, 1)[:, None, None]))
