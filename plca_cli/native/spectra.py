"""Between complex spectra (frames by channels by bins) and bands. Band `b` is bins `edges[b : b + 2]`."""

from dataclasses import dataclass

import numpy as np

from .arrays import dense
from .loader import call


class Bands:
    """Bins in groups, checked once for all the kernels that index by them."""

    def __init__(self, edges: np.ndarray) -> None:
        self._edges, widths = np.array(edges, np.int64), np.diff(edges)
        if edges[0] or widths.min() < 1:
            raise ValueError("the edges of bands must rise from 0")
        self._count, self._bins = len(widths), int(edges[-1])
        self.of_bin = np.repeat(np.arange(self._count, dtype=np.int64), widths)

    def pooled(self, spectrum: np.ndarray, squared: bool) -> np.ndarray:
        """Magnitudes, or their squares, summed over each band. Only the last axis changes."""
        rows = _complex(spectrum).reshape(-1, spectrum.shape[-1])
        out = np.empty((len(rows), self._count), np.float32)
        call("spectra.pool", rows, self._edges, int(squared), np.empty(self._bins, np.float32), out)
        return out.reshape(*spectrum.shape[:-1], self._count)

    def covariances(self, spectrum: np.ndarray) -> np.ndarray:
        """Of the first two channels, frames by 4 by bands: |L|², |R|², and the two parts of L R*, summed over bins."""
        if spectrum.ndim != 3 or spectrum.shape[1] < 2 or spectrum.shape[2] != self._bins:
            raise ValueError(f"covariances need two channels of {self._bins} bins, not a shape of {spectrum.shape}")
        out = np.empty((len(spectrum), 4, self._count), np.float32)
        call("spectra.covariances", _complex(spectrum), self._edges, out)
        return out

    def masked(self, spectrum: np.ndarray, mask: np.ndarray) -> np.ndarray:
        """Every channel scaled by `mask`, which is frames by bands."""
        out, scratch = self._room_for(spectrum, mask)
        call("masking.apply_mask", _complex(spectrum), dense(mask), self._edges, scratch[0], out)
        return out

    def mixed(self, spectrum: np.ndarray, gains: np.ndarray) -> np.ndarray:
        """Two channels through complex `gains`, which are 2 by 2 by frames by bands."""
        out, scratch = self._room_for(spectrum, gains)
        call("masking.apply_matrices", _complex(spectrum), _complex(gains), self._edges, scratch, out)
        return out

    def _room_for(self, spectrum: np.ndarray, gains: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For the result, and for two rows of gains by bin, which are filled in whole vectors."""
        if (given := (gains.shape[-1], spectrum.shape[-1])) != (self._count, self._bins):
            raise ValueError(f"there are {self._count} bands of {self._bins} bins, not {given[0]} of {given[1]}")
        return np.empty(spectrum.shape, np.complex64), np.empty((2, self._bins + 8), np.complex64)


@dataclass
class Masked:
    """A spectrum times a mask, frames by bands. The inverse transform multiplies them as it goes."""

    spectrum: np.ndarray
    mask: np.ndarray
    bands: Bands

    def __call__(self, frames: slice) -> np.ndarray:
        return self.bands.masked(self.spectrum[frames], self.mask[frames])

    def within(self, frames: slice) -> "Masked":
        return Masked(self.spectrum[frames], self.mask[frames], self.bands)


def _complex(values: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(values, np.complex64)
