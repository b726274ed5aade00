"""The task of separating by a score. The first pass both aligns it and samples the recording."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ..analysis.piece import Piece
from ..dsp.grid import Grid
from ..errors import PlcaError
from ..io.formats.events import Event
from ..io.formats.run import Record
from ..models.base import Separator
from ..models.named.guide import Guide
from ..models.named.separator import measure
from ..models.pitch.score import KEYS, Score, key_name
from ..models.sample import draw_sample
from ..report.wording import clock
from ..settings import ALIGNED_FILE, MAX_ATOMS, Analysis
from . import named
from .recordings import Recording
from .request import Request
from .sampling import measured_runs, run_length, runs_in

if TYPE_CHECKING:  # other tasks should not wait for these imports
    from ..models.pitch.alignment import Alignment
    from ..models.pitch.separator import ScoreSeparator

SAMPLE_SECONDS = 200  # how much of a long recording stands for all of it
MEASURES = 5  # of a stereo frame
PASSAGES_TOLD = 4
WINDOWS_MS, RESOLUTION = (100, 180), 128
CHORD_SECONDS = 0.05  # notes that start closer than this start together


def fit(recording: Recording, grid: Grid, request: Request) -> Separator:
    from ..models.pitch.alignment import align
    from ..models.pitch.salience import Listener
    from ..models.pitch.separator import ScoreSeparator

    score, listener, thirds = _score(request), Listener(grid), []

    def listened_to(runs: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
        for run in runs:
            thirds.append(listener(run[:, 0]))
            yield run

    guide = Guide(request.labels, request.stems, grid) if request.labels else None
    most, length = runs_in(grid, SAMPLE_SECONDS, MEASURES if recording.info.channels == 2 else 1), run_length(grid)
    labelled = set(guide.labelled_frames(most // 4) // length) if guide else set()
    sample = draw_sample(listened_to(measured_runs(recording, grid, measure)), most, labelled)
    seconds = sample.frames * grid.frame_seconds
    named.check_labels(recording, request, seconds)
    alignment = align(score, np.concatenate(thirds), grid)
    thirds.clear()
    if cause := alignment.mismatch:
        remedy = "check that it is the score of this piece, in this arrangement"
        remedy += ", or leave out --window" * bool(request.settings.window)
        raise PlcaError(score.name, f"it does not match {recording.name}: {cause}", remedy)
    if len(sample.measures) < sample.frames and alignment.seconds < seconds / 2:  # the sample is mostly of other things
        scored = (alignment.score.notes["start"] / grid.frame_seconds / length).astype(int)
        sample = draw_sample(measured_runs(recording, grid, measure), most, {*labelled, *scored.tolist()})

    sounds = [source.learned for source in request.sources]
    separator = ScoreSeparator(grid, request.stems, alignment, sounds, guide, sample, request.settings)
    separator.facts, separator.notes = {"score": _facts(score, separator)}, list(_remarks(score, separator))
    return separator


def analysis(request: Request) -> Analysis:
    """A long window parts the partials, and a short one the notes. So it grows as the root of the time between them."""
    gaps = np.diff(_score(request).notes["start"])
    gap = np.median(gaps[gaps > CHORD_SECONDS]) if gaps.max(initial=0) > CHORD_SECONDS else 1
    window = float(np.clip(10 * round(30 * np.sqrt(gap)), *WINDOWS_MS))
    return Analysis(window, window / 3, RESOLUTION)


def read(path: Path) -> Score:
    from ..io.formats.midi import read_score

    return read_score(path)


def check(request: Request) -> None:
    named.check_sources(request)
    score = _score(request)
    if (count := len(np.unique(score.notes["part"] * KEYS + score.notes["key"]))) > MAX_ATOMS:
        cause = f"its parts have {count} different notes between them, and the limit is {MAX_ATOMS}"
        raise PlcaError(score.name, cause, "merge or leave out some of its tracks")


def notes(separator: ScoreSeparator) -> dict[int, list[Event]]:
    """By part. Each has the likeness of its passage for a score."""
    played, passages = separator.alignment.score, separator.alignment.passages
    lies_in = np.searchsorted([passage.start for passage in passages[1:]], played.notes["start"])
    found: dict[int, list[Event]] = {part: [] for part in range(len(played.parts))}
    for (start, end, key, _, part), passage in zip(played.notes.tolist(), lies_in, strict=True):
        likeness = round(passages[passage].likeness, 2)
        found[part].append(
            Event(separator.names[part], start, end, likeness, 0, separator.grid.rate / 2, key_name(key))
        )
    return found


class AlignedFile:
    def __init__(self, separator: Separator) -> None:
        assert separator.score
        self._score = separator.score

    def add(self, piece: Piece) -> None:
        """The first pass found all there is to write."""

    def write(self, folder: Path, record: Record) -> None:
        from ..io.formats.midi import write_score

        write_score(folder / ALIGNED_FILE, self._score)


def _score(request: Request) -> Score:
    assert request.score
    return request.score


def _facts(score: Score, separator: ScoreSeparator) -> dict[str, object]:
    alignment = separator.alignment
    return {
        "path": score.name,
        "transposition": alignment.semitones,
        "tuning_hz": round(_tuning_hz(separator.learned.cents), 1),
        "notes": len(alignment.score.notes),
        "passages": [{key: round(value, 2) for key, value in one._asdict().items()} for one in alignment.passages],
    }


def _remarks(score: Score, separator: ScoreSeparator) -> Iterator[str]:
    alignment, cents = separator.alignment, separator.learned.cents
    yield f"tuned to A = {_tuning_hz(cents):.0f} Hz and {_transposition(alignment.semitones, cents)}"
    yield _passages(alignment, score.notes["end"].max())
    for number in np.setdiff1d(np.arange(len(score.parts)), alignment.score.notes["part"]):
        yield f"{score.parts[number].name} has no notes in what is played"
    if separator.learned.has_unscored:
        yield "something plays that is not in the score; it goes to the rest"
    for name in (separator.names[stem] for stem in separator.learned.unused_examples):
        yield f"the example of {name} tells less of its timbre than the recording does, and was not used"


def _transposition(semitones: int, cents: float) -> str:
    if not semitones:
        return "not transposed"
    told = f"transposed {'up' if semitones > 0 else 'down'} {abs(semitones)} semitone{'s' * (abs(semitones) > 1)}"
    return told + (f" (or as written, at A = {_tuning_hz(cents + 100 * semitones):.0f} Hz)" * (-2 <= semitones <= 1))


def _passages(alignment: Alignment, length: float) -> str:
    told = [
        f"{clock(start)}-{clock(end)} matches {clock(score_start)}-{clock(score_end)}"
        for start, end, score_start, score_end, _ in alignment.passages[:PASSAGES_TOLD]
    ]
    more = len(alignment.passages) - len(told)
    return f"{', '.join(told)} of the score's {clock(length)}" + f", and so on for {more} more" * bool(more)


def _tuning_hz(cents: float) -> float:
    return 440 * 2 ** (cents / 1200)
