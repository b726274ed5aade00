"""Separation into named sources: dictionaries, sources that a guide locates, and the rest."""

from collections.abc import Callable

import numpy as np

from ...dsp.grid import Grid
from ...dsp.masks import logistic, soft_masks
from ...dsp.stereo import LiveImage, StereoImage
from ...native.threads import ordered_map
from ...settings import Settings
from ..base import Atoms, Estimate, Separator
from ..sample import Sample
from .dictionary import LearnedSound
from .guide import Guide
from .refinement import CONTEXT, REACH, refined_shares, without_traces
from .sources import SourceModels

IMAGE_ROWS, RUN_ROWS = 750, 125  # how much of the sample is separated in pass 1, and in what runs


class NamedSeparator(Separator):
    """`sounds` has a dictionary or `None` for each name. With `settings.rest`, the last name is the rest.

    `noise` is the first source's RMS in each band, if it is a noise that was recorded at the level it has here.
    """

    def __init__(
        self,
        grid: Grid,
        names: list[str],
        sounds: list[LearnedSound | None],
        guide: Guide | None,
        settings: Settings,
        noise: np.ndarray | None = None,
    ) -> None:
        self.grid, self.names, self._settings = grid, names, settings
        self.sounds = {number: sound for number, sound in enumerate(sounds) if sound}
        self.sources = SourceModels.of(grid, sounds, guide, settings, noise)
        self._bands, self._is_refined = self.sources.bands, settings.mask != "wiener"
        self.context = (CONTEXT if settings.rest else REACH) * self._is_refined
        self._image: StereoImage | LiveImage = LiveImage(len(names), grid, self.context)  # unless it is adapted

    def adapt(self, sample: Sample) -> None:
        """Learn what only the recording can tell: the sources without a dictionary, and where all of them stand."""
        self.sources = self.sources.adapted(sample)
        if self.sources.discovery and (solution := self.sources.discovery.solution):
            self.log_likelihood = solution.log_likelihood
        self._image = StereoImage(len(self.names), self.grid.bands)
        if sample.measures.shape[1] > 1:
            masks, measures = self._preview(sample, IMAGE_ROWS)
            self._image.observe(masks, measures[:, 1:])

    def estimate(self, spectrum: np.ndarray, first: int) -> Estimate:
        return self._estimate(self.grid.magnitudes(spectrum), first + np.arange(len(spectrum)))

    def atoms(self) -> Atoms:
        by_source = self.sources.ensemble.spectra
        spectra = np.vstack(list(by_source.values()))[:, None]
        stems = np.repeat(list(by_source), [len(atoms) for atoms in by_source.values()])
        return Atoms(np.pad(spectra, ((0, 0), (0, 0), (0, self.grid.bands - self._bands))), stems)

    def filter(self, spectrum: np.ndarray, masks: np.ndarray) -> Callable[[int, slice], np.ndarray]:
        if spectrum.shape[1] != 2:
            return super().filter(spectrum, masks)
        gains = self._image.gains(masks, self.grid.covariances(spectrum))
        return lambda stem, frames: self.grid.mixed(spectrum[frames], gains[stem, :, :, frames])

    def spectra(self) -> list[np.ndarray]:
        above = (0, 0), (0, self.grid.bands - self._bands)
        by_source = self.sources.ensemble.spectra.values()
        return [np.pad(self.sources.features.magnitudes(spectra), above) for spectra in by_source]

    def _preview(self, sample: Sample, rows: int) -> tuple[np.ndarray, np.ndarray]:
        """The masks and the measures of about this many of the sample's rows."""
        step = RUN_ROWS * (len(sample.measures) // rows + 1)
        runs = [slice(first, first + RUN_ROWS) for first in range(0, len(sample.measures), step)]
        masks = ordered_map(lambda run: self._estimate(sample.magnitudes[run], sample.frame_of_row[run]).masks, runs)
        return np.hstack(list(masks)), np.concatenate([sample.measures[run] for run in runs])

    def _estimate(self, magnitudes: np.ndarray, frame_numbers: np.ndarray) -> Estimate:
        evidence, activations = self.sources.evidence(magnitudes, frame_numbers)
        guide, covered = self.sources.scenes(frame_numbers), magnitudes[:, : self._bands]
        present = guide.gate_of_row.T > 0 if guide else np.ones(evidence.plca.shape[:2], bool)
        if self._is_refined:
            contested = present & (present.sum(0) > 1)
            shares = refined_shares(self.sources, covered, evidence, contested)
            if self._settings.rest and not guide:
                shares = without_traces(shares, covered * self.grid.widths[: self._bands])
            shares = np.sqrt(shares)  # of magnitude, as PLCA's are
        else:
            shares = logistic(evidence.plca)
        shares = self._extended(shares, magnitudes) if self._bands < self.grid.bands else shares
        if guide:
            is_open = guide.is_open()
            shares = (shares + np.float32(1e-9)) * (is_open | ~is_open.any(0))
        return Estimate(soft_masks(shares, self._settings.mask_power or 2), activations)

    def _extended(self, shares: np.ndarray, magnitudes: np.ndarray) -> np.ndarray:
        """Above the dictionaries' band each source carries on as in its top octave, and the rest takes any excess."""
        top = slice(int(np.searchsorted(self.grid.hz, self.grid.hz[self._bands - 1] / 2)), self._bands)
        levels = (shares[..., top] * magnitudes[:, top]).mean(2, keepdims=True)
        above = np.repeat(levels, self.grid.bands - self._bands, 2)
        if self._settings.rest:
            above[-1] += np.maximum(magnitudes[:, self._bands :] - levels.sum(0), 0)
        return np.concatenate([shares, soft_masks(above, 1)], 2)


def measure(grid: Grid, spectrum: np.ndarray) -> np.ndarray:
    """What `adapt` needs of each frame: magnitudes and, in stereo, covariances."""
    magnitudes = grid.magnitudes(spectrum)[:, None]
    return np.hstack([magnitudes, grid.covariances(spectrum)]) if spectrum.shape[1] == 2 else magnitudes
