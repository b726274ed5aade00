"""From what a caller passed to recordings, ranges and gains. Wherever a list is taken, so is one of its items."""

import math
import os
from collections.abc import Iterable, Mapping
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import UsageError
from ..io.audio.reader import AudioFile
from ..io.formats.dictionary import Dictionary
from ..models.named.guide import Label
from ..pipeline.recordings import ArrayRecording, Recording, for_two_passes
from ..pipeline.sounds import SoundFinder, as_during, time_ranges
from ..pipeline.sources import Sound
from ..settings import Settings

FilePath = str | os.PathLike[str]
Audio = np.ndarray | FilePath
Clip = Audio | tuple[np.ndarray, int]
Clips = Clip | Iterable[Clip]
Noises = Clip | Dictionary | Iterable[Clip | Dictionary]
Range = str | tuple[float, float | None]
Ranges = Range | Iterable[Range]
Labels = Label | Iterable[Label] | FilePath
Gains = Mapping[str, float | str]


def is_path(given: object) -> bool:
    return isinstance(given, str | bytes | os.PathLike)


def is_flat(audio: Any) -> bool:
    """Whether stems of one channel are to be (samples,), as `soundfile.read` gives a file's."""
    return is_path(audio) or np.ndim(audio) == 1


def as_recording(audio: Any, rate: int | None, track: int | None) -> Recording:
    if not is_path(audio):
        if track is not None:
            raise UsageError("track", "an array has no tracks", "leave it out, or pass the file's path")
        return ArrayRecording(audio, _stated(rate, "audio"))
    file = AudioFile(Path(os.fsdecode(audio)), track=Settings(track=track).track)
    if rate not in (None, file.info.rate):
        raise UsageError(f"rate {rate}", f"{file.name} is at {file.info.rate} Hz", "leave it out for a file")
    return for_two_passes(file)


def is_one(given: Any) -> bool:
    """A path, a label and a clip can all be iterated over, but each is one thing."""
    is_whole = is_path(given) or has_rate(given) or isinstance(given, np.ndarray | Label | Mapping)
    return is_whole or not isinstance(given, Iterable)


def as_sounds(clips: Any, rate: int | None, name: str, finder: SoundFinder) -> tuple[Sound, ...]:
    """`rate` is that of arrays that come without their own."""
    sounds: list[Sound] = []
    for clip in listed(clips):
        if is_path(clip):
            sounds += finder.sounds(os.fsdecode(clip))
        else:
            audio, own_rate = clip if has_rate(clip) else (clip, rate)
            sounds.append(Sound(ArrayRecording(audio, _stated(own_rate, name), name)))
    if not sounds:
        raise UsageError(name, "there is no clip to learn from", "pass arrays, (array, rate) pairs or paths")
    return tuple(sounds)


def as_ranges(during: Any) -> tuple[tuple[float, float | None], ...] | None:
    """From text such as "2:00-2:06", a pair of seconds, or a list of those."""
    items, ranges = listed(during.tolist() if isinstance(during, np.ndarray) else during), []
    is_one_pair = during is not None and not (items and isinstance(items[0], Iterable))
    for one in [items] if is_one_pair else items:
        if isinstance(one, str):
            ranges += time_ranges(one, "during")
            continue
        start, end = one if isinstance(one, tuple | list) and len(one) == 2 else (None, None)
        end = math.inf if end is None else end
        if not (isinstance(start, Real) and isinstance(end, Real) and 0 <= float(start) < float(end)):
            raise UsageError(f"during {one!r}", "this is not a range of time", 'pass rising seconds, or "2:00-2:06"')
        ranges.append((float(start), float(end)))
    return as_during(ranges)


def as_gains(gain: Any) -> tuple[tuple[str, float | None], ...]:
    gains = list(by_name("gain", gain))
    for name, value in gains:
        if not (isinstance(value, Real) or (isinstance(value, str) and value == "off")):
            raise UsageError(f"gain {name}", f"{value!r} is not one", 'pass decibels, or "off"')
    return tuple((name, None if value in ("off", -math.inf) else value) for name, value in gains)


def listed(given: Any) -> list[Any]:
    return [] if given is None else [given] if is_one(given) else list(given)


def has_rate(clip: Any) -> bool:
    """As `soundfile.read` and `librosa.load` give it."""
    return isinstance(clip, tuple) and len(clip) == 2 and isinstance(clip[0], np.ndarray) and isinstance(clip[1], Real)


def _stated(rate: int | None, name: str) -> int:
    if rate is None:
        raise UsageError(name, "an array does not tell its sample rate", "pass rate as well")
    return rate


def by_name(keyword: str, given: Any) -> Iterable[tuple[str, Any]]:
    if given is not None and not (isinstance(given, Mapping) and all(isinstance(name, str) for name in given)):
        raise UsageError(keyword, "these need names", f'pass a dict, as in {keyword}={{"bass": ...}}')
    return (given or {}).items()
