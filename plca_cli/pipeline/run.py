"""A recording in, its stems out. The command, the pipe and the Python API all come through here."""

from collections.abc import Callable, Sequence
from functools import partial
from time import perf_counter
from typing import Protocol, TypeVar

import numpy as np

from ..analysis.piece import Piece
from ..io.formats.run import Record
from ..models.base import Separator
from .fit import fit
from .live import render_live
from .progress import Progress, Watched, unwatched
from .record import describe_run
from .recordings import Recording
from .remix import Wanted
from .render import render
from .request import Request
from .survey import Survey


class Extra(Protocol):
    """A result besides the stems, such as the report, gathered from the same pass."""

    def add(self, piece: Piece) -> None: ...


Gathered = TypeVar("Gathered", bound=Extra)


def run(
    recording: Recording,
    request: Request,
    stems: Sequence[Wanted],
    write: Callable[[list[np.ndarray]], None],
    extras: Sequence[Callable[[Separator], Gathered]] = (),
    progress: Progress = unwatched,
    separator: Separator | None = None,
) -> tuple[Record, list[Gathered]]:
    """`write` gets the audio of these `stems`, a few seconds at a time. A `separator` from an earlier fit is reused.

    Returns the run's record, and its extras once they have seen the whole recording.
    """
    started = perf_counter()
    separator = separator or fit(Watched(recording, "fitting", progress), request)
    fitted = perf_counter()

    survey, gathered = Survey(separator, traits=request.output.traits), [start(separator) for start in extras]
    watched = Watched(recording, "writing", progress)
    pieces = render_live if request.live else partial(render, sparse=not extras)
    for piece in pieces(watched, separator, stems):
        write(piece.audio)
        survey.add(piece)
        for extra in gathered:
            extra.add(piece)

    seconds = {"fit": round(fitted - started, 3), "render": round(perf_counter() - fitted, 3)}
    return describe_run(recording, request, survey) | {"seconds": seconds}, gathered
