"""For a recording with no speech: a second mask, from the model of named sources.

The denoiser's network knows what a voice is like. Music and animals are too various for that, so here the noise is a
named source and the wanted sound is the rest, learned from the recording, at the longer window that held notes need.
The two models err in different places, and their mean is better than either.
"""

import numpy as np

from ...dsp.grid import Grid, resampled
from ...dsp.stft import Tile
from ...settings import Settings
from ..named.dictionary import LearnedSound, learn_atoms
from ..named.separator import NamedSeparator
from ..sample import Sample
from .example import DEPTH


class SecondOpinion:
    def __init__(self, grid: Grid, settings: Settings, noises: list[np.ndarray], sample: Sample) -> None:
        """All on its own grid. Each noise is frames by bands of magnitudes, as loud as it was recorded."""
        own = Settings(seed=settings.seed, mask_power=settings.mask_power)
        atoms = np.vstack([learn_atoms(noise / noise.max(), grid.widths, own) for noise in noises])
        sound = LearnedSound(grid.analysis, grid.rate, grid.hz, atoms, np.vstack(noises), 1.0)
        rms = np.sqrt(np.sum([np.square(noise, dtype=np.float64).mean(0) for noise in noises], 0)).astype(np.float32)
        self._model = NamedSeparator(grid, ["noise", "rest"], [sound, None], None, own, rms + DEPTH * rms.max())
        self._model.adapt(sample)

    def context(self, grid: Grid) -> int:
        """In frames of that grid."""
        own = self._model.grid.transform
        return ((self._model.context + 2) * own.hop + own.window // 2) // grid.transform.hop + grid.transform.reach + 2

    def mask(self, grid: Grid, spectrum: np.ndarray, first: int, margin: int) -> np.ndarray:
        """Of the wanted sound, for a spectrum on that grid. A cell's is the mean of those that it holds, by power.

        The `margin` at each end is not needed, and what the rest does not depend on is left at zero.
        """
        own, hop, spare = self._model.grid, grid.transform.hop, margin - self.context(grid)
        first, spectrum = first + spare, spectrum[spare : len(spectrum) - spare]
        start, fine = _analysed_again(grid, spectrum, first, own)
        powers = np.square(own.magnitudes(fine)) + np.float32(1e-30)
        both = np.array([self._model.estimate(fine, start).masks[1] * powers, powers])
        both = resampled(both, own.hz, grid.hz).swapaxes(1, 2)
        times = (start + np.arange(len(fine))) * own.transform.hop, (first + np.arange(len(spectrum))) * hop
        kept, whole = resampled(both, *times)
        return np.pad((kept / whole).T, ((spare, spare), (0, 0)))


def _analysed_again(grid: Grid, spectrum: np.ndarray, first: int, other: Grid) -> tuple[int, np.ndarray]:
    """The number of the first frame on the other grid, and the spectrum there."""
    old, new = grid.transform, other.transform
    inner = Tile(first + old.reach, old.reach, (len(spectrum) - 2 * old.reach) * old.hop, spectrum[:0, :, 0])
    start, offset = divmod(inner.first * old.hop, new.hop)
    samples = np.pad(old.inverse(inner, spectrum.__getitem__), ((offset, 0), (0, 0)))
    return start, new.forward(next(new.tiles([samples], len(samples))))
