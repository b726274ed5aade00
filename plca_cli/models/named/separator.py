"""Separation into named sources: dictionaries, sources that a guide locates, and the rest."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ...dsp.grid import Grid
from ...dsp.masks import logistic, soft_masks
from ...dsp.stereo import StereoImage
from ...em.frames import Frames
from ...em.solver import fitting
from ...native.threads import ordered_map
from ...settings import Settings
from ..base import Atoms, Estimate, Separator
from ..features import typical_level
from ..sample import Sample
from .dictionary import LearnedSound, dictionary_features
from .discovery import discover
from .discriminator.mixing import Examples
from .discriminator.network import Discriminator
from .discriminator.training import MOST_SOURCES, trained_discriminator
from .ensemble import INFERENCE, Ensemble
from .evidence import Evidence, Traits, log_odds, profiles
from .guide import Guide, Scenes
from .refinement import CONTEXT, REACH, refined_shares, without_traces
from .solos import solo_rows, with_solos

IMAGE_ROWS, RUN_ROWS = 750, 125  # how much of the sample is separated in pass 1, and in what runs
STEPS = 250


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
        self.grid, self.names, self._guide, self._settings = grid, names, guide, settings
        self.sounds = {number: sound for number, sound in enumerate(sounds) if sound}
        self._bands = min((sound.bands_covered(grid) for sound in self.sounds.values()), default=grid.bands)
        self._features = dictionary_features(grid.widths[: self._bands])
        self._ensemble = Ensemble({n: sound.spectra(grid, self._bands) for n, sound in self.sounds.items()}, {})
        self._is_refined, self._rest_gain, self._noise = settings.mask != "wiener", 0.0, noise
        self.context = (CONTEXT if settings.rest else REACH) * self._is_refined
        self._examples = {
            number: Examples(sound.magnitudes, sound.examples.any(1).sum() * grid.frame_seconds)
            for number, sound in self.sounds.items()
        }
        self._discriminator = None if guide else self._trained_discriminator()
        self._image = StereoImage(len(names), grid.bands)
        self._image_is_fixed = False

    def adapt(self, sample: Sample) -> None:
        """Learn what only the recording can tell: the sources without a dictionary, and where all of them stand."""
        guide, named = self._scenes(sample.frame_of_row), len(self.names) - self._settings.rest
        solos = solo_rows(guide, named) if guide and 2 <= named <= MOST_SOURCES else {}
        if len(self.sounds) < named:  # a source that is known far better than another would take some of its sound
            self._examples = {source: known for source, known in self._examples.items() if source not in solos}
            self._ensemble = Ensemble({source: self._ensemble.spectra[source] for source in self._examples}, {})
        if guide or len(self.sounds) < len(self.names):
            self._discover(sample)
        for source, rows in solos.items():
            self._hear_solos(source, sample.magnitudes[rows, : self._bands], sample.frame_of_row[rows])
        self._discriminator = self._discriminator or self._trained_discriminator()
        if sample.measures.shape[1] > 1:
            masks, measures = self._preview(sample, IMAGE_ROWS)
            self._image.observe(masks, measures[:, 1:])
        self._image_is_fixed = True

    def estimate(self, spectrum: np.ndarray, first: int) -> Estimate:
        return self._estimate(self.grid.magnitudes(spectrum), first + np.arange(len(spectrum)))

    def atoms(self) -> Atoms:
        by_source = self._ensemble.spectra
        spectra = np.vstack(list(by_source.values()))[:, None]
        stems = np.repeat(list(by_source), [len(atoms) for atoms in by_source.values()])
        return Atoms(np.pad(spectra, ((0, 0), (0, 0), (0, self.grid.bands - self._bands))), stems)

    def filter(self, spectrum: np.ndarray, masks: np.ndarray) -> Callable[[int, slice], np.ndarray]:
        if spectrum.shape[1] != 2:
            return super().filter(spectrum, masks)
        covariances = self.grid.covariances(spectrum)
        if not self._image_is_fixed:  # a live stream, whose image is learned as it comes
            inner = slice(self.context, len(spectrum) - self.context)
            self._image.observe(masks[:, inner], covariances[inner])
        gains = self._image.gains(masks, covariances)
        return lambda stem, frames: self.grid.mixed(spectrum[frames], gains[stem, :, :, frames])

    def spectra(self) -> list[np.ndarray]:
        above = (0, 0), (0, self.grid.bands - self._bands)
        return [np.pad(self._features.magnitudes(spectra), above) for spectra in self._ensemble.spectra.values()]

    def _discover(self, sample: Sample) -> None:
        magnitudes = sample.magnitudes[:, : self._bands]
        features = replace(self._features, level=typical_level(magnitudes))
        frames = Frames.of(features(magnitudes))
        guide = self._scenes(sample.frame_of_row)
        self._ensemble, solution, self._rest_gain = discover(
            self._ensemble, frames, guide, len(self.names), self._settings
        )
        self.log_likelihood = solution.log_likelihood if solution else self.log_likelihood

    def _hear_solos(self, source: int, magnitudes: np.ndarray, frame_numbers: np.ndarray) -> None:
        _, estimates, _ = self._estimates(magnitudes, frame_numbers)
        own, hz = magnitudes * soft_masks(estimates, 2 / self._features.exponent)[source], self.grid.hz[: self._bands]
        self._examples[source] = with_solos(self._examples.get(source), own, hz, self.grid.frame_seconds)

    def _trained_discriminator(self) -> Discriminator | None:
        examples = tuple(self._examples.values()) if self._is_refined else ()
        return trained_discriminator(examples, self.grid, self._bands, STEPS, self._settings.seed)

    def _estimates(self, magnitudes: np.ndarray, frame_numbers: np.ndarray) -> tuple[Frames, np.ndarray, np.ndarray]:
        frames = Frames.of(self._features(magnitudes[:, : self._bands]))
        schedule = fitting(self._settings, INFERENCE)
        return frames, *self._ensemble.estimates(frames, self._scenes(frame_numbers), schedule)

    def _preview(self, sample: Sample, rows: int) -> tuple[np.ndarray, np.ndarray]:
        """The masks and the measures of about this many of the sample's rows."""
        step = RUN_ROWS * (len(sample.measures) // rows + 1)
        runs = [slice(first, first + RUN_ROWS) for first in range(0, len(sample.measures), step)]
        masks = ordered_map(lambda run: self._estimate(sample.magnitudes[run], sample.frame_of_row[run]).masks, runs)
        return np.hstack(list(masks)), np.concatenate([sample.measures[run] for run in runs])

    def evidence(self, magnitudes: np.ndarray, frame_numbers: np.ndarray) -> tuple[Evidence, np.ndarray]:
        """And the activations."""
        frames, estimates, activations = self._estimates(magnitudes, frame_numbers)
        tiny, root = np.float32(1e-30), np.float32(1 / self._features.exponent)
        misfit = root * np.log((frames.features + tiny) / (estimates.sum(0) + tiny))
        opinions = np.zeros_like(estimates)
        if self._discriminator:
            shares = self._discriminator.shares(magnitudes)
            opinions[list(self._examples), :, : shares.shape[2]] = log_odds(shares)
        return Evidence(log_odds(soft_masks(estimates, float(root))), opinions, misfit), activations

    def profiles(self) -> np.ndarray:
        traits = [
            Traits(
                spectra / self._features.band_weights,
                self._examples[n].seconds if n in self._examples else 0,
                bool(self._discriminator) and n in self._examples,
            )
            for n, spectra in self._ensemble.spectra.items()
        ]
        return profiles(self.grid.hz[: self._bands], traits, self._rest_gain, self._noise is not None)

    def _estimate(self, magnitudes: np.ndarray, frame_numbers: np.ndarray) -> Estimate:
        evidence, activations = self.evidence(magnitudes, frame_numbers)
        guide, covered = self._scenes(frame_numbers), magnitudes[:, : self._bands]
        present = guide.gate_of_row.T > 0 if guide else np.ones(evidence.plca.shape[:2], bool)
        if self._is_refined:
            contested = present & (present.sum(0) > 1)
            shares = refined_shares(self.grid, covered, evidence, self.profiles(), contested, self._noise)
            if guide:  # the network is not trained on labels with a range of frequencies, and doubts their sources
                is_boxed = np.take(guide.open_bands.any(1) != guide.open_bands.all(1), guide.gate_of_row).any(1)
                plca = logistic(evidence.plca)
                shares = np.where(np.c_[is_boxed], (shares + plca * plca) * plca, shares)
            elif self._settings.rest:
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

    def _scenes(self, frame_numbers: np.ndarray) -> Scenes | None:
        return self._guide.scenes(frame_numbers) if self._guide else None


def measure(grid: Grid, spectrum: np.ndarray) -> np.ndarray:
    """What `adapt` needs of each frame: magnitudes and, in stereo, covariances."""
    magnitudes = grid.magnitudes(spectrum)[:, None]
    return np.hstack([magnitudes, grid.covariances(spectrum)]) if spectrum.shape[1] == 2 else magnitudes
