"""From the leakage model's estimates to masks."""

import functools
import json
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...dsp.masks import logistic
from ...dsp.smoothing import running_mean
from ...settings import Settings
from .leakage import TINY, Leakage

WEIGHTS = Path(__file__).with_name("mask.json")  # from training/reference_mask.py
OVER = 1.5  # times the expected power that is taken off, since the true power scatters round it
BANDS_AT_ONCE = 16  # few enough for the hidden layer to stay in the cache


class Remainder(NamedTuple):
    """Powers, bands by frames, after subtraction."""

    power: np.ndarray
    leak: np.ndarray  # the part that is expected to be the other sources'
    tone: np.ndarray  # and the room's, which is the same in every frame
    subtracted: np.ndarray
    quiet: np.ndarray  # the prior that a frame has no own sound
    leakage: Leakage

    def own_share(self) -> np.ndarray:
        """The Wiener filter for the own sound alone, as the other microphones need it."""
        own, foreign = self._own_and_foreign()
        return own / (own + foreign)

    def wiener_share(self) -> np.ndarray:
        """The Wiener filter for the own sound and the room tone."""
        own, foreign = self._own_and_foreign()
        return np.maximum(1 - self.leak / (own + foreign), self.least_share())

    def network_share(self) -> np.ndarray:
        """The mask for the same, from a perceptron of one hidden layer."""
        hidden, bias, output, offset = _weights()
        features, odds = self.features(), np.empty_like(self.power)
        for start in range(0, len(odds), BANDS_AT_ONCE):
            rows = slice(start, start + BANDS_AT_ONCE)
            layer = hidden @ features[:, rows].reshape(len(features), -1)
            layer += bias[:, None]
            odds[rows] = (output @ np.maximum(layer, 0, out=layer) + offset).reshape(odds[rows].shape)
        return np.maximum(logistic(odds), self.least_share())

    def least_share(self) -> np.ndarray:
        """What leaves a pause at the level of its room tone. Where nothing leaks it is 1."""
        return np.sqrt((self.tone + TINY) / (self.tone + TINY + self.leak))

    def features(self) -> np.ndarray:
        """By bands by frames. All are ratios, so that neither the level nor the kind of sound enters."""
        pooled, spread = self.leakage.pooled, self.leakage.spread
        foreign = self.leak + self.tone
        coarse = _ratio(pooled(self.power), pooled(foreign))
        frame, likeness = coarse.mean(0), running_mean(self._likeness(), 5)
        features = [
            _ratio(self.power, foreign),
            _ratio(nearby(self.power), nearby(foreign)),
            _ratio(self.leak, self.tone),
            _ratio(self.leak, self.subtracted + self.leak),
            _ratio(self.subtracted, self.power),
            spread(coarse),
            spread(nearby(coarse)),
            frame,
            running_mean(frame, 7),
            likeness,
            np.quantile(likeness, 0.9),
            self.quiet,
        ]
        return np.stack(np.broadcast_arrays(*features), dtype=np.float32)

    def _own_and_foreign(self) -> tuple[np.ndarray, np.ndarray]:
        foreign = self.leak + (self.tone + TINY)
        return np.maximum((self.power + nearby(self.power)) / 2 - np.float32(OVER) * foreign, 0), foreign

    def _likeness(self) -> np.ndarray:
        """In each frame, how the power's fine structure correlates with the leak's. If none is there, it does not."""
        power, leak = (np.log(one + (np.float32(0.1) * self.tone + TINY)) for one in (self.power, self.leak))
        for logs in power, leak:
            logs -= self.leakage.spread(self.leakage.pooled(logs))
            logs -= logs.mean(1, keepdims=True)
        both, one, other = (np.einsum("ft,ft->t", *pair) for pair in ((power, leak), (power, power), (leak, leak)))
        return 2 * both / np.sqrt((one + 1) * (other + 1))


Mask = Callable[[Remainder], np.ndarray]  # the share of it that the microphone keeps


def chosen_mask(settings: Settings) -> Mask:
    return Remainder.wiener_share if settings.mask == "wiener" else Remainder.network_share


def nearby(power: np.ndarray) -> np.ndarray:
    """The mean over three frames and three bands."""
    along = power.copy()
    along[:, 1:] += power[:, :-1]
    along[:, :-1] += power[:, 1:]
    out = along.copy()
    out[1:] += along[:-1]
    out[:-1] += along[1:]
    out *= np.float32(1 / 9)
    return out


def _ratio(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """In units of 20 dB, up to 40 dB either way."""
    ratio = (one + TINY) / (other + TINY + one * np.float32(1e-4))
    return np.log(ratio + np.float32(1e-4)) * np.float32(0.5 / np.log(10))


@functools.cache
def _weights() -> list[np.ndarray]:
    return [np.array(values, np.float32) for values in json.loads(WEIGHTS.read_text()).values()]
