"""A sound's calls, each at a time scale that suits it."""

import math
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from ...dsp.grid import Grid
from ...settings import Analysis
from .calls import MOST_CALLS, Call, Example
from .spectrogram import spectrogram, suited_analysis, with_window

# Windows in seconds for a first look, each with a contrast that steady noise does not reach through it
GLANCES = {0.001: 6, 0.004: 6, 0.016: 4.5, 0.064: 4}
TIGHT_SECONDS = 1.5  # a longer clip with pulses from end to end is an engine, and a shorter one a drum roll
FEWEST_SAMPLES, FEWEST_WINDOWS = 32, 6  # in a window, and in a clip
MOST_PIECES, PIECE_SECONDS = 24, 0.2

Clips = Sequence[tuple[np.ndarray, int]]  # samples by channels, and their rate


class Repertoire(NamedTuple):
    calls: list[Call]  # the clearest
    is_whole: bool  # whether the sound is no more than such calls
    call_seconds: tuple[float, ...] | None = None  # if `calls` are only pieces, how long the whole calls were

    @classmethod
    def of_clips(cls, clips: Clips) -> Self:
        """A first look finds how long and how high the calls are, and that sets the window of a second."""
        glances, are_clear = zip(*(_glance(*clip) for clip in clips), strict=True)
        if not (calls := _calls(glances)):
            return cls([], False)
        looks = _looks(clips, suited_analysis(*np.median([(call.seconds, call.hz) for call in calls], 0).tolist()))
        if not (closer := _calls(looks)):
            return cls(calls, False)
        is_whole = [is_clear and look.is_calls for is_clear, look in zip(are_clear, looks, strict=True)]
        return cls(closer, 2 * sum(is_whole) > len(clips))

    @classmethod
    def of_frames(cls, magnitudes: np.ndarray, grid: Grid, call_seconds: tuple[float, ...] | None = None) -> Self:
        """From a learned sound's examples. With `call_seconds`, they are a dictionary's stretches."""
        example = Example.of_magnitudes(magnitudes, grid)
        if call_seconds is None:
            return cls(example.calls(), example.is_calls)
        pieces = example.pieces(min(sum(math.ceil(seconds / PIECE_SECONDS) for seconds in call_seconds), MOST_PIECES))
        return cls(pieces, bool(pieces) and example.is_brief, call_seconds)


def _glance(audio: np.ndarray, rate: int) -> tuple[Example, bool]:
    """Through the shortest window that shows it nearly as well as any, and whether it is clearly not steady."""
    shortest, seconds = FEWEST_SAMPLES / rate, len(audio) / rate
    windows = [window for window in GLANCES if shortest <= window <= seconds / FEWEST_WINDOWS] or [shortest]
    looks = [look for window in windows for look in _looks([(audio, rate)], with_window(window))]
    clarity = np.divide([look.contrast for look in looks], [GLANCES.get(one, max(GLANCES.values())) for one in windows])
    is_clear = clarity[-1] >= 1 or clarity.max() >= (1 if seconds <= TIGHT_SECONDS else 2)
    return looks[np.argmax(clarity >= 0.6 * clarity.max())], bool(is_clear)


def _looks(clips: Clips, analysis: Analysis) -> list[Example]:
    return [Example(spectrogram(audio, grid := Grid(analysis, rate)), grid) for audio, rate in clips]


def _calls(looks: Sequence[Example]) -> list[Call]:
    calls = [call for look in looks for call in look.calls(max(1, MOST_CALLS // len(looks)))]
    return calls[:: len(calls) // (2 * MOST_CALLS) + 1]  # each costs a search
