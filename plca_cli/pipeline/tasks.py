"""The table of tasks. Whatever differs between them is in a row; `Task` says what each column means."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from importlib import import_module
from typing import Any

from ..errors import UsageError
from ..models.denoise.base import STEMS
from ..models.denoise.listening import CONTEXT
from ..settings import BLIND_ANALYSIS, DENOISE_ANALYSIS, PLAIN_ANALYSIS, Settings
from . import blind, ultrasound
from .request import Task
from .sources import AUTO_NOISE, Source

SURROUNDINGS = 10  # seconds, in which to learn what is to stay
BLIND_SURROUNDINGS = 0.25  # components are spent on whatever is heard, so these only cover the frames at the ends


@dataclass(frozen=True)
class Deferred:
    """A function of this package, as `module.name`. It is imported when called: no task loads another's model."""

    path: str

    def __call__(self, *arguments: Any) -> Any:
        module, _, name = self.path.partition(".")
        return getattr(import_module(f".{module}", __package__), name)(*arguments)


COMPONENTS = Task(
    "components",
    stems=blind.components,
    analysis=BLIND_ANALYSIS,
    fit=blind.fit_components,
    check=blind.check_groups,
    remarks=blind.list_components,
    defaults=blind.DEFAULTS,
    surroundings=BLIND_SURROUNDINGS,
)
TEXTBOOK = replace(COMPONENTS, analysis=PLAIN_ANALYSIS, fit=blind.fit_textbook)
PERCUSSIVE = Task(
    "percussive",
    stems=("percussive", "harmonic"),
    analysis=BLIND_ANALYSIS,
    fit=blind.fit_sources,
    check=blind.check_atoms,
    surroundings=BLIND_SURROUNDINGS,
)
SOURCES = Task(
    "sources",
    stems=blind.sources,
    analysis=BLIND_ANALYSIS,
    fit=blind.fit_sources,
    check=blind.check_atoms,
    surroundings=BLIND_SURROUNDINGS,
)
NAMED = Task(
    "named",
    stems=Deferred("named.stems"),
    analysis=Deferred("named.analysis"),
    fit=Deferred("named.fit"),
    check=Deferred("named.check"),
    learn=Deferred("named.learn"),
    can_stream=Deferred("named.can_stream"),
    known_sounds=Deferred("named.known_sounds"),
    surroundings=SURROUNDINGS,
    keeps_room_tone=True,
)
SCORE = Task(
    "score",
    stems=Deferred("named.stems"),
    analysis=Deferred("scoring.analysis"),
    fit=Deferred("scoring.fit"),
    check=Deferred("scoring.check"),
    learn=Deferred("named.learn"),
    notes=Deferred("score_results.notes"),
)
DENOISE = Task(
    "denoise",
    stems=STEMS,
    analysis=DENOISE_ANALYSIS,
    fit=Deferred("denoising.fit"),
    learn=Deferred("denoising.learn"),
    suited_analysis=ultrasound.suited_analysis,
    remarks=Deferred("denoising.tell_what_was_removed"),
    context=CONTEXT,
    main_stem="clean",
    leftover="noise",
    surroundings=SURROUNDINGS,
    keeps_room_tone=True,
    follows_labels=False,
)
LABELLED_NOISE = replace(DENOISE, fit=partial(Deferred("labelled_noise.fit"), NAMED))
DEBLEED = Task(
    "debleed",
    stems=("clean", "bleed"),
    analysis=BLIND_ANALYSIS,
    fit=Deferred("debleeding.fit_channels"),
    main_stem="clean",
    leftover="bleed",
)

NAMING = "-d / --example / --guide / --score / --known"
FORMS = f"use one form: -k N [--group ...], or --percussive, or --sources N, or {NAMING}"


def denoising_task(noises: list[Source], labels: Sequence[object]) -> tuple[Task, tuple[Source, ...]]:
    """The task and its sources. With no noise given, it is what the labels hold, or else all that is beside speech."""
    return (LABELLED_NOISE, ()) if labels and not noises else (DENOISE, tuple(noises or [AUTO_NOISE]))


def separation_task(settings: Settings, *, is_named: bool, has_score: bool, has_known: bool) -> Task:
    """The task that `separate` means. It `is_named` if it has dictionaries, examples or labels."""
    is_named |= has_score
    forms = {
        "-k": (is_named or has_known) and settings.k,
        "--group": settings.groups,
        "--percussive": settings.percussive,
        "--sources": settings.sources,
        "named sources": is_named or has_known,
    }
    if len(given := [form for form, used in forms.items() if used]) > 1:
        raise UsageError(" with ".join(given), "these do not go together", FORMS)
    named_task = SCORE if has_score else NAMED
    if has_known:
        from .known import known_task

        return known_task(named_task if is_named else None)
    if is_named:
        return named_task
    if settings.rest_k or not settings.rest:
        option = "--rest-k" if settings.rest_k else "--no-rest"
        raise UsageError(option, "it needs named sources", f"add {NAMING}, or leave it out")
    if settings.percussive or settings.sources:
        return PERCUSSIVE if settings.percussive else SOURCES
    return TEXTBOOK if settings.solver == "em" else COMPONENTS
