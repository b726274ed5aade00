"""Tables with a header: a spreadsheet's, Raven's, BirdNET's, Reaper's, and plca's own events.csv."""

import csv
import re
from collections.abc import Iterator
from typing import NamedTuple

from ....names import name_key
from ..events import FORMULA_GUARD
from .cells import (
    GROUPED,
    HZ_IN,
    SECONDS_IN,
    SEPARATORS,
    BadLine,
    Row,
    decimal_marks,
    hertz,
    is_time,
    seconds,
    split,
    unclear_mark,
)
from .headings import UNITS, meaning_of, ranked_meaning, unit_of
from .lists import EXPORTED

MAX_TITLE_LINES = 100
GAPS, SPACES = "  ", " "  # separators too: two spaces or more, and any
SPACED_CELL = re.compile(r'"[^"]*"|\S+(?: time\b)?(?: [(\[]\S*[)\]])?', re.IGNORECASE)
NOTHING_FOUND = "nocall"  # BirdNET's row for a recording with no detections

Records = list[tuple[int, list[str]]]  # each with the number of its line


class Header(NamedTuple):
    line: int
    separator: str
    headings: list[str]

    def columns(self, meaning: str | None) -> list[int]:
        """The best first."""
        ranked = [(*ranked_meaning(heading), column) for column, heading in enumerate(self.headings)]
        return [column for _, column in sorted((rank, column) for kind, rank, column in ranked if kind == meaning)]


def find_header(lines: list[str]) -> Header | None:
    """The line that names a start and an end. A title's words might, so a name and a real separator count for more."""
    found = []
    for number, text in enumerate(lines[:MAX_TITLE_LINES], 1):
        for separator in *SEPARATORS, GAPS, SPACES:
            headings = _cells(text, separator)
            if len(headings) > 1 and not any(map(is_time, headings)) and not EXPORTED.match(text):
                kinds = set(map(meaning_of, headings))
                if ("start" in kinds and kinds & {"end", "duration", "offset"}) or kinds >= {"offset", "duration"}:
                    header, rank = Header(number, separator, headings), ("name" in kinds, separator != SPACES)
                    if any(rank) or not _is_title(header, lines):
                        found.append((rank, header))
    return _with_units(max(found, key=lambda one: one[0])[1], lines) if found else None


def _is_title(header: Header, lines: list[str]) -> bool:
    """Words such as 'Song start and end times' have no times under their start and end."""
    below = (_cells(text, SPACES) for text in lines[header.line :][:MAX_TITLE_LINES])
    columns = [column for kind in ("start", "end", "duration", "offset") for column in header.columns(kind)]
    return not any(len(cells) > max(columns) and all(is_time(cells[column]) for column in columns) for cells in below)


def _with_units(header: Header, lines: list[str]) -> Header:
    """Units may have a row of their own, under the headings."""
    below = _cells("".join(lines[header.line : header.line + 1]), header.separator)
    units = [cell.strip("()[]").lower() for cell in below]
    if any(map(is_time, below)) or not UNITS.intersection(units):
        return header
    pairs = zip(header.headings, units + [""] * len(header.headings), strict=False)
    headings = [f"{heading} ({unit})" if unit in UNITS else heading for heading, unit in pairs]
    return Header(header.line + 1, header.separator, headings)


def table_rows(lines: list[str], header: Header) -> list[Row]:
    columns = _number_columns(header)
    records = list(_records(lines, header, list(columns.values())))
    if not records:
        return []
    name = _name_column(header, records)
    _refuse_several_recordings(header, records)
    units = {kind: _unit(header, kind, column) for kind, column in columns.items()}
    numbers = [cells[column] for _, cells in records for column in columns.values()]
    marks = decimal_marks(numbers) or ({","} if header.separator == ";" and "." not in "".join(numbers) else set())

    rows: dict[tuple[object, ...], Row] = {}
    for line, cells in records:
        values = {
            kind: (hertz if kind in ("low", "high") else seconds)(_ungrouped(cell, marks, line), line, units[kind])
            for kind, column in columns.items()
            if (cell := cells[column])
        }
        if "start" not in values and values.keys() & {"end", "duration"}:
            raise BadLine(line, "has no start", "fill it in, or delete that row")
        start = values.get("start", 0)
        end = values.get("end", round(start + values.get("duration", 0), 9))
        text = FORMULA_GUARD.sub("", _name(header, line, cells, name))
        row = Row(line, text, start, end, values.get("low", 0.0), values.get("high") or -1)
        if text != NOTHING_FOUND:
            rows.setdefault((name_key(text), *row[2:]), row)  # Raven repeats a selection for each of its views
    return list(rows.values())


def _cells(text: str, separator: str) -> list[str]:
    if separator == SPACES:
        return [cell.strip('"') for cell in SPACED_CELL.findall(text.removeprefix("#"))]
    return re.split(r"\s{2,}", text.strip()) if separator == GAPS else split(text, separator)


def _records(lines: list[str], header: Header, numbers: list[int]) -> Iterator[tuple[int, list[str]]]:
    """The rows below the header, less empty ones, rules, comments and the header again."""
    below, width = lines[header.line :], len(header.headings)
    if header.separator.strip(" "):
        reader = csv.reader((f"{text}\n" for text in below), delimiter=header.separator, skipinitialspace=True)
        numbered = ((header.line + reader.line_num, [cell.strip() for cell in cells]) for cells in reader)
    else:
        cuts = ((_cells(text, GAPS), _cells(text, SPACES)) for text in below)
        chosen = (wide if len(wide) == width else narrow for wide, narrow in cuts)
        numbered = (pair for pair in enumerate(chosen, header.line + 1))
    previous = header.line
    try:
        for line, cells in numbered:
            if line > previous + 1 and _has_stray_quote(lines[previous:line], header.separator, numbers[0]):
                raise csv.Error
            cells += [""] * (width - len(cells))
            is_comment = lines[previous].startswith("#") and not any(is_time(cells[column]) for column in numbers)
            if not is_comment and cells != header.headings and any(map(str.isalnum, "".join(cells))):
                yield previous + 1, cells
            previous = line
    except csv.Error as error:
        raise BadLine(previous + 1, "opens a quote that its row never closes", "close it, or remove it") from error


def _has_stray_quote(lines: list[str], separator: str, column: int) -> bool:
    """Of the lines that were read as one row. A second stray quote, such as a ditto mark, swallows the rows between."""
    times = [cell for text in lines for cell in text.split(separator)[column : column + 1] if is_time(cell.strip())]
    return len(times) > 1 or "".join(lines).count('"') % 2 == 1


def _number_columns(header: Header) -> dict[str, int]:
    """The start, the end or else the duration, and the frequencies if there are any."""
    found = {kind: header.columns(kind) for kind in ("start", "end", "duration", "offset", "low", "high")}
    for first, second, *_ in (columns for columns in found.values() if len(columns) > 1):
        if header.headings[first].casefold() == header.headings[second].casefold():
            raise BadLine(header.line, f"has two columns called '{header.headings[first]}'", "rename one of them")
    columns = {kind: best for kind, (best, *_) in (item for item in found.items() if item[1])}
    if (offset := columns.pop("offset", None)) is not None:
        columns.setdefault("start", offset)
        if "duration" not in columns:
            columns.setdefault("end", offset)
    if "end" in columns:
        columns.pop("duration", None)
    return columns


def _name_column(header: Header, records: Records) -> int:
    """The best heading that has any names under it, or else the only column of text."""
    named = header.columns("name")
    filled = [column for column in named if any(cells[column] for _, cells in records)]
    unknown = [column for column in header.columns(None) if header.headings[column].strip("#")]
    texts = [column for column in unknown if any(cells[column] and not is_time(cells[column]) for _, cells in records)]
    if candidates := filled[:1] or named[:1] or texts:
        if len(candidates) == 1:
            return candidates[0]
        cause = f"has several columns that may be the name: {', '.join(header.headings[column] for column in texts)}"
        raise BadLine(header.line, cause, "call the right one 'name'")
    raise BadLine(header.line, "has no column for the name", "add one called 'name', with the sound of each row")


def _name(header: Header, line: int, cells: list[str], column: int) -> str:
    """Cells beyond the header's are passed over, unless they show that a comma or a space has shifted the columns."""
    width = len(header.headings)
    if not any(cells[width:]) or header.separator not in (",", SPACES, GAPS):
        return cells[column]
    if header.separator != "," and column == width - 1:
        return " ".join(cells[column:])
    if header.separator == "," and column > max(_number_columns(header).values()) and not is_time(cells[column]):
        return cells[column]
    raise BadLine(line, "has more cells than the header", 'put quotes round a cell that holds a separator, as in "0,5"')


def _refuse_several_recordings(header: Header, records: Records) -> None:
    for column in header.columns("file")[:1]:
        files = [(line, cells[column]) for line, cells in records if cells[column]]
        for line, file in files:
            if file != files[0][1]:
                cause = f"is about another recording than the rows above it, {file[-60:]}"
                raise BadLine(line, cause, "keep only the rows of the recording that is to be separated")


def _unit(header: Header, kind: str, column: int) -> str:
    known, usual = (HZ_IN, "hz") if kind in ("low", "high") else (SECONDS_IN, "s")
    if (unit := unit_of(header.headings[column]) or usual) not in known:
        cause = f"has the column '{header.headings[column]}', whose unit cannot be converted"
        raise BadLine(header.line, cause, "give times in s or ms, and frequencies in Hz or kHz")
    return unit


def _ungrouped(cell: str, decimal: set[str], line: int) -> str:
    """Without its thousands separators."""
    if not (match := GROUPED.fullmatch(cell)):
        return cell
    mark = match[1]
    if match[2] or mark not in ".," or cell.count(mark) > 1 or (decimal and mark not in decimal):
        return cell.replace(mark, "")
    if mark == "," and not decimal:
        raise unclear_mark(cell, line)
    return cell
