"""A second opinion on who owns each band.

Dictionaries are learned apart, so none knows what sets its sound off from the others. The referee is a small network,
trained on the spot on random mixtures of the dictionaries' own example frames, that learns only that.
"""

import functools
from itertools import pairwise

import numpy as np

from ..dsp.grid import Grid
from ..dsp.smoothing import running_mean
from ..native.loader import call
from ..native.threads import ordered_map
from .dictionary import LearnedSound

MOST_SOURCES, MOST_BANDS = 6, 180  # about 3 kHz by default: where nearly all the energy is contested
SPAN, HIDDEN = 3, (256, 256)
STEPS, HALF_BATCH, RATE = 300, 128, 6e-3
SEMITONES = (-1, -0.5, 0, 0.5, 1)  # the examples are also heard transposed
GAIN_SPREAD = 0.5  # and at random levels, in nats of power
ROUGHNESS = 0.4  # and not quite adding in power, as sounds of unknown phase do not
CONTRAST, CONTRAST_BANDS = 0.55, 15  # how much of the spectral envelope is taken out


def trained_referee(sounds: tuple[LearnedSound, ...], grid: Grid, bands: int, seed: int) -> "Referee | None":
    """None where there is nothing to decide, or too much."""
    if not 2 <= len(sounds) <= MOST_SOURCES:
        return None
    bands = min(bands, MOST_BANDS)
    return _trained(sounds, tuple(grid.hz[:bands]), tuple(grid.widths[:bands]), seed)


@functools.lru_cache(maxsize=1)
def _trained(
    sounds: tuple[LearnedSound, ...], hz: tuple[float, ...], widths: tuple[float, ...], seed: int
) -> "Referee":
    """The files of a batch share one referee."""
    return Referee(sounds, np.array(hz), np.array(widths, np.float32), seed)


class Referee:
    def __init__(self, sounds: tuple[LearnedSound, ...], hz: np.ndarray, widths: np.ndarray, seed: int) -> None:
        self.bands, self._sources, self._widths = len(hz), len(sounds), widths
        identity = np.eye(self.bands, dtype=np.float32)
        self._contrast = identity - np.float32(CONTRAST) * running_mean(identity, CONTRAST_BANDS)
        random = np.random.default_rng(seed)
        mixer = _Mixer([sound.magnitudes(hz * 2 ** (np.c_[list(SEMITONES)] / -12)) for sound in sounds], widths, random)

        heard = self._describe(mixer.draw(1024, random)[0])
        self._centre, self._scale = heard.mean(0), 1 / (heard.std(0) + np.float32(0.3))
        self._shapes = [
            (inputs + 1, outputs) for inputs, outputs in pairwise([heard.shape[1], *HIDDEN, len(sounds) * self.bands])
        ]
        self._values = np.zeros(sum(rows * columns for rows, columns in self._shapes), np.float32)
        self._layers = self._as_layers(self._values)
        for layer in self._layers[:-1]:
            layer[:-1] = random.standard_normal(layer[:-1].shape, np.float32) / len(layer) ** 0.5
        self._train(mixer, random.spawn(2))

    def shares(self, magnitudes: np.ndarray) -> np.ndarray:
        """Sources by frames by the lowest `bands`: each source's share of the power."""
        padded = np.pad(magnitudes[:, : self.bands], ((SPAN // 2, SPAN // 2), (0, 0)))
        stacks = padded[np.arange(len(magnitudes))[:, None] + np.arange(SPAN)]
        stacks /= stacks.max((1, 2), keepdims=True) + np.float32(1e-30)
        return self._forward(np.square(stacks))[1].swapaxes(0, 1)

    def _describe(self, powers: np.ndarray) -> np.ndarray:
        """Log spectra that are free of level, and mostly of envelope."""
        roots = np.sqrt(np.sqrt(powers * self._widths))
        roots /= roots.mean((1, 2), keepdims=True) + np.float32(1e-30)
        return (np.log(roots + np.float32(0.3)).reshape(-1, self.bands) @ self._contrast).reshape(len(powers), -1)

    def _forward(self, powers: np.ndarray) -> tuple[list[np.ndarray], np.ndarray]:
        """The input of each layer, and the shares: stacks by sources by bands. A layer's last row is its bias."""
        inputs = [(self._describe(powers) - self._centre) * self._scale]
        for layer in self._layers[:-1]:
            inputs.append(np.maximum(inputs[-1] @ layer[:-1] + layer[-1], 0))
        odds = np.exp(np.clip(inputs[-1] @ self._layers[-1][:-1] + self._layers[-1][-1], -20, 20))
        odds = odds.reshape(len(powers), self._sources, self.bands)
        return inputs, odds / odds.sum(1, keepdims=True)

    def _train(self, mixer: "_Mixer", randoms: list[np.random.Generator]) -> None:
        """Adam on the cross-entropy with the true shares. Each batch is two fixed halves, so that two threads can work."""
        slopes, (means, squares) = np.zeros((2, 2, len(self._values)), np.float32)

        def find_slopes(half: int) -> None:
            powers, truth, importance = mixer.draw(HALF_BATCH, randoms[half])
            inputs, guess = self._forward(powers)
            error = ((guess - truth) * importance).reshape(HALF_BATCH, -1)
            for depth, slope in reversed(list(enumerate(self._as_layers(slopes[half])))):
                np.matmul(inputs[depth].T, error, out=slope[:-1])
                slope[-1] = error.sum(0)
                if depth:
                    error = (error @ self._layers[depth][:-1].T) * (inputs[depth] > 0)

        for step in range(STEPS):
            list(ordered_map(find_slopes, range(2)))
            rate = RATE * (1 - step / STEPS) * (1 - 0.99 ** (step + 1)) ** 0.5
            call("adam", slopes, rate, means, squares, self._values)

    def _as_layers(self, flat: np.ndarray) -> list[np.ndarray]:
        parts = np.split(flat, np.cumsum([rows * columns for rows, columns in self._shapes])[:-1])
        return [part.reshape(shape) for part, shape in zip(parts, self._shapes, strict=True)]


class _Mixer:
    """Random mixtures of examples, each of which is frames by transpositions by bands."""

    def __init__(self, examples: list[np.ndarray], widths: np.ndarray, random: np.random.Generator) -> None:
        self._widths, self._pools = widths, []
        for magnitudes in examples:
            powers = np.square(magnitudes / (magnitudes.max() or 1)).swapaxes(0, 1).reshape(-1, len(widths))
            powers = np.pad(powers / ((powers @ widths).mean() or 1), ((SPAN // 2, SPAN // 2), (0, 0)))
            self._pools.append(powers + np.float32(1e-12))
        noise = random.standard_normal((1024 + 1024, SPAN, len(widths)), np.float32)
        self._roughness = np.exp(ROUGHNESS * noise / np.sqrt(widths))

    def draw(self, count: int, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Stacks of mixed power; the true shares of their middle frames; and how much each of those bands matters."""
        rows = [random.integers(len(pool) - SPAN + 1, size=(count, 1)) + np.arange(SPAN) for pool in self._pools]
        parts = np.array([pool[picked] for pool, picked in zip(self._pools, rows, strict=True)])
        parts *= np.exp(GAIN_SPREAD * random.standard_normal((len(parts), count, 1, 1), np.float32))
        mixture = parts.sum(0)
        middle = mixture[:, SPAN // 2]
        importance = np.sqrt(middle) * self._widths
        first = random.integers(len(self._roughness) - count)
        truth = (parts[:, :, SPAN // 2] / middle).swapaxes(0, 1)
        return mixture * self._roughness[first : first + count], truth, (importance / importance.mean())[:, None]
