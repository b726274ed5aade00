"""From a sighting's measures to the log-odds that it is the call, by a perceptron of one hidden layer."""

import functools
import json
import math
from pathlib import Path

import numpy as np

WEIGHTS = Path(__file__).with_name("verdict.json")  # from training/events.py
SOFTNESS = 3  # so that scores of two decimals still rank the sure calls


def log_odds(measures: dict[str, list[float]]) -> float:
    hidden, bias, output, offset = _weights()
    return float(np.maximum(hidden @ in_order(measures) + bias, 0) @ output + offset)


def score_of(odds: float) -> float:
    return 0.5 + 0.5 * math.tanh(odds / (2 * SOFTNESS))


def in_order(measures: dict[str, list[float]]) -> np.ndarray:
    return np.array([value for values in measures.values() for value in values])


@functools.cache
def _weights() -> list[np.ndarray]:
    stored = json.loads(WEIGHTS.read_text())
    return [np.array(stored[name]) for name in ("hidden", "bias", "output", "offset")]
