"""The calls in an example: the short sounds that rise out of its background."""

from typing import NamedTuple, Self

import numpy as np

from ...dsp.grid import Grid
from ...dsp.smoothing import blurred, running_mean
from ...native.arrays import dense
from ..descriptions import edges_hz
from .ranges import spanned
from .spectrogram import coarse, overlaps

BACKGROUND_QUANTILE, SILENCE_DEPTH = 0.2, 0.003  # the background is at least this part of the peak's magnitude
CONTRAST, CLEAR_CONTRAST = 3, 8  # times the background: a call, and a call beyond doubt
REACH, EDGE_DEPTH = 0.45, 0.15  # a call is what rises by this part of its peak's decibels, and ends at this part of it
GAP_SECONDS, GAP_CYCLES = 0.2, 800  # a pause within a call is shorter than both: bats are quicker than birds
LONGEST_SECONDS, MOST_CALLS, FAINTEST_CALL = 2.5, 12, 0.5
RUMBLE_HZ = 200


class Call(NamedTuple):
    energies: np.ndarray  # frames by bands, less the background
    grid: Grid

    @property
    def seconds(self) -> float:
        return len(self.energies) * self.grid.frame_seconds

    @property
    def hz(self) -> float:
        """Its centre."""
        return max(float(np.average(self.grid.hz, weights=self.energies.sum(0, float))), self.grid.bin_hz)


class Example:
    """What rises out of the background of some energies, frames by bands. Silent frames lie between clips."""

    def __init__(self, energies: np.ndarray, grid: Grid) -> None:
        self._grid, self._heard, weights = grid, np.asarray(energies.any(1)), _above_rumble(grid.hz)
        self._rise, self._levels = np.zeros_like(energies), np.zeros(len(energies))
        self._runs, self._is_ambiguous, self.contrast = np.empty((0, 2), int), False, 0.0
        if not self._heard.any():
            return
        magnitudes = np.sqrt(energies / grid.widths)
        # Noise flutters as high as a faint call rises, but not over several bands and frames at once.
        smooth = running_mean(blurred(magnitudes, 1), 3)
        quiet = np.quantile(smooth[self._heard], BACKGROUND_QUANTILE, 0, method="lower")
        floor = np.maximum(quiet, SILENCE_DEPTH * (smooth * weights).max())
        contrast = smooth / floor * weights
        rise = np.maximum(magnitudes - floor, 0) * (contrast > contrast.max() ** REACH)
        if not rise.any():
            return
        self._rise = np.square(rise) * grid.widths
        # Only what noise could not be says where a call starts and ends.
        is_sure = contrast >= min(CONTRAST, 0.8 * contrast.max())
        self._levels = np.linalg.norm(rise / floor * weights * is_sure, axis=1)
        self._runs = stretches(self._is_on, grid.frames_in(min(GAP_SECONDS, GAP_CYCLES / Call(self._rise, grid).hz)))
        for run in self._runs:
            run[:] = self._trimmed(run[0], run[1], weights)
        # A long example that is mostly background may be a machine that clanks: only one clear call counts in it.
        is_long = len(energies) > grid.frames_in(LONGEST_SECONDS)
        self._is_ambiguous = is_long and 2 * np.square(rise).sum() < np.square(magnitudes).sum()
        self.contrast = float(contrast[~_cuts(magnitudes, floor, grid)].max(initial=0))

    @classmethod
    def of_magnitudes(cls, magnitudes: np.ndarray, grid: Grid) -> Self:
        pooled = coarse(grid)
        return cls((np.square(magnitudes) * grid.widths) @ overlaps(edges_hz(grid), edges_hz(pooled)), pooled)

    def calls(self, most: int = MOST_CALLS) -> list[Call]:
        """The clearest, unless one is too long to be a call."""
        most = (1 if self._is_ambiguous else most) * self._stands_out
        calls = self._clearest(self._runs, most, FAINTEST_CALL)
        return calls if all(call.seconds <= LONGEST_SECONDS for call in calls) else []

    def pieces(self, most: int) -> list[Call]:
        """What sounds in each stretch between silent frames."""
        is_on = self._is_on
        sounding = (start + np.flatnonzero(is_on[start:stop]) for start, stop in stretches(self._heard, 0))
        return self._clearest(np.array([(on[0], on[-1] + 1) for on in sounding if len(on)]), most, EDGE_DEPTH)

    @property
    def is_brief(self) -> bool:
        return self._is_ambiguous or bool(self._is_on.sum() * self._grid.frame_seconds <= LONGEST_SECONDS)

    @property
    def is_calls(self) -> bool:
        """Not speech, music or a machine: it sounds briefly, or for less time than it pauses."""
        return bool(self.calls() and (self.is_brief or 2 * np.diff(self._runs).sum() < self._heard.sum()))

    @property
    def moments(self) -> np.ndarray:
        """The numbers of the frames that show the sound."""
        loudness = np.sqrt(self._rise.sum(1))
        return np.flatnonzero(loudness > EDGE_DEPTH * loudness.max() if self._stands_out else self._heard)

    @property
    def _stands_out(self) -> bool:
        return self.contrast >= (CLEAR_CONTRAST if self._is_ambiguous else CONTRAST)

    @property
    def _is_on(self) -> np.ndarray:
        return self._levels > EDGE_DEPTH * self._levels.max()

    def _trimmed(self, start: int, stop: int, weights: np.ndarray) -> np.ndarray:
        """Less a far-off squeak or a raindrop just before or after, with next to none of the energy or the rise."""
        syllables = stretches(self._is_on[start:stop], 0)
        first, last = spanned(np.add.reduceat(self._rise[start:stop] @ np.square(weights), syllables[:, 0]))
        start, stop = start + syllables[first, 0], start + syllables[last - 1, 1]
        return start + np.array(spanned(np.square(self._levels[start:stop])))

    def _clearest(self, runs: np.ndarray, most: int, faintest: float) -> list[Call]:
        strengths = np.array([np.linalg.norm(self._levels[start:stop]) for start, stop in runs])
        chosen = [n for n in np.argsort(-strengths)[:most] if strengths[n] > faintest * strengths.max()]
        return [Call(self._rise[slice(*runs[n])].copy(), self._grid) for n in chosen]


def stretches(is_on: np.ndarray, gap: int) -> np.ndarray:
    """The start and stop of each run of true values, a row each. Runs at most `gap` apart are one."""
    starts, stops = np.flatnonzero(np.diff(is_on, prepend=False, append=False)).reshape(-1, 2).T
    apart = np.flatnonzero(starts[1:] - stops[:-1] > gap)
    return np.column_stack([np.r_[starts[:1], starts[apart + 1]], np.r_[stops[apart], stops[-1:]]])


def _above_rumble(hz: np.ndarray) -> np.ndarray:
    """Weights that fade out the lowest frequencies, where a gust or a recorder's offset would be taken for the call."""
    return dense(hz / np.hypot(hz, RUMBLE_HZ))


def _cuts(magnitudes: np.ndarray, floor: np.ndarray, grid: Grid) -> np.ndarray:
    """The frames in which a clip's edge cuts a steady sound. That splashes into other bands, but adds no energy."""
    near_edge = running_mean(magnitudes.max(1, keepdims=True) == 0, 2 * grid.transform.reach + 3)[:, 0] > 0
    return near_edge & (np.linalg.norm(magnitudes, axis=1) < CONTRAST / 2 * np.linalg.norm(floor))
