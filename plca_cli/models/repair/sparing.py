"""A floor under one stem's mask."""

from collections.abc import Callable, Sequence

import numpy as np

from ..base import Estimate, Separator
from .wrapped import Separated, Wrapped

Floor = Callable[[np.ndarray, int], np.ndarray | float]  # from a spectrum and its first frame, to frames by bands


class Sparing(Wrapped):
    """Where the `kept` stem's mask is under one of the `floors`, the other stems give back the same share each."""

    def __init__(self, model: Separator, kept: int, floors: Sequence[Floor]) -> None:
        super().__init__(model)
        self._kept, self._floors = kept, floors

    def separated(self, spectrum: np.ndarray, first: int) -> Separated:
        (masks, activations), filtered = self.model.separated(spectrum, first)
        own = raised = masks[self._kept]
        for floor in self._floors:
            raised = np.maximum(raised, floor(spectrum, first), dtype=np.float32)
        left = np.divide(1 - raised, 1 - own, out=np.ones_like(own), where=raised > own)  # of what the others had
        masks = masks * left
        masks[self._kept] = raised

        def stem_spectrum(stem: int, frames: slice) -> np.ndarray:
            if stem != self._kept:
                return self.grid.masked(filtered(stem, frames), left[frames])
            return spectrum[frames] - self.grid.masked(spectrum[frames] - filtered(stem, frames), left[frames])

        return Estimate(masks, activations), stem_spectrum
