"""What is known of each named source, and the evidence that this gives about some frames."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from ...dsp.grid import Grid
from ...dsp.masks import soft_masks
from ...em.frames import Frames
from ...em.solver import fitting
from ...settings import Settings
from ..features import Features, typical_level
from ..sample import Sample
from .dictionary import LearnedSound, dictionary_features
from .discovery import Discovery, discover
from .discriminator.mixing import Examples
from .discriminator.network import Discriminator
from .discriminator.training import MOST_SOURCES, trained_discriminator
from .ensemble import INFERENCE, Ensemble
from .evidence import Evidence, Traits, log_odds, profiles
from .guide import Guide, Scenes
from .solos import solo_rows, with_solos

STEPS = 180


@dataclass(frozen=True, eq=False)
class SourceModels:
    """Over the lowest `bands` of a grid, in which every dictionary has been heard. Sources go by their numbers."""

    grid: Grid
    bands: int
    count: int  # with `settings.rest`, the last source is the rest
    ensemble: Ensemble
    examples: dict[int, Examples]
    guide: Guide | None
    settings: Settings
    noise: np.ndarray | None  # the first source's RMS in each band, if it is a noise recorded at the level it has here
    discriminator: Discriminator | None = None
    discovery: Discovery | None = None

    @classmethod
    def of(
        cls,
        grid: Grid,
        sounds: list[LearnedSound | None],
        guide: Guide | None,
        settings: Settings,
        noise: np.ndarray | None,
    ) -> Self:
        known = {number: sound for number, sound in enumerate(sounds) if sound}
        bands = min((sound.bands_covered(grid) for sound in known.values()), default=grid.bands)
        ensemble = Ensemble({number: sound.spectra(grid, bands) for number, sound in known.items()}, {})
        examples = {
            number: Examples(sound.magnitudes, sound.examples.any(1).sum() * grid.frame_seconds)
            for number, sound in known.items()
        }
        models = cls(grid, bands, len(sounds), ensemble, examples, guide, settings, noise)
        return models if guide else models._discriminating()  # a guide may yet give more examples

    def adapted(self, sample: Sample) -> Self:
        """With the sources that have no dictionary, and with whatever a guide leaves alone as further examples."""
        models, magnitudes, named = self, sample.magnitudes[:, : self.bands], self.count - self.settings.rest
        scenes = self.scenes(sample.frame_of_row)
        solos = solo_rows(scenes, named) if scenes and 2 <= named <= MOST_SOURCES else {}
        if len(self.examples) < named:  # a source that is known far better than another would take some of its sound
            examples = {source: known for source, known in self.examples.items() if source not in solos}
            ensemble = Ensemble({source: self.ensemble.spectra[source] for source in examples}, {})
            models = replace(self, ensemble=ensemble, examples=examples)
        if scenes or len(self.examples) < self.count:
            frames = Frames.of(replace(self.features, level=typical_level(magnitudes))(magnitudes))
            discovery = discover(models.ensemble, frames, scenes, self.count, self.settings)
            models = replace(models, ensemble=discovery.ensemble, discovery=discovery)
        heard = {n: models._with_solos(n, magnitudes[rows], sample.frame_of_row[rows]) for n, rows in solos.items()}
        return replace(models, examples=models.examples | heard)._discriminating() if scenes else models

    def evidence(self, magnitudes: np.ndarray, frame_numbers: np.ndarray) -> tuple[Evidence, np.ndarray]:
        """And the activations."""
        frames, estimates, activations = self._estimates(magnitudes, frame_numbers)
        tiny, root = np.float32(1e-30), np.float32(1 / self.features.exponent)
        misfit = root * np.log((frames.features + tiny) / (estimates.sum(0) + tiny))
        opinions = np.zeros_like(estimates)
        if self.discriminator:
            shares = self.discriminator.shares(magnitudes)
            opinions[list(self.examples), :, : shares.shape[2]] = log_odds(shares)
        return Evidence(log_odds(soft_masks(estimates, float(root))), opinions, misfit), activations

    def scenes(self, frame_numbers: np.ndarray) -> Scenes | None:
        return self.guide.scenes(frame_numbers) if self.guide else None

    @cached_property
    def features(self) -> Features:
        return dictionary_features(self.grid.widths[: self.bands])

    @cached_property
    def profiles(self) -> np.ndarray:
        traits = [
            Traits(
                spectra / self.features.band_weights,
                self.examples[n].seconds if n in self.examples else 0,
                bool(self.discriminator) and n in self.examples,
            )
            for n, spectra in self.ensemble.spectra.items()
        ]
        rest_gain = self.discovery.gain if self.discovery else 0
        return profiles(self.grid.hz[: self.bands], traits, rest_gain, self.noise is not None)

    def _discriminating(self) -> Self:
        examples = () if self.settings.mask == "wiener" else tuple(self.examples.values())
        discriminator = trained_discriminator(examples, self.grid, self.bands, STEPS, self.settings.seed)
        return replace(self, discriminator=discriminator)

    def _with_solos(self, source: int, magnitudes: np.ndarray, frame_numbers: np.ndarray) -> Examples:
        _, estimates, _ = self._estimates(magnitudes, frame_numbers)
        own = magnitudes * soft_masks(estimates, 2 / self.features.exponent)[source]
        return with_solos(self.examples.get(source), own, self.grid.hz[: self.bands], self.grid.frame_seconds)

    def _estimates(self, magnitudes: np.ndarray, frame_numbers: np.ndarray) -> tuple[Frames, np.ndarray, np.ndarray]:
        frames = Frames.of(self.features(magnitudes[:, : self.bands]))
        schedule = fitting(self.settings, INFERENCE)
        return frames, *self.ensemble.estimates(frames, self.scenes(frame_numbers), schedule)
