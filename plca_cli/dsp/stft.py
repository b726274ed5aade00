"""The short-time Fourier transform, a tile at a time.

Frame `j` is centred on sample `j * hop`, with silence before and after the recording. A tile carries all the samples
that its work needs, so tiles can go to any thread, and nothing depends on the blocks in which the audio arrived.
"""

import itertools
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from ..native.arrays import transposed
from ..native.fourier import ROWS, Fourier
from ..native.lulls import Lulls
from ..native.spectra import Masked
from .blocks import Regrouper
from .lulls import find_lulls

BATCH_VALUES = 1 << 19  # samples transformed at once: few enough to stay in the last cache


class Tile(NamedTuple):
    first: int  # the number of its first own frame
    margin: int  # frames that it holds on each side of its own
    length: int  # its own samples, from `first * hop`
    samples: np.ndarray  # by channels
    lulls: Lulls | None = None  # where stems, which add up to the samples, are to be kept free of pre-echo


class Transform:
    def __init__(self, window: int, hop: int) -> None:
        self.window, self.hop = window, hop
        self.reach = -(-window // (2 * hop))  # frames beyond a tile's own that overlap its samples
        # A Hann window, or its square root where frames overlap too little for Hann's squares to sum flat.
        shape = np.sin(np.pi * np.arange(window) / window) ** (2 if window > 2.5 * hop else 1)
        phase = np.arange(window) % hop
        self.mean_square = float(np.mean(shape**2))
        self._analysis = shape.astype(np.float32)
        self._synthesis = (shape / np.bincount(phase, shape**2)[phase]).astype(np.float32)
        self._fourier = Fourier(window)

    def tiles(self, blocks: Iterable[np.ndarray], frames: int, margin: int = 0) -> Iterator[Tile]:
        """Cut a stream into tiles of `frames` frames, each as soon as its samples have come. The last may be short."""
        lead, advance = margin * self.hop + self.window // 2, frames * self.hop
        overhang = (2 * margin - 1) * self.hop + self.window
        groups, first = Regrouper(advance, after=max(overhang, lead)), 0
        for number, block in enumerate(blocks):
            if not number:
                groups.add(np.zeros((lead, block.shape[1]), np.float32))
            for samples in groups.add(block):
                yield Tile(first, margin, advance, samples[: advance + overhang])
                first += frames
        left = len(groups.rest) - lead
        for start in range(0, left, advance):
            length = min(advance, left - start)
            needed = -(-length // self.hop) * self.hop + overhang
            samples = groups.rest[start : start + needed]
            yield Tile(first + start // self.hop, margin, length, np.pad(samples, ((0, needed - len(samples)), (0, 0))))

    def own_samples(self, tile: Tile) -> np.ndarray:
        return tile.samples[tile.margin * self.hop + self.window // 2 :][: tile.length]

    def with_lulls(self, tile: Tile, rate: int) -> Tile:
        first = tile.margin - self.reach + 1  # the frames that `inverse` uses
        samples = tile.samples[first * self.hop : len(tile.samples) - (first - 1) * self.hop]
        lulls = find_lulls(samples, self._analysis, self.hop, rate)
        return tile._replace(lulls=lulls._replace(frames=lulls.frames + first))

    def forward(self, tile: Tile) -> np.ndarray:
        """Frames by channels by bins, margins included, divided by the window's length."""
        return self._fourier.forward(transposed(tile.samples), self._analysis, self.hop)

    def inverse(self, tile: Tile, spectrum: Callable[[slice], np.ndarray]) -> np.ndarray:
        """The tile's own samples. `spectrum` gives any run of its frames, so that no whole copy need exist."""
        channels = tile.samples.shape[1]
        out = np.zeros((tile.length, channels), np.float32)
        end = tile.margin + -(-(tile.length + self.window // 2 - 1) // self.hop)
        first = tile.margin - self.reach + 1
        for batch in [slice(first, end)] if isinstance(spectrum, Masked) else self._batches(first, end, channels):
            source = spectrum.within(batch) if isinstance(spectrum, Masked) else spectrum(batch)
            start = (batch.start - tile.margin) * self.hop - self.window // 2
            lulls = tile.lulls and tile.lulls.within(batch)
            self._fourier.add_inverse(source, lulls, self._synthesis, self.hop, start, out)
        return out

    def _batches(self, start: int, stop: int, channels: int) -> Iterator[slice]:
        size = max(1, max(1, BATCH_VALUES // (ROWS * self.window)) * ROWS // channels)
        return itertools.starmap(slice, itertools.pairwise([*range(start, stop, size), stop]))
