"""report.html: a page that opens from disk, to see and hear a run, and to point at what comes next."""

import itertools
import os
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote

import jinja2
import numpy as np

from ..analysis.piece import Piece
from ..errors import printable
from ..io.formats.events import read_events
from ..io.formats.run import Record
from ..models.base import Separator
from ..names import name_key
from ..settings import EVENT_FILES, FORMATS, REPORT_FILE, REST
from .curves import SPECTRUM_DB, Curves
from .origin import Origin
from .piano_roll import piano_roll
from .regrouping import regrouping
from .shell import command_parts, quoted
from .tiles import Tiles
from .wording import clock, duration_of, stem_words

COLOURS = (
    *("#ff5d6c", "#3fa9ff", "#ffb22e", "#2fd0a0", "#b580ff", "#ff8ad0"),
    *("#a9d63a", "#35d2ea", "#ff8347", "#7f8cff", "#e6d34a", "#c99a7a"),
)
QUIET_COLOUR = "#7f9fd6"
MOST_PASSES_SHOWN = 300


class Report:
    def __init__(self, home: Path, staging: Path, origin: Origin, separator: Separator) -> None:
        """The page is written in `staging`, and will lie in `home`."""
        self._home, self._staging, self._origin, self._score = home, staging, origin, separator.score
        self._tiles = Tiles(staging, separator.grid, len(separator.names))
        self._curves = Curves(separator, self._tiles.low_hz, self._tiles.high_hz)

    def add(self, piece: Piece) -> None:
        self._tiles.add(piece)
        self._curves.add(piece)

    def write(self, folder: Path, record: Record) -> None:
        duration, data = duration_of(record), self._data(record)
        page = _template().render(
            record=record,
            title=Path(record["input"]["path"]).name,
            length=clock(duration, 1),
            channels=_channels(record["input"]["channels"]),
            stems=[
                shown | stem | {"words": stem_words(stem, duration)}
                for shown, stem in zip(data["stems"], record["stems"], strict=True)
            ],
            data=data,
            cleaned=self._origin.cleaned,
            roll=self._score and piano_roll(self._score, duration),
            likelihood=_likelihood(record["log_likelihood"]),
            spectrum_db=SPECTRUM_DB,
        )
        (folder / REPORT_FILE).write_text(page, encoding="utf-8")

    def _data(self, record: Record) -> dict[str, Any]:
        """All that the scripts know."""
        heard, duration = record["input"], duration_of(record)
        stems = [
            {"name": printable(stem["name"]), "word": quoted(stem["name"]), "colour": colour}
            | {"components": stem.get("components"), **self._sound(stem["file"])}
            for stem, colour in zip(record["stems"], self._colours(record), strict=True)
        ]
        remix = None if any(stem["url"] for stem in stems) else record.get("remix")
        command = regrouping(record, self._home.parent)
        return {
            "run": record["fingerprint"],
            "duration": duration,
            "rate": heard["rate"],
            "channels": heard["channels"],
            "format": f"{record['output']['format'].upper()}, {heard['rate']} Hz, {_channels(heard['channels'])}",
            "lowHz": self._tiles.low_hz,
            "highHz": self._tiles.high_hz,
            "reserved": REST,
            "stems": stems,
            "inputUrl": self._input_url(record) if stems[1:] and all(stem["url"] for stem in stems) else None,
            "remix": remix and {"name": "remix", **self._sound(remix["file"])},
            "gains": [remix["gains"].get(stem["name"], 0) if remix else 0 for stem in record["stems"]],
            "spectrogram": self._tiles.finish(),
            "activations": self._curves.activations(),
            "spectra": self._curves.spectra(),
            "during": [[start, min(end or duration, duration)] for start, end in record["settings"]["during"] or ()],
            "boxes": [
                box._asdict() | {"end": end, "high": min(box.high, self._tiles.high_hz)}
                for box in self._origin.boxes
                if box.start < (end := min(box.end, duration))
            ],
            "events": self._events(record) if "events" in record else None,
            "shell": command_parts(record, self._origin, self._home),
            "regrouping": command and command._asdict(),
        }

    def _colours(self, record: Record) -> list[str]:
        """What is cleaned or left over has the quiet one, so that the sounds that were pointed at stand out."""
        bright = itertools.cycle(COLOURS)
        return [
            QUIET_COLOUR if number == self._origin.cleaned or stem["name"] == REST else next(bright)
            for number, stem in enumerate(record["stems"])
        ]

    def _sound(self, file: str | None) -> dict[str, Any]:
        if not file:
            return {"url": None}
        return {"url": f"./{quote(os.fsencode(file))}", "file": file, "bytes": self._path(file).stat().st_size}

    def _input_url(self, record: Record) -> str | None:
        """Only of a plain audio file, which a browser reads as plca did."""
        path = Path(record["input"]["path"])
        if path.suffix[1:].lower() not in (*FORMATS, "ogg") or record["settings"]["track"]:
            return None
        with suppress(ValueError):  # it lies on another drive
            return f"./{quote(os.fsencode(Path(os.path.relpath(path, self._home)).as_posix()))}"
        return None

    def _events(self, record: Record) -> list[list[Any]] | None:
        """As the table has them, which the user may have corrected."""
        if not (table := self._path(EVENT_FILES[0])).is_file():
            return None
        numbers = {name_key(printable(stem["name"])): number for number, stem in enumerate(record["stems"])}
        return [
            [numbers[key], *times, score, low, min(high, self._tiles.high_hz), pitch]
            for source, *times, score, low, high, pitch in sorted(read_events(table), key=lambda event: event.start)
            if (key := name_key(printable(source))) in numbers and np.isfinite([*times, score, low]).all()
        ]

    def _path(self, file: str) -> Path:
        """A file of this run: just written, or kept from an earlier one."""
        return path if (path := self._staging / file).exists() else self._home / file


def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "assets"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["printable"] = printable
    return environment.get_template("report.html.j2")


def _channels(count: int) -> str:
    return {1: "mono", 2: "stereo"}.get(count, f"{count} channels")


def _likelihood(values: list[float]) -> dict[str, Any] | None:
    """The curve as SVG points in a square of 100, with the ends of its axes."""
    if not values:
        return None
    low, high = min(values), max(values)
    across = np.linspace(0, 1, min(max(len(values), 2), MOST_PASSES_SHOWN))
    down = (high - np.interp(across * (len(values) - 1), range(len(values)), values)) / (high - low or 1)
    points = " ".join(f"{100 * x:.2f},{100 * y:.2f}" for x, y in zip(across, down, strict=True))
    low_label, high_label = (f"{value:,.0f}" if 100 < abs(value) < 1e8 else f"{value:.4g}" for value in (low, high))
    return {"points": points, "passes": len(values), "low": low_label, "high": high_label}
