"""Real Fourier transforms of many rows, one in each lane of the processor's vectors.

NumPy's and SciPy's use four lanes on any processor. A row of N samples is read as N / 2 complex ones, which are
transformed in place by decimation in frequency (Gentleman and Sande), and untangled into the real signal's spectrum.
Rows never mix, so a row's result does not depend on the others, and silence stays silence.
"""

import functools

import numpy as np

from .arrays import aligned_empty, dense
from .loader import call

ROWS = 16  # taken together: the kernel's lanes, or a multiple of them
RADICES = (8, 4, 2, 3, 5, 7)
CACHED_SLOTS = 256  # a part this short is finished before the next is begun, while it lies in the nearest cache


class Fourier:
    """For one even size whose prime factors are 7 at most."""

    def __init__(self, size: int) -> None:
        self._size, half = size, size // 2
        radices = _radices(size)
        self._steps = np.array(_steps(radices, 0, half), np.int64).reshape(-1, 4)
        self._roots = _pairs(np.exp(-2j * np.pi * np.arange(half) / half))
        turns = -1j * np.exp(-2j * np.pi * np.arange(half // 2 + 1) / size)
        # Each bin ends in the slot whose number has its digits reversed. Read backwards, a DFT is its own inverse.
        slots = np.arange(half, dtype=np.int64).reshape(radices).T.ravel()
        self._tables = (_pairs(turns), np.append(slots, half)), (_pairs(turns.conj()), slots[-np.arange(half)])
        self._bin_weights = np.ones(size + 2, np.float32)
        self._bin_weights[[1, -1]] = 0  # the first and last bins of a real signal are real

    def forward(self, samples: np.ndarray, window: np.ndarray, hop: int) -> np.ndarray:
        """From channels by samples to frames by channels by bins: each windowed frame's DFT, divided by its size."""
        channels, length = samples.shape
        if window.shape != (self._size,) or hop < 1:
            raise ValueError(f"frames need a window of {self._size} samples and a hop of 1 or more")
        frames = max(0, (length - self._size) // hop + 1)
        starts = _starts(frames, hop, channels, length, self._size + 2)
        out = aligned_empty(frames, channels, self._size + 2)
        self._transform(dense(samples), starts, dense(window / (2 * self._size)), out, is_inverse=False)
        return out.view(np.complex64)

    def inverse(self, spectra: np.ndarray) -> np.ndarray:
        """The windowed frames that `forward` made these of. Only the last axis changes."""
        if spectra.shape[-1] != self._size // 2 + 1:
            raise ValueError(f"there are {self._size // 2 + 1} bins, not {spectra.shape[-1]}")
        out = aligned_empty(*spectra.shape[:-1], self._size)
        starts = _starts(out.size // self._size, self._size + 2, 1, 0, self._size)
        self._transform(_pairs(spectra), starts, self._bin_weights, out, is_inverse=True)
        return out

    def _transform(
        self, source: np.ndarray, starts: np.ndarray, weights: np.ndarray, out: np.ndarray, *, is_inverse: bool
    ) -> None:
        tables, work = (self._steps, self._roots, *self._tables[is_inverse]), aligned_empty((self._size + 2) * ROWS)
        call("fourier.transform", source.ravel(), starts, weights, int(is_inverse), *tables, work, out.ravel())


@functools.lru_cache(maxsize=16)
def _starts(frames: int, hop: int, channels: int, length: int, width: int) -> np.ndarray:
    """Where each row begins in the source, and in a result of this `width`. Spare lanes repeat the last row."""
    rows = np.minimum(np.arange(-(-frames * channels // ROWS) * ROWS), frames * channels - 1)
    return np.array([rows // channels * hop + rows % channels * length, rows * width], np.int64)


def _radices(size: int) -> list[int]:
    radices, left = [], size / 2
    for radix in RADICES:
        while left > 1 and left % radix == 0:
            radices.append(radix)
            left /= radix
    if left != 1:
        raise ValueError(f"a transform of {size} samples needs an even size with no prime factor over 7")
    return radices


def _steps(radices: list[int], start: int, length: int) -> list[tuple[int, int, int, int]]:
    """Each is a radix, the slots that it starts and stops at, and the length of the DFTs that it splits."""
    if length <= CACHED_SLOTS:
        lengths = length // np.cumprod([1, *radices])
        return [(radix, start, start + length, part) for radix, part in zip(radices, lengths, strict=False)]
    part = length // radices[0]
    later = (step for first in range(start, start + length, part) for step in _steps(radices[1:], first, part))
    return [(radices[0], start, start + length, length), *later]


def _pairs(values: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(values, np.complex64).view(np.float32).ravel()
