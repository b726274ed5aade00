"""A call laid over a candidate. It is cut into parts, and each slides to where it fits, so that its pace may drift."""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ...dsp.smoothing import running_mean
from .ranges import spanned

PARTS, STIFFNESS = 6, 5  # a part that slides by a tenth of the call must correlate 0.05 better
FLUTTER = 2  # what counts as a rise: this many times the background
EDGE_DEPTH = 0.3  # of a part's loudest, in those logarithms
TINY = 1e-9


class Overlay(NamedTuple):
    """Its pictures are frames by bands: logarithms that are 0 at the background."""

    seen: np.ndarray  # the candidate, with a flank at each end
    wanted: np.ndarray  # the call, as it would look at the candidate's level
    fitted: np.ndarray  # what of `seen` lies under it, once its parts have slid
    rows: np.ndarray  # the frames of `seen` that those are
    starts: np.ndarray  # for each part: its first frame,
    correlations: np.ndarray  # how well it fits,
    lags: np.ndarray  # and the frames and bands that it slid
    shifts: np.ndarray
    frames: tuple[int, int]  # where the candidate sounds
    bands: tuple[int, int]


def overlaid(heard: np.ndarray, call: np.ndarray) -> Overlay | None:
    """Both are energies over the background. `heard` is longer by a flank at each end, and may hold no rise at all."""
    frames, flank = len(call), (len(heard) - len(call)) // 2
    spectrum = np.sqrt(call.mean(0))
    gain = (heard[flank : flank + frames].mean(0) - 1) @ spectrum / (call.mean(0) @ spectrum)
    if not gain > 0:
        return None
    seen, wanted = np.log((FLUTTER + heard) / (FLUTTER + 1)), np.log1p(gain / (FLUTTER + 1) * call)
    envelope = wanted.sum(1).cumsum()
    starts = np.unique(np.r_[0, envelope.searchsorted(envelope[-1] / PARTS * np.arange(1, PARTS))])
    correlations, lags, shifts = _placed(seen, wanted, starts)
    part = starts.searchsorted(np.arange(frames), "right") - 1
    rows, columns = np.arange(frames) + lags[part], np.arange(seen.shape[1]) + shifts[part, None]
    fitted = seen[rows[:, None], columns.clip(0, seen.shape[1] - 1)]
    low, high = spanned(np.minimum(heard[rows] - 1, gain * call).sum(0).clip(0))
    box = _sounding(seen, wanted, rows, part), (int(low), int(high))
    return Overlay(seen, wanted, fitted, rows, starts, correlations, lags, shifts, *box)


def _placed(seen: np.ndarray, wanted: np.ndarray, starts: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each part of the call, from these `starts`: its best correlation, and the frames and bands that it slid."""
    frames, bands = wanted.shape
    lengths, lags = np.diff(starts, append=frames), np.arange(len(seen) - frames + 1)
    centred = wanted - np.repeat(np.add.reduceat(wanted.mean(1), starts) / lengths, lengths)[:, None].astype("f4")
    shifted = np.stack([np.roll(centred, shift, 1) for shift in (0, -1, 1)])
    diagonals = np.einsum("sttl->stl", sliding_window_view(shifted @ seen.T, len(lags), 2))
    running = np.zeros((2, len(seen) + 1))
    running[:, 1:] = np.cumsum([seen.sum(1), np.vecdot(seen, seen)], 1, float)
    sums, squares = running[:, (starts + lengths)[:, None] + lags] - running[:, starts[:, None] + lags]
    spreads = (squares - sums**2 / (lengths[:, None] * bands)).clip(0)
    spreads *= np.add.reduceat(np.vecdot(centred, centred), starts)[:, None]
    correlations = np.add.reduceat(diagonals, starts, 1) / np.sqrt(spreads + TINY)  # shifts by parts by lags
    best = correlations.max(0)
    slid = (best - STIFFNESS * np.square((lags - best.sum(0).argmax()) / frames)).argmax(1)
    found = correlations[:, np.arange(len(starts)), slid]
    return found.max(0), slid, np.array([0, -1, 1])[found.argmax(0)]


def _sounding(seen: np.ndarray, wanted: np.ndarray, rows: np.ndarray, part: np.ndarray) -> tuple[int, int]:
    """The frames from the first to the last that is heard. The call may be shorter than its example, or run on."""

    def edge(number: int, direction: int) -> int:
        """From the inner end of an outer part, outwards until a pause that is longer than the call's own."""
        own, weights = rows[part == number][::direction], np.square(wanted[part == number]).sum(0)
        levels = running_mean((seen @ weights)[own[0] :: direction, None], 3)[:, 0]
        loudest = (wanted[part == number] @ weights).max()
        heard = np.flatnonzero(np.r_[True, levels[1:] > EDGE_DEPTH * loudest])
        late = np.flatnonzero((np.diff(heard) > pause) & (heard[1:] >= len(own)))
        return int(own[0] + direction * heard[late[0] if len(late) else -1])

    envelope = wanted.sum(1)
    pause = np.diff(np.flatnonzero(envelope > EDGE_DEPTH * envelope.max())).max(initial=1)
    first, last = sorted([edge(0, -1), edge(part[-1], 1)])
    return first, last + 1
