"""The task of named sources: dictionaries, examples and labels."""

import math
from collections.abc import Mapping
from functools import partial

from ..dsp.grid import Grid
from ..errors import UsageError
from ..io.formats.dictionary import Dictionary
from ..models.base import Separator
from ..models.named.dictionary import LearnedSound
from ..models.named.guide import Guide
from ..models.named.separator import NamedSeparator, measure
from ..native.threads import meanwhile
from ..settings import DICTIONARY_ANALYSIS, REST, Analysis, Settings
from . import learning
from .label_checks import check_labels
from .recordings import Recording
from .request import Request
from .sampling import sample_of
from .sources import Source, check_source_names

SAMPLE_SECONDS = 120  # how much of a long recording stands for all of it


def stems(request: Request) -> list[str]:
    return [source.name for source in request.sources] + [REST] * request.settings.rest


def analysis(request: Request) -> Analysis:
    return next((dictionary.analysis for dictionary in _dictionaries(request)), DICTIONARY_ANALYSIS)


def learn(request: Request, source: Source, clips: list[Recording]) -> LearnedSound:
    return learning.learn_example(clips, request.analysis, Settings(seed=request.settings.seed))


def fit(recording: Recording, grid: Grid, request: Request) -> Separator:
    guide = Guide(request.labels, request.stems, grid) if request.labels else None
    sounds = [source.learned for source in request.sources] + [None] * request.settings.rest
    build = partial(NamedSeparator, grid, request.stems, sounds, guide, request.settings)
    is_stereo = recording.info.channels == 2  # where the sources stand is worth a first pass, if there can be one
    if request.live or (can_stream(request) and not is_stereo):
        return build()
    with meanwhile(build) as built:  # its discriminator trains on one thread
        sample = sample_of(recording, grid, measure, SAMPLE_SECONDS, guide)
        check_labels(recording, request, sample.frames * grid.frame_seconds)
        separator = built()
    separator.adapt(sample)
    return separator


def can_stream(request: Request) -> bool:
    return not (request.settings.rest or request.labels or any(source.is_from_mixture for source in request.sources))


def known_sounds(separator: NamedSeparator) -> Mapping[int, LearnedSound]:
    return separator.sounds


def check_sources(request: Request) -> None:
    if request.settings.rest_k and not request.settings.rest:
        raise UsageError("--rest-k with --no-rest", "these contradict each other", "use one of them")
    check_source_names([source.name for source in request.sources])


def check(request: Request) -> None:
    check_sources(request)
    dictionaries, used = _dictionaries(request), request.analysis
    for dictionary in dictionaries:  # atoms cannot be moved to another window or hop
        if not all(map(math.isclose, dictionary.analysis, used)):
            own, other = (f"--window {a.window_ms:g} --hop {a.hop_ms:g}" for a in (dictionary.analysis, used))
            cause = f"this dictionary was learned with {own}, and the run uses {other}"
            raise UsageError(dictionary.name, cause, "learn all dictionaries with the same settings")


def _dictionaries(request: Request) -> list[Dictionary]:
    return [source.learned for source in request.sources if isinstance(source.learned, Dictionary)]
