"""A separator that is another one, but for what it overrides."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ...dsp.stft import Tile
from ..base import Atoms, Estimate, Separator

Separated = tuple[Estimate, Callable[[int, slice], np.ndarray]]


class Wrapped(Separator):
    def __init__(self, model: Separator) -> None:
        self.model = model
        self.grid, self.names, self.context, self.score = model.grid, model.names, model.context, model.score
        self.log_likelihood, self.notes, self.facts = model.log_likelihood, model.notes, model.facts

    def __getattr__(self, name: str) -> Any:
        """What only its own task knows of, such as its dictionaries."""
        return getattr(object.__getattribute__(self, "model"), name)

    def estimate(self, spectrum: np.ndarray, first: int) -> Estimate:
        return self.separated(spectrum, first)[0]

    def separated(self, spectrum: np.ndarray, first: int) -> Separated:
        return self.model.separated(spectrum, first)

    def samples(self, tile: Tile, stem: int, spectrum: Callable[[slice], np.ndarray]) -> np.ndarray:
        return self.model.samples(tile, stem, spectrum)

    def worked(self, first: int, frames: int) -> np.ndarray:
        return self.model.worked(first, frames)

    def atoms(self) -> Atoms:
        return self.model.atoms()

    def spectra(self) -> list[np.ndarray]:
        return self.model.spectra()
