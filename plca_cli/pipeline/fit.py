"""Pass 1: from a request and a recording to a fitted model."""

from dataclasses import replace

from ..dsp.grid import Grid
from ..models.base import Separator
from .memory import require_memory
from .recordings import Recording
from .request import Request
from .sources import Source


def fit(recording: Recording, request: Request) -> Separator:
    if (spans := request.spans(recording.info.rate)) is None:
        return fit_model(recording, request)
    from .repairing import fit_repair

    return fit_repair(recording, request, spans)


def fit_model(recording: Recording, request: Request, grid: Grid | None = None) -> Separator:
    """The task's own, which acts everywhere."""
    grid = grid or request.grid(recording)
    require_memory(recording, grid, request.masks, request.task.context)
    return request.task.fit(recording, grid, with_examples_learned(request, recording))


def with_examples_learned(request: Request, mixture: Recording | None = None) -> Request:
    """With no `mixture`, examples that lie in it are left for later."""

    def learned(source: Source) -> Source:
        is_due = source.examples and source.learned is None and (mixture or not source.is_from_mixture)
        if not (is_due and request.task.learn):
            return source
        clips = [sound.within(mixture) for sound in source.examples]
        return replace(source, learned=request.task.learn(request, source, clips))

    return replace(request, sources=tuple(map(learned, request.sources)))
