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
    """From the first frame that is `needed` to the last. The log-odds are scaled by `mask_power` / 2."""
    frames, atoms = len(magnitudes), len(generic_atoms(grid)) + (len(example.atoms) if example else 0)
    heard = Heard(np.ones_like(magnitudes), np.full(frames, -np.inf), np.zeros((frames, atoms), np.float32))
    if len(rows := np.flatnonzero(needed[CONTEXT:-CONTEXT])):
        own, around = slice(rows[0] + CONTEXT, rows[-1] + 1 + CONTEXT), slice(rows[0], rows[-1] + 1 + 2 * CONTEXT)
        maps, profiles, heard.activations[around] = shown.inputs(grid, magnitudes[around], example)
        odds, heard.speech_odds[own] = trained_network(DENOISING)(maps[:, shown.CONTEXT : -shown.CONTEXT], profiles)
        heard.mask[own] = logistic(odds * np.float32((mask_power or 2) / 2))
    return heard
