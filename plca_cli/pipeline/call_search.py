"""The search for every named source's calls. Each source tells the others what they are not."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property

import numpy as np

from ..analysis.events.finder import CallFinder, best_odds, unclaimed
from ..analysis.events.repertoire import Clips, Repertoire
from ..dsp.grid import Grid
from ..io.audio.info import AudioInfo
from ..models.named.dictionary import LearnedSound
from .recordings import Recording
from .request import Request
from .sources import Source

MOST_VALUES = 6_000_000  # of one source's examples: a minute of stereo at 48 kHz


def with_clips(request: Request, mixture: Recording | None = None) -> Request:
    """With its examples in memory. With no `mixture`, those that lie in it are left for later."""

    def read(source: Source) -> Source:
        is_due = request.task.known_sounds and source.clips is None and (mixture or not source.is_from_mixture)
        return replace(source, clips=tuple(_clips(source, mixture))) if is_due else source

    return replace(request, sources=tuple(map(read, request.sources)))


class CallSearch:
    """It takes a recording's samples in order."""

    def __init__(self, request: Request, info: AudioInfo, names: list[str], sounds: Mapping[int, LearnedSound]) -> None:
        by_name = {source.name: source.clips or () for source in request.sources}
        clips = {stem: by_name[names[stem]] for stem in sounds}
        repertoires = {stem: _repertoire(sound, clips[stem]) for stem, sound in sounds.items()}
        self.whole = [stem for stem, one in repertoires.items() if one.is_whole]  # the stems that are only calls
        self._finders = {
            stem: CallFinder(one, info.rate, info.channels) for stem, one in repertoires.items() if one.calls
        }
        backgrounds = [clip for stem in sounds if stem not in self.whole for clip in clips[stem]]
        self._bars = {stem: best_odds(repertoires[stem], backgrounds) for stem in self.whole}

    def add(self, samples: np.ndarray) -> None:
        for finder in self._finders.values():
            finder.add(samples)

    @cached_property
    def boxes(self) -> dict[int, np.ndarray]:
        """By stem, once all samples have been added."""
        found = {stem: finder.finish() for stem, finder in self._finders.items()}
        kept = {stem: unclaimed(own, [found[other] for other in found.keys() - {stem}]) for stem, own in found.items()}
        for stem, bar in self._bars.items():
            kept[stem]["odds"] -= bar
        return kept


def _clips(source: Source, mixture: Recording | None) -> Iterator[tuple[np.ndarray, int]]:
    """Until they hold `MOST_VALUES`."""
    room = MOST_VALUES
    for clip in (sound.within(mixture) for sound in source.examples):
        blocks = []
        for block in clip.blocks():
            blocks.append(block[: math.ceil(room / clip.info.channels)])
            if (room := room - block.size) <= 0:
                break
        yield np.concatenate(blocks), clip.info.rate
        if room <= 0:
            return


def _repertoire(sound: LearnedSound, clips: Clips) -> Repertoire:
    """A dictionary has only its frames to go by, and so has a long example with no call in the part that was kept."""
    if clips and sound.call_seconds is None:
        repertoire = Repertoire.of_clips(clips)
        if repertoire.calls or sum(audio.size for audio, _ in clips) < MOST_VALUES:
            return repertoire
    grid = Grid(sound.analysis, sound.rate)
    return Repertoire.of_frames(sound.magnitudes(grid.hz), grid, sound.call_seconds)
