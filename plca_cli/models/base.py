"""What fitting leaves behind, and all that rendering needs to know of it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ..dsp.grid import Grid
from ..dsp.stft import Tile
from ..native.spectra import Masked
from .pitch.score import Score

if TYPE_CHECKING:
    from .denoise.hum import Hum


class Estimate(NamedTuple):
    """What a model makes of some frames."""

    masks: np.ndarray  # stems by frames by bands, summing to one over stems
    activations: np.ndarray  # frames by atoms, each row summing to one


class Atoms(NamedTuple):
    """A model's spectra, in the order of its activations."""

    spectra: np.ndarray  # P(f|z): atoms by the frames that each spans by bands, each atom summing to one
    stem: np.ndarray  # the number of the stem that each atom (mostly) belongs to


class Masking(list[Masked]):
    """The plain filter, a mask for each stem. Rendering takes its stems one by one, and never multiplies them out."""

    def __call__(self, stem: int, frames: slice) -> np.ndarray:
        return self[stem](frames)


class Separator(ABC):
    """A fitted model. Its masks for a frame depend only on the frames within `context` of it."""

    grid: Grid
    names: list[str]
    context: int = 0
    score: Score | None = None  # the notes that it follows, in the recording's time
    hum: "Hum | None" = None  # that it subtracts
    log_likelihood: Sequence[float] = ()  # of the fit, one a pass; empty if nothing was learned from the input
    notes: Sequence[str] = ()  # what the fit decided that the user should hear about
    facts: Mapping[str, Any] = MappingProxyType({})  # and what the run's record should keep of that

    @abstractmethod
    def estimate(self, spectrum: np.ndarray, first: int) -> Estimate:
        """`spectrum` is frames by channels by bins, and starts at frame number `first`."""

    @abstractmethod
    def atoms(self) -> Atoms:
        """The factors that PLCA fitted, over all of the grid's bands."""

    def filter(self, spectrum: np.ndarray, masks: np.ndarray) -> Callable[[int, slice], np.ndarray]:
        """A function from a stem's number and a run of frames to the stem's spectrum there."""
        return Masking(self.grid.masking(spectrum, mask) for mask in masks)

    def separated(self, spectrum: np.ndarray, first: int) -> tuple[Estimate, Callable[[int, slice], np.ndarray]]:
        """The estimate and its filter. A model whose filter needs more than the masks works them out together."""
        estimate = self.estimate(spectrum, first)
        return estimate, self.filter(spectrum, estimate.masks)

    def samples(self, tile: Tile, stem: int, spectrum: Callable[[slice], np.ndarray]) -> np.ndarray:
        """A stem's audio over the tile's own frames, from its `spectrum`."""
        return self.grid.transform.inverse(tile, spectrum)

    def worked(self, first: int, frames: int) -> np.ndarray:
        """Which of these frames it works on. Over a tile with none, `samples` needs no spectrum."""
        return np.ones(frames, bool)

    @abstractmethod
    def spectra(self) -> list[np.ndarray]:
        """For each stem, its atoms by bands, as linear magnitudes at any scale."""
