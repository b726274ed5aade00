"""An analysis at one sample rate: seconds to frames, and hertz to bins and bands."""

import functools

import numpy as np

from ..native.spectra import Bands, Masked
from ..settings import Analysis
from .stft import Transform

LIVE_SECONDS = 0.48  # a live stream's step. With the margin and the window, a stem is then about 1.5 s behind.


class Grid:
    def __init__(self, analysis: Analysis, rate: int) -> None:
        self.analysis, self.rate = analysis, rate
        window = _fast_size(analysis.window_ms * rate / 1000)
        hop = min(max(1, round(window * analysis.hop_ms / analysis.window_ms)), window // 2)
        self.transform = Transform(window, hop)
        self.frame_seconds, self.bin_hz = hop / rate, rate / window
        self.edges = _band_edges(window // 2 + 1, analysis.resolution)  # in bins
        self.widths = np.diff(self.edges).astype(np.float32)
        self.hz = (self.edges[:-1] + self.edges[1:] - 1) / 2 * self.bin_hz  # the centre of each band
        self.bands = len(self.hz)
        self.live_frames = max(self.frames_in(LIVE_SECONDS), 2 * self.transform.reach)
        self._bands = Bands(self.edges)

    def frames_in(self, seconds: float) -> int:
        return max(1, round(seconds / self.frame_seconds))

    def magnitudes(self, spectrum: np.ndarray) -> np.ndarray:
        """From frames by channels by bins to frames by bands: the mean magnitude, over channels and a band's bins."""
        return self._bands.pooled(spectrum, squared=False).sum(1) / (self.widths * spectrum.shape[1])

    def energies(self, spectrum: np.ndarray) -> np.ndarray:
        """Frames by channels by bands: each band's part of the mean square of the frame's samples."""
        return self._bands.pooled(spectrum, squared=True) * np.float32(2 / self.transform.mean_square)

    def covariances(self, spectrum: np.ndarray) -> np.ndarray:
        """Of the first two channels, frames by 4 by bands: |L|², |R|², and the two parts of L R*, summed over bins."""
        return self._bands.covariances(spectrum)

    def masked(self, spectrum: np.ndarray, mask: np.ndarray) -> np.ndarray:
        """`spectrum` with every channel scaled by `mask`, which is frames by bands."""
        return self._bands.masked(spectrum, mask)

    def masking(self, spectrum: np.ndarray, mask: np.ndarray) -> Masked:
        """The same, worked out only as it is needed."""
        return Masked(spectrum, mask, self._bands)

    def mixed(self, spectrum: np.ndarray, gains: np.ndarray) -> np.ndarray:
        """A stereo `spectrum` through complex `gains`, which are 2 by 2 by frames by bands."""
        return self._bands.mixed(spectrum, gains)


def resampled(values: np.ndarray, hz: np.ndarray, wanted_hz: np.ndarray) -> np.ndarray:
    """`values`, whose last axis lies at `hz`, interpolated at `wanted_hz`. The ends carry on flat."""
    place = np.interp(wanted_hz, hz, np.arange(len(hz)))
    below = np.minimum(place.astype(int), len(hz) - 2)
    part = (place - below).astype(np.float32)
    return np.take(values, below, -1) * (1 - part) + np.take(values, below + 1, -1) * part


def _band_edges(bins: int, resolution: int) -> np.ndarray:
    """Single bins at the bottom, then bands that widen with frequency. Grids of one window share their lower bands."""
    edges = [0]
    while edges[-1] < bins:
        edges.append(edges[-1] + (max(1, round(edges[-1] / resolution)) if resolution else 1))
    return np.minimum(np.array(edges, np.int64), bins)


@functools.cache
def _fast_size(samples: float) -> int:
    """The nearest even size that transforms quickly. Sevens are slower, so they serve only to hit a size exactly."""
    fast = np.multiply.outer(np.multiply.outer(2 ** np.arange(1, 22), 3 ** np.arange(8)), 5 ** np.arange(6)).ravel()
    fast = np.concatenate([fast, *(sizes[np.abs(sizes - samples) < 1e-6] for sizes in (7 * fast, 49 * fast))])
    return max(4, int(fast[np.abs(fast - samples).argmin()]))
