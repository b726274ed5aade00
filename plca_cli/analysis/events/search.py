"""The search of a recording for calls of about one length. It rests on the recording and the calls, not on masks."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ...dsp.blocks import Regrouper
from ...dsp.grid import Grid
from ..descriptions import edges_hz
from .calls import Call
from .chains import Chains
from .likeness import measures_of
from .parts import FLUTTER, overlaid
from .spectrogram import coarse, overlaps
from .templates import PITCHES, QUIET, STEPS, Templates, in_steps, paced

FLANK_BANDS = 6  # beyond the flanks, where a click or a voice would sound too, so many are one
CHUNK, CHUNKS, RANK = STEPS // 3, 15, 4  # the background is the fifth quietest of 15 chunks, each a third of a call
SILENCE_DEPTH, TINY = 1e-6, np.float32(1e-30)  # and at least this part of the loudest nearby
BLOCK_MARGINS = 12


class Sighting(NamedTuple):
    start: float
    end: float
    low_hz: float
    high_hz: float
    claim_start: float  # with the whole of the call that it matched, heard or not
    claim_end: float
    measures: dict[str, list[float]]


class Search:
    """It takes a recording's energies on `grid`, in order, and says where calls may be and how alike they are."""

    def __init__(self, calls: Sequence[Call], call_seconds: Sequence[float] | None, grid: Grid) -> None:
        """With `call_seconds`, the calls are a dictionary's pieces. Each must have some energy within the grid."""
        edges = edges_hz(coarse(grid))
        heard = np.flatnonzero(sum(call.energies.sum(0) @ overlaps(edges_hz(call.grid), edges) for call in calls))
        numbers = np.arange(len(edges))
        is_near = (heard[0] - FLANK_BANDS <= numbers) & (numbers <= heard[-1] + 1 + FLANK_BANDS)
        self._grid, self._edges = grid, edges[is_near | (numbers % FLANK_BANDS == 1)]

        def pooling(own: np.ndarray) -> np.ndarray:
            return overlaps(own, self._edges) / np.diff(self._edges).astype(np.float32)

        self._pooling, pictures = pooling(edges_hz(grid)), []
        for energies, own in calls:
            pitched = np.stack([energies / energies.max() @ pooling(pitch * edges_hz(own)) for pitch in PITCHES])
            pictures.append(paced(pitched, own.frame_seconds / grid.frame_seconds))
        self._templates = Chains(pictures, grid.frame_seconds, call_seconds) if call_seconds else Templates(pictures)
        self._freedom = [float(np.log(len(calls))), float(bool(call_seconds))]
        self._margin = CHUNK * self._templates.step * (self._templates.longest // CHUNK + CHUNKS // 2 + 1)
        self._blocks, self._done = Regrouper(BLOCK_MARGINS * self._margin, self._margin, self._margin), 0

    def add(self, energies: np.ndarray) -> list[Sighting]:
        found: list[Sighting] = []
        for block in self._blocks.add(energies @ self._pooling):
            found += self._search(block, len(block) - self._margin - self._blocks.size, self._blocks.size)
            self._done += self._blocks.size
        return found

    def rest(self) -> list[Sighting]:
        """Those in the last frames."""
        return list(self._search(self._blocks.rest, self._blocks.lead, len(self._blocks.rest)))

    def _search(self, energies: np.ndarray, lead: int, own: int) -> Iterator[Sighting]:
        """The candidates whose middle lies in the `own` frames that follow the `lead`."""
        if not energies.any():
            return
        step, pad = self._templates.step, self._templates.longest
        steps = in_steps(energies, step)
        background = _background(steps)
        rise = np.pad(np.maximum(steps / background - FLUTTER, 0), ((pad, pad), (0, 0)))
        # The calls as they would stand out here: bands that the background drowns count for little.
        typical = np.median(background, 0)
        for _, start, stop, call in self._templates.candidates(rise, typical.min() / typical):
            middle = min(max((start + stop) // 2 - pad, 0), len(steps) - 1)
            if not lead <= middle * step < lead + own:
                continue
            first, last = (start - pad - QUIET) * step, (start - pad + QUIET) * step + len(call)
            floor, heard = background[middle], np.ones((last - first, call.shape[1]), np.float32)
            within = energies[max(0, first) : max(0, last)]
            heard[max(0, -first) :][: len(within)] = within / floor
            if overlay := overlaid(heard, call := call * (floor.min() / floor)):
                (on, off), flank = overlay.frames, QUIET * step
                frames = np.array([on, off, min(on, flank), max(off, flank + len(call))])
                times = ((self._done - lead + first - 0.5 + frames) * self._grid.frame_seconds).tolist()
                clutter = _clutter(rise[pad:-pad], start - pad, stop - pad, call)
                measures = measures_of(overlay) | {"freedom": self._freedom, "clutter": clutter}
                low_hz, high_hz = self._edges[list(overlay.bands)].tolist()
                yield Sighting(times[0], times[1], low_hz, high_hz, times[2], times[3], measures)


def _background(steps: np.ndarray) -> np.ndarray:
    """Each band's level between sounds, at each step. It follows a gust, or any sound much longer than the call."""
    starts = np.arange(0, len(steps), CHUNK)
    chunks = np.add.reduceat(steps, starts) / np.diff(starts, append=len(steps)).astype(np.float32)[:, None]
    ordered = np.sort(sliding_window_view(np.pad(chunks, ((CHUNKS // 2,) * 2, (0, 0)), "symmetric"), CHUNKS, 0))
    quiet = np.maximum(ordered[..., RANK], SILENCE_DEPTH * ordered[..., -1].max(1, keepdims=True) + TINY)
    return np.repeat(quiet, CHUNK, 0)[: len(steps)]


def _clutter(rise: np.ndarray, start: int, stop: int, call: np.ndarray) -> list[float]:
    """How busy the call's bands are on either side of these steps, against how they are within them."""
    first, spectrum = max(0, start - 2 * STEPS), np.sqrt(call.sum(0))
    levels = np.log1p(rise[first : stop + 2 * STEPS]) @ (spectrum / spectrum.sum())
    own = np.s_[max(0, start - first) : max(0, stop - first)]
    around = np.delete(levels, own).sum() / (4 * STEPS)
    return [float(np.tanh(around * (stop - start) / (levels[own].sum() + 1e-9))), float(np.tanh(around))]
