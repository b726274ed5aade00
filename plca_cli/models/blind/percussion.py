"""The last word on each cell of `--percussive`: a perceptron weighs PLCA's estimates against the cell's surroundings.

An atom holds a little of whatever tends to sound with it, and knows nothing of one hit's own shape. The spectrogram
does: drums are brief and broad, as in harmonic-percussive separation by medians. `training/percussion.py` fits it.
"""

import functools
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from ...dsp.grid import Grid
from ...dsp.smoothing import running_median
from ..masknet.weights import load_weights
from .network import Array
from .pieces import registers

WEIGHTS = Path(__file__).with_name("percussion.npz")
LAGS = -4, -2, -1, 1, 2, 4  # frames
NEIGHBOURS = -2, -1, 1, 2  # bands
PARTIAL_BANDS = 9  # a median over so many removes a partial
REACH = max(LAGS)
FAINT = np.float32(1e-4)  # beside the features, which are of the order of one


def cues(grid: Grid, features: np.ndarray, estimates: np.ndarray) -> np.ndarray:
    """Kinds by frames by bands, all of them ratios. The first is PLCA's log-odds for the drums."""

    def moved(values: np.ndarray, steps: int, axis: int = 0) -> np.ndarray:
        return values.take(np.arange(values.shape[axis]) + steps, axis, mode="clip")

    levels, (drums, rest) = features / grid.widths + FAINT, estimates / grid.widths + FAINT
    lasting, broad = running_median(levels, 2 * REACH + 1), running_median(levels.T, PARTIAL_BANDS).T
    here, broad, lasting, both, drums, rest = np.log([levels, broad, lasting, drums + rest, drums, rest])
    odds, in_registers = drums - rest, registers(grid.hz)
    around = np.log(np.array([features, *estimates]) @ in_registers.T + FAINT) @ in_registers
    whole = np.log(np.array([features, *estimates]).sum(2, keepdims=True) + FAINT) + np.zeros_like(here)
    maps = [odds, both - here, broad - here, lasting - here, around[1] - around[2], whole[1] - whole[2]]
    maps += [around[0] - here, whole[0] - around[0], around[0] - around[1], np.log(grid.hz / 500 + 0.04) + 0 * here]
    maps += [moved(values, lag) - values for lag in LAGS for values in (here, broad)]
    maps += [moved(values, lag) - values for lag in LAGS[1:-1] for values in (odds, around[0])]
    maps += [moved(values, step, 1) - values for step in NEIGHBOURS for values in (here, odds)]
    values = np.array(maps, np.float32)
    return values.clip(-8, 8, out=values)


def forward(weights: Mapping[str, Array], values: Array) -> Array:
    """From cells by cues to log-odds, in NumPy or PyTorch."""
    state = values
    for layer in "first", "second":
        state = (state @ weights[layer] + weights[f"{layer}_bias"]).clip(0)
    return (state @ weights["last"] + weights["last_bias"])[:, 0] + values[:, 0]


def drum_odds(grid: Grid, features: np.ndarray, estimates: np.ndarray) -> np.ndarray:
    values = cues(grid, features, estimates)
    return forward(_weights(), values.reshape(len(values), -1).T).reshape(features.shape)


@functools.cache
def _weights() -> dict[str, np.ndarray]:
    return load_weights(WEIGHTS)
