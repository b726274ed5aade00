"""When each voice may sound: as the aligned score says, and within any labels."""

import numpy as np

from ...dsp.grid import Grid
from ..named.guide import Guide
from .score import KEYS, Score, unrolled

LEAD_SECONDS = 0.05  # the deviation of the bell by which a note may come early
TAIL_SECONDS, TAILS = 0.15, 4  # a note's tail is expected to fade by 1/e in this time, and ends after so many of them
HIT_SECONDS = 0.05  # how long a drum is at its loudest, whatever the file says


class Cues:
    """The voices are each part's different notes, whose `parts` and `keys` it lists, and then each drum kit.

    A part that is silent in the recording keeps one of its `written` notes, so that every stem has an atom.
    """

    def __init__(self, played: Score, written: Score, guide: Guide | None, grid: Grid) -> None:
        self.guide, self._grid = guide, grid
        pitched, hits, spare = played.notes[~played.is_hit], played.notes[played.is_hit], written.notes[~written.is_hit]
        spare = spare[~np.isin(spare["part"], pitched["part"])]
        named = np.concatenate([pitched, spare[np.unique(spare["part"], return_index=True)[1]]])
        names, note = np.unique(named["part"] * KEYS + named["key"], return_inverse=True)
        self.parts, self.keys = np.divmod(names, KEYS)
        kits_so_far = np.cumsum([part.is_drums for part in played.parts])
        self._voices = len(names) + kits_so_far[-1]
        self._voice = np.r_[note[: len(pitched)], len(names) + kits_so_far[hits["part"]] - 1]
        self._start = np.r_[pitched["start"], hits["start"]]
        self._end = np.r_[pitched["end"], hits["start"] + HIT_SECONDS]

    def scored(self, frames: np.ndarray) -> np.ndarray:
        """For rising frame numbers, frames by voices: 1 during a note, less around it, and 0 elsewhere."""
        seconds, window = frames * self._grid.frame_seconds, self._grid.analysis.window_ms / 1000
        lead = np.hypot(LEAD_SECONDS, window / 8)
        cue, row = unrolled(*np.searchsorted(seconds, [self._start - 3 * lead, self._end + TAILS * TAIL_SECONDS]))
        early, late = np.maximum(self._start[cue] - seconds[row], 0), np.maximum(seconds[row] - self._end[cue], 0)
        gates = np.zeros((len(frames), self._voices), np.float32)
        np.maximum.at(
            gates, (row, self._voice[cue]), np.exp(-0.5 * (early / lead) ** 2 - late / TAIL_SECONDS, dtype="f4")
        )
        return gates

    def gates(self, frames: np.ndarray, presence: np.ndarray, stem: np.ndarray) -> np.ndarray:
        """The same for all of an ensemble's voices. Its last is the noise, which no label shuts."""
        gates = np.tile(presence, (len(frames), 1))
        gates[:, : self._voices] = self.scored(frames)
        if self.guide:
            gates[:, :-1] *= self.guide.scenes(frames).gate_of_row[:, stem[:-1]] > 0
        return gates
