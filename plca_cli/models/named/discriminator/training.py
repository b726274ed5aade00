"""Training the discriminator."""

import functools
from itertools import chain
from pathlib import Path

import numpy as np

from ....dsp.grid import Grid
from ....native.learning import adam_step
from ....native.memo import remembered
from ....native.threads import ordered_map
from .mixing import Examples, Mixer
from .network import Discriminator, FrontEnd
from .perceptron import Perceptron

MOST_SOURCES = 6
HIDDEN = (256, 256)
HALF_BATCH, LEARNING_RATE = 128, 6e-3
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
    """The files of a batch share one network for each sample rate, and later runs with the same sounds reuse it."""
    random = np.random.default_rng(seed)
    front_end = FrontEnd(np.array(hz), np.array(widths, np.float32))
    mixer = Mixer(sources, front_end)
    features = front_end.features(mixer.draw(STANDARDISING_ROWS, random).powers)
    perceptron = Perceptron([features.shape[1], *HIDDEN], len(sources), len(front_end.hz), random)
    network = Discriminator(front_end, features.mean(0), 1 / (features.std(0) + np.float32(0.3)), perceptron)

    def optimised() -> bytes:
        _optimise(network, mixer, steps, random.spawn(2))
        return perceptron.weights.tobytes()

    code = (path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
    material = (array.tobytes() for pool in mixer.pools for array in pool)
    ingredients = chain([repr((hz, widths, steps, seed)).encode()], code, material)
    perceptron.weights[:] = np.frombuffer(remembered(ingredients, optimised), np.float32)
    return network


def _optimise(network: Discriminator, mixer: Mixer, steps: int, randoms: list[np.random.Generator]) -> None:
    """Adam: m ← 0.9 m + g,  v ← 0.99 v + g²,  w ← w - rate m / √v, at a rate that falls to zero.

    A batch is two fixed halves, so that one thread and two give the same weights.
    """
    weights = network.perceptron.weights
    gradients, (means, squares) = np.zeros((2, 2, len(weights)), np.float32)

    def differentiate(half: int) -> None:
        powers, targets, importance = mixer.draw(HALF_BATCH, randoms[half])
        network.perceptron.gradient(network.inputs(powers), targets, importance, gradients[half])

    for step in range(steps):
        list(ordered_map(differentiate, range(2)))
        rate = LEARNING_RATE * (1 - step / steps) * (1 - 0.99 ** (step + 1)) ** 0.5
        adam_step(gradients, rate, means, squares, weights)
