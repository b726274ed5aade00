"""From what a caller passed to recordings and requests. Wherever a list is taken, so is one of its items."""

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
from ..io.formats.labels import read_labels
from ..models.named.guide import Label
from ..pipeline import scoring
from ..pipeline.recordings import ArrayRecording, Recording, for_two_passes
from ..pipeline.request import Request
from ..pipeline.sounds import SoundFinder, as_during, time_ranges
from ..pipeline.sources import Sound, Source
from ..pipeline.tasks import denoising_task, separation_task
from ..settings import Output, Settings

FilePath = str | os.PathLike[str]
Audio = np.ndarray | FilePath
Clip = Audio | tuple[np.ndarray, int]
Clips = Clip | Iterable[Clip]
Noises = Clip | Dictionary | Iterable[Clip | Dictionary]
Range = str | tuple[float, float | None]
Ranges = Range | Iterable[Range]
Labels = Label | Iterable[Label] | FilePath
Gains = Mapping[str, float | str]

FITTING = ("seed", "solver", "iterations", "window", "hop", "track")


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


def as_microphones(given: Any, rate: int | None, track: int | None) -> list[tuple[Recording, bool]]:
    """Each recording, and whether it is flat. `rate` is that of arrays that come without their own."""
    pairs = [one if _has_rate(one) else (one, None if is_path(one) else rate) for one in _listed(given)]
    return [(as_recording(audio, own, track), is_flat(audio)) for audio, own in pairs]


def is_one(given: Any) -> bool:
    """A path, a label and a clip can all be iterated over, but each is one thing."""
    is_whole = is_path(given) or _has_rate(given) or isinstance(given, np.ndarray | Label | Mapping)
    return is_whole or not isinstance(given, Iterable)


def as_settings(given: dict[str, Any], own: tuple[str, ...], **fixed: Any) -> Settings:
    for name in given.keys() - {*own, *FITTING}:
        raise UsageError(name, "this function has no such setting", f"use {', '.join([*own, *FITTING])}")
    return Settings(**given, **fixed)


def as_sounds(clips: Any, rate: int | None, name: str, finder: SoundFinder) -> tuple[Sound, ...]:
    """`rate` is that of arrays that come without their own."""
    sounds: list[Sound] = []
    for clip in _listed(clips):
        if is_path(clip):
            sounds += finder.sounds(os.fsdecode(clip))
        else:
            audio, own_rate = clip if _has_rate(clip) else (clip, rate)
            sounds.append(Sound(ArrayRecording(audio, _stated(own_rate, name), name)))
    if not sounds:
        raise UsageError(name, "there is no clip to learn from", "pass arrays, (array, rate) pairs or paths")
    return tuple(sounds)


def separation_request(
    rate: int,
    k: int | None,
    groups: Any = None,
    dictionaries: Any = None,
    examples: Any = None,
    guide: Any = None,
    score: Any = None,
    known: Any = None,
    during: Any = None,
    gain: Any = None,
    **given: Any,
) -> Request:
    grouped = tuple((name, _numbers(numbers)) for name, numbers in _by_name("groups", groups))
    settings = as_settings(
        given,
        ("percussive", "sources", "rest", "rest_k", "mask", "mask_power"),
        k=k,
        groups=grouped,
        during=as_ranges(during),
    )
    finder = SoundFinder(settings.track)
    stored = enumerate(map(_dictionary, _listed(dictionaries)), 1)
    sources = [Source(one.name or f"source-{number}", one) for number, one in stored]
    sources += [Source(name, None, as_sounds(c, rate, name, finder)) for name, c in _by_name("examples", examples)]
    labels = _labels(guide)
    if not (score is None or is_path(score)):
        raise UsageError("score", f"a {type(score).__name__} is not one", "pass the path of a MIDI file")
    score = None if score is None else scoring.read(Path(os.fsdecode(score)))
    songs = tuple(Source(name, None, as_sounds(c, rate, name, finder)) for name, c in _by_name("known", known))
    task = separation_task(settings, is_named=bool(sources or labels), has_score=bool(score), has_known=bool(songs))
    return Request(task, settings, tuple(sources), labels, Output(gains=as_gains(gain)), score=score, known=songs)


def denoising_request(
    rate: int, noise: Any, guide: Any = None, during: Any = None, gain: Any = None, **given: Any
) -> Request:
    settings = as_settings(given, ("max_reduction", "mask", "mask_power"), during=as_ranges(during))
    finder = SoundFinder(settings.track)

    def source(one: Any) -> Source:
        if isinstance(one, Dictionary):
            return Source("noise", one)
        if is_path(one):
            return finder.noise(os.fsdecode(one))
        return Source("noise", examples=as_sounds(one, rate, "noise", finder))

    labels = _labels(guide)
    task, sources = denoising_task(list(map(source, _listed(noise))), labels)
    return Request(task, settings, sources, labels, Output(gains=as_gains(gain)))


def as_ranges(during: Any) -> tuple[tuple[float, float | None], ...] | None:
    """From text such as "2:00-2:06", a pair of seconds, or a list of those."""
    listed, ranges = _listed(during.tolist() if isinstance(during, np.ndarray) else during), []
    for one in [listed] if during is not None and not (listed and isinstance(listed[0], str | Iterable)) else listed:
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
    gains = list(_by_name("gain", gain))
    for name, value in gains:
        if not (isinstance(value, Real) or (isinstance(value, str) and value == "off")):
            raise UsageError(f"gain {name}", f"{value!r} is not one", 'pass decibels, or "off"')
    return tuple((name, None if value in ("off", -math.inf) else value) for name, value in gains)


def _listed(given: Any) -> list[Any]:
    return [] if given is None else [given] if is_one(given) else list(given)


def _has_rate(clip: Any) -> bool:
    """As `soundfile.read` and `librosa.load` give it."""
    return isinstance(clip, tuple) and len(clip) == 2 and isinstance(clip[0], np.ndarray) and isinstance(clip[1], Real)


def _stated(rate: int | None, name: str) -> int:
    if rate is None:
        raise UsageError(name, "an array does not tell its sample rate", "pass rate as well")
    return rate


def _by_name(keyword: str, given: Any) -> Iterable[tuple[str, Any]]:
    if given is not None and not (isinstance(given, Mapping) and all(isinstance(name, str) for name in given)):
        raise UsageError(keyword, "these need names", f'pass a dict, as in {keyword}={{"bass": ...}}')
    return (given or {}).items()


def _dictionary(given: Any) -> Dictionary:
    if not (isinstance(given, Dictionary) or is_path(given)):
        raise UsageError("dictionaries", f"a {type(given).__name__} is not one", "pass dictionaries, or their paths")
    return given if isinstance(given, Dictionary) else Dictionary.load(os.fsdecode(given))


def _labels(guide: Any) -> tuple[Label, ...]:
    return tuple(read_labels(Path(os.fsdecode(guide))) if is_path(guide) else map(_label, _listed(guide)))


def _label(given: Any) -> Label:
    if not (isinstance(given, tuple | list) and 3 <= len(given) <= len(Label._fields)):
        raise UsageError("guide", f"{given!r} is not a label", "pass one file's path, or Label(name, start, end)s")
    return Label(*given)


def _numbers(given: Any) -> tuple[int, ...]:
    return tuple(_listed(given.tolist() if isinstance(given, np.ndarray) else given))
