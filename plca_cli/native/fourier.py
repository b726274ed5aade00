"""Real Fourier transforms of many rows, one in each lane of the processor's vectors.

NumPy's and SciPy's use four lanes on any processor. A row of N samples is read as N / 2 complex ones, which are
transformed in place by decimation in frequency (Gentleman and Sande), and untangled into the real signal's spectrum.
Rows never mix, so a row's result does not depend on the others, and silence stays silence.
"""

import functools
import math

import numpy as np

from .arrays import aligned_empty, dense
from .loader import call
from .lulls import Lulls
from .spectra import Bands, Masked

ROWS = 16  # taken together: the kernel's lanes, or a multiple of them
RADICES = (8, 4, 2, 3, 5, 7)
CACHED_SLOTS = 256  # a part this short is finished before the next is begun, while it lies in the nearest cache


class Fourier:
    """For one even size whose prime factors are 7 at most."""

    def __init__(self, size: int) -> None:
        self._size, half = size, size // 2
        radices = _radices(size)
        steps = np.array(_steps(radices, 0, half), np.int64).reshape(-1, 4)
        roots = _pairs(np.exp(-2j * np.pi * np.arange(half) / half))
        turns = -1j * np.exp(-2j * np.pi * np.arange(half // 2 + 1) / size)
        # Each bin ends in the slot whose number has its digits reversed. Read backwards, a DFT is its own inverse.
        slots = np.arange(half, dtype=np.int64).reshape(radices).T.ravel()
        order = np.argsort(slots[: len(turns)])  # bins are untangled as they lie in memory
        self._forward = steps, roots, _pairs(turns), np.append(slots, half), order
        self._inverse = steps, roots, _pairs(turns.conj()), slots[-np.arange(half)]
        self._ones, self._one_band = np.ones(size + 2, np.float32), Bands(np.array([0, half + 1]))

    def forward(self, samples: np.ndarray, window: np.ndarray, hop: int) -> np.ndarray:
        """From channels by samples to frames by channels by bins: each windowed frame's DFT, divided by its size."""
        channels, length = samples.shape
        if window.shape != (self._size,) or hop < 1:
            raise ValueError(f"frames need a window of {self._size} samples and a hop of 1 or more")
        frames = max(0, (length - self._size) // hop + 1)
        starts = _starts(frames, hop, channels, length, self._size + 2)
        out = aligned_empty(frames, channels, self._size + 2)
        window, work = dense(window / (2 * self._size)), aligned_empty((self._size + 2) * ROWS)
        call("fourier.forward", dense(samples).ravel(), starts, window, *self._forward, work, out.ravel())
        return out.view(np.complex64)

    def add_inverse(
        self,
        source: np.ndarray | Masked,
        lulls: Lulls | None,
        window: np.ndarray,
        hop: int,
        first: int,
        out: np.ndarray,
    ) -> None:
        """Add the frames of a spectrum, windowed, to `out` (samples by channels), the first at sample `first`."""
        source = source if isinstance(source, Masked) else self._unmasked(source)
        spectrum, mask, bands = source.spectrum, source.mask, source.bands
        (count, channels, bins), size = spectrum.shape, self._size
        if not bins == len(bands.of_bin) == size // 2 + 1 or mask.shape[1] != bands.of_bin[-1] + 1:
            raise ValueError(f"there are {size // 2 + 1} bins, not {bins} under a mask of shape {mask.shape}")
        if not (out.flags.c_contiguous and out.shape[1:] == (channels,) and channels and len(window) == size):
            raise ValueError(f"these frames need a window of {size}, and dense samples by {channels} channels")
        frames = aligned_empty(ROWS // math.gcd(ROWS, channels), channels, size + ROWS)  # no two rows on a cache set
        work, gains = aligned_empty(2, (size + 2) * ROWS)
        call(
            "synthesis.synthesise",
            *(_pairs(spectrum).reshape(count, channels, size + 2), dense(mask), bands.of_bin, *self._inverse),
            *(lulls or Lulls.none(channels, size)),
            *(dense(window), hop, first, self._ones, np.empty((3, ROWS), np.int64), work, gains, frames, out.ravel()),
        )

    def _unmasked(self, spectrum: np.ndarray) -> Masked:
        return Masked(spectrum, np.ones((len(spectrum), 1), np.float32), self._one_band)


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
