"""A fitted model, in the user's hands."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ..errors import UsageError, printable, warn
from ..io.formats.events import Event
from ..io.formats.model import ModelWriter
from ..io.formats.run import Record
from ..io.results.output import result_file
from ..models.base import Separator
from ..native.threads import limited
from ..pipeline.factors import FactorsInMemory, of_atoms
from ..pipeline.recordings import Recording, Stretch
from ..pipeline.remix import Wanted
from ..pipeline.render import render_stretch
from ..pipeline.request import Request
from ..pipeline.run import Extra, run
from ..report.wording import aligned, headline, stem_table
from ..settings import EVENT_THRESHOLD, Output, check_number
from .arguments import Audio, FilePath, Gains, as_gains, as_recording, is_flat, is_path
from .stem_arrays import StemArrays

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Fitted:
    """What `fit` returns. Whatever runs over time takes another pass over the recording, when it is first asked for."""

    def __init__(
        self, recording: Recording, request: Request, separator: Separator, threads: int | None, *, flat: bool
    ) -> None:
        self._recording, self._request, self._separator = recording, request, separator
        self._threads, self._flat = threads, flat
        self._warned = {*recording.warnings, *request.warnings}
        self._of_atoms = _read_only(of_atoms(separator))
        self.names, self.rate = list(separator.names), separator.grid.rate
        self.log_likelihood = np.array(separator.log_likelihood)

    @property
    def spectra(self) -> np.ndarray:
        """P(f|z): bands by atoms, and by frames where an atom spans several. Each atom sums to 1."""
        return self._of_atoms["spectra"]

    @property
    def activations(self) -> np.ndarray:
        """P_t(z): atoms by frames. Each column sums to 1."""
        return self._of_frames["activations"].T

    @property
    def stem(self) -> np.ndarray:
        """The name of each atom's stem."""
        return self._of_atoms["stem"]

    @property
    def hz(self) -> np.ndarray:
        """The centre of each band."""
        return self._of_atoms["hz"]

    @property
    def seconds(self) -> np.ndarray:
        """The centre of each frame."""
        return self._of_frames["seconds"]

    @property
    def rms(self) -> np.ndarray:
        """The recording's level in each frame, of which the activations say nothing."""
        return self._of_frames["rms"]

    def stems(
        self,
        audio: Audio | None = None,
        rate: int | None = None,
        *,
        start: float = 0,
        end: float | None = None,
        gain: Gains | None = None,
        track: int | None = None,
    ) -> dict[str, np.ndarray]:
        """The stems of the fitted recording, or of other `audio` at its rate, from `start` to `end` seconds.

        With a `gain`, here or in `fit`, their remix.

        >>> fitted.stems()["component-01"], fitted.stems("take2.wav"), fitted.stems(start=60, end=65)
        """
        recording = self._recording if audio is None else self._other(audio, rate, track)
        end = np.inf if end is None else end
        if not 0 <= start < end:
            raise UsageError(f"{start}-{end}", "this is not a stretch of time", "give rising seconds from zero up")
        stretch = Stretch.between(recording, start, end)
        request = self._request if gain is None else replace(self._request, output=Output(gains=as_gains(gain)))
        stems = StemArrays(request.wanted_names, stretch.info)
        if (start, end) == (0, np.inf):
            self._run(recording, request.wanted, stems.write)
        else:
            with limited(self._threads):
                for blocks in render_stretch(stretch, self._separator, request.wanted):
                    stems.write(blocks)
        return stems.by_name(flat=self._flat if audio is None else is_flat(audio))

    def events(self, threshold: float = EVENT_THRESHOLD) -> list[Event]:
        """When each source sounds, in order of time, as `--events` finds it."""
        check_number("threshold", threshold, 0, 1)
        return self._events.found(threshold)

    def plot(self) -> "Figure":
        """Each atom's spectrum beside its activation, as a pyplot figure."""
        from ..report.model_plot import new_pyplot_figure, plot_model

        return plot_model(new_pyplot_figure(), self._of_atoms | self._of_frames)

    def save(self, path: FilePath) -> None:
        """Write the model.npz of `--model`, whole or not at all, replacing any file that is there."""
        with result_file(Path(path), force=True) as draft:
            writer = ModelWriter(draft, self._of_atoms)
            writer.add(self._of_frames)
            writer.finish()

    def __repr__(self) -> str:
        atoms, bands, names = len(self.stem), len(self.hz), ", ".join(self.names)
        return printable(f"<Fitted to {self._recording.name}: {atoms} atoms of {bands} bands for {names}>")

    def __str__(self) -> str:
        record, _ = self._surveyed
        return "\n".join([headline(record, len(self.stem)), *aligned(stem_table(record), right=[1])])

    def _repr_html_(self) -> str:
        from ..report.notebook import summary

        return summary(self._surveyed[0], self._of_atoms | self._of_frames)

    @property
    def _of_frames(self) -> dict[str, np.ndarray]:
        return self._surveyed[1]

    @cached_property
    def _surveyed(self) -> tuple[Record, dict[str, np.ndarray]]:
        record, (factors,) = self._run(self._recording, [], _unheard, FactorsInMemory)
        return record, _read_only(factors.of_frames())

    @cached_property
    def _events(self) -> Any:
        from ..pipeline.events import Events

        _, (events,) = self._run(self._recording, [], _unheard, partial(Events, self._request, self._recording))
        return events

    def _run(
        self,
        recording: Recording,
        wanted: Sequence[Wanted],
        write: Callable[[list[np.ndarray]], None],
        *extras: Callable[[Separator], Extra],
    ) -> tuple[Record, list[Any]]:
        with limited(self._threads):
            record, gathered = run(recording, self._request, wanted, write, extras, separator=self._separator)
        warn(line for line in record["warnings"] if line not in self._warned)
        self._warned.update(record["warnings"])
        return record, gathered

    def _other(self, audio: Audio, rate: int | None, track: int | None) -> Recording:
        asked = self._request
        timed = {"known": asked.known, "score": asked.score, "during": asked.settings.during, "guide": asked.labels}
        if keyword := next(filter(timed.get, timed), None):
            raise UsageError(keyword, "its times are those of the fitted recording alone", "fit the other audio itself")
        recording = as_recording(audio, rate if rate is not None or is_path(audio) else self.rate, track)
        if recording.info.rate != self.rate:
            cause = f"it is at {recording.info.rate} Hz, and the model at {self.rate} Hz"
            raise UsageError(recording.name, cause, "resample it, or learn a dictionary, which suits any rate")
        return recording


def _unheard(stems: list[np.ndarray]) -> None:
    """For a pass that makes no audio."""


def _read_only(arrays: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """So that what is plotted and saved stays what was fitted."""
    for array in arrays.values():
        array.flags.writeable = False
    return arrays
