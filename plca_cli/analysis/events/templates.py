"""Where whole calls may be: each is slid along the recording, in coarse steps, at several pitches."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ...dsp.grid import resampled
from ...native.arrays import power

PITCHES = (0.91, 0.94, 0.97, 1.0, 1.03, 1.06, 1.09)
STEPS, QUIET = 12, 3  # in a call, and on each side of it, where a drone would sound too
COMPRESSION, CHANCE_CORRELATION = 0.4, 0.3


class Candidate(NamedTuple):
    correlation: float
    start: int  # a step
    stop: int
    call: np.ndarray  # energies, frames by bands


class Templates:
    def __init__(self, calls: Sequence[np.ndarray]) -> None:
        """Each call is `PITCHES` by frames by bands."""
        self.step = max(1, round(np.median([call.shape[1] for call in calls]) / STEPS))
        self._calls = list(calls)
        self._coarse = [
            power(in_steps(call.swapaxes(0, 1), self.step).swapaxes(0, 1), COMPRESSION) for call in self._calls
        ]
        self.longest = max(call.shape[1] for call in self._coarse) + 2 * QUIET  # in steps

    def candidates(self, rise: np.ndarray, weights: np.ndarray) -> Iterator[Candidate]:
        """`rise` is steps by bands, with `longest` silent steps at each end. `weights` scale the calls' bands.

        Of those that mostly overlap, only the best counts.
        """
        expected = [call * weights**COMPRESSION for call in self._coarse]
        taken = np.zeros(len(rise), bool)
        for one in sorted(self._candidates(power(rise, COMPRESSION), expected), key=lambda one: -one.correlation):
            if taken[one.start : one.stop].mean() < 0.5:
                taken[one.start : one.stop] = True
                yield one

    def _candidates(self, features: np.ndarray, expected: list[np.ndarray]) -> Iterator[Candidate]:
        for calls, coarse in zip(self._calls, expected, strict=True):
            by_pitch = correlations(features, flanked(coarse))
            best = by_pitch.max(1)
            for at in peaks(best * (best > CHANCE_CORRELATION)):
                yield Candidate(best[at], at + QUIET, at + QUIET + coarse.shape[1], calls[by_pitch[at].argmax()])


def in_steps(frames: np.ndarray, step: int) -> np.ndarray:
    return np.add.reduceat(frames, np.arange(0, len(frames), step)) / np.float32(step)


def flanked(calls: np.ndarray) -> np.ndarray:
    return np.pad(calls, ((0, 0), (QUIET, QUIET), (0, 0)))


def correlations(features: np.ndarray, templates: np.ndarray) -> np.ndarray:
    """Starts by templates: Pearson's correlation."""
    span, bands = templates.shape[1:]
    sums, squares = (np.convolve(values.sum(1), np.ones(span), "valid") for values in (features, features**2))
    spreads = np.sqrt(np.maximum(squares - sums**2 / (span * bands), 0) + 1)  # or silence would divide by zero
    return projections(features, templates - templates.mean((1, 2), keepdims=True)) / spreads[:, None]


def projections(features: np.ndarray, templates: np.ndarray) -> np.ndarray:
    """Starts by templates: the inner product with each template at unit length."""
    count, span, bands = templates.shape
    by_lag = (features @ unit(templates.reshape(count, -1)).reshape(-1, bands).T).reshape(-1, count, span)
    return np.einsum("tcll->tc", sliding_window_view(by_lag, span, axis=0))


def peaks(values: np.ndarray) -> list[int]:
    return (np.flatnonzero((values[1:-1] >= values[:-2]) & (values[1:-1] > values[2:])) + 1).tolist()


def unit(rows: np.ndarray) -> np.ndarray:
    return rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 1e-30)


def paced(call: np.ndarray, pace: float) -> np.ndarray:
    """`call`, which is pitches by frames by bands, lasting `pace` times as long."""
    frames = call.shape[1]
    times = np.linspace(0, frames - 1, max(1, round(pace * frames)))
    padded = np.pad(call.swapaxes(1, 2), ((0, 0), (0, 0), (0, 1)))  # one frame alone cannot be interpolated
    return np.ascontiguousarray(resampled(padded, np.arange(frames + 1), times).swapaxes(1, 2))
