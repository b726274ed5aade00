"""The tables of events and levels, written so that a spreadsheet shows them as they are."""

import csv
import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from ...errors import PlcaError
from ..disk import reading, writing

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
OTHER_SEPARATORS = re.compile(r"[;\t]")  # on which a spreadsheet may split, by its country or its settings
INNER_FORMULA = re.compile(r'(?<=[;\t])(?=[ "]*[-=+@])')
FORMULA_GUARD = re.compile(r"""^'(?=[-=+@])|(?<=;)'(?=[ "]*[-=+@])""")
THOUSANDS_MARK = re.compile(r"[.,\s](?=\d{3}\b)")  # in a frequency, which is written in whole hertz
BRIEF_SECONDS = 0.05  # a table with a shorter event has finer times
MOVE_IT = "move it away, and run the command again"


class Event(NamedTuple):
    """A box round a sound, in seconds and hertz."""

    source: str
    start: float
    end: float
    score: float
    low_hz: float
    high_hz: float
    pitch: str = ""  # of a score's note, as written, such as F#4


COLUMNS = ["file", *Event._fields]
NEEDED_COLUMNS = COLUMNS[:5]  # all that the tables of 0.1.0 have
RAVEN_COLUMNS = [
    *["Selection", "View", "Channel", "Begin Time (s)", "End Time (s)", "Low Freq (Hz)", "High Freq (Hz)"],
    *["Annotation", "Score"],
]


def write_events(path: Path, recording: str, events: Sequence[Event]) -> None:
    rows = ((_text(recording), _later_text(source), *others) for source, *others in _cells(events))
    _write_events(path, rows, has_pitch=any(event.pitch for event in events))


def write_selections(path: Path, events: Sequence[Event]) -> None:
    """A selection table for Raven, which takes tabs and no byte-order mark."""
    rows = (
        (number, "Spectrogram 1", 1, start, end, low_hz, high_hz, _text(source), score)
        for number, (source, start, end, score, low_hz, high_hz, _) in enumerate(_cells(events), 1)
    )
    with writing(path), path.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        csv.writer(file, delimiter="\t", lineterminator="\n").writerows([RAVEN_COLUMNS, *rows])


def read_events(path: Path) -> list[Event]:
    """From a result's events.csv, which the user may have corrected. A missing frequency is 0 or infinite."""
    events = []
    for _, source, start, end, score, low_hz, high_hz, pitch in _event_rows(path):
        try:
            start_s, end_s, best, low, high = map(float, (start, end, score or 1, low_hz or 0, high_hz or "inf"))
        except ValueError as error:
            raise PlcaError(path, f"a row of {source} has text where a number belongs", MOVE_IT) from error
        events.append(Event(FORMULA_GUARD.sub("", source), start_s, end_s, best, low, high, pitch))
    return events


def join_event_tables(path: Path, tables: Iterable[Path]) -> None:
    tables = list(tables)
    has_pitch = any(row[-1] for table in tables[:1] for row in _event_rows(table))
    _write_events(path, (row for table in tables for row in _event_rows(table)), has_pitch=has_pitch)


def write_levels(path: Path, names: Sequence[str], rows: Iterable[tuple[float, Iterable[float]]]) -> None:
    """Each row is a time, and every stem's level in dBFS."""
    lines = ([f"{time:.3f}", *(f"{level:.1f}" for level in levels)] for time, levels in rows)
    _write_table(path, ["time", *map(_later_text, names)], lines)


def _cells(events: Sequence[Event]) -> Iterator[list[str]]:
    time = ".5f" if any(event.end - event.start < BRIEF_SECONDS for event in events) else ".3f"
    return ([*map(format, event, ("s", time, time, ".2f", ".0f", ".0f", "s"))] for event in events)


def _event_rows(path: Path) -> Iterator[list[str]]:
    """The user may have corrected the table in a spreadsheet: it may have a title, and another separator."""
    with reading(path), path.open(encoding="utf-8-sig", errors="backslashreplace", newline="") as file:
        try:
            header = next(line for line in map(str.casefold, file) if all(word in line for word in NEEDED_COLUMNS))
            separator = max(",;\t", key=header.count)
            columns = [cell.strip(' "\r\n').replace(" ", "_") for cell in header.split(separator)]
            for row in csv.DictReader(file, columns, delimiter=separator, restval="", skipinitialspace=True):
                recording, source, *numbers = (row[column] for column in NEEDED_COLUMNS)
                numbers += (THOUSANDS_MARK.sub("", row.get(column, "")) for column in ("low_hz", "high_hz"))
                if source.strip():
                    numbers = [number.replace(",", ".") for number in numbers]
                    yield [_text(recording), _later_text(source), *numbers, _later_text(row.get("pitch", ""))]
        except (StopIteration, KeyError, csv.Error) as error:
            cause = f"it is no longer a table with the columns {', '.join(NEEDED_COLUMNS)}"
            raise PlcaError(path, cause, MOVE_IT) from error


def _write_events(path: Path, rows: Iterable[Sequence[str]], *, has_pitch: bool) -> None:
    width = len(COLUMNS) - (not has_pitch)
    _write_table(path, COLUMNS[:width], (row[:width] for row in rows))


def _write_table(path: Path, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    # Without the byte-order mark, Excel does not read UTF-8.
    with writing(path), path.open("w", encoding="utf-8-sig", errors="backslashreplace", newline="") as file:
        plain, quoted = csv.writer(file), csv.writer(file, quoting=csv.QUOTE_ALL)
        for row in itertools.chain([header], rows):
            (quoted if OTHER_SEPARATORS.search("".join(row)) else plain).writerow(row)


def _text(value: str) -> str:
    """An apostrophe keeps a spreadsheet from running the value as a formula."""
    return f"'{value}" if value.startswith(FORMULA_STARTS) else value


def _later_text(value: str) -> str:
    """Split at `;`, a row's later cells no longer start with their quote, which then holds nothing together."""
    return INNER_FORMULA.sub("'", _text(value))
