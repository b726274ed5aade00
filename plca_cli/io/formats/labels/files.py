"""From a file of any form to checked labels, and back to Audacity's."""

import io
import math
import re
from collections.abc import Iterable
from pathlib import Path

from ....errors import PlcaError, warn
from ....models.named.guide import Label
from ....names import check_source_name, name_key, plain_name
from ...disk import reading, writing
from .cells import LABEL_FORM, BadLine, Row
from .lists import listed_rows
from .subtitles import are_subtitles, subtitle_rows
from .tables import find_header, table_rows

UNDEFINED_HZ = -1.0
PATH_START = re.compile(r"\.{0,2}[/\\]")
EXPORT = "export its labels as text"
NOT_LABELS = {
    rb"MThd\0|RIFF....RMID": ("a MIDI file", "give a score with --score"),
    rb"RIFF....WAVE|RF64|FORM....AIF|fLaC|OggS|ID3[\x02-\x04]|....ftyp": ("audio", "give a sound with --example"),
    rb"PK\x03\x04|\xd0\xcf\x11\xe0": ("a workbook, a document or an archive", "save the table as CSV (UTF-8)"),
    rb"SQLite format 3\0": ("a database, such as an Audacity project", EXPORT),
    rb"<REAPER_PROJECT": ("a Reaper project", "export its regions from the Region/Marker Manager"),
    rb"%PDF-": ("a PDF", "copy the labels into a text file"),
    rb"\{\\rtf": ("rich text", "save it as plain text"),
    rb"(?!\xff\xfe|\xfe\xff).*\0": ("a binary file", "give a text file of labels, in UTF-8"),
}


def read_labels(path: Path) -> list[Label]:
    """The labels in file order, less point markers. Names that differ only in case take their first spelling."""
    lines = _read_text(path).split("\n")
    try:
        if are_subtitles(lines):
            rows = list(subtitle_rows(lines))
        else:
            rows = table_rows(lines, header) if (header := find_header(lines)) else listed_rows(lines)
        labels = [_checked(row) for row in rows if row.start != row.end]
    except BadLine as error:
        raise PlcaError(path, *error.args) from None

    points = [row.line for row in rows if row.start == row.end]
    if points and not labels:
        raise PlcaError(path, "it holds only point markers", "drag each over the stretch where its sound plays")
    if not labels:
        raise PlcaError(path, "it holds no labels", f"on each line, {LABEL_FORM}")
    if points:
        which = f"{len(points)} point markers, from" if points[1:] else "a point marker, on"
        warn([f"{path}: passed over {which} line {points[0]}; only a label with a length guides"])
    spellings: dict[str, str] = {}
    return [label._replace(name=spellings.setdefault(name_key(label.name), label.name)) for label in labels]


def write_labels(path: Path, labels: Iterable[Label]) -> None:
    lines = []
    for name, start, end, low_hz, high_hz in labels:
        lines.append(f"{start:.6f}\t{end:.6f}\t{name}\n")
        if low_hz > 0 or high_hz < math.inf:
            lines.append(f"\\\t{low_hz:.6f}\t{high_hz if high_hz < math.inf else UNDEFINED_HZ:.6f}\n")
    with writing(path):
        path.write_text("".join(lines), encoding="utf-8", errors="surrogateescape")


def _read_text(path: Path) -> str:
    with reading(path), path.open("rb") as file:
        for signature, (kind, remedy) in NOT_LABELS.items():
            if re.match(signature, file.peek(), re.DOTALL):
                raise PlcaError(path, f"it is {kind}, not labels", remedy)
        try:
            with io.TextIOWrapper(file, encoding="utf-8-sig") as text:
                return text.read()
        except UnicodeDecodeError as error:
            raise PlcaError(path, "it is not UTF-8 text", "save it as UTF-8") from error


def _checked(row: Row) -> Label:
    line, text, start, end, low, high = row
    if end < start:
        raise BadLine(line, f"ends at {end:g} s, before it starts at {start:g} s", "give its start, and then its end")
    if end <= 0:
        raise BadLine(line, "lies before the start of the recording", "move or delete that label")
    low, high = max(low, 0.0), math.inf if high < 0 else high
    if high <= low:
        raise BadLine(line, f"has an empty frequency range, from {low:g} to {high:g} Hz", "give the lower one first")
    if not (name := " ".join(text.split())):
        raise BadLine(line, "has a label with no name", "name it after the sound, such as voice")
    try:
        check_source_name(name := name if PATH_START.match(name) else plain_name(name))
    except PlcaError as error:
        shown, cause, remedy = error.args
        raise BadLine(line, f"has the label {shown}, and {cause}", remedy) from None
    return Label(name, max(start, 0.0), end, low, high)
