"""The drums' share of each cell: a small convolutional network corrects PLCA's estimate of it.

An atom holds a little of whatever tends to sound with it, so no grouping parts a kick from the bass note that it always
falls on. The spectrogram can: a hit is brief and broad, and its phase does not advance as a partial's does.
`training/percussion.py` fits the weights, through these very functions.
"""

import functools
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...dsp.grid import Grid
from ..masknet.weights import load_weights
from .network import Array
from .pieces import registers

WEIGHTS = Path(__file__).with_name("percussion.npz")
PATCH = 8  # bands in a token
DILATIONS = 1, 2, 4  # in frames, of each block
REACH = sum(DILATIONS)  # beyond that of PLCA's estimates, which see further than the other cues
PHASE_BANDS = 64  # the lowest, which are about a bin wide
FAINT = np.float32(1e-4)  # beside the features, which are of the order of one
LARGEST_CUE = 8


class Layers(NamedTuple):
    """What NumPy and PyTorch each do their own way."""

    convolved: Callable[[Array, Array, int, int], Array]
    rectified: Callable[[Array], Array]


def phases(grid: Grid, spectrum: np.ndarray) -> np.ndarray:
    """Three maps of frames by the lowest bands, between -1 and 1.

    Two are the parts of X(f + 1) X*(f): its angle says when in the frame the energy lies, and its size how compactly.
    The third is the cosine of the phase's second difference over time, which is 1 for a steady partial.
    """
    bins = grid.edges[: min(PHASE_BANDS, grid.bands - 1)]
    here, above = pair = np.array([spectrum.take(bins, 2), spectrum.take(bins + 1, 2)]).swapaxes(1, 2).copy()
    pair *= 1 / (np.abs(pair.view(np.float32)).max((0, 1, 3))[:, None] + 1e-30)  # so that products stay in range
    conjugate, powers = here.conj(), np.square(np.abs(pair)).sum((0, 1)) / 2 + 1e-12
    delays, advances = (above * conjugate).sum(0), (here[:, 1:] * conjugate[:, :-1]).sum(0)
    bends, steadiness = advances[1:] * advances[:-1].conj(), np.zeros_like(powers)
    steadiness[1:-1] = bends.real / (np.abs(bends) + 1e-24)
    return np.array([delays.real / powers, delays.imag / powers, steadiness])


def cues(grid: Grid, features: np.ndarray, estimates: np.ndarray) -> np.ndarray:
    """Five maps of frames by bands, all log ratios. The first is PLCA's odds for the drums, from their `estimates`."""
    floor = FAINT * grid.widths
    here, drums, rest, both = (np.log(values + floor) for values in (features, *estimates, estimates.sum(0)))
    loudness = np.log((features + floor).mean(1, keepdims=True)) + np.log(grid.widths)
    steps = np.diff(here, axis=0, prepend=here[:1], append=here[-1:])
    maps = np.array([drums - rest, (here - loudness) / 2, steps[:-1], steps[1:], both - here])
    return maps.clip(-LARGEST_CUE, LARGEST_CUE, out=maps)


def tokens(*stacks: np.ndarray) -> np.ndarray:
    """From stacks of maps, the first of which has every band, to frames by tokens by each map's `PATCH` bands."""
    _, frames, bands = stacks[0].shape
    maps, kind = np.zeros((sum(map(len, stacks)), frames, bands + -bands % PATCH), stacks[0].dtype), 0
    for stack in stacks:
        maps[kind : kind + len(stack), :, : stack.shape[2]] = stack
        kind += len(stack)
    return maps.reshape(kind, frames, -1, PATCH).transpose(1, 2, 0, 3).reshape(frames, -1, kind * PATCH)


@functools.lru_cache(maxsize=4)
def places(grid: Grid, bands: int) -> np.ndarray:
    """Tokens by registers. The network knows frequency by these alone, so it serves any sample rate."""
    return registers(grid.hz[:bands].take(np.arange(0, bands, PATCH) + PATCH // 2, mode="clip")).T


def forward(weights: Mapping[str, Array], values: Array, where: Array, layers: Layers) -> Array:
    """From `tokens` and `places` to log-odds, frames by tokens by `PATCH`, in NumPy or PyTorch.

    A block convolves over time and then over frequency. Between blocks, a perceptron sees all of a frame's registers.
    """

    def linear(name: str, inputs: Array) -> Array:
        return (inputs.reshape(-1, inputs.shape[-1]) @ weights[name]).reshape(*inputs.shape[:-1], -1)

    convolved, rectified = layers
    state, pooling = linear("encoder", values), (where / (where.sum(0) + 1)).T
    for block, dilation in enumerate(DILATIONS):
        if block:
            pooled = pooling @ state
            whole = linear(f"gather{block}", pooled.reshape(*pooled.shape[:-2], -1)) + weights[f"gather{block}_bias"]
            state = state + where @ linear(f"scatter{block}", rectified(whole)).reshape(pooled.shape)
        hidden = convolved(state, weights[f"time{block}"], dilation, 0) + where @ weights[f"time{block}_bias"]
        state = state + convolved(rectified(hidden), weights[f"frequency{block}"], 0, 1)
    return linear("offset", state) + weights["offset_bias"] + (1 + linear("slope", state)) * values[..., :PATCH]


def drum_odds(grid: Grid, spectrum: np.ndarray, features: np.ndarray, estimates: np.ndarray) -> np.ndarray:
    """Frames by bands. `estimates` are the features that PLCA gives the drums, and the rest."""
    values = tokens(cues(grid, features, estimates), phases(grid, spectrum))
    odds = forward(_weights(), values, places(grid, grid.bands), Layers(_convolved, lambda x: np.maximum(x, 0, out=x)))
    return odds.reshape(len(features), -1)[:, : grid.bands]


def _convolved(values: np.ndarray, taps: np.ndarray, frames: int, steps: int) -> np.ndarray:
    """Three taps, so many frames and tokens apart, with zeros beyond the ends."""
    before, here, after = (values.reshape(-1, values.shape[2]) @ taps.reshape(3, values.shape[2], -1)).reshape(
        3, *values.shape[:2], -1
    )
    earlier, later = np.s_[: -frames or None, : -steps or None], np.s_[frames:, steps:]
    here[later] += before[earlier]
    here[earlier] += after[later]
    return here


@functools.cache
def _weights() -> dict[str, np.ndarray]:
    return load_weights(WEIGHTS)
