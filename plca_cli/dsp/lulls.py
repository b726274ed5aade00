"""Keep stems quiet where the recording is quiet.

A mask smears a hit over its whole frame. The smears of the stems cancel in their sum, but each is heard alone as
pre-echo. So in the lulls of a frame, a stem y gives way to a plain share a of the frame's own windowed samples x:

    y ← y + d (a x − y),    where a = Σ (d + ε) y x / Σ (d + ε) x²,

and the depth d goes from 0 to 1 as the recording falls from `LULL_DB` below the frame's level to silence. The shares
of all stems sum to one, so the stems still add up, and none needs to know the others.
"""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

LULL_DB = 30
LEVEL_SECONDS = 0.006  # a level is taken over the time just past, so that it is zero right up to a hit
EPSILON = 1e-5  # in a lull that is fainter than this, a stem has its share of the whole frame


class Lulls(NamedTuple):
    frames: np.ndarray  # the numbers of those that have any
    depths: np.ndarray  # d: those frames by 1 by samples
    heard: np.ndarray  # d x: by channels by samples
    probes: np.ndarray  # the same shape; a is their inner product with y

    def hush(self, frames: np.ndarray, first: int) -> None:
        """In place, on a run of a stem's frames (by channels by samples) that starts at number `first`."""
        own = slice(*np.searchsorted(self.frames, [first, first + len(frames)]))
        for number, depths, heard, probe in zip(*(field[own] for field in self), strict=True):
            frame = frames[number - first]
            frame += np.vdot(frame, probe) * heard - depths * frame


def find_lulls(samples: np.ndarray, window: np.ndarray, hop: int, rate: int) -> Lulls:
    """In the frames of `samples`, which are by channels."""
    block = int(np.clip(LEVEL_SECONDS * rate / 2, 1, len(window) // 2))
    span, whole = 2 * block, len(window) // block * block
    powers = sliding_window_view(np.square(samples) @ np.ones(samples.shape[1], np.float32), len(window))[::hop]
    limits = np.einsum("ts,s->t", powers, window**2 * np.float32(10 ** (-LULL_DB / 10) / (window @ window)))
    quietest = np.einsum("tbs->tb", powers[:, :whole].reshape(len(powers), -1, block)).min(1) / span
    # Every span holds a whole block. Only the last of a silence may be shorter, at the start of a frame.
    frames = np.flatnonzero(quietest * (powers[:, 0] > 0) < limits)

    recent = np.cumsum(powers[frames], 1, dtype=np.float64)
    recent[:, span:] -= recent[:, :-span].copy()
    recent /= np.minimum(np.arange(1, len(window) + 1), span) * limits[frames, None]
    depths = 1 - np.sqrt(np.minimum(recent, 1), dtype=np.float32)[:, None]
    heard = sliding_window_view(samples, len(window), axis=0)[::hop][frames] * window
    probes = heard * (depths + np.float32(EPSILON))
    energies = np.einsum("tcs,tcs->t", probes, heard, dtype=np.float64)[:, None, None]
    return Lulls(frames, depths, depths * heard, (probes / np.where(energies, energies, 1)).astype(np.float32))
