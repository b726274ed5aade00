"""Models that act only in some spans. Elsewhere the `kept` stem is the input, bit for bit, and the others are zero."""

from collections.abc import Callable, Iterator

import numpy as np

from ...dsp.stft import Tile
from ..base import Atoms, Estimate, Separator
from .spans import Fades, Spans
from .wrapped import Separated, Wrapped


class Confined(Wrapped):
    """What is taken from the kept stem fades in and out within each span."""

    def __init__(self, model: Separator, kept: int, fades: Fades) -> None:
        super().__init__(model)
        self._kept, self._fades = kept, fades

    def samples(self, tile: Tile, stem: int, spectrum: Callable[[slice], np.ndarray]) -> np.ndarray:
        first, heard = tile.first * self.grid.transform.hop, self.grid.transform.own_samples(tile)
        elsewhere = heard if stem == self._kept else np.zeros_like(heard)
        if not self._fades.spans.met(first, first + tile.length):
            return elsewhere
        weights = self._fades.weights(first, tile.length)
        return np.where(weights > 0, elsewhere + weights * (self._within(tile, stem, spectrum) - elsewhere), elsewhere)

    def _within(self, tile: Tile, stem: int, spectrum: Callable[[slice], np.ndarray]) -> np.ndarray:
        return self.model.samples(tile, stem, spectrum)


class Skipping(Confined):
    """Its model runs only round the spans, and was fitted to the `parts` of the recording, laid end to end.

    The kept stem may be one that the model lacks. It gains a flat atom, which is the one that is active elsewhere.
    """

    def __init__(self, model: Separator, names: list[str], kept: int, fades: Fades, parts: Spans) -> None:
        super().__init__(model, kept, fades)
        self.names, self._parts, self._atoms = names, parts, len(model.atoms().stem)

    def worked(self, first: int, frames: int) -> np.ndarray:
        transform = self.grid.transform
        return self._fades.spans.near((first + np.arange(frames)) * transform.hop, transform.reach * transform.hop)

    def separated(self, spectrum: np.ndarray, first: int) -> Separated:
        masks = np.zeros((len(self.names), len(spectrum), self.grid.bands), np.float32)
        activations = np.zeros((len(spectrum), self._atoms + 1), np.float32)
        masks[self._kept] = activations[:, -1] = 1
        runs = []
        for rows, skipped in self._rows_by_part(first, len(spectrum)):
            low = rows[0] - self.context
            estimate, filtered = self.model.separated(
                spectrum[low : rows[-1] + self.context + 1], first + low - skipped
            )
            masks[self._kept, rows] = activations[rows, -1] = 0
            masks[: len(estimate.masks), rows] = estimate.masks[:, rows - low]
            activations[rows, :-1] = estimate.activations[rows - low]
            runs.append((rows, low, filtered))

        def stem_spectrum(stem: int, frames: slice) -> np.ndarray:
            out, (start, stop, _) = np.zeros_like(spectrum[frames]), frames.indices(len(spectrum))
            for rows, low, filtered in runs:
                if (a := max(start, rows[0])) < (b := min(stop, rows[-1] + 1)):
                    out[a - start : b - start] = filtered(stem, slice(a - low, b - low))
            return out

        return Estimate(masks, activations), stem_spectrum

    def atoms(self) -> Atoms:
        spectra, stem = self.model.atoms()
        flat = np.full_like(spectra[:1], 1 / spectra[0].size)
        return Atoms(np.concatenate([spectra, flat]), np.append(stem, self._kept))

    def spectra(self) -> list[np.ndarray]:
        return [*self.model.spectra(), np.ones((1, self.grid.bands), np.float32)][: len(self.names)]

    def _within(self, tile: Tile, stem: int, spectrum: Callable[[slice], np.ndarray]) -> np.ndarray:
        return super()._within(tile, stem, spectrum) if stem < len(self.model.names) else np.zeros((), np.float32)

    def _rows_by_part(self, first: int, frames: int) -> Iterator[tuple[np.ndarray, int]]:
        """For each part, the rows to work on that have their context, and how many frames were cut out before it."""
        hop = self.grid.transform.hop
        rows = self.context + np.flatnonzero(self.worked(first + self.context, frames - 2 * self.context))
        part_of_row = np.maximum(np.searchsorted(self._parts.starts, (first + rows) * hop, "right") - 1, 0)
        for part in np.unique(part_of_row):
            start = self._parts.starts[part]
            yield rows[part_of_row == part], int(start - self._parts.packed(start)) // hop
