"""One pass of PLCA and the mask network over some frames."""

from typing import NamedTuple

import numpy as np

from ...dsp.grid import Grid
from ...dsp.masks import logistic
from ..masknet.design import DENOISING
from ..masknet.network import trained_network
from . import inputs as shown
from .example import NoiseExample
from .shapes import generic_atoms

CONTEXT = shown.CONTEXT + DENOISING.reach


class Heard(NamedTuple):
    """A row for every frame. One that was not needed, or lacks its `CONTEXT`, may be all wanted and have no speech."""

    mask: np.ndarray  # of the wanted sound, by bands
    speech_odds: np.ndarray  # that somebody speaks nearby; they mean nothing if there is an example
    activations: np.ndarray


def listen(
    grid: Grid, magnitudes: np.ndarray, example: NoiseExample | None, needed: np.ndarray, mask_power: float | None
) -> Heard:
    """Over each run of frames that are `needed`. The log-odds are scaled by `mask_power` / 2."""
    frames, atoms = len(magnitudes), len(generic_atoms(grid)) + (len(example.atoms) if example else 0)
    heard = Heard(np.ones_like(magnitudes), np.full(frames, -np.inf), np.zeros((frames, atoms), np.float32))
    for own in _runs(CONTEXT + np.flatnonzero(needed[CONTEXT:-CONTEXT])):
        around, reach = magnitudes[own.start - CONTEXT : own.stop + CONTEXT], DENOISING.reach
        maps, profiles, activations = shown.inputs(grid, around, example, slice(shown.CONTEXT, -shown.CONTEXT))
        odds, heard.speech_odds[own] = trained_network(DENOISING)(maps, profiles)
        heard.mask[own] = logistic(odds * np.float32((mask_power or 2) / 2))
        heard.activations[own] = activations[reach:-reach]
    return heard


def _runs(rows: np.ndarray) -> list[slice]:
    """A gap that would cost less than two more margins is bridged."""
    runs = np.split(rows, np.flatnonzero(np.diff(rows) > CONTEXT) + 1)
    return [slice(run[0], run[-1] + 1) for run in runs if len(run)]
