"""Sounds as people write them: a file, a folder, FILE@RANGE or a bare RANGE."""

import math
import os
import re
import zipfile
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from ..errors import PlcaError, UsageError
from ..io.audio.reader import AudioFile, find_audio
from .sources import AUTO_NOISE, Sound, Source

TIME = r"(?:\d+:){0,2}(?:\d+\.?\d*|\.\d+)"
RANGE = re.compile(rf"\s*({TIME})?\s*[-–]\s*({TIME})?\s*")
RANGE_FORM = "write a range as 0-4, 1:02.5-1:10, 90- or 0-2,31-33"


@dataclass
class SoundFinder:
    track: int | None = None
    needs_track: bool = False  # or else it applies only to files that have it, such as the input itself
    files: list[Path] = field(default_factory=list)  # all that it has opened

    def sounds(self, text: str) -> list[Sound]:
        """What exists on disk wins over any other reading."""
        if not text:
            raise UsageError("''", "a sound is missing here", "give a file, a folder, FILE@RANGE or a RANGE")
        name, ranges = os.path.expanduser(text), [(0.0, math.inf)]  # noqa: PTH111 (shells leave NAME=~/x as it is)
        if not os.path.lexists(name):
            before, at, after = name.rpartition("@")
            if after and at and (os.path.lexists(before) or _looks_like_ranges(after)):
                name, ranges = before, time_ranges(after)
            elif is_bare_range(name):
                return [Sound(None, start, end) for start, end in time_ranges(name)]
        paths = list(find_audio(Path(name))) if os.path.isdir(name) else [Path(name)]  # noqa: PTH112 (never raises)
        if not paths:
            cause = "this folder holds no audio, apart from plca's own results"
            raise PlcaError(name, cause, "name a folder of clips, or the clips themselves")
        self.files += paths
        return [Sound(recording, start, end) for recording in map(self._open, paths) for start, end in ranges]

    def stored(self, path: Path) -> Source:
        from ..io.formats.dictionary import Dictionary

        self.files.append(path)
        dictionary = Dictionary.load(path)
        return Source(dictionary.name, dictionary)

    def noise(self, text: str) -> Source:
        """A sound, a dictionary or `auto`."""
        if text == "auto":
            return AUTO_NOISE
        if text.lower().endswith(".npz") or (os.path.isfile(text) and zipfile.is_zipfile(text)):  # noqa: PTH113
            return self.stored(Path(text))
        return Source("noise", examples=tuple(self.sounds(text)))

    def _open(self, path: Path) -> AudioFile:
        if self.track and not self.needs_track:
            with suppress(PlcaError):
                return AudioFile(path, track=self.track)
        return AudioFile(path, track=self.track if self.needs_track else None)


def is_bare_range(text: str) -> bool:
    return not os.path.lexists(text) and _looks_like_ranges(text)


def _looks_like_ranges(text: str) -> bool:
    return re.fullmatch(r"[-–\d\s.,:]+", text) is not None


def time_ranges(text: str, option: str = "") -> list[tuple[float, float]]:
    ranges, subject = [], f"{option} {text}".strip()
    for part in text.split(","):
        if not (match := RANGE.fullmatch(part)) or not any(match.groups()):
            raise UsageError(subject, "this is not a range of time", RANGE_FORM)
        start, end = _seconds(match[1] or "0"), _seconds(match[2]) if match[2] else math.inf
        if end <= start:
            raise UsageError(subject, "this range ends before it starts", RANGE_FORM)
        ranges.append((start, end))
    return ranges


def as_during(ranges: Iterable[tuple[float, float]]) -> tuple[tuple[float, float | None], ...] | None:
    """As `Settings` holds them: in order, and with no infinity, which JSON lacks."""
    return tuple((float(start), float(end) if end < math.inf else None) for start, end in sorted(set(ranges))) or None


def _seconds(time: str) -> float:
    return sum(float(part) * 60**place for place, part in enumerate(reversed(time.split(":"))))
