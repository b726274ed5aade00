"""Finding calls that a dictionary holds only in pieces, in no order. The recording supplies the order.

Wherever one piece fits, a template is grown from it by matching pursuit: on either side, the unused piece that explains
most. Once it is as long as one of the sound's calls, it is judged as that call would be.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from .templates import (
    CHANCE_CORRELATION,
    PITCHES,
    QUIET,
    Candidate,
    Templates,
    correlations,
    flanked,
    peaks,
    projections,
)

PAUSE_SECONDS = 0.2  # the most between two pieces: the frames that a dictionary leaves out, and a gap between syllables
ROOM = 1.3  # a template may be this much longer than a call: for a slow pace, and for pieces that are placed loosely

Chain = list[tuple[int, int]]  # each piece's first step, and its number


class Chains(Templates):
    def __init__(self, pieces: Sequence[np.ndarray], frame_seconds: float, call_seconds: Sequence[float]) -> None:
        super().__init__(pieces)
        step_seconds = self.step * frame_seconds
        self._lengths = np.array([piece.shape[1] for piece in self._coarse])
        self._limits = np.unique(np.ceil(ROOM * np.array(call_seconds) / step_seconds).astype(int))
        self._pauses = np.c_[: min(round(PAUSE_SECONDS / step_seconds), self._limits[-1]) + 1]
        self.longest = max(self.longest, self._limits[-1] + 2 * QUIET)

    def _candidates(self, features: np.ndarray, expected: list[np.ndarray]) -> Iterator[Candidate]:
        explained, seeds = np.zeros((2, len(features), len(expected), len(PITCHES)), np.float32)  # by start
        for number, piece in enumerate(expected):
            found = projections(features, piece)
            explained[: len(found), number] = found
            seeds[: len(found), number] = found * (correlations(features, piece) > CHANCE_CORRELATION)
        for start in peaks(seeds.max((1, 2))):
            number, pitch = divmod(int(seeds[start].argmax()), len(PITCHES))
            chains = self._grown(start, number, explained[..., pitch])
            best = max((self._candidate(features, expected, chain, pitch) for chain in chains), key=lambda one: one[0])
            if best.correlation > CHANCE_CORRELATION:
                yield best

    def _grown(self, start: int, number: int, explained: np.ndarray) -> Iterator[Chain]:
        """From one piece, a chain of each call's length. `explained` is starts by pieces."""
        chain, stop, numbers = [(start, number)], start + self._lengths[number], np.arange(len(self._lengths))
        unused = numbers != number
        for limit in self._limits:
            while (allowed := unused & (stop - start + self._pauses + self._lengths <= limit)).any():
                starts = np.stack(np.broadcast_arrays(start - self._pauses - self._lengths, stop + self._pauses))
                gains = np.where(allowed, explained[starts.clip(0, len(explained) - 1), numbers], -1)
                best = np.unravel_index(gains.argmax(), gains.shape)
                at, number = int(starts[best]), int(best[-1])
                chain, start, stop = [*chain, (at, number)], min(start, at), max(stop, at + self._lengths[number])
                unused[number] = False
            yield chain

    def _candidate(self, features: np.ndarray, expected: list[np.ndarray], chain: Chain, pitch: int) -> Candidate:
        (start, _), (last, number) = min(chain), max(chain)
        stop = last + self._lengths[number]

        def joined(pieces: list[np.ndarray], step: int) -> np.ndarray:
            call = np.zeros(((stop - start) * step, features.shape[1]), np.float32)
            for at, number in chain:
                call[(at - start) * step :][: pieces[number].shape[1]] = pieces[number][pitch]
            return call

        around = features[max(0, start - QUIET) : stop + QUIET]
        is_inside = len(around) == stop - start + 2 * QUIET
        correlation = correlations(around, flanked(joined(expected, 1)[None])).item() if is_inside else 0
        return Candidate(correlation, start, stop, joined(self._calls, self.step))
