"""The mask network, as users run it. `training/network.py` is its twin in PyTorch; training checks the two agree.

Each `PATCH` bands of a frame become a token of 64 channels. Six residual blocks convolve the tokens over time, at
several dilations, and over frequency; after every second block a dense layer sees all of a frame's tokens at once, and
so its harmonics. The number of tokens follows the sample rate. Nothing recurs, so the reach in time is fixed.
"""

import functools
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from ...native.arrays import aligned_empty, dense
from ...native.layers import Layer, Tokens, gated_sums
from .design import MIXING_AFTER, PATCH, Design
from .weights import load_weights

MIXING = "narrow", "gather", "scatter", "widen"


class LogOdds(NamedTuple):
    mask: np.ndarray  # that the sound is wanted, frames by bands
    speech: np.ndarray  # that somebody speaks within half a second, for each frame


class MaskNetwork:
    def __init__(self, design: Design, weights: Mapping[str, np.ndarray]) -> None:
        self._design, self._weights = design, weights
        self._layers = {
            name: Layer.of(self._by_token_and_tap(name), weights[f"{name}_bias"])
            for name in weights
            if not name.endswith("_bias") and name not in ("profile", "condition", "speech")
        }

    def __call__(self, maps: np.ndarray, profiles: np.ndarray) -> LogOdds:
        """From maps by frames by bands, and profiles by bands, for all but the frames of its reach at each end."""
        layers, maps = self._layers, dense(maps)
        x, bias = Tokens.of(maps), self._condition(_patches(profiles))
        stream = x.room(bias.shape[1])  # x as floats, to which each block adds
        x = layers["encoder"]._replace(bias=dense(bias))(x, floats=stream)
        for block, dilation in enumerate(self._design.dilations):
            x = self._block(block, dilation, x, stream)
            if block in MIXING_AFTER:
                x, whole = self._mixed(block, x, stream)

        terms = x.room(layers["decoder"].bias.shape[1])
        layers["decoder"](x, floats=terms, packed=False)
        whole = whole[:, (whole.shape[1] - x.frames) // 2 :][:, : x.frames]
        speech = self._weights["speech"][:, 0] @ whole + self._weights["speech_bias"]
        return LogOdds(gated_sums(terms, maps, self._design.gated_maps, x.frames), speech)

    def _condition(self, profiles: np.ndarray) -> np.ndarray:
        """What the example adds to each token, from its own bands and from all."""
        weights, own = self._weights, np.minimum(np.arange(len(profiles)), self._design.tokens - 1)
        hidden = np.maximum(profiles @ weights["profile"][own] + weights["profile_bias"][own], 0)[:, 0]
        both = np.hstack([hidden, np.broadcast_to(hidden[: self._design.tokens].mean(0), hidden.shape)])
        return both @ weights["condition"] + weights["condition_bias"] + weights["encoder_bias"][own, 0]

    def _block(self, block: int, dilation: int, x: Tokens, stream: np.ndarray) -> Tokens:
        """x + frequency(relu(standardised time(x)))."""
        hidden = self._layers[f"time{block}"](x, lags=dilation * np.arange(3), activated=True)
        neighbours = np.c_[: len(stream)] + np.arange(-1, 2)
        neighbours[-1, -1] = -1
        return self._layers[f"frequency{block}"](hidden, neighbours, floats=stream, residual_lag=dilation)

    def _mixed(self, block: int, x: Tokens, stream: np.ndarray) -> tuple[Tokens, np.ndarray]:
        """The tokens once they have all heard of each other, and the dense layer's values by frames."""
        narrow, gather, scatter, widen = (self._layers[f"{name}{block}"] for name in MIXING)
        heard, own = np.arange(self._design.tokens), x._replace(words=x.words[: self._design.tokens])
        floats = aligned_empty(1, self._design.width, stream.shape[2])
        whole = gather(narrow(own), np.where(heard < len(stream), heard, -1)[None], activated=True, floats=floats)
        parts = scatter(whole, np.zeros((len(stream), 1), np.int64))
        return widen(parts, floats=stream, residual_lag=0), floats[0, :, : x.frames]

    def _by_token_and_tap(self, name: str) -> np.ndarray:
        weights, tokens = self._weights[name], self._design.tokens
        inputs, outputs = weights.shape[-2:]
        if name.startswith("scatter"):
            return weights.reshape(1, inputs, tokens, -1).transpose(2, 0, 1, 3)
        taps = tokens if name.startswith("gather") else 3 if name.startswith(("time", "frequency")) else 1
        return weights.reshape(-1, taps, inputs // taps, outputs)


@functools.cache
def trained_network(design: Design) -> MaskNetwork:
    return MaskNetwork(design, load_weights(design.weights))


def _patches(profiles: np.ndarray) -> np.ndarray:
    """Tokens by one by the values of a token's bands."""
    padded = np.pad(profiles, ((0, 0), (0, -profiles.shape[1] % PATCH)))
    return padded.reshape(len(profiles), -1, PATCH).swapaxes(0, 1).reshape(-1, 1, len(profiles) * PATCH)
