"""The calls in an example: the short sounds that rise out of its background, on coarse bands that forgive pitch."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ..dsp.grid import Grid
from ..dsp.smoothing import blurred, running_mean
from .dictionary import LearnedSound

BAND_STEP, KNEE_HZ = 0.03, 300  # coarse bands lie 3% apart, and evenly below the knee
BACKGROUND_QUANTILE, FLUTTER = 0.2, 1.5  # steady noise seldom passes this many times its background
CONTRAST, CLEAR_CONTRAST = 3, 16  # how many times over the background a call must rise
REACH = 0.45  # the call is whatever rises by this part of its peak's decibels
CALL_DEPTH, EDGE_DEPTH, SILENCE_DEPTH = 0.03, 0.15, 0.003  # of a peak's magnitude
SYLLABLE_GAP_SECONDS, LONGEST_SECONDS = 0.12, 2.5
MOST_CALLS, FAINTEST_CALL = 12, 0.4
LONG_EXAMPLE_SECONDS, CALLS_ENERGY = 3, 0.5


@dataclass(frozen=True)
class Repertoire:
    hz: np.ndarray
    calls: list[np.ndarray]  # the loudest, each frames by bands: magnitudes, less the background
    moments: np.ndarray  # if the sound is more than a few calls, the numbers of the example's frames that show it

    @classmethod
    def of(cls, sound: LearnedSound, grid: Grid) -> Self:
        top = grid.hz[sound.bands_covered(grid) - 1]
        hz = KNEE_HZ * np.expm1(np.arange(BAND_STEP, np.log1p(top / KNEE_HZ) + BAND_STEP, BAND_STEP))
        example = np.sqrt(np.square(sound.magnitudes(grid.hz)) @ pooling(grid, hz))
        rise = _foreground(example, is_long=len(example) > grid.frames_in(LONG_EXAMPLE_SECONDS))
        if not rise.any():
            return cls(hz, [], np.flatnonzero(example.any(1)))
        levels = np.linalg.norm(rise, axis=1)
        is_sounding = levels > EDGE_DEPTH * levels.max()
        found = stretches(is_sounding, grid.frames_in(SYLLABLE_GAP_SECONDS))
        lengths, longest = np.diff(found), grid.frames_in(LONGEST_SECONDS)
        moments = np.flatnonzero(is_sounding & (lengths.sum() > longest))
        if lengths.max() > longest:
            return cls(hz, [], moments)
        calls = sorted((rise[start:stop] for start, stop in found), key=np.linalg.norm, reverse=True)
        loud = [call for call in calls if np.linalg.norm(call) > FAINTEST_CALL * np.linalg.norm(calls[0])]
        return cls(hz, loud[:MOST_CALLS], moments)


def background(magnitudes: np.ndarray) -> np.ndarray:
    """Each band's level between sounds. Digital silence is a gap in the recording, and does not count."""
    heard = magnitudes[magnitudes.any(1)]
    rank = int(BACKGROUND_QUANTILE * len(heard))
    return np.maximum(np.partition(heard, rank, axis=0)[rank], SILENCE_DEPTH * heard.max())


def pooling(grid: Grid, hz: np.ndarray) -> np.ndarray:
    """Bands by coarse bands: weights that average under a bell around each of `hz`."""
    distances = np.square(np.log((KNEE_HZ + grid.hz[:, None]) / (KNEE_HZ + hz)) / BAND_STEP)
    distances -= distances.min(0)  # so that a short window, with few bins, leaves no coarse band empty
    weights = np.exp(-distances) * (distances < 6) * grid.widths[:, None]
    return (weights / weights.sum(0)).astype(np.float32)


def stretches(is_on: np.ndarray, gap: int) -> np.ndarray:
    """The start and stop of each run of true values, a row each. Runs at most `gap` apart are one."""
    starts, stops = np.flatnonzero(np.diff(is_on, prepend=False, append=False)).reshape(-1, 2).T
    apart = np.flatnonzero(starts[1:] - stops[:-1] > gap)
    return np.column_stack([np.r_[starts[:1], starts[apart + 1]], np.r_[stops[apart], stops[-1:]]])


def _foreground(example: np.ndarray, *, is_long: bool) -> np.ndarray:
    """What rises well above the background: nothing, if the example is steady."""
    if not example.any():
        return example
    floor = background(example)
    # Noise flutters as high as a faint call rises, but not over several bands and frames at once.
    contrast = running_mean(blurred(example / floor, 1), 3)
    rise = np.maximum(example - FLUTTER * floor, 0) * (contrast > contrast.max() ** REACH)
    # A long example that is mostly background may be a machine that clanks, so its calls must be clearer.
    is_doubtful = is_long and np.square(rise).sum() < CALLS_ENERGY * np.square(example).sum()
    is_steady = contrast.max() < (CLEAR_CONTRAST if is_doubtful else CONTRAST)
    return np.zeros_like(rise) if is_steady else np.maximum(rise - CALL_DEPTH * rise.max(), 0)
