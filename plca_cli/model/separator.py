"""What fitting leaves behind, and all that rendering needs to know of it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from types import MappingProxyType
from typing import Any

import numpy as np

from ..dsp.grid import Grid


class Separator(ABC):
    """A fitted model. Its masks for a frame depend only on the frames within `context` of it."""

    grid: Grid
    names: list[str]
    context: int = 0
    log_likelihood: Sequence[float] = ()  # of the fit, one a pass; empty if nothing was learned from the input
    notes: Sequence[str] = ()  # what the fit decided that the user should hear about
    facts: Mapping[str, Any] = MappingProxyType({})  # and what the run's record should keep of that

    @abstractmethod
    def masks(self, spectrum: np.ndarray, first: int) -> np.ndarray:
        """Stems by frames by bands, summing to one over stems. `spectrum` starts at frame number `first`."""

    def filter(self, spectrum: np.ndarray, masks: np.ndarray) -> Callable[[int, slice], np.ndarray]:
        """A function from a stem's number and a run of frames to the stem's spectrum there."""
        return lambda stem, frames: self.grid.masked(spectrum[frames], masks[stem, frames])

    @abstractmethod
    def spectra(self) -> list[np.ndarray]:
        """For each stem, its atoms by bands, as linear magnitudes at any scale."""
