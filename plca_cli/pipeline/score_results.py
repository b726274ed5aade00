"""What a run with a score gives besides stems: its facts and remarks, its notes as events, and aligned.mid."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ..analysis.piece import Piece
from ..io.formats.events import Event
from ..io.formats.midi import write_score
from ..io.formats.run import Record
from ..models.base import Separator
from ..models.pitch.alignment import Alignment
from ..models.pitch.score import Score, key_name
from ..models.pitch.separator import ScoreSeparator
from ..report.wording import clock
from ..settings import ALIGNED_FILE

PASSAGES_TOLD = 4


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
        write_score(folder / ALIGNED_FILE, self._score)


def facts(score: Score, separator: ScoreSeparator) -> dict[str, object]:
    alignment = separator.alignment
    return {
        "path": score.name,
        "transposition": alignment.semitones,
        "tuning_hz": round(_tuning_hz(separator.learned.cents), 1),
        "notes": len(alignment.score.notes),
        "passages": [{key: round(value, 2) for key, value in one._asdict().items()} for one in alignment.passages],
    }


def remarks(score: Score, separator: ScoreSeparator) -> Iterator[str]:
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
