"""Training the discriminator."""

import functools

import numpy as np

from ....dsp.grid import Grid
from ....native.arrays import aligned_zeros
from ....native.learning import adam_step
from .mixing import Examples, Mixer
from .network import Discriminator, Features, FrontEnd
from .perceptron import Perceptron

MOST_SOURCES = 6
HIDDEN = (128, 384)
BATCH, LEARNING_RATE = 256, 1e-2
STANDARDISING_ROWS = 1024


def trained_discriminator(
    sources: tuple[Examples, ...], grid: Grid, bands: int, steps: int, seed: int
) -> Discriminator | None:
    """For the lowest `bands` of a grid. None where there is nothing to tell apart, or too much."""
    if not 2 <= len(sources) <= MOST_SOURCES:
        return None
    return _trained(sources, tuple(grid.hz[:bands]), tuple(grid.widths[:bands]), steps, seed)


@functools.lru_cache(maxsize=4)
def _trained(
    sources: tuple[Examples, ...], hz: tuple[float, ...], widths: tuple[float, ...], steps: int, seed: int
) -> Discriminator:
    """The files of a batch share one network for each sample rate."""
    random = np.random.default_rng(seed)
    front_end = FrontEnd(np.array(hz), np.array(widths, np.float32))
    mixer = Mixer(sources, front_end)
    stacks, parts = mixer.draw(STANDARDISING_ROWS, random)
    importance = np.sqrt(front_end.widths)
    importance /= (np.sqrt(parts.sum(1)) * importance).mean()
    perceptron = Perceptron([stacks.shape[1], *HIDDEN], len(sources), front_end.bands, random)
    network = Discriminator(front_end, Features.of(front_end, stacks), perceptron)
    _optimise(network, mixer, importance, steps, random)
    return network


def _optimise(
    network: Discriminator, mixer: Mixer, importance: np.ndarray, steps: int, random: np.random.Generator
) -> None:
    """Adam: m ← 0.9 m + g,  v ← 0.99 v + g²,  w ← w - rate m / √v, at a rate that falls to zero in the second half."""
    weights = network.perceptron.weights
    gradient, means, squares = aligned_zeros(3, len(weights))
    for step in range(steps):
        stacks, parts = mixer.draw(BATCH, random)
        network.perceptron.gradient(network.features(stacks), parts, importance, gradient)
        rate = LEARNING_RATE * min(1, 2 - 2 * step / steps) * (1 - 0.99 ** (step + 1)) ** 0.5
        adam_step(gradient, rate, means, squares, weights)
