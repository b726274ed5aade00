"""The task of separating by a score. The first pass both aligns it and samples the recording."""

from collections.abc import Iterable, Iterator

import numpy as np

from ..dsp.grid import Grid
from ..errors import PlcaError
from ..models.base import Separator
from ..models.named.guide import Guide
from ..models.named.separator import measure
from ..models.pitch.alignment import align
from ..models.pitch.salience import PitchBank
from ..models.pitch.score import KEYS, Score
from ..models.pitch.separator import ScoreSeparator
from ..models.sample import draw_sample
from ..settings import MAX_ATOMS, Analysis
from . import named, score_results
from .label_checks import check_labels
from .recordings import Recording
from .request import Request
from .sampling import measured_runs, run_length, runs_in

SAMPLE_SECONDS = 200  # how much of a long recording stands for all of it
MEASURES = 5  # of a stereo frame
WINDOWS_MS, RESOLUTION = (100, 180), 128
CHORD_SECONDS = 0.05  # notes that start closer than this start together


def fit(recording: Recording, grid: Grid, request: Request) -> Separator:
    score, bank, thirds = _score(request), PitchBank(grid), []

    def keeping_thirds(runs: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
        for run in runs:
            thirds.append(bank(run[:, 0]))
            yield run

    guide = Guide(request.labels, request.stems, grid) if request.labels else None
    most, length = runs_in(grid, SAMPLE_SECONDS, MEASURES if recording.info.channels == 2 else 1), run_length(grid)
    labelled = set(guide.labelled_frames(most // 4) // length) if guide else set()
    sample = draw_sample(keeping_thirds(measured_runs(recording, grid, measure)), most, labelled)
    seconds = sample.frames * grid.frame_seconds
    check_labels(recording, request, seconds)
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
    separator.facts = {"score": score_results.facts(score, separator)}
    separator.notes = list(score_results.remarks(score, separator))
    return separator


def analysis(request: Request) -> Analysis:
    """A long window parts the partials, and a short one the notes. So it grows as the root of the time between them."""
    gaps = np.diff(_score(request).notes["start"])
    gap = np.median(gaps[gaps > CHORD_SECONDS]) if gaps.max(initial=0) > CHORD_SECONDS else 1
    window = float(np.clip(10 * round(30 * np.sqrt(gap)), *WINDOWS_MS))
    return Analysis(window, window / 3, RESOLUTION)


def check(request: Request) -> None:
    named.check_sources(request)
    score = _score(request)
    if (count := len(np.unique(score.notes["part"] * KEYS + score.notes["key"]))) > MAX_ATOMS:
        cause = f"its parts have {count} different notes between them, and the limit is {MAX_ATOMS}"
        raise PlcaError(score.name, cause, "merge or leave out some of its tracks")


def _score(request: Request) -> Score:
    assert request.score
    return request.score
