"""The layers of a trained network, over tokens by channels by frames, a strip of frames at a time."""

from ..words import WIDTH
from . import Array, exported
from .vectors import ZERO, f32
from .words import activate, copy, fill, multiply, pack

TOP = f32(2**15 - 1)


@exported(
    values="float32[_, depth, pitch]", weights="float32[_, taps, depth, outputs]", bias="float32[_, outputs]",
    sources="int64[tokens, taps]", lags="int64[taps]", frames="int64", residual_lag="int64", activated="int64",
    strip="out float32[outputs, _]", stream="out float32[_, outputs, pitch]", out="out float32[tokens, _, pitch]",
)  # fmt: skip
def convolve(
    values: Array, weights: Array, bias: Array, sources: Array, lags: Array, frames: int, residual_lag: int,
    activated: int, strip: Array, stream: Array, out: Array,
) -> None:  # fmt: skip
    """Each tap reads one token (none if negative) at one lag. Tokens beyond the last weights or bias share those.

    The result goes to `stream` as it is and to `out` packed, unless they are empty.
    """
    for token in range(len(out)):
        own, offsets = weights[min(token, len(weights) - 1)], bias[min(token, len(bias) - 1)]
        for first in range(0, frames, WIDTH):
            fill(strip, offsets)
            for tap in range(len(lags)):
                if sources[token, tap] >= 0:
                    multiply(strip, own[tap], values[sources[token, tap], :, first + lags[tap] :], True)
            if residual_lag >= 0:
                copy(strip, stream[token, :, first + residual_lag :], True)
            if activated:
                activate(strip)
            if len(stream):
                copy(stream[token, :, first:], strip, False)
            if out.shape[1]:
                pack(out[token, :, first:], strip, TOP)


@exported(maps="float32[_, _, _]", strip="out float32[_, _]", out="out float32[_, _, _]")
def tokenise(maps: Array, strip: Array, out: Array) -> None:
    """A token's channels are eight bands of each map. Beyond the last frame and band they are zero."""
    count, frames, bands = maps.shape
    for first in range(0, frames, WIDTH):
        for token in range(len(out)):
            for number in range(count):
                for t in range(WIDTH):
                    row, kept = maps[number, min(first + t, frames - 1), 8 * token :], bands - 8 * token
                    for band in range(8):
                        strip[8 * number + band, t] = row[band] if band < kept else ZERO
            pack(out[token, :, first:], strip, TOP)


@exported(terms="float32[_, _, _]", maps="float32[_, _, bands]", gated="int64[_]", out="out float32[_, bands]")
def gate(terms: Array, maps: Array, gated: Array, out: Array) -> None:
    """A token's channels are eight offsets, then eight slopes for the middle frames of each `gated` map."""
    trimmed = (maps.shape[1] - len(out)) // 2
    for token in range(len(terms)):
        own, kept = terms[token], min(8, out.shape[1] - 8 * token)
        for t in range(len(out)):
            row = out[t, 8 * token :]
            for band in range(8):
                if band < kept:
                    row[band] = own[band, t]
            for number in range(len(gated)):
                values = maps[gated[number], trimmed + t, 8 * token :]
                for band in range(8):
                    if band < kept:
                        row[band] += own[8 + 8 * number + band, t] * values[band]
