"""What the mask network is shown, in training and in use. Every level is a ratio, to an example or to what is near."""

from typing import NamedTuple

import numpy as np

from ...dsp.grid import Grid
from ...dsp.smoothing import running_mean, running_opening
from ...em.frames import Frames
from ...em.problem import Problem
from ...em.solver import Schedule, solve
from ..masknet.design import DENOISING
from .example import NoiseExample, quanta
from .shapes import COMBS, generic_atoms

LEVEL_FRAMES, FLOOR_FRAMES, STEADYING_FRAMES, NOTE_FRAMES = 91, 45, 5, 15
CONTEXT = LEVEL_FRAMES // 2 + STEADYING_FRAMES // 2 + FLOOR_FRAMES - 1
INFERENCE = Schedule(8, overshoot=0.5, measure=False)
DEPTH = np.float32(2e-5)  # of the local level: whatever is fainter counts as this
SILENCE = np.float32(1e-15)


class Inputs(NamedTuple):
    maps: np.ndarray  # by frames by bands
    profiles: np.ndarray  # by bands: what holds for every frame
    activations: np.ndarray  # of PLCA's atoms: the example's, then the generic ones


def inputs(grid: Grid, magnitudes: np.ndarray, example: NoiseExample | None, rows: slice = slice(None)) -> Inputs:
    """For these rows of `magnitudes`, frames by bands. With no example, all that would come from one is zero.

    0, 1  the mixture against its local level, as a logarithm and as a root
    2, 8  its rise over its local floor, and over its own RMS in a quarter of a second
    3-5   its rise over the example's RMS, over its median, and over PLCA's estimate of the noise
    6, 7  the shares of PLCA's model that the noise's atoms hold, and the harmonic ones

    The profiles are a one, and the example's spectrum, peakiness and quantiles.
    """
    level = np.sqrt(running_mean(np.square(magnitudes) @ grid.widths, LEVEL_FRAMES))[:, None] + SILENCE
    relative = magnitudes / level + DEPTH
    floor = np.log(running_opening(running_mean(relative, STEADYING_FRAMES), FLOOR_FRAMES)[rows])
    held = np.log(running_mean(np.square(relative), NOTE_FRAMES)[rows]) / 2
    level, relative = level[rows], relative[rows]

    maps = np.zeros((DENOISING.maps, *relative.shape), np.float32)
    profiles, logs = np.zeros((DENOISING.profiles, grid.bands), np.float32), np.log(relative)
    maps[0], maps[1] = (logs + 5) / 2, 4 * np.sqrt(relative) - 0.5
    maps[2], maps[8] = _limited(logs - floor), np.maximum(logs - held + 0.4, -3)

    noise_atoms = example.atoms if example else np.zeros((0, grid.bands), np.float32)
    frames, atoms = Frames.of(quanta(grid, relative)), np.vstack([noise_atoms, generic_atoms(grid)])
    activations = solve(Problem(frames, atoms, frozen=True), INFERENCE).activations
    counts, cuts = activations * frames.totals.astype(np.float32)[:, None], [len(noise_atoms), len(noise_atoms) + COMBS]
    noise, harmonic, broad = map(np.matmul, np.split(counts, cuts, 1), np.split(atoms, cuts))
    model = noise + harmonic + broad + DEPTH
    maps[7] = 3 * harmonic / model - 1
    if example is None:
        return Inputs(maps, profiles, activations)

    absolute = logs + np.log(level)
    maps[3], maps[4] = _limited(absolute - np.log(example.rms)), _limited(absolute - np.log(example.median))
    maps[5], maps[6] = _limited(np.log(frames.features / (noise + DEPTH))), 3 * noise / model - 1
    profiles[0], profiles[1] = 1, (np.log(example.rms / example.rms.max()) + 3) / 2
    profiles[2], profiles[3:] = 6 * example.peakiness - 1, _limited(2 * np.log(example.quantiles / example.rms))
    return Inputs(maps, profiles, activations)


def _limited(log_ratios: np.ndarray) -> np.ndarray:
    """About ±70 dB, on a scale of about one."""
    return np.clip(log_ratios, -8, 8) / 2
