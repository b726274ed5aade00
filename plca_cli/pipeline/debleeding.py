"""The task of microphone bleed. All the inputs are worked out together, once, and each then has a run of its own."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from ..dsp.clocks import Clock, Retimed
from ..dsp.grid import Grid
from ..dsp.tape import Spool, Stacked, Tape
from ..errors import PlcaError, UsageError
from ..models.base import Separator
from ..models.reference.bleed import Room
from ..models.reference.masking import Mask, chosen_mask
from ..models.reference.owners import is_dead
from ..models.reference.recorders import shared_clocks
from ..models.reference.separator import ReferenceSeparator
from ..settings import MAX_MICROPHONES
from .progress import Watched
from .recordings import Recording
from .request import Request
from .tapes import reporting, spooled

BLEED = 1  # the number of that stem


class Microphone(NamedTuple):
    input: int
    channels: slice
    name: str


class Result(NamedTuple):
    """Of one input."""

    whole: Tape
    seconds: float
    bleed: Tape
    notes: list[str]
    facts: dict[str, Any]


class Microphones:
    """A lone input has one in each channel. Among several, a stereo file is one, and a wider file has one a channel."""

    def __init__(self, recordings: Sequence[Recording]) -> None:
        self._recordings, self._results = recordings, list[Result]()
        self._all: list[Microphone] = []
        for number, recording in enumerate(recordings):
            name, channels = recording.name, recording.info.channels
            if channels > (2 if len(recordings) > 1 else 1):
                self._all += [
                    Microphone(number, slice(c, c + 1), f"channel {c + 1} of {name}") for c in range(channels)
                ]
            else:
                self._all.append(Microphone(number, slice(None), name))
        if len(self._all) < 2:
            remedy = "name a file for each microphone, or one with a channel for each"
            raise UsageError(
                recordings[0].name if recordings else "debleed", "it takes two microphones or more", remedy
            )
        if len(self._all) > MAX_MICROPHONES:
            cause = f"the limit is {MAX_MICROPHONES}"
            raise UsageError(f"{len(self._all)} microphones", cause, "debleed each group of neighbours on its own")

    def request(self, request: Request, number: int) -> Request:
        """For the run of that input. Nothing is worked out unless some run has a result to write."""
        return replace(request, task=replace(request.task, fit=partial(self.fit, number)))

    def fit(self, number: int, recording: Recording, grid: Grid, request: Request) -> Separator:
        self._results = self._results or self._solved(recording, chosen_mask(request.settings))
        whole, seconds, bleed, notes, facts = self._results[number]
        separator = ReferenceSeparator(grid, request.stems, whole, {BLEED: bleed}, [(0, seconds)])
        separator.say(notes, facts)
        return separator

    def _solved(self, watched: Recording, mask: Mask) -> list[Result]:
        spools = []
        for number, recording in enumerate(self._recordings):
            read = Watched(recording, "reading", watched.progress) if isinstance(watched, Watched) else recording
            spools.append(spooled(read, [one.channels for one in self._all if one.input == number]))
        seconds = [first.length / first.rate for first, *_ in spools]
        base, clocks = self._clocks(spools)

        # The room's time starts with the earliest recorder, and has the highest rate.
        rate = max(first.rate for first, *_ in spools)
        earliest = Clock(round(rate * min(clock.inverse().at(0) for clock in clocks)) / rate)
        retimings = [earliest.then(clock) for clock in clocks]
        end = max(clock.inverse().at(length) for clock, length in zip(retimings, seconds, strict=True))
        tapes = [Retimed(spool, rate, clock) for group, clock in zip(spools, retimings, strict=True) for spool in group]
        room = Room(tapes, round(end * rate), mask)
        bleeds = room.bleed(reporting(watched, "cancelling", end))

        results = []
        for number, group in enumerate(spools):
            members = [i for i, one in enumerate(self._all) if one.input == number]
            bleed = Stacked([Retimed(bleeds[i], group[0].rate, retimings[number].inverse()) for i in members])
            notes = [*self._timing(base, clocks[number]), *filter(None, (self._remark(room, i) for i in members))]
            facts = {"microphones": [self._facts(room, i, clocks[one.input]) for i, one in enumerate(self._all)]}
            results.append(Result(Stacked(group), seconds[number], bleed, notes, facts))
        return results

    def _clocks(self, spools: list[list[Spool]]) -> tuple[int, list[Clock]]:
        """The first input that is not dead, and every input's clock in its time."""
        live = [number for number, group in enumerate(spools) if not all(map(is_dead, group))]
        order = live or list(range(len(spools)))
        found = dict(zip(order, shared_clocks([spools[number] for number in order]), strict=True))
        for number, clock in found.items():
            if clock is None:
                cause = f"it shares no sound with {self._recordings[order[0]].name}"
                remedy = "give only microphones that were in one room at one time"
                raise PlcaError(self._recordings[number].name, cause, remedy)
        return order[0], [found.get(number) or Clock() for number in range(len(spools))]

    def _timing(self, base: int, clock: Clock) -> list[str]:
        start, ppm, other = clock.inverse().at(0), clock.ppm, self._recordings[base].name
        began = f"it starts {abs(start):.3f} s {'after' if start > 0 else 'before'} {other}"
        ran = f"its clock runs {abs(ppm):.1f} ppm {'fast' if ppm > 0 else 'slow'}"
        return [] if clock == Clock() else [f"{began}, and {ran}" if ppm else began]

    def _remark(self, room: Room, i: int) -> str | None:
        one = self._all[i]
        it = "it" if one.channels == slice(None) else f"channel {one.channels.stop}"
        return {
            "twin": f"{it} is at the same source as {self._all[room.twins.get(i, i)].name}, so both keep that",
            "unused": f"{it} has no source of its own, so all but its room tone is bleed",
            "dead": f"{it} is dead or never changes in level, so it is left as it is",
            "unclear": f"{it} never stands out from the others, so it is left as it is",
        }.get(room.role(i))

    def _facts(self, room: Room, i: int, clock: Clock) -> dict[str, Any]:
        timing = {"start": round(clock.inverse().at(0), 4) + 0.0, "drift_ppm": round(clock.ppm, 1) + 0.0}
        return {"name": self._all[i].name, "role": room.role(i), **timing}


def fit_channels(recording: Recording, grid: Grid, request: Request) -> Separator:
    """Each channel is a microphone."""
    return Microphones([recording]).fit(0, recording, grid, request)
