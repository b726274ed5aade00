"""From a stem's energy over frequency, channels and time to the terms that a musician would use."""

import math
from collections.abc import Iterable

import numpy as np

from ..dsp.grid import Grid
from ..models.pitch.score import key_name

RANGE_TAIL = 0.05  # the part of the energy that lies below the range, and the part above it
PITCHED_SHARE = 0.7  # of the energy, in the partials of one note
FUNDAMENTAL_SHARE = 0.02  # in its first partial: without one, a chord would pass for a low note
PARTIAL_SKIRT = 0.12  # the energy just beside a partial, against that in it; noise has 0.67
PARTIALS, MISTUNING = 16, 0.025
BRIEF, STEADY, TONAL = 0.15, 0.5, 0.12  # shares of the energy; see `character`
ACTIVE_DB = 20  # below the stem's own loud moments
SHORTEST_PAUSE, MOST_STRETCHES = 1.0, 50


def frequency_range(energies: np.ndarray, grid: Grid) -> list[int]:
    """The hertz between which most of the energy lies. `energies` has one value a band."""
    below = np.concatenate([[0], energies.cumsum() / energies.sum()])
    return [round(hz) for hz in np.interp([RANGE_TAIL, 1 - RANGE_TAIL], below, edges_hz(grid))]


def edges_hz(grid: Grid) -> np.ndarray:
    """Where each band starts, and where the last one ends."""
    return ((grid.edges - 0.5) * grid.bin_hz).clip(0, grid.rate / 2)


def nearest_note(energies: np.ndarray, grid: Grid) -> str | None:
    """The one note whose partials hold most of the energy. Noise, chords and melodies have none."""
    hz, shares = _partials(energies / energies.sum(), grid)
    fundamentals = hz[shares >= FUNDAMENTAL_SHARE]
    ratios = hz / fundamentals[:, None]
    numbers = ratios.round().clip(1, PARTIALS)
    explained = (np.abs(ratios / numbers - 1) < MISTUNING) @ shares
    if explained.max(initial=0) < PITCHED_SHARE:
        return None
    return key_name(round(69 + 12 * math.log2(fundamentals[explained.argmax()] / 440)))


def character(held: float, tonal: float) -> str:
    """From the shares of the energy that last and that are tonal. Speech is as brief as ringing drums, but voiced."""
    return "percussive" if held < (BRIEF if tonal > TONAL else STEADY) else "sustained"


def pan(energies: np.ndarray) -> float | None:
    """From each channel's energy, the position of a constant-power pan pot: -1 is left and 1 is right."""
    if len(energies) != 2:
        return None
    left, right = np.sqrt(energies)
    return round(math.atan2(right, left) * 4 / math.pi - 1, 2) + 0.0  # never -0.0


def active_stretches(levels: np.ndarray, step: float, duration: float) -> list[list[float]]:
    """Starts and ends in seconds, from energies `step` seconds apart. Short pauses do not count."""
    # Half of the energy comes at this level or above, so one stray bang does not make all else seem silent.
    loud = np.quantile(levels, 0.5, weights=levels.astype(np.float64), method="inverted_cdf")
    sounding = np.flatnonzero(levels >= loud * 10 ** (-ACTIVE_DB / 10))
    pauses = np.flatnonzero((np.diff(sounding) - 1) * step > max(SHORTEST_PAUSE, duration / MOST_STRETCHES))
    return [
        [round(float(run[0] * step), 2), round(min(float((run[-1] + 1) * step), duration), 2)]
        for run in np.split(sounding, pauses + 1)
    ]


def joined_stretches(events: Iterable[tuple[float, float]], duration: float) -> list[list[float]]:
    """From starts and ends in order, to no more stretches than a record should hold."""
    joined: list[list[float]] = []
    for start, end in events:
        if joined and start - joined[-1][1] <= duration / MOST_STRETCHES:
            joined[-1][1] = max(joined[-1][1], round(end, 3))
        else:
            joined.append([round(start, 3), round(end, 3)])
    return joined


def _partials(shares: np.ndarray, grid: Grid) -> tuple[np.ndarray, np.ndarray]:
    """The frequency of each peak that is as narrow as a steady tone's, and its share of the energy."""
    centres = np.arange(2, len(shares) - 2)
    around = centres[:, None] + np.arange(-2, 3)
    peak, skirt = shares[around[:, 1:-1]], shares[around[:, ::4]].sum(1)
    found = (peak.argmax(1) == 1) & (skirt < PARTIAL_SKIRT * peak.sum(1))
    held = peak[found].sum(1)
    return (peak * grid.hz[around[:, 1:-1]])[found].sum(1) / held, held
