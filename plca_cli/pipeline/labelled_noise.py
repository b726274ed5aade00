"""Denoising by labels alone. What sounds in them and not round them, as for any labelled source, is the example."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ..dsp.grid import Grid
from ..io.audio.decoder import skipping
from ..models.base import Separator
from ..models.repair.spans import Spans
from ..settings import Settings
from . import denoising
from .excerpt import Excerpt
from .fit import fit_model, with_examples_learned
from .recordings import Recording, Wrapper
from .render import render
from .request import Request, Task
from .sources import AUTO_NOISE, Sound, Source


@dataclass
class FirstStem(Wrapper):
    model: Separator

    def blocks(self, start: int = 0) -> Iterator[np.ndarray]:
        return skipping(start, (piece.audio[0] for piece in render(self.whole, self.model, [0])))


def fit(guided: Task, recording: Recording, grid: Grid, request: Request) -> Separator:
    """The example lacks whatever of the noise is like its surroundings; beside speech, `auto` finds that too."""
    labels = tuple(label._replace(name="noise") for label in request.labels)
    settings = Settings(seed=request.settings.seed, mask=request.settings.mask)
    model = fit_model(recording, Request(guided, settings, labels=labels))
    labelled = Spans.of_seconds(((label.start, label.end) for label in labels), grid.rate)
    example = Source("noise", examples=(Sound(Excerpt(FirstStem(recording, model), labelled)),))
    return denoising.fit(recording, grid, with_examples_learned(replace(request, sources=(example, AUTO_NOISE))))
