"""The table of tasks. Whatever differs between them is in a row; `Task` says what each column means."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from ..dsp.grid import Grid
from ..errors import UsageError
from ..models.base import Separator
from ..models.denoise.base import STEMS
from ..models.denoise.listening import CONTEXT
from ..settings import BLIND_ANALYSIS, DENOISE_ANALYSIS, PLAIN_ANALYSIS, Settings
from . import blind, denoising, labelled_noise, named, scoring, ultrasound
from .recordings import Recording
from .request import Request, Task
from .sources import AUTO_NOISE, Source

SURROUNDINGS = 10  # seconds, in which to learn what is to stay
BLIND_SURROUNDINGS = 0.25  # components are spent on whatever is heard, so these only cover the frames at the ends


def _fit_microphones(recording: Recording, grid: Grid, request: Request) -> Separator:
    """A channel each. The reference model is imported only when it is used."""
    from .debleeding import Microphones

    return Microphones([recording]).fit(0, recording, grid, request)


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
    stems=named.stems,
    analysis=named.analysis,
    fit=named.fit,
    check=named.check,
    learn=named.learn,
    can_stream=named.can_stream,
    known_sounds=named.known_sounds,
    surroundings=SURROUNDINGS,
    keeps_room_tone=True,
)
SCORE = Task(
    "score",
    stems=named.stems,
    analysis=scoring.analysis,
    fit=scoring.fit,
    check=scoring.check,
    learn=named.learn,
    notes=scoring.notes,
)
DENOISE = Task(
    "denoise",
    stems=STEMS,
    analysis=DENOISE_ANALYSIS,
    fit=denoising.fit,
    learn=denoising.learn,
    suited_analysis=ultrasound.suited_analysis,
    remarks=denoising.tell_what_was_removed,
    context=CONTEXT,
    main_stem="clean",
    leftover="noise",
    surroundings=SURROUNDINGS,
    keeps_room_tone=True,
    follows_labels=False,
)
LABELLED_NOISE = replace(DENOISE, fit=partial(labelled_noise.fit, NAMED))
DEBLEED = Task(
    "debleed",
    stems=("clean", "bleed"),
    analysis=BLIND_ANALYSIS,
    fit=_fit_microphones,
    main_stem="clean",
    leftover="bleed",
)

FORMS = (
    "use one form: -k N [--group ...], or --percussive, or --sources N, or -d / --example / --guide / --score / --known"
)


def denoising_task(noises: list[Source], labels: Sequence[object]) -> tuple[Task, tuple[Source, ...]]:
    """The task and its sources. With no noise given, it is what the labels hold, or else all that is beside speech."""
    return (LABELLED_NOISE, ()) if labels and not noises else (DENOISE, tuple(noises or [AUTO_NOISE]))


def separation_task(
    settings: Settings, *pointers: Sequence[object], score: object = None, is_known: bool = False
) -> Task:
    """The task that `separate` means by these settings. `pointers` are its sources and its labels."""
    is_named = any([*pointers, score])
    forms = {
        "-k": (is_named or is_known) and settings.k,
        "--group": settings.groups,
        "--percussive": settings.percussive,
        "--sources": settings.sources,
        "named sources": is_named or is_known,
    }
    if len(given := [form for form, used in forms.items() if used]) > 1:
        raise UsageError(" with ".join(given), "these do not go together", FORMS)
    named_task = SCORE if score else NAMED
    if is_known:
        from .known import before

        return before(named_task if is_named else None)
    if is_named:
        return named_task
    if settings.rest_k or not settings.rest:
        option = "--rest-k" if settings.rest_k else "--no-rest"
        raise UsageError(option, "it needs named sources", "add -d, --example, --guide or --score, or leave it out")
    if settings.percussive or settings.sources:
        return PERCUSSIVE if settings.percussive else SOURCES
    return TEXTBOOK if settings.solver == "em" else COMPONENTS
