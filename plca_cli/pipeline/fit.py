"""Pass 1: from a request and a recording to a fitted model."""

import functools

from ..dsp.grid import Grid
from ..model import character
from ..model.blind import fit_blind
from ..model.sample import draw_sample
from ..model.separator import Separator
from .recordings import Recording
from .request import Request
from .sampling import measured_runs, runs_in

BLIND_SAMPLE_SECONDS = 200


def fit(recording: Recording, request: Request) -> Separator:
    grid = Grid(request.analysis, recording.info.rate)
    runs = measured_runs(recording, grid, functools.partial(character.measure, grid))
    sample = draw_sample(runs, runs_in(grid, BLIND_SAMPLE_SECONDS, measures=3))
    stems = request.groups if request.task == "components" else {name: [z] for z, name in enumerate(request.stems)}
    return fit_blind(grid, sample, request.settings, stems)


def with_examples_learned(request: Request) -> Request:
    """The same request, with all that does not depend on the input learned now, so that a batch does it once."""
    return request
