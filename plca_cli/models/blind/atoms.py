"""The fit that a blind run starts from: more atoms than there are stems, each a few frames long."""

import numpy as np

from ...dsp.grid import Grid
from ...em.problem import Problem
from ...em.solver import MOMENTUM, Schedule, fitting, solve
from ...em.starts import random_spectra
from ...native.arrays import normalised
from ...settings import Settings
from ..features import Features, typical_level
from ..sample import Sample
from .pieces import Pieces

EXPONENT, WIDTH_POWER = 1.3, 0.9
ATOMS, SPAN = 32, 4
FITTED_STACKS = 1500
BLUR = 0.2  # of the average stack, in an atom's start
LEARNING = Schedule(36, MOMENTUM, overshoot=0.5, tolerance=2e-3)
INFERENCE = Schedule(3, MOMENTUM, overshoot=1, measure=False)


def fit_atoms(grid: Grid, sample: Sample, k: int, settings: Settings) -> tuple[Features, Pieces]:
    """Plain PLCA on some of the stacks, which overlap. Atoms start as stacks, blurred with the average."""
    features = Features(EXPONENT, grid.widths**WIDTH_POWER, np.ones(SPAN), typical_level(sample.magnitudes))
    frames = sample.stacked(features(sample.magnitudes), features.taper)
    random, thinned = np.random.default_rng(settings.seed), frames[:: len(frames) // FITTED_STACKS + 1]
    picks = frames[random.choice(len(frames), k)].stacks() / np.float32(frames.totals.mean() or 1)
    start = normalised(picks + BLUR * random_spectra(frames, k, random))
    learned = solve(Problem(thinned, start), fitting(settings, LEARNING))
    inferred = solve(Problem(frames, learned.spectra, frozen=True), INFERENCE)  # as rendering will see them
    return features, Pieces(grid, sample, frames, learned._replace(activations=inferred.activations))
