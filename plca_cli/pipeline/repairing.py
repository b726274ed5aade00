"""Fitting a model that is to act only in some ranges, or only within its labels."""

import math
from dataclasses import replace

import numpy as np

from ..dsp.grid import Grid
from ..errors import UsageError
from ..models.base import Separator
from ..models.named.guide import Guide, Label
from ..models.repair.confined import Confined, Skipping
from ..models.repair.spans import LAST_SAMPLE, Fades, Spans
from ..models.repair.sparing import Floor, Sparing
from ..settings import REST
from .excerpt import Excerpt
from .fit import fit_model
from .label_checks import check_labels
from .recordings import Kept, Recording, Stretch
from .request import Request
from .room_tone import noisy_bands, room_tone
from .sources import AUTO_NOISE, Source

IS_THE_NOISE = "the noise is the room tone itself, so what is cleaned is quieter than what lies round it"


def fit_repair(recording: Recording, request: Request, spans: Spans) -> Separator:
    """`spans` are the request's."""
    info, kept = recording.info, request.kept
    if not spans:
        raise UsageError("--during", "no label of --guide lies within it", "widen the range, or leave one of them out")
    fades = Fades(spans, info.rate, info.frames_hint)
    if not request.skips:
        return Confined(_spared(fit_model(recording, request), recording, request, spans), kept, fades)

    _require_ranges(recording, request)
    if request.task.surroundings is None:
        return Skipping(fit_model(recording, request.everywhere), request.stems, kept, fades, Spans([(0, LAST_SAMPLE)]))

    times = [*(request.settings.during or ()), *((label.start, label.end) for label in request.labels)]
    parts = Spans.of_seconds(times, info.rate).widened(round(request.task.surroundings * info.rate))
    grid = request.grid(Excerpt(recording, parts))
    parts = parts.widened(0, grid.transform.hop)
    excerpt = Kept(Excerpt(recording, parts))
    length = sum(map(len, excerpt.blocks()))
    within = _in_excerpt(request, recording, parts, length)
    model = fit_model(excerpt, within.everywhere, grid)
    model = _spared(model, excerpt, within, Spans(map(tuple, parts.packed(np.array([*spans])).tolist())), length)
    if pauses := model.facts.get("pauses"):
        samples = parts.unpacked(np.rint(np.multiply(pauses, info.rate)).astype(int) - [0, 1])
        model.facts = {**model.facts, "pauses": np.round(samples / info.rate, 2).tolist()}
    return Skipping(model, request.stems, kept, fades, parts)


def _require_ranges(recording: Recording, request: Request) -> None:
    """Refuse a range that starts past the end. One that only runs past it ends there."""
    if request.settings.during:
        start = max(start for start, _ in request.settings.during)
        next(Stretch.between(recording, start, math.inf).blocks())


def _in_excerpt(request: Request, recording: Recording, parts: Spans, length: int) -> Request:
    """With its labels in the time of an excerpt of this length, and its bare ranges still the whole recording's."""
    rate, labels = recording.info.rate, list[Label]()
    if request.labels:
        end = max(recording.info.frames_hint or 0, parts.stops[-1])  # as good as the truth, if it outlasts the labels
        if length < sum(stop - start for start, stop in parts):
            end = sum(map(len, recording.blocks()))
        check_labels(recording, request, end / rate)
        for label in request.labels:
            start, stop = parts.packed(np.array(*Spans.of_seconds([label[1:3]], rate))).tolist()
            labels += [label._replace(start=start / rate, end=stop / rate)] * (start < length)

    def bound(source: Source) -> Source:
        return replace(source, examples=tuple(replace(s, recording=s.recording or recording) for s in source.examples))

    return replace(request, sources=tuple(map(bound, request.sources)), labels=tuple(labels))


def _spared(model: Separator, recording: Recording, request: Request, spans: Spans, length: int = 0) -> Separator:
    """With what is none of its business left in the kept stem. Given a `length`, the room tone may be its business."""
    floors, kept, notes = list[Floor](), request.kept, list(model.notes)
    if kept >= len(model.names):
        return model
    if not request.task.follows_labels and request.labels:
        floors.append(_outside_boxes(model.grid, request.labels))
    if request.task.keeps_room_tone and (tone := room_tone(recording, model.grid, spans)):
        is_pointed = any(one.learned or one.examples or one == AUTO_NOISE for one in request.sources)
        if length and is_pointed:
            tone.give_up(noisy := noisy_bands(tone, model, kept, recording, spans, length))
            notes += [IS_THE_NOISE] * bool(noisy.all())
        if (hum := model.hum) and tone.holds(hum.mains_hz * hum.numbers, hum.unit * hum.amplitudes):
            notes = [note for note in notes if note not in model.notes]  # its subtraction is undone
        floors += [tone.floor] * bool(tone.mean().any())
    model = Sparing(model, kept, floors) if floors else model
    model.notes = notes
    return model


def _outside_boxes(grid: Grid, labels: tuple[Label, ...]) -> Floor:
    """A box reaches every frame that overlaps it, since fades confine it in time."""
    reach = grid.transform.reach * grid.frame_seconds
    boxes = [Label(REST, label.start - reach, label.end + reach, *label[3:]) for label in labels]
    guide = Guide(boxes, [REST], grid)
    return lambda spectrum, first: ~guide.scenes(first + np.arange(len(spectrum))).is_open()[0]
