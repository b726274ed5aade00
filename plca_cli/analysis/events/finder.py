"""Where a sound's calls are in a recording, and which are better taken for another sound's."""

from array import array
from collections.abc import Iterator, Sequence

import numpy as np

from ...dsp.grid import Grid
from ..descriptions import edges_hz
from .calls import RUMBLE_HZ, Call
from .ranges import TAIL
from .repertoire import Clips, Repertoire
from .search import Search, Sighting
from .spectrogram import Spectrogram
from .verdict import log_odds

BOX = np.dtype([(name, float) for name in (*Sighting._fields[:-1], "odds")])
CLEARANCE = 1  # in log-odds, over the best match in what is known to be something else
LENGTHS = 3  # calls that differ in length by more than this factor have a search each


class Sightings:
    """It takes a recording's samples in order, and measures whatever may be one of the calls."""

    def __init__(self, repertoire: Repertoire, rate: int, channels: int) -> None:
        grid = Grid(repertoire.calls[0].grid.analysis, rate)
        audible = [call for call in repertoire.calls if _share_below(call, rate / 2) > TAIL]
        groups = [audible] if repertoire.call_seconds else _by_length(audible)
        self._searches = [Search(calls, repertoire.call_seconds, grid) for calls in groups if calls]
        self._spectrogram = Spectrogram(grid, channels)

    def add(self, samples: np.ndarray) -> list[Sighting]:
        return [one for run in self._spectrogram.add(samples) for search in self._searches for one in search.add(run)]

    def rest(self) -> list[Sighting]:
        """Once, after the last samples."""
        run = self._spectrogram.rest()
        return [one for search in self._searches for one in (*search.add(run), *search.rest())]


class CallFinder:
    """It keeps 56 bytes of each sighting."""

    def __init__(self, repertoire: Repertoire, rate: int, channels: int) -> None:
        self._sightings, self._kept = Sightings(repertoire, rate, channels), array("d")

    def add(self, samples: np.ndarray) -> None:
        self._keep(self._sightings.add(samples))

    def finish(self) -> np.ndarray:
        """`BOX`es in order of time. Of two whose claims overlap by a fifth, only the likelier is there."""
        self._keep(self._sightings.rest())
        boxes = np.sort(np.frombuffer(self._kept, BOX), order="start")
        kept: list[np.void] = []
        for box in boxes:
            if kept and 5 * (kept[-1]["claim_end"] - box["claim_start"]) > min(_seconds(box), _seconds(kept[-1])):
                kept[-1] = box if box["odds"] > kept[-1]["odds"] else kept[-1]
            else:
                kept.append(box)
        return np.array(kept, BOX)

    def _keep(self, sightings: list[Sighting]) -> None:
        for *box, measures in sightings:
            self._kept.extend([*box, log_odds(measures)])


def best_odds(repertoire: Repertoire, clips: Clips) -> float:
    """What a call must beat, if these clips hold none. It is capped, since one may have slipped into them."""
    odds = [0.0]
    for audio, rate in clips:
        finder = CallFinder(repertoire, rate, audio.shape[1])
        finder.add(audio)
        odds += (finder.finish()["odds"] + CLEARANCE).tolist()
    return min(max(odds), 2 * CLEARANCE)


def unclaimed(boxes: np.ndarray, rivals: Sequence[np.ndarray]) -> np.ndarray:
    """Less those that lie mostly within a likelier box of another sound. Each array is in order of time."""
    is_kept = np.ones(len(boxes), bool)
    middles = (boxes["start"] + boxes["end"]) / 2
    for others in filter(len, rivals):
        other = others[(others["start"].searchsorted(middles) - 1).clip(0)]  # the one that may cover the middle
        times, pitches = ([_extents(one)[axis] for one in (boxes, other)] for axis in (0, 1))
        is_within = _covered(*times) & _covered(*pitches)
        is_kept &= ~(is_within & (other["odds"] > boxes["odds"]))
    return boxes[is_kept]


def _extents(boxes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """In time and in pitch. In hertz, a hi-hat would cover most of a snare."""
    return np.stack([boxes["start"], boxes["end"]]), np.log(RUMBLE_HZ + np.stack([boxes["low_hz"], boxes["high_hz"]]))


def _covered(own: np.ndarray, other: np.ndarray) -> np.ndarray:
    return 2 * (np.minimum(own[1], other[1]) - np.maximum(own[0], other[0])) > own[1] - own[0]


def _share_below(call: Call, hz: float) -> float:
    return float(call.energies[:, edges_hz(call.grid)[1:] <= hz].sum() / call.energies.sum())


def _seconds(box: np.void) -> float:
    return box["claim_end"] - box["claim_start"]


def _by_length(calls: list[Call]) -> Iterator[list[Call]]:
    while calls:
        longest = LENGTHS * min(call.seconds for call in calls)
        yield [call for call in calls if call.seconds <= longest]
        calls = [call for call in calls if call.seconds > longest]
