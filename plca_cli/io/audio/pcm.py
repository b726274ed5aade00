"""Uncompressed samples, from bytes to float32 and back."""

import io
from functools import cache
from typing import NamedTuple

import numpy as np

INTEGER, FLOAT, A_LAW, U_LAW = 1, 3, 6, 7  # WAV format tags


class Encoding(NamedTuple):
    tag: int
    width: int  # bytes a sample
    endian: str = "<"

    @property
    def is_pcm(self) -> bool:
        return self.width in {INTEGER: (1, 2, 3, 4, 8), FLOAT: (4, 8), A_LAW: (1,), U_LAW: (1,)}.get(self.tag, ())


WIDE_BITS = {(INTEGER, 4): "32", (INTEGER, 8): "double", (FLOAT, 8): "double"}  # which float32 rounds
ENCODING_OF_BITS = {
    **{"16": Encoding(INTEGER, 2), "24": Encoding(INTEGER, 3), "32": Encoding(INTEGER, 4)},
    **{"float": Encoding(FLOAT, 4), "double": Encoding(FLOAT, 8)},
}


def decode(data: np.ndarray, encoding: Encoding, dtype: str = "float32") -> np.ndarray:
    """The samples in the bytes `data`, with full scale at 1. Native float32 is not copied."""
    tag, width, endian = encoding
    if tag == FLOAT:
        with np.errstate(over="ignore", invalid="ignore"):  # the reader reports such samples, with their time
            return data.view(f"{endian}f{width}").astype(dtype, copy=False)
    if width == 1:
        return _byte_values(tag)[data]
    integers = _widen_24(data, endian) if width == 3 else data.view(f"{endian}i{width}")
    return np.multiply(integers, 2.0 ** (1 - 8 * integers.itemsize), dtype=dtype)


def encode(block: np.ndarray, encoding: Encoding) -> np.ndarray:
    """`block` as a contiguous little-endian array, ready to be written."""
    if encoding.tag == FLOAT:
        return np.ascontiguousarray(block, f"<f{encoding.width}")
    integers = round_to_integers(block, 8 * encoding.width).reshape(-1)
    if encoding.width != 3:
        return integers
    packed = np.empty(len(integers), [("low", "<u2"), ("high", "u1")])
    packed["low"], packed["high"] = integers, integers >> 16
    return packed


def round_to_integers(block: np.ndarray, bits: int) -> np.ndarray:
    """The nearest `bits`-bit integers. Callers scale to fit; the limit here only keeps a stray value from wrapping."""
    full_scale = 2 ** (bits - 1)
    scaled = np.multiply(block, full_scale, dtype=np.float64 if bits > 24 else np.float32, order="C")
    np.rint(scaled, out=scaled)
    return scaled.clip(-full_scale, full_scale - 1, out=scaled).astype("<i2" if bits == 16 else "<i4")


def _widen_24(data: np.ndarray, endian: str) -> np.ndarray:
    """Read four bytes at every third, and clear the one that belongs to the neighbour."""
    padded = np.pad(data, 1)
    words = np.ndarray(len(data) // 3, f"{endian}i4", padded, offset=0 if endian == "<" else 1, strides=(3,))
    return words & np.int32(-256)


@cache
def _byte_values(tag: int) -> np.ndarray:
    import soundfile

    subtype = {INTEGER: "PCM_U8", A_LAW: "ALAW", U_LAW: "ULAW"}[tag]
    every_byte = io.BytesIO(bytes(range(256)))
    return soundfile.read(every_byte, dtype="float32", format="RAW", subtype=subtype, channels=1, samplerate=8000)[0]
