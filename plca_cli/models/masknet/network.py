"""The mask network, as users run it. `training/network.py` is its twin in PyTorch; training checks the two agree.

Each `PATCH` bands of a frame become a token of 64 channels. Six residual blocks convolve the tokens over time, at
several dilations, and over frequency; after every second block a dense layer sees all of a frame's tokens at once, and
so its harmonics. The number of tokens follows the sample rate. Nothing recurs, so the reach in time is fixed.
"""

import functools
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from ...native.layers import FEWEST_FRAMES, activate, convolved
from .design import MIXING_AFTER, PATCH, Design
from .weights import load_weights


class LogOdds(NamedTuple):
    mask: np.ndarray  # that the sound is wanted, frames by bands
    speech: np.ndarray  # that somebody speaks within half a second, for each frame


class MaskNetwork:
    def __init__(self, design: Design, weights: Mapping[str, np.ndarray]) -> None:
        self._design, self._weights = design, weights

    def __call__(self, maps: np.ndarray, profiles: np.ndarray) -> LogOdds:
        """From maps by frames by bands, and profiles by bands, for all but the frames of its reach at each end."""
        reach = self._design.reach
        frames, bands = maps.shape[1] - 2 * reach, maps.shape[2]
        tokens = _tokens(
            np.pad(maps, ((0, 0), (0, FEWEST_FRAMES - frames), (0, 0))) if frames < FEWEST_FRAMES else maps
        )
        x = self._dense("encoder", tokens, self._condition(_tokens(profiles[:, None])))
        for block, dilation in enumerate(self._design.dilations):
            x = self._block(block, dilation, x)
            if block in MIXING_AFTER:
                x, whole = self._mixed(block, x)

        terms = self._dense("decoder", x)[:, :frames].reshape(len(x), frames, -1, PATCH)
        offset, *slopes = terms.transpose(2, 1, 0, 3).reshape(-1, frames, len(x) * PATCH)[..., :bands]
        gated = maps[self._design.gated_maps, reach:-reach]
        whole = whole[(len(whole) - x.shape[1]) // 2 :][:frames]
        speech = whole @ self._weights["speech"] + self._weights["speech_bias"]
        return LogOdds(offset + sum(map(np.multiply, slopes, gated)), speech[:, 0])

    def _condition(self, profiles: np.ndarray) -> np.ndarray:
        """What the example adds to each token, from its own bands and from all."""
        weights, own = self._weights, np.minimum(np.arange(len(profiles)), self._design.tokens - 1)
        hidden = np.maximum(profiles @ weights["profile"][own] + weights["profile_bias"][own], 0)[:, 0]
        both = np.hstack([hidden, np.broadcast_to(hidden[: self._design.tokens].mean(0), hidden.shape)])
        return both @ weights["condition"] + weights["condition_bias"] + weights["encoder_bias"][own, 0]

    def _block(self, block: int, dilation: int, x: np.ndarray) -> np.ndarray:
        """x + frequency(relu(standardised time(x)))."""
        own, lags = np.c_[: len(x)], np.arange(3)
        hidden = activate(convolved(x, *self._taps(f"time{block}"), own.repeat(3, 1), dilation * lags))
        neighbours = np.where(own + lags <= len(x), own + lags - 1, -1)
        return convolved(hidden, *self._taps(f"frequency{block}"), neighbours, 0 * lags, residual=x)

    def _mixed(self, block: int, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The tokens once they have all heard of each other, and the dense layer's values for each frame."""
        weights, narrow = self._weights, self._dense(f"narrow{block}", x[: self._design.tokens])
        count, _, width = narrow.shape
        numbers, gather = (
            np.arange(count),
            weights[f"gather{block}"].reshape(1, self._design.tokens, width, -1)[:, :count],
        )
        whole = activate(convolved(narrow, gather, weights[f"gather{block}_bias"][None], numbers[None], 0 * numbers))
        scatter = weights[f"scatter{block}"].reshape(1, -1, self._design.tokens, width).transpose(2, 0, 1, 3)
        bias = weights[f"scatter{block}_bias"].reshape(self._design.tokens, width)
        parts = convolved(whole, scatter, bias, np.zeros((len(x), 1), np.int64), np.zeros(1, np.int64))
        return self._dense(f"widen{block}", parts, residual=x), whole[0]

    def _dense(
        self, name: str, x: np.ndarray, bias: np.ndarray | None = None, residual: np.ndarray | None = None
    ) -> np.ndarray:
        weights = self._weights[name]
        bias = self._weights[f"{name}_bias"].reshape(-1, weights.shape[-1]) if bias is None else bias
        by_token = weights.reshape(-1, 1, *weights.shape[-2:])
        return convolved(x, by_token, bias, np.c_[: len(x)], np.zeros(1, np.int64), residual=residual)

    def _taps(self, name: str) -> tuple[np.ndarray, np.ndarray]:
        bias = self._weights[f"{name}_bias"]
        return self._weights[name].reshape(1, 3, -1, len(bias)), bias[None]


@functools.cache
def trained_network(design: Design) -> MaskNetwork:
    return MaskNetwork(design, load_weights(design.weights))


def _tokens(maps: np.ndarray) -> np.ndarray:
    """Tokens by frames by the values of a token's bands."""
    count, frames, bands = maps.shape
    patches = np.pad(maps, ((0, 0), (0, 0), (0, -bands % PATCH))).reshape(count, frames, -1, PATCH)
    return patches.transpose(2, 1, 0, 3).reshape(-1, frames, count * PATCH)
