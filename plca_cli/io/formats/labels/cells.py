"""What every form of label file is made of: rows, cells, times and numbers."""

import csv
import math
import re
import unicodedata
from typing import NamedTuple

SEPARATORS = "\t;|,"
NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")
CLOCK = re.compile(r"(?:(\d+):(?=[0-5]?\d:))?(\d+):([0-5]?\d(?:[.,]\d+)?)")
GROUPED = re.compile(r"[1-9]\d{0,2}([., \xa0\u202f'])\d{3}(?:\1\d{3})*(?:(?!\1)([.,])\d+)?")  # in thousands
SECONDS_IN = {
    **dict.fromkeys(["s", "sec", "secs", "second", "seconds"], 1.0),
    **dict.fromkeys(["ms", "msec", "millis", "milliseconds"], 0.001),
    **dict.fromkeys(["min", "mins", "minutes"], 60.0),
}
HZ_IN = {"hz": 1.0, "khz": 1000.0}
QUANTITY = re.compile(rf"(?P<number>{NUMBER.pattern})\s*(?P<unit>[a-z]*)", re.IGNORECASE)
MUSICAL_OR_TIMECODE = re.compile(r"\d+\.\d+\.\d+|\d+:\d+:\d+[:;]\d+")
LABEL_FORM = "write start and end in seconds and then a name, as in '1.5 4.0 voice'"
ADD_HEADER = "put a header such as 'start,end,name' above the columns"


class Row(NamedTuple):
    """A label as its file gives it, still unchecked."""

    line: int
    name: str
    start: float
    end: float
    low_hz: float = 0.0
    high_hz: float = math.inf


class BadLine(Exception):
    def __init__(self, line: int, cause: str, remedy: str) -> None:
        super().__init__(f"line {line} {cause}", remedy)


def split(text: str, separator: str) -> list[str]:
    """The cells of one line. A quote that opens no whole cell is part of the text."""
    try:
        cells = next(csv.reader([text], delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error:
        cells = text.split(separator)
    return [cell.strip() for cell in cells]


def is_time(cell: str) -> bool:
    written = NUMBER.fullmatch(cell) or CLOCK.fullmatch(cell) or MUSICAL_OR_TIMECODE.fullmatch(cell)
    return bool(written) or _quantity(cell, SECONDS_IN) is not None


def seconds(cell: str, line: int, unit: str = "s") -> float:
    """From a number, a number with its own unit, m:ss or h:mm:ss."""
    if clock := CLOCK.fullmatch(cell):
        hours, minutes, rest = (float(part.replace(",", ".")) for part in clock.groups("0"))
        return round(3600 * hours + 60 * minutes + rest, 9)
    if MUSICAL_OR_TIMECODE.fullmatch(cell):
        cause = f"has the time '{cell[:30]}', in beats or frames, whose length the file does not give"
        raise BadLine(line, cause, "set the editor's ruler to seconds or to minutes:seconds, and export again")
    return _required(_quantity(cell, SECONDS_IN, unit), cell, line, "give times in seconds, as m:ss or as h:mm:ss")


def hertz(cell: str, line: int, unit: str = "hz") -> float:
    return _required(_quantity(cell, HZ_IN, unit), cell, line, "give frequencies in Hz")


def decimal_marks(cells: list[str]) -> set[str]:
    """Those that the cells prove to be decimal, by a number in which they cannot part thousands."""
    marks = {mark for cell in cells for mark in ".," if mark in cell and not GROUPED.fullmatch(cell)}
    return marks | {match[2] for cell in cells if (match := GROUPED.fullmatch(cell)) and match[2]}


def unclear_mark(cell: str, line: int) -> BadLine:
    return BadLine(line, f"has '{cell}', whose mark may stand for decimals or thousands", "write as in 1.5 or 1500")


def _quantity(cell: str, units: dict[str, float], default: str = "s") -> float | None:
    if (grouped := GROUPED.fullmatch(cell)) and grouped[2]:  # its decimals show which mark is which
        cell = cell.replace(grouped[1], "")
    match = QUANTITY.fullmatch(unicodedata.normalize("NFKC", cell).replace("−", "-"))
    if not match or (unit := match["unit"].lower() or default) not in units:
        return None
    number = float(match["number"].replace(",", "."))
    return number if units[unit] == 1 else round(number * units[unit], 9)


def _required(value: float | None, cell: str, line: int, remedy: str) -> float:
    if value is None or math.isinf(value):
        raise BadLine(line, f"has '{cell[:30]}' where a number belongs", remedy)
    return value
