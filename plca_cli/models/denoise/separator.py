"""Denoising: PLCA explains each frame by the noise's atoms and generic ones, and a trained network makes the mask."""

from collections.abc import Callable

import numpy as np

from ...dsp.grid import Grid
from ...dsp.stft import Tile
from ...native.arrays import normalised
from ...settings import Settings
from ..base import Estimate
from .base import Denoiser
from .example import NoiseExample
from .hum import Hum
from .level import NoiseLevel
from .listening import CONTEXT, listen
from .second_opinion import SecondOpinion
from .shapes import flat_atom, generic_atoms

SPEECH_ODDS = (0, 2)  # the log-odds of speech across which its mask fades in


class NetworkDenoiser(Denoiser):
    """A `pointed` example is the user's, and what is like it goes everywhere.

    With `beside_speech`, all that is neither speech nor music goes wherever somebody speaks. Away from speech nothing
    tells noise from wanted sound, so there only what is like the example goes, which may be one taken from the pauses.
    """

    def __init__(
        self,
        grid: Grid,
        settings: Settings,
        example: NoiseExample | None,
        level: NoiseLevel,
        *,
        pointed: bool,
        beside_speech: bool,
        hum: Hum | None,
        opinion: SecondOpinion | None,
    ) -> None:
        super().__init__(grid, settings, example.atoms if example else flat_atom(grid), generic_atoms(grid))
        self._example, self._pointed, self._beside_speech, self.hum = example, pointed, beside_speech, hum
        self._level, self._opinion = level, opinion
        self.context = max(CONTEXT, opinion.context(grid) if opinion else 0) + (hum.context if hum else 0)

    def estimate(self, spectrum: np.ndarray, first: int) -> Estimate:
        return self.separated(spectrum, first)[0]

    def separated(self, spectrum: np.ndarray, first: int) -> tuple[Estimate, Callable[[int, slice], np.ndarray]]:
        """Hum is subtracted first, and the mask works on what that leaves."""
        dehummed = self.hum.subtracted(spectrum, 1 - self._least_gain) if self.hum else spectrum
        magnitudes = self.grid.magnitudes(dehummed)
        opinion = self._opinion.mask(self.grid, dehummed, first, self.context) if self._opinion else None
        mask, activations = self._mask(magnitudes, opinion)
        if not self.hum:
            masks = self._masks(mask)
            return Estimate(masks, activations), self.filter(spectrum, masks)
        # The masks that others see tell of the hum too.
        left = np.clip(magnitudes / (self.grid.magnitudes(spectrum) + np.float32(1e-30)), 1e-3, 1)
        masks = self._masks(mask * left)
        clean = self.grid.masked(dehummed, masks[0] / left)
        return Estimate(masks, activations), lambda stem, at: spectrum[at] - clean[at] if stem else clean[at]

    def _mask(self, magnitudes: np.ndarray, opinion: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
        """The wanted sound's mask, and the activations."""
        grid, power, everywhere = self.grid, self._settings.mask_power, np.ones((len(magnitudes), 1), np.float32)
        spoken = listen(grid, magnitudes, None, everywhere * self._beside_speech, power)
        speech = np.interp(spoken.speech_odds, SPEECH_ODDS, (0, 1)).astype(np.float32)[:, None]
        mask, activations = np.ones_like(magnitudes), np.pad(spoken.activations, ((0, 0), (self._noise_atoms, 0)))
        if self._example:
            share = everywhere if self._pointed else 1 - speech  # of each frame, for the example to decide
            heard = listen(grid, magnitudes, self._example, share, power)
            mask = self._level.bounded(grid, magnitudes, heard.mask if opinion is None else (heard.mask + opinion) / 2)
            activations += share * (heard.activations - activations)
        if self._beside_speech:
            of_speech = self._level.bounded_beside_speech(grid, magnitudes, spoken.mask)
            mask += speech * ((np.minimum(of_speech, mask) if self._pointed else of_speech) - mask)
        return mask, normalised(activations)


class Untouched(Denoiser):
    """For a recording in which nothing tells the noise from what is wanted: `clean` is the input, bit for bit."""

    def __init__(self, grid: Grid, settings: Settings) -> None:
        super().__init__(grid, settings, flat_atom(grid), flat_atom(grid))

    def estimate(self, spectrum: np.ndarray, first: int) -> Estimate:
        everything = np.ones((len(spectrum), self.grid.bands), np.float32)
        return Estimate(self._masks(everything), np.tile(np.arange(2, dtype=np.float32), (len(spectrum), 1)))

    def samples(self, tile: Tile, stem: int, spectrum: Callable[[slice], np.ndarray]) -> np.ndarray:
        own = self.grid.transform.own_samples(tile)
        return np.zeros_like(own) if stem else own
