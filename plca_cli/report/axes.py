"""Where the page's axes have their ticks."""

import math
from typing import NamedTuple

import numpy as np

from .wording import clock

TIME_STEPS = (0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800)
MOST_TIME_TICKS = 8


class Tick(NamedTuple):
    at: float  # in percent of the axis
    label: str


def time_ticks(duration: float) -> list[Tick]:
    least = duration / MOST_TIME_TICKS
    step = next((step for step in TIME_STEPS if step >= least), 3600 * math.ceil(least / 3600))
    decimals = max(0, -math.floor(math.log10(step)))
    return [_tick(time / duration, clock(time, decimals)) for time in np.arange(0, 0.97 * duration, step)]


def frequency_ticks(low: float, high: float, multiples: tuple[int, ...]) -> list[Tick]:
    """On a logarithmic axis, at `multiples` of each power of ten."""
    marks = (multiple * 10**power for power in range(6) for multiple in multiples)
    return [
        _tick(math.log(hz / low, high / low), f"{hz // 1000}k" if hz >= 1000 else str(hz))
        for hz in marks
        if 1.1 * low < hz < high / 1.1
    ]


def _tick(fraction: float, label: str) -> Tick:
    return Tick(round(100 * float(fraction), 2), label)
