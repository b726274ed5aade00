"""When each source sounds and how loud each stem is, gathered from the pieces as they pass."""

import itertools
from array import array
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ..analysis.descriptions import joined_stretches
from ..analysis.events.calls import GAP_SECONDS, stretches
from ..analysis.events.matching import Matcher, ShareMatcher, TimbreMatcher
from ..analysis.events.ranges import Ranges
from ..analysis.events.verdict import score_of
from ..analysis.piece import Piece
from ..dsp.blocks import Regrouper
from ..io.formats.events import Event, write_events, write_levels, write_selections
from ..io.formats.labels import write_labels
from ..io.formats.run import Record
from ..models.base import Separator
from ..models.named.guide import Label
from ..settings import EVENT_FILES
from .call_search import CallSearch, with_clips
from .recordings import Recording
from .request import Request

SHORTEST_SECONDS = 0.06
HOLD = 0.9  # an event that reaches the threshold lasts while its score is above this part of it
ROW_SECONDS, SILENCE_DB = 0.1, -120


class Events:
    """It keeps a few bytes a frame of each stem: about 3 MB for ten hours."""

    def __init__(self, request: Request, recording: Recording, separator: Separator) -> None:
        self._separator, self._grid, self._names, self._samples = separator, separator.grid, separator.names, 0
        task, self._threshold = request.task, request.output.threshold
        sounds = task.known_sounds(separator) if task.known_sounds else {}
        self._notes = task.notes(separator) if task.notes else {}
        self._sources = [stem for stem, name in enumerate(self._names) if name != task.leftover]
        self._calls = CallSearch(with_clips(request, recording), recording.info, self._names, sounds)
        self._matchers: dict[int, Matcher] = {
            stem: TimbreMatcher(sounds[stem], self._grid) if stem in sounds else ShareMatcher()
            for stem in self._sources
            if stem not in self._notes and stem not in self._calls.whole
        }
        self._ranges = {stem: Ranges(self._grid) for stem in [*self._notes, *self._matchers]}
        self._levels = _Levels(len(self._names), self._grid.frames_in(ROW_SECONDS))

    def add(self, piece: Piece) -> None:
        self._samples += piece.length
        energies = piece.energies.mean(1)
        self._levels.add(np.einsum("stb,stb,tb->ts", piece.masks, piece.masks, energies))
        self._calls.add(piece.heard)
        for stem, ranges in self._ranges.items():
            ranges.add(energies * np.square(piece.masks[stem]))
        for stem, matcher in self._matchers.items():
            matcher.add(energies, piece.masks[stem])

    def found(self, threshold: float) -> list[Event]:
        """The events in order of time, once every piece has been added."""
        calls = (call for stem in self._calls.whole for call in self._calls_of(stem) if call.score >= threshold)
        events = (event for stem in self._matchers for event in self._events_of(stem, threshold))
        notes = (self._boxed(stem, note) for stem, notes in self._notes.items() for note in notes)
        return sorted([*notes, *calls, *events], key=lambda event: event.start)

    def write(self, folder: Path, record: Record) -> None:
        table, labels, levels, selections = (folder / name for name in EVENT_FILES)
        events = self.found(self._threshold)
        write_events(table, record["input"]["path"], events)
        write_selections(selections, events)
        write_labels(labels, (Label(event.source, event.start, event.end) for event in events))
        times = itertools.count(0, self._levels.frames * self._grid.frame_seconds)
        write_levels(levels, self._names, zip(times, self._levels.rows(), strict=False))
        counts, duration = {}, self._samples / self._grid.rate
        for stem in self._sources:
            own = [(event.start, event.end) for event in events if event.source == self._names[stem]]
            counts[self._names[stem]] = len(own)
            if stem not in self._notes:  # its level also counts whatever leaks into it
                record["stems"][stem] |= {"active": joined_stretches(own, duration), "events": len(own)}
        record["events"] = {"threshold": self._threshold, "counts": counts}

    def _calls_of(self, stem: int) -> Iterator[Event]:
        duration = self._samples / self._grid.rate
        for start, end, low_hz, high_hz, *_, odds in self._calls.boxes.get(stem, ()):
            start, end = max(0, float(start)), min(float(end), duration)
            if start < end and self._separator.worked(round((start + end) / 2 / self._grid.frame_seconds), 1).any():
                yield Event(self._names[stem], start, end, round(score_of(odds), 2), round(low_hz), round(high_hz))

    def _events_of(self, stem: int, threshold: float) -> Iterator[Event]:
        grid, duration = self._grid, self._samples / self._grid.rate
        scores = self._matchers[stem].scores()
        for call in self._calls_of(stem):
            frames = slice(round(call.start / grid.frame_seconds), round(call.end / grid.frame_seconds) + 1)
            scores[frames] = np.maximum(scores[frames], call.score)
        for first, stop in stretches(scores > HOLD * threshold, grid.frames_in(GAP_SECONDS)).tolist():
            start, end = (min(max(0, (frame - 0.5) * grid.frame_seconds), duration) for frame in (first, stop))
            score = round(float(scores[first:stop].max()), 2)
            if score >= threshold and end - start >= SHORTEST_SECONDS:
                yield Event(self._names[stem], start, end, score, *self._ranges[stem].between(start, end))

    def _boxed(self, stem: int, note: Event) -> Event:
        low_hz, high_hz = self._ranges[stem].between(note.start, note.end)
        return note._replace(low_hz=low_hz, high_hz=high_hz)


class _Levels:
    """Each stem's mean power over rows of `frames` frames, kept as tenths of a decibel."""

    def __init__(self, stems: int, frames: int) -> None:
        self.frames = frames
        self._tenths = array("h")
        self._stems, self._groups = stems, Regrouper(frames)

    def add(self, powers: np.ndarray) -> None:
        means = np.reshape(self._groups.add(powers), (-1, self.frames, self._stems)).mean(1)
        self._tenths.frombytes(np.rint(10 * _decibels(means)).astype(np.int16).tobytes())

    def rows(self) -> Iterator[list[float]]:
        for row in np.frombuffer(self._tenths, np.int16).reshape(-1, self._stems):
            yield [tenths / 10 for tenths in row.tolist()]
        if len(self._groups.rest):
            yield _decibels(self._groups.rest.mean(0)).tolist()


def _decibels(powers: np.ndarray) -> np.ndarray:
    return 10 * np.log10(np.maximum(powers, 10 ** (SILENCE_DB / 10)))
