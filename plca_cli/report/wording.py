"""A stem's description in words, the same in the closing table, on the page and in a notebook."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ..errors import printable
from ..io.formats.run import Record

CENTRE, HARD = 0.1, 0.9  # positions of a pan pot
THROUGHOUT = 0.95  # of the duration


def stem_words(stem: dict[str, Any], duration: float) -> dict[str, str]:
    """The headings, each with what is to be said under it, which may be nothing."""
    return {
        "energy": f"{stem['energy_share']:.1%}",
        "range": _range(*stem["range_hz"]) if stem["range_hz"] else "",
        "note": stem["note"] or "",
        "character": stem["character"] or "silent",
        "stereo": "" if stem["pan"] is None else _position(stem["pan"]),
        "active": _stretches(stem["active"], stem.get("events"), duration),
    }


def stem_table(record: Record) -> list[list[str]]:
    """Headings, and a row for each stem. Columns that are empty for every stem are left out."""
    rows = [
        {
            "stem": stem["name"],
            **stem_words(stem, duration_of(record)),
            "path": str(Path(record["folder"], stem["file"])) if stem["file"] else "",
        }
        for stem in record["stems"]
    ]
    headings = [heading for heading in rows[0] if any(row[heading] for row in rows)]
    return [headings, *([row[heading] for heading in headings] for row in rows)]


def headline(record: Record, atoms: int) -> str:
    heard, analysis = record["input"], record["analysis"]
    return (
        f"{printable(heard['path'])}, {clock(duration_of(record), 1)} at {heard['rate']} Hz: {atoms} atoms of"
        f" {analysis['bands']} bands, window {analysis['window_ms']:.4g} ms, hop {analysis['hop_ms']:.4g} ms"
    )


def aligned(rows: Sequence[Sequence[str]], right: Sequence[int] = ()) -> list[str]:
    """A table's lines. The columns numbered in `right` are aligned to the right."""
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    padded = ([(cell.rjust if i in right else cell.ljust)(widths[i]) for i, cell in enumerate(row)] for row in cells)
    return ["  ".join(row).rstrip() for row in padded]


def plottable(text: str) -> str:
    """Matplotlib's own font has Latin, Greek and Cyrillic. Other text is spelled in escapes."""
    return text if all(ord(letter) < 0x500 for letter in text) else ascii(text)[1:-1]


def duration_of(record: Record) -> float:
    return record["input"]["samples"] / record["input"]["rate"]


def clock(seconds: float, decimals: int = 0) -> str:
    """M:SS or H:MM:SS, as a RANGE takes it."""
    minutes, rest = divmod(round(seconds, decimals), 60)
    hours, minutes = divmod(int(minutes), 60)
    start = f"{hours}:{minutes:02}" if hours else str(minutes)
    return f"{start}:{rest:0{3 + decimals if decimals else 2}.{decimals}f}"


def _range(low: float, high: float) -> str:
    (start, start_unit), (end, unit) = map(_hertz, (low, high))
    if start_unit != unit:
        return f"{start:g} {start_unit}-{end:g} {unit}"
    return f"{start:g}-{end:g} {unit}" if start < end else f"{end:g} {unit}"


def _hertz(hz: float) -> tuple[float, str]:
    hz = float(f"{hz:.2g}")
    return (hz, "Hz") if hz < 1000 else (hz / 1000, "kHz")


def _position(pan: float) -> str:
    side = "left" if pan < 0 else "right"
    return "centre" if abs(pan) < CENTRE else f"hard {side}" if abs(pan) > HARD else f"{abs(pan):.0%} {side}"


def _stretches(stretches: list[list[float]], events: int | None, duration: float) -> str:
    """`events` is how many were found, if any were looked for."""
    most = 2 if duration < 600 else 1
    if not stretches:
        return "" if events is None else "not found"
    if events and events > min(most, len(stretches)):
        return f"{events} times from {clock(stretches[0][0], 1)}"
    if sum(end - start for start, end in stretches) >= THROUGHOUT * duration:
        return "throughout"
    if len(stretches) > most:
        return f"{len(stretches)} times from {clock(stretches[0][0])}"
    return ",".join("-".join(clock(time, int(end - start < 1)) for time in (start, end)) for start, end in stretches)
