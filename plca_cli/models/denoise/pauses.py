"""With no example: whether a recording has speech, and the pauses in it where the noise sounds alone."""

import numpy as np

from ...dsp.grid import Grid
from ...dsp.smoothing import running_mean, running_opening
from ...native.threads import ordered_map
from .floor import without_partials
from .listening import CONTEXT, listen

PART_FRAMES = 750  # a quarter of a whole sample, which shares out evenly among threads
SURE_ODDS, SURE_SHARE = 3, 0.15  # a recording has speech if its log-odds pass the first in this share of the sample
SPEECH_SHARE = 0.25  # with less, the pauses of a spoken introduction would make noise of the birds that it introduces
LEFT_IN_PAUSE, SHORTEST_PAUSE = 0.1, 7  # the share of its energy that the mask leaves; in frames
NOTE_FRAMES, NOTE_SHARE, NOTE_RISE = 15, 0.1, 10


def find_pauses(grid: Grid, magnitudes: np.ndarray) -> np.ndarray | None:
    """Which of a sample's frames are pauses in speech. None if nobody surely speaks."""
    padded = np.pad(magnitudes, ((CONTEXT, CONTEXT), (0, 0)))

    def measure(first: int) -> np.ndarray:
        part = padded[first : first + PART_FRAMES + 2 * CONTEXT]
        heard, energies = listen(grid, part, None, np.ones(len(part)), None), np.square(part) * grid.widths
        return np.array([heard.speech_odds, (energies * heard.mask**2).sum(1), energies.sum(1)])[:, CONTEXT:-CONTEXT]

    odds, left, energies = np.hstack(list(ordered_map(measure, range(0, len(magnitudes), PART_FRAMES))))
    sure = (odds > SURE_ODDS).sum() / max(np.count_nonzero(energies), 1)
    if sure < SURE_SHARE:
        return None
    is_noise = (odds > 0) & (left < LEFT_IN_PAUSE * energies) & (sure >= SPEECH_SHARE)
    return running_mean(is_noise & ~_may_be_sung(grid, magnitudes), SHORTEST_PAUSE) > 0.999


def _may_be_sung(grid: Grid, magnitudes: np.ndarray) -> np.ndarray:
    """Frames near a held note that is far above the quiet moments. The network takes such a one for a siren."""
    powers = running_mean(np.square(magnitudes), 3)
    held, totals = running_opening(powers, NOTE_FRAMES), powers @ grid.widths
    is_loud = totals > NOTE_RISE * np.quantile(totals[totals > 0], 0.05)
    is_note = is_loud & ((held - without_partials(held)) @ grid.widths > NOTE_SHARE * totals)
    return is_loud & (running_mean(is_note, 2 * NOTE_FRAMES + 1) > 0)
