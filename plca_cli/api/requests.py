"""From the keywords of `separate`, `denoise` and `fit` to a request."""

import os
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import UsageError
from ..io.formats.dictionary import Dictionary
from ..models.named.guide import Label
from ..models.pitch.score import Score
from ..pipeline.request import Request
from ..pipeline.sounds import SoundFinder
from ..pipeline.sources import Source
from ..pipeline.tasks import denoising_task, separation_task
from ..settings import Output, Settings
from .arguments import as_gains, as_ranges, as_sounds, by_name, is_path, listed

FITTING = ("seed", "solver", "iterations", "window", "hop", "track")


def as_settings(given: dict[str, Any], own: tuple[str, ...], **fixed: Any) -> Settings:
    if unknown := given.keys() - {*own, *FITTING}:
        raise UsageError(min(unknown), "this function has no such setting", f"use {', '.join([*own, *FITTING])}")
    return Settings(**given, **fixed)


def separation_request(
    rate: int,
    k: int | None,
    *,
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
    grouped = tuple((name, _numbers(numbers)) for name, numbers in by_name("groups", groups))
    settings = as_settings(
        given,
        ("percussive", "sources", "rest", "rest_k", "mask", "mask_power"),
        k=k,
        groups=grouped,
        during=as_ranges(during),
    )
    finder = SoundFinder(settings.track)
    stored = enumerate(map(_dictionary, listed(dictionaries)), 1)
    sources = [Source(one.name or f"source-{number}", one) for number, one in stored]
    sources += _sources("examples", examples, rate, finder)
    labels, score = _labels(guide), None if score is None else _score(score)
    songs = _sources("known", known, rate, finder)
    task = separation_task(settings, is_named=bool(sources or labels), has_score=bool(score), has_known=bool(songs))
    return Request(task, settings, tuple(sources), labels, Output(gains=as_gains(gain)), score=score, known=songs)


def denoising_request(
    rate: int, noise: Any, *, guide: Any = None, during: Any = None, gain: Any = None, **given: Any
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
    task, sources = denoising_task(list(map(source, listed(noise))), labels)
    return Request(task, settings, sources, labels, Output(gains=as_gains(gain)))


def _sources(keyword: str, given: Any, rate: int, finder: SoundFinder) -> tuple[Source, ...]:
    return tuple(Source(name, examples=as_sounds(clips, rate, name, finder)) for name, clips in by_name(keyword, given))


def _dictionary(given: Any) -> Dictionary:
    if not (isinstance(given, Dictionary) or is_path(given)):
        raise UsageError("dictionaries", f"a {type(given).__name__} is not one", "pass dictionaries, or their paths")
    return given if isinstance(given, Dictionary) else Dictionary.load(os.fsdecode(given))


def _labels(guide: Any) -> tuple[Label, ...]:
    if not is_path(guide):
        return tuple(map(_label, listed(guide)))
    from ..io.formats.labels import read_labels

    return tuple(read_labels(Path(os.fsdecode(guide))))


def _label(given: Any) -> Label:
    if not (isinstance(given, tuple | list) and 3 <= len(given) <= len(Label._fields)):
        raise UsageError("guide", f"{given!r} is not a label", "pass one file's path, or Label(name, start, end)s")
    return Label(*given)


def _score(given: Any) -> Score:
    from ..io.formats.midi import read_score

    if not is_path(given):
        raise UsageError("score", f"a {type(given).__name__} is not one", "pass the path of a MIDI file")
    return read_score(Path(os.fsdecode(given)))


def _numbers(given: Any) -> tuple[int, ...]:
    return tuple(listed(given.tolist() if isinstance(given, np.ndarray) else given))
