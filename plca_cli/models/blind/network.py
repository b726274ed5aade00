"""The grouping network: a small transformer over the pieces of one fit. `training/grouping.py` fits its weights.

It is written in what NumPy and PyTorch share, so that training runs this very code, with a leading axis of mixtures.
"""

import functools
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..masknet.weights import load_weights
from .traits import Traits

WEIGHTS = Path(__file__).with_name("grouping.npz")
LAYERS, HEADS = 2, 4

Array = Any  # of either library


class Verdict(NamedTuple):
    same: Array  # pieces by leaders: the log-odds that they are of one source
    drum: Array  # each piece's log-odds of being percussion


def softmax(scores: np.ndarray) -> np.ndarray:
    weights = np.exp(scores - scores.max(-1, keepdims=True))
    return weights / weights.sum(-1, keepdims=True)


def judge(traits: Traits) -> Verdict:
    return forward(_weights(), traits, softmax)


def forward(weights: Mapping[str, Array], traits: Traits, softmax: Callable[[Array], Array]) -> Verdict:
    """Each piece attends to the leaders, the more the louder they are and the better they relate to it."""

    def linear(name: str, values: Array) -> Array:
        return values @ weights[name] + weights[f"{name}_bias"]

    def perceptron(layer: int, values: Array) -> Array:
        return values + linear(f"narrow{layer}", linear(f"widen{layer}", _normalised(values)).clip(0))

    def heads(values: Array) -> Array:
        return values.reshape(*values.shape[:-1], HEADS, -1).swapaxes(-2, -3)

    own, relations, log_energies = traits
    leaders = relations.shape[-1]
    flat, prior = relations.reshape(*relations.shape[:-2], -1), log_energies[..., None, None, :leaders] / 4
    # What is called a bias is stored in full precision.
    state = perceptron(0, linear("input", (own - weights["mean_bias"]) / weights["deviation_bias"]))
    for layer in range(1, LAYERS + 1):
        seen = _normalised(state)
        keys, values = (heads(linear(f"{name}{layer}", seen[..., :leaders, :])) for name in ("key", "value"))
        scores = heads(linear(f"query{layer}", seen)) @ keys.swapaxes(-1, -2)
        scores = scores + (weights[f"relations{layer}_bias"] @ flat).reshape(scores.shape) + prior
        gathered = (softmax(scores) @ values).swapaxes(-2, -3).reshape(state.shape)
        state = perceptron(layer, state + linear(f"gather{layer}", gathered))
    state = _normalised(state)

    points, trust, alone = (linear(name, state) for name in ("points", "trust", "alone"))
    nearness, trust = alone[..., 0] - (points * points).sum(-1) / 2, trust.swapaxes(-1, -2)
    same = points @ points[..., :leaders, :].swapaxes(-1, -2) + nearness[..., None] + nearness[..., None, :leaders]
    same = same + ((trust[..., None] + trust[..., None, :leaders]) * relations).sum(-3)
    return Verdict(same, alone[..., 1])


def _normalised(values: Array) -> Array:
    return values * ((values * values).mean(-1, keepdims=True) + 1e-5) ** -0.5


@functools.cache
def _weights() -> dict[str, np.ndarray]:
    return load_weights(WEIGHTS)
