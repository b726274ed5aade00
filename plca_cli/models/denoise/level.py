"""Believing the noise's level, which is what keeps faint noise from costing the wanted sound.

The network alone sometimes takes a shout for a bark, or a held note for a drone. But noise of power N cannot account
for a mixture whose power P is far above it, so the mask is held at or above the Wiener gain 1 − cN/P.
"""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ...dsp.grid import Grid
from ...dsp.smoothing import running_mean, running_opening
from .floor import without_partials
from .inputs import FLOOR_FRAMES, LEVEL_FRAMES, STEADYING_FRAMES

HEADROOM, BOUND_FRAMES = 2, 9  # c where the noise is faint; with P averaged this long, its flutter stays under that
PEAK_HEADROOM, PEAK_BANDS = 5, 9  # c over its peaks where it is not faint; the next peak may lie a few bands off
MEAN_OVER_FLOOR = 3  # for the power of a steady noise
FAINT_DB, UNPOINTED_FAINT_DB = (11, 18), (7, 14)  # P over N, in all bands, across which a noise comes to be faint
RUMBLE_HZ = 120
TINY = np.float32(1e-36)


class NoiseLevel(NamedTuple):
    power: np.ndarray  # in each band: that of the example or of the pauses in speech, whichever is more
    peaks: np.ndarray | None  # the power of its loud moments, if there is no speech for the network to go by

    def bounded(self, grid: Grid, magnitudes: np.ndarray, mask: np.ndarray) -> np.ndarray:
        """The mask for an example."""
        powers = np.square(magnitudes)
        mask = _raised(mask, _wiener(powers, HEADROOM * self.power), _faintness(grid, powers, self.power, FAINT_DB))
        if self.peaks is None:
            return mask
        nearby = sliding_window_view(np.pad(self.peaks, PEAK_BANDS // 2), PEAK_BANDS).max(1)
        return np.maximum(mask, _wiener(powers, PEAK_HEADROOM * nearby))

    def bounded_beside_speech(self, grid: Grid, magnitudes: np.ndarray, mask: np.ndarray) -> np.ndarray:
        """The mask for no example. The local floor counts too, so that a noise may grow louder than it was sampled.

        Its partials do not, for they may be a held note. Faint rumble stays: it is hardly heard, and is as
        often the voice's own breath.
        """
        powers = np.square(magnitudes)
        floor = without_partials(running_opening(running_mean(powers, STEADYING_FRAMES), FLOOR_FRAMES))
        noise, rumble = np.maximum(self.power, MEAN_OVER_FLOOR * floor), np.clip(2 - grid.hz / RUMBLE_HZ, 0, 1)
        bound = np.maximum(_wiener(powers, HEADROOM * noise), rumble, dtype=np.float32)
        return _raised(mask, bound, _faintness(grid, powers, noise, UNPOINTED_FAINT_DB))


def _wiener(powers: np.ndarray, noise: np.ndarray) -> np.ndarray:
    return 1 - noise / np.maximum(running_mean(powers, BOUND_FRAMES), noise + TINY)


def _faintness(grid: Grid, powers: np.ndarray, noise: np.ndarray, decibels: tuple[int, int]) -> np.ndarray:
    ratio = np.log10(running_mean(powers @ grid.widths, LEVEL_FRAMES) + TINY) - np.log10(noise @ grid.widths + TINY)
    return np.interp(10 * ratio, decibels, (0, 1)).astype(np.float32)[:, None]


def _raised(mask: np.ndarray, bound: np.ndarray, share: np.ndarray) -> np.ndarray:
    return mask + share * np.maximum(bound - mask, 0)
