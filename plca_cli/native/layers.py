"""The layers of a trained network, over tokens by channels by frames."""

from typing import NamedTuple, Self

import numpy as np

from .arrays import aligned_empty, dense
from .loader import call
from .signatures import check_indices
from .words import LARGEST_SUM, PACKED, STRIP, WIDTH, packed_rows, whole_strips

PATCH = 8  # bands in a token
WEIGHT_TOP, VALUE_TOP = 2**7 - 1, 2**15 - 1


class Tokens(NamedTuple):
    """Each token is a packed matrix of channels by frames. What lies beyond `frames` means nothing."""

    words: np.ndarray
    frames: int

    @classmethod
    def of(cls, maps: np.ndarray) -> Self:
        """From maps by frames by bands. A token's channels are `PATCH` bands of each map."""
        count, frames, bands = maps.shape
        # A strip more lets any lag be read, and an odd number of them spreads the rows over the cache.
        pitch = (whole_strips(frames) + STRIP) | STRIP
        words = aligned_empty(-(-bands // PATCH), packed_rows(count * PATCH), pitch)
        call("layers.tokenise", dense(maps), aligned_empty(count * PATCH, WIDTH), words)
        return cls(words, frames)

    def room(self, channels: int) -> np.ndarray:
        """For a layer's result as floats."""
        return aligned_empty(len(self.words), channels, self.words.shape[2])


class Layer(NamedTuple):
    """Tokens beyond the last `weights` or `bias` share those."""

    weights: np.ndarray  # tokens by taps by packed matrices of inputs by outputs
    bias: np.ndarray  # tokens by outputs

    @classmethod
    def of(cls, weights: np.ndarray, bias: np.ndarray) -> Self:
        """From tokens by taps by inputs by outputs. Each weight is rounded to a byte, as in a file of them."""
        tokens, taps, inputs, outputs = weights.shape
        if inputs * WEIGHT_TOP * VALUE_TOP > LARGEST_SUM or (inputs | outputs) % PATCH or not weights.size:
            raise ValueError(f"weights of shape {weights.shape} make no layer")
        steps = np.abs(weights).max((1, 2), keepdims=True) / WEIGHT_TOP + np.float32(1e-20)
        packed = np.empty((tokens, taps, packed_rows(inputs), outputs), np.float32)
        words, counts = packed[:, :, :-1].view(np.int16 if PACKED == 2 else np.float32), np.rint(weights / steps)
        for row in range(PACKED):
            words[..., row::PACKED] = counts[:, :, row::PACKED]
        packed[:, :, -1:] = steps
        return cls(packed, dense(bias).reshape(-1, outputs))

    def __call__(
        self,
        x: Tokens,
        sources: np.ndarray | None = None,
        lags: np.ndarray | None = None,
        *,
        activated: bool = False,
        floats: np.ndarray | None = None,
        residual_lag: int | None = None,
        packed: bool = True,
    ) -> Tokens:
        """y[i, t] = bias[i] + Σⱼ x[sources[i, j], t + lags[j]] @ weights[i, j], for the frames that have every lag.

        By default a token reads itself, at no lag, and a source of -1 is skipped. `floats` get y too; with a
        `residual_lag`, what they held that much later is first added to it. If `activated`, y then becomes
        max(0, (y − mean) / deviation), over its channels.
        """
        (count, _, pitch), (_, taps, _, outputs) = x.words.shape, self.weights.shape
        sources = np.arange(count).repeat(taps).reshape(count, taps) if sources is None else sources
        lags = np.zeros(taps, np.int64) if lags is None else lags
        check_indices("sources", sources + 1, count + 1)
        check_indices("lags", lags, x.frames)
        frames, lag = x.frames - int(lags.max()), -1 if residual_lag is None else residual_lag
        is_short = (floats is not None or lag >= 0) and (floats is None or len(floats) < len(sources))
        if is_short or whole_strips(frames) + max(lag, lags.max()) > pitch:
            raise ValueError(f"these arrays do not hold {len(sources)} tokens of {frames} frames")
        stream = np.empty((0, outputs, pitch), np.float32) if floats is None else floats
        out, strip = aligned_empty(len(sources), packed * packed_rows(outputs), pitch), aligned_empty(outputs, WIDTH)
        call("layers.convolve", x.words, *self, sources, lags, frames, lag, activated, strip, stream, out)
        return Tokens(out, frames)


def gated_sums(terms: np.ndarray, maps: np.ndarray, gated: tuple[int, ...], frames: int) -> np.ndarray:
    """An offset plus a slope times each `gated` map, for this many of their middle frames, by bands.

    The channels of `terms` are the offsets of a token's bands, and then their slopes for one map after another.
    """
    numbers, bands = np.array(gated, np.int64), maps.shape[2]
    check_indices("gated", numbers, len(maps))
    if terms.shape[:2] != (-(-bands // PATCH), PATCH * (1 + len(gated))) or frames > min(terms.shape[2], maps.shape[1]):
        raise ValueError(f"{terms.shape} are not the terms for {frames} frames of {maps.shape}")
    out = np.empty((frames, bands), np.float32)
    call("layers.gate", terms, dense(maps), numbers, out)
    return out
