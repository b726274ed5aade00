"""Denoising by labels alone: the noise is whatever sounds in them and not round them, as for any labelled source."""

from ..dsp.grid import Grid
from ..models.base import Separator
from ..models.repair.sparing import Sparing
from ..models.repair.wrapped import Swapped
from .recordings import Recording
from .request import Request, Task


def fit(guided: Task, recording: Recording, grid: Grid, request: Request) -> Separator:
    labels, most = tuple(label._replace(name="noise") for label in request.labels), request.settings.max_reduction
    model = Swapped(guided.fit(recording, grid, request.for_task(guided, labels=labels)), request.stems)
    return model if most is None else Sparing(model, request.kept, [lambda *_: 10 ** (-most / 20)])
