"""Microphones in one room, on one clock: each is a reference for the others, once its own bleed is out."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar

import numpy as np

from ...dsp.cancelling import Path
from ...dsp.grid import Grid
from ...dsp.tape import Spool, Tape
from ...native.cancelling import band_powers
from ...native.threads import available, limited, ordered_map
from .blocks import Block, Reached, blocks
from .listener import ANALYSIS, Listener, Reference, References, zones
from .masking import Mask
from .owners import SILENT, arrivals, excess, find_owners, is_at_one_mouth, is_echo, levels_of, loud_frames

# Up to so many Hz, a filter reaches back so many seconds. Above, a centimetre's movement undoes it: masks work alone.
REACH: dict[float, float] = {4_000: 0.38, 8_000: 0.16}
SWAY_REACH: dict[float, float] = {4_000: 0.16, 8_000: 0.06}
MOST_PATHS = 3  # to each microphone; fainter neighbours are only masked
MOST_SWAYING = 16  # paths in all, shared equally
WORKING_BYTES, MICROPHONE_BYTES = 360_000_000, 13_000_000  # in all; and of that, what each one keeps
FIRST_ROUNDS, ROUNDS = 5, 3
FOLLOWS = 2  # rounds before those, with the filters as they are
OPENING_SECONDS = 30
RUN = 32  # frames, in which a microphone with no source of its own is looked at
OWN_DB = 6.0  # over the expected bleed, where the owner is as likely to be sounding as not

Result = TypeVar("Result")


class Room:
    """The `owned` microphones have a source of their own, and `twins` share one of those. Others hear only bleed.

    One that is dead, or that levels cannot tell from its neighbours, is spared: it is neither cleaned nor listened to.
    """

    def __init__(self, tapes: Sequence[Tape], length: int, mask: Mask) -> None:
        self._tapes, self._length, self._mask, self._threads = tapes, length, mask, 4
        self._grid = grid = Grid(ANALYSIS, tapes[0].rate)
        self._zones, self._bands = zones(grid, REACH)
        self.levels = np.array(self._each(lambda i: levels_of(tapes[i], length, grid.transform.hop)))
        self.owned, self._lead = find_owners(self.levels, grid.frame_seconds)
        self.twins: dict[int, int] = {}
        self._spared = [i for i, levels in enumerate(self.levels) if not loud_frames(levels).any()]
        self._set_rivals()
        others = [i for i in range(len(tapes)) if i not in self.owned]
        self.twins = {i: j for i in others for j in self._rivals[i] if self._is_twin(i, j)}
        self._spared += [i for i in others if self._rivals[i] and i not in self.twins and not self._is_echo(i)]
        self._set_rivals()

    def role(self, i: int) -> str:
        if i in self.owned or i in self.twins:
            return "owned" if i in self.owned else "twin"
        if not loud_frames(self.levels[i]).any():
            return "dead"
        return "unclear" if i in self._spared else "unused"

    def bleed(self, reached: Reached) -> list[Spool]:
        """What each microphone hears of the others' sources."""
        grid, spools = self._grid, [Spool(tape.rate, tape.channels) for tape in self._tapes]
        listeners, (held, working) = [self._listener(i) for i in range(len(self._tapes))], self._frame_bytes()
        free = WORKING_BYTES - MICROPHONE_BYTES * len(listeners)  # blocks suit two threads, however many there are
        parts = list(blocks(grid, 0, self._length / grid.rate, free // (held + 2 * working), self._zones[0].past))
        self._threads = max(2, (free // len(parts[0].frames) - held) // working)
        # Many microphones make for short blocks, and the first may hear too little of each voice: rehearse.
        opening = parts[: max(1, round(grid.frames_in(OPENING_SECONDS) / len(parts[0].own)))]
        for block in opening if len(opening) > 1 else ():
            self._take(block, listeners, FIRST_ROUNDS - 1, None)
        for block in parts:
            self._take(block, listeners, FIRST_ROUNDS if [block] == opening else ROUNDS, spools)
            reached(block.own.stop * grid.frame_seconds)
        return spools

    def _take(self, block: Block, listeners: list[Listener], rounds: int, spools: list[Spool] | None) -> None:
        """In each round, every microphone makes its own sound cleaner with the others' from the round before."""
        references = self._own_sounds(partial(self._begin, block, listeners))
        for _ in range(FOLLOWS):
            references = self._own_sounds(partial(self._follow, listeners, references))
        for _ in range(rounds - 1):
            references = self._own_sounds(partial(self._refine, listeners, references))
        self._each(partial(self._finish, block, listeners, references, spools))

    def _begin(self, block: Block, listeners: list[Listener], i: int) -> Reference:
        """The first guess at an owner's sound: its frames, as levels tell them."""
        over = self._excess[i].take(block.frames, mode="clip")
        is_own = 1 / (1 + np.exp(np.clip(OWN_DB - over, -30, 30), dtype=np.float32))
        listeners[i].begin(block.spectrum(block.samples(self._tapes[i])), block.keep, 1 - is_own)
        return listeners[i].as_reference(None, is_own)

    def _follow(self, listeners: list[Listener], references: References, i: int) -> Reference:
        listener, theirs = listeners[i], {j: references[j] for j in self._rivals[i]}
        left, parts = listener.follow(theirs)
        return listener.as_reference(left, listener.remainder(theirs, parts).own_share())

    def _refine(self, listeners: list[Listener], references: References, i: int) -> Reference:
        listener, theirs = listeners[i], {j: references[j] for j in self._rivals[i]}
        left, parts = listener.refit(theirs)
        listener.allow_sway(zones(self._grid, SWAY_REACH)[0], self._most_swaying())
        return listener.as_reference(left, listener.remainder(theirs, parts).own_share())

    def _finish(
        self, block: Block, listeners: list[Listener], references: References, spools: list[Spool] | None, i: int
    ) -> None:
        if theirs := {j: references[j] for j in self._rivals[i]}:
            left, parts = listeners[i].refit(theirs, last=True)
            remainder = listeners[i].remainder(theirs, parts)
            del parts
            if spools:
                kept = self._mask(remainder)
                heard = block.spectrum(block.samples(self._tapes[i]))  # again, rather than hold them all
                block.add_to(spools[i], listeners[i].taken(heard, left, kept), self._tapes[i])

    def _listener(self, i: int) -> Listener:
        listener, lead = Listener(self._grid, self._bands), self._lead
        # A source's own level tells its microphone's gain, so the nearest neighbours are those heard loudest here.
        loudest = sorted(self._rivals[i], key=lambda j: lead[j, i] - np.quantile(self.levels[j], 0.99))
        for j in loudest[:MOST_PATHS]:
            listener.paths[Path(self._zones, 1, self._tapes[i].channels, 10 ** (-lead[j, i] / 10))] = j
        return listener

    def _set_rivals(self) -> None:
        """For each microphone, the owners whose sound is bleed there."""
        self._rivals = [
            [j for j in self.owned if j not in (i, self.twins.get(i)) and np.isfinite(self._lead[j, i])]
            for i in range(len(self._tapes))
        ]
        for i in self._spared:
            self._rivals[i] = []
        self._excess = excess(self.levels, self._grid.frame_seconds, self._lead, self._rivals)

    def _is_twin(self, i: int, owner: int) -> bool:
        loudness = np.where(self._excess[owner] > OWN_DB, self.levels[owner] + self.levels[i], -np.inf)
        return is_at_one_mouth(*arrivals(self._glimpses(loudness, [i, owner]), self._grid.bin_hz))

    def _is_echo(self, i: int) -> bool:
        """Whether it hears what the others do, and later on average: its reflections are, even on its own clock."""
        spectra, top = self._glimpses(self.levels[i], [i, *self._rivals[i]]), self._zones[0].bins.stop
        lateness = [np.dot(*arrivals(spectra[[0, n]], self._grid.bin_hz)) for n in range(1, len(spectra))]
        edges = np.unique(np.geomspace(8, top, 9).astype(np.int64))
        powers = np.array([band_powers(one[None], edges) for one in spectra])
        return sum(lateness) > 0 and is_echo(powers, self._grid.frame_seconds)

    def _glimpses(self, loudness: np.ndarray, microphones: list[int]) -> np.ndarray:
        """Their spectra, in mono, over the dozen seconds in which `loudness` is highest."""
        runs = np.add.reduceat(np.maximum(loudness, SILENT), np.arange(0, len(loudness), RUN))
        parts = [Block(self._grid, range(RUN * n, RUN * (n + 1)), 0, 0) for n in np.sort(np.argsort(runs)[-12:])]
        low = slice(self._zones[0].bins.stop)
        return np.array(
            [np.hstack([b.spectrum(b.samples(self._tapes[n]))[:, low].mean(0) for b in parts]) for n in microphones]
        )

    def _frame_bytes(self) -> tuple[int, int]:
        """What the microphones hold between rounds, and what each thread needs besides."""
        low, channels = 8 * self._zones[-1].bins.stop, [tape.channels for tape in self._tapes]
        held = sum(low * (count + 2) + 4 * 7 * self._grid.bands for count in channels)
        paths = min(MOST_PATHS, len(channels) - 1) + 3 * min(self._most_swaying(), len(channels) - 1)
        return held, max(channels) * max(low * (paths + 6), 8 * 4 * int(self._grid.edges[-1]))

    def _most_swaying(self) -> int:
        return min(MOST_PATHS, MOST_SWAYING // len(self._tapes))

    def _own_sounds(self, work: Callable[[int], Reference]) -> References:
        return dict(enumerate(self._each(work)))

    def _each(self, work: Callable[[int], Result]) -> list[Result]:
        with limited(min(available(), self._threads)):  # strictly: `most` would let a few more start
            return list(ordered_map(work, range(len(self._tapes))))
