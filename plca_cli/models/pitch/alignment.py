"""Where in a recording each note of a score is played.

A coarse path through the score, which may start anywhere and jump, finds the transposition and the passages that are
played. A fine path then moves their notes by up to `REACH_SECONDS`. Both are Viterbi paths, with one cell of the score
for each frame of the recording.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ...dsp.grid import Grid
from ...native.paths import Moves, best_path
from .salience import heard_levels, key_levels, onsets, piano_roll, salience, tuning_of
from .score import Score, in_order

COARSE_SECONDS = 0.14
COARSE = Moves((0.06, 0, 0.06, 0.16), jump=3.5)  # in units of one frame's correlation
FINE = Moves((0.12, 0, 0.12), shortest=-1)  # in cells that move on with the frames
REACH_SECONDS = 0.5
ONSET_WEIGHT = 1.0
UNSCORED = 0.3  # a frame that correlates less with the score is taken for silence, talk or applause
OTHER_MUSIC = 0.75  # and a stretch for other music, if in order it has less than this of its frames' best correlations
BY_CHANCE = 2.0  # what a passage of other music may gain over that
FAIR_GAIN = 0.12  # a frame: true matches gain about 0.17
ENOUGH = 0.6  # of the recording's music, or of the score
MARGIN = 4  # empty cells round the score, where such frames can stay
TRANSPOSITIONS = sorted(range(-12, 13), key=abs)
PLAINNESS = 0.0005  # a transposition must gain this much correlation for each semitone
MOST_EXCERPTS, EXCERPT_FRAMES = 16, 100  # that the transposition is judged by, one from every four times as many


class Passage(NamedTuple):
    """A stretch of the score that is played straight through. Times are in seconds."""

    start: float
    end: float
    score_start: float
    score_end: float
    likeness: float  # the mean correlation of its frames with their notes


@dataclass(frozen=True, eq=False)
class Alignment:
    written: Score
    score: Score  # in the recording's time, at the written pitch
    semitones: int  # how far above the written pitch it is played
    cents: float  # and how much further
    passages: list[Passage]
    mismatch: str  # why this is not to be believed, if it is not

    @property
    def seconds(self) -> float:
        return sum(passage.end - passage.start for passage in self.passages)


def align(score: Score, thirds: np.ndarray, grid: Grid) -> Alignment:
    """`thirds` are a `PitchBank`'s, of the whole recording."""
    cents, pitched = tuning_of(thirds), score.notes[~score.is_hit]
    heard, group = heard_levels(thirds, cents), grid.frames_in(COARSE_SECONDS)
    step = group * grid.frame_seconds
    coarse = salience(np.add.reduceat(heard, np.arange(0, len(heard), group)))
    semitones, pace = _transposition_and_pace(coarse, _roll(pitched, step), grid)
    keys = key_levels(grid, semitones)
    match = _Match(coarse, _roll(pitched, step * pace) @ keys)

    notes, passages, edges = [score.notes[:0]], [], np.array([-step / 2, step / 2])
    for frames in match.passages:
        times = (frames * group + (group - 1) / 2) * grid.frame_seconds
        places = (match.path[frames] - MARGIN) * step * pace
        start, end = (times[[0, -1]] + edges).clip(0, len(heard) * grid.frame_seconds).tolist()
        score_start, score_end = (places[[0, -1]] + pace * edges).clip(0, score.notes["end"].max()).tolist()
        passages.append(Passage(start, end, score_start, score_end, float(match.own[frames].mean())))
        notes.append(_warped(_within(score.notes, passages[-1]), places, times, pace))
    played = replace(score, notes=np.concatenate(notes))
    if mismatch := match.mismatch(step):
        return Alignment(score, played, semitones, cents, passages, mismatch)
    return Alignment(score, _refined(played, heard, keys, grid), semitones, cents, passages, "")


class _Match:
    """The coarse path of frames of salience through cells of levels."""

    def __init__(self, frames: np.ndarray, levels: np.ndarray) -> None:
        self._cells, self._frames, self._is_rest = salience(levels), frames, levels.max(1) == 0
        self._best, self._unscored = np.zeros((2, len(frames)), np.float32)
        self.path = best_path(self._gains, len(frames), len(levels), COARSE)
        self.own = np.einsum("tp,tp->t", frames, self._cells[self.path])
        self._gain = np.where(self._is_rest[self.path], 0, self.own - self._unscored)
        steps = np.diff(self.path)
        runs = np.split(np.arange(len(frames)), np.flatnonzero((steps < 0) | (steps >= len(COARSE.costs))) + 1)
        ends = (run[self.own[run] > UNSCORED] for run in runs)
        self.passages = [np.arange(run[0], run[-1] + 1) for run in ends if len(run) > 1]
        self.passages = [frames for frames in self.passages if self._gain[frames].sum() > self._needed(len(frames))]

    @property
    def gain(self) -> float:
        """Over taking nothing for the score, in the mean frame."""
        return sum(float(self._gain[frames].sum()) - COARSE.jump / 2 for frames in self.passages) / len(self.path)

    @property
    def pace(self) -> float:
        """Cells a frame."""
        cells = sum(np.ptp(self.path[frames]) for frames in self.passages)
        return float(np.clip((cells + 1) / (sum(map(len, self.passages)) + 1), 1 / 4, 4))

    def mismatch(self, step: float) -> str:
        """A match takes in most of the music that is heard, or most of the score."""
        if not (is_music := self._best > UNSCORED).any():
            return "none of its notes can be heard"
        frames = np.concatenate([np.zeros(0, int), *self.passages])
        covered = np.zeros(len(self._cells), bool)
        for passage in self.passages:
            covered[self.path[passage[0]] : self.path[passage[-1]] + 1] = True
        heard, written = is_music[frames].sum() / is_music.sum(), covered[~self._is_rest].mean()
        if max(heard, written) < ENOUGH or self._gain[frames].sum() < min(4 * BY_CHANCE, FAIR_GAIN * len(frames)):
            found = f"only {len(frames) * step:.0f} s of the recording follow" if len(frames) else "nothing follows"
            return f"{found} its notes, in any key or at any tempo"
        return ""

    def _needed(self, frames: int) -> float:
        """A short recording cannot gain much."""
        return min(BY_CHANCE, FAIR_GAIN * frames) if frames > len(self.path) / 2 else BY_CHANCE

    def _gains(self, block: slice) -> np.ndarray:
        """In silence a rest gains little, so that a pause does not drive the path from its place."""
        gains = self._frames[block] @ self._cells.T
        self._best[block] = best = gains.max(1)
        self._unscored[block] = np.maximum(np.minimum(best + 0.02, UNSCORED), OTHER_MUSIC * best)
        gains[:, self._is_rest] = self._unscored[block, None]
        gains[:, [0, -1]] += COARSE.costs[0]  # waiting is free there
        return gains


def _roll(notes: np.ndarray, step: float) -> np.ndarray:
    return piano_roll(notes, step, -MARGIN, int((notes["end"].max() + 0.5) / step) + MARGIN)


def _transposition_and_pace(frames: np.ndarray, roll: np.ndarray, grid: Grid) -> tuple[int, float]:
    """From a few excerpts, each the most tonal of its share of the recording."""
    excerpts = []
    for share in np.array_split(frames, min(MOST_EXCERPTS, len(frames) // (4 * EXCERPT_FRAMES) + 2)):
        held = np.cumsum(np.einsum("tp,tp->t", share, np.roll(share, 1, 0)))
        first = (held[EXCERPT_FRAMES:] - held[:-EXCERPT_FRAMES]).argmax() if len(share) > EXCERPT_FRAMES else 0
        excerpts.append(share[first : first + EXCERPT_FRAMES])
    matches = ((n, _Match(np.concatenate(excerpts), roll @ key_levels(grid, n))) for n in TRANSPOSITIONS)
    semitones, match = max(matches, key=lambda pair: pair[1].gain - PLAINNESS * abs(pair[0]))
    return semitones, match.pace


def _within(notes: np.ndarray, passage: Passage) -> np.ndarray:
    """Cut to the passage, less those that only brush against it."""
    cut = notes.copy()
    cut["start"] = np.maximum(notes["start"], passage.score_start)
    cut["end"] = np.minimum(notes["end"], passage.score_end)
    return cut[cut["end"] - cut["start"] >= np.minimum((notes["end"] - notes["start"]) / 2, 2 * COARSE_SECONDS)]


def _warped(notes: np.ndarray, places: np.ndarray, times: np.ndarray, pace: float) -> np.ndarray:
    """Through a path that is at `places` at these `times`. A place that it stays at lasts for all of them."""
    cells, firsts, counts = np.unique(places, return_index=True, return_counts=True)
    step = times[1] - times[0]
    knots = (cells[:, None] + np.array([-0.49, 0.49]) * step * pace).ravel()
    when = np.stack([times[firsts] - 0.49 * step, times[firsts + counts - 1] + 0.49 * step], 1).ravel()
    moved = notes.copy()
    for edge in "start", "end":
        moved[edge] = np.interp(notes[edge], knots, when)
    return moved


def _refined(played: Score, heard: np.ndarray, keys: np.ndarray, grid: Grid) -> Score:
    reach, step, pitched = grid.frames_in(REACH_SECONDS), grid.frame_seconds, played.notes[~played.is_hit]

    def gains(block: slice) -> np.ndarray:
        """Frames by lags."""
        levels = piano_roll(pitched, step, block.start - reach - 1, block.stop + reach + 1) @ keys
        frames = heard[np.arange(block.start - 1, block.stop + 1).clip(0, len(heard) - 1)]
        table = salience(frames) @ salience(levels).T + ONSET_WEIGHT * onsets(frames) @ onsets(levels).T
        table[:, ~levels.any(1)] = UNSCORED
        rows = np.arange(1, len(frames) - 1)[:, None]
        return table[rows, rows + np.arange(2 * reach + 1)] - 1e-4 * abs(np.arange(-reach, reach + 1))

    frames = np.arange(-reach - 1, len(heard) + reach + 1)
    places = frames + np.pad(best_path(gains, len(heard), 2 * reach + 1, FINE), reach + 1, "edge") - reach
    notes = _warped(played.notes, places * step, frames * step, 1)
    for edge in "start", "end":
        notes[edge] = notes[edge].clip(0, len(heard) * step)
    return replace(played, notes=in_order(notes))
