"""The task of known recordings. They are taken out first, and any other named sources share what is left."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from ..dsp.alignment import Passage, find_passages, sketch
from ..dsp.grid import Grid
from ..dsp.tape import Mixed, Spool, Tape
from ..errors import PlcaError, UsageError
from ..models.base import Separator
from ..models.reference.known import take_out
from ..models.reference.masking import chosen_mask
from ..models.reference.separator import ReferenceSeparator
from ..settings import BLIND_ANALYSIS, REST, Analysis
from . import fit as first_pass
from .recordings import Recording
from .request import Request, Task
from .sources import check_source_names
from .tapes import Taped, reporting, spooled

MOST_TOLD = 5  # passages of one recording in the notes; the record has them all


def known_task(inner: Task | None) -> Task:
    """The row for known recordings, with the `inner` task's sources if there are any."""
    task = Task(
        "known", partial(_stems, inner), partial(_analysis, inner), partial(_fit, inner), partial(_check, inner)
    )
    if inner is None:
        return task
    return replace(
        task,
        suited_analysis=inner.suited_analysis,
        known_sounds=inner.known_sounds and partial(_renumbered, inner.known_sounds),
        notes=inner.notes and partial(_renumbered, inner.notes),
        context=inner.context,
    )


def _without_known(request: Request, inner: Task) -> Request:
    return request.for_task(inner, known=())


def _stems(inner: Task | None, request: Request) -> list[str]:
    others = _without_known(request, inner).stems if inner else [REST] * request.settings.rest
    return [source.name for source in request.known] + others


def _analysis(inner: Task | None, request: Request) -> Analysis:
    return _without_known(request, inner).analysis if inner else BLIND_ANALYSIS


def _check(inner: Task | None, request: Request) -> None:
    check_source_names([source.name for source in (*request.known, *request.sources)])
    if inner is None and request.settings.rest_k:
        raise UsageError("--rest-k", "with --known alone, the rest is simply what is left", "leave it out")
    for source in request.known:
        if source.is_from_mixture:
            cause = "a bare range is a part of the input, not another recording"
            raise UsageError(f"--known {source.name}", cause, "name a file, or use --example")


def _renumbered(by_stem: Callable[[Any], Mapping[int, Any]], separator: ReferenceSeparator) -> dict[int, Any]:
    return {separator.others[stem]: value for stem, value in by_stem(separator.inner).items()}


def _fit(inner: Task | None, recording: Recording, grid: Grid, request: Request) -> Separator:
    (whole,) = spooled(recording)
    seconds = whole.length / whole.rate
    reached = reporting(recording, "cancelling", seconds)
    given: dict[int, Tape] = {}
    parts: list[Spool] = []
    facts: list[dict[str, Any]] = []
    for stem, source in enumerate(request.known):
        for sound in source.examples:
            song, left = sound.within(None), Mixed([whole], less=parts)
            (tape,) = spooled(song)
            candidates = find_passages(sketch(left, whole.length), sketch(tape, tape.length))
            part, passages = take_out(left, tape, candidates, chosen_mask(request.settings), reached)
            parts.append(part)
            facts += [
                {"name": source.name, "path": song.name, **_timing(one, sound.start, seconds)} for one in passages
            ]
        given[stem] = Mixed(parts[-len(source.examples) :])
        if not any(one["name"] == source.name for one in facts):
            cause = f"{song.name if len(source.examples) == 1 else source.name} is not found in it"
            remedy = "--known needs the very recording, at its own speed; for a sound that is only alike, use --example"
            raise PlcaError(recording.name, cause, remedy)

    rest = Taped(recording, Mixed([whole], less=parts), whole.length)
    fitted = first_pass.fit_model(rest, _without_known(request, inner)) if inner else None
    stretches = [(one["start"], one["end"]) for one in facts]
    separator = ReferenceSeparator(fitted.grid if fitted else grid, request.stems, whole, given, stretches, fitted)
    separator.say([note for source in request.known for note in _notes(source.name, facts)], {"known": facts})
    return separator


def _timing(passage: Passage, skipped: float, seconds: float) -> dict[str, float]:
    """`skipped` seconds of the song's file lie before the range that was searched, and the input lasts `seconds`."""
    start, end, clock = passage
    times = {"start": start, "end": min(end, seconds), "from": skipped + max(0, clock.at(start))}
    return {key: round(float(time), 3) for key, time in times.items()} | {"drift_ppm": round(clock.ppm, 1) + 0.0}


def _notes(name: str, facts: list[dict[str, Any]]) -> list[str]:
    notes = [
        f"{name} plays at {one['start']:.1f}-{one['end']:.1f} s, from {one['from']:.2f} s of {one['path']}"
        + (f", {abs(ppm):.0f} ppm {'fast' if ppm > 0 else 'slow'}" if abs(ppm := one["drift_ppm"]) >= 2 else "")
        for one in facts
        if one["name"] == name
    ]
    more = len(notes) - MOST_TOLD
    return notes if more <= 1 else [*notes[:MOST_TOLD], f"{name} plays {more} more times"]
