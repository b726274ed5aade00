"""Separation into the parts of a score, any other named sources, and the rest."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...dsp.grid import Grid
from ...dsp.masks import soft_masks
from ...dsp.smoothing import blurred
from ...dsp.stereo import StereoImage
from ...em.solver import Schedule, fitting, solve
from ...native.spectra import Bands
from ...settings import Settings
from ..base import Atoms, Estimate, Separator
from ..named.dictionary import LearnedSound
from ..named.guide import Guide
from ..sample import Sample
from . import continuity
from .alignment import Alignment
from .cues import Cues
from .ensemble import LOWEST_HZ, frames_of
from .groups import NOISE
from .learning import learn
from .partials import TUNINGS, usual_spectra

INFERENCE = Schedule(6, overshoot=0.8, measure=False)
MASK_POWER = 2
IMAGE_ROWS, IMAGE_SHARES = 400, 5  # the stereo image is learned from so many frames, a share at a time to save memory
NOISE_BANDS, EVENNESS = 8, 0.3  # noise is shared by the stems' levels over so many bands, and this much of their mean


class Inference(NamedTuple):
    """What the model makes of some frames."""

    masks: np.ndarray
    magnitudes: np.ndarray  # stems by frames by bands
    activations: np.ndarray  # frames by voices by tunings


class ScoreSeparator(Separator):
    """`names` are the score's parts and other sources, each with a sound or `None`, and then any rest."""

    context = continuity.ROUNDS

    def __init__(
        self, grid: Grid, names: list[str], alignment: Alignment, sounds: list[LearnedSound | None],
        guide: Guide | None, sample: Sample, settings: Settings,
    ) -> None:  # fmt: skip
        self.grid, self.names, self.alignment, self._settings = grid, names, alignment, settings
        self._cues = Cues(alignment.score, alignment.written, guide, grid)
        self.learned = learn(alignment, self._cues, sounds, sample, grid, settings)
        self._ensemble, self.log_likelihood = self.learned.ensemble, self.learned.log_likelihood
        self.score = replace(alignment.score, cents=100 * alignment.semitones + self.learned.cents)
        self._image = StereoImage(len(names), grid.bands)
        if sample.measures.shape[1] > 1:
            step = len(sample.measures) // IMAGE_ROWS + 1
            for first in range(0, min(IMAGE_SHARES * step, len(sample.measures)), step):
                rows = np.s_[first :: IMAGE_SHARES * step]
                masks = self._infer(sample.magnitudes[rows], sample.frame_of_row[rows]).masks
                self._image.observe(masks, sample.measures[rows, 1:])

    def estimate(self, spectrum: np.ndarray, first: int) -> Estimate:
        return self._estimate(self._infer(self.grid.magnitudes(spectrum), first + np.arange(len(spectrum))))

    def separated(self, spectrum: np.ndarray, first: int) -> tuple[Estimate, Callable[[int, slice], np.ndarray]]:
        """A stem is what its neighbouring frames predict, and its share of what the predictions leave."""
        grid, is_stereo = self.grid, spectrum.shape[1] == 2
        inferred = self._infer(grid.magnitudes(spectrum), first + np.arange(len(spectrum)))
        gains = self._image.gains(inferred.masks, grid.covariances(spectrum)) if is_stereo else inferred.masks
        means = self._predicted(spectrum, inferred, gains)
        left, low = spectrum.copy(), np.s_[..., : means.shape[-1]]
        left[low] -= means.sum(0)

        def stem_spectrum(stem: int, frames: slice) -> np.ndarray:
            own = (grid.mixed if is_stereo else grid.masked)(left[frames], gains[stem, ..., frames, :])
            own[low] += means[stem, frames]
            return own

        return self._estimate(inferred), stem_spectrum

    def atoms(self) -> Atoms:
        """A note is one atom, whatever its tuning. Noise counts for the rest, or for the stem that is most like it."""
        notes, groups = np.split(self._ensemble.packed.spectra, [self._ensemble.notes])
        atoms = np.vstack([usual_spectra(notes), *groups])
        stem = np.repeat(self._ensemble.stem, [1] * len(notes) + [len(TUNINGS)] * len(groups))
        is_noise = stem == NOISE
        nearest = stem[~is_noise][(atoms[is_noise] @ atoms[~is_noise].T).argmax(1)]
        stem[is_noise] = len(self.names) - 1 if self._settings.rest else nearest
        return Atoms(atoms[:, None], stem)

    def spectra(self) -> list[np.ndarray]:
        atoms, stem = self.atoms()
        return [atoms[stem == number, 0] / self.grid.widths for number in range(len(self.names))]

    def _infer(self, magnitudes: np.ndarray, numbers: np.ndarray) -> Inference:
        ensemble, settings, frames = self._ensemble, self._settings, frames_of(magnitudes, self.grid)
        problem = ensemble.problem(frames, self._cues.gates(numbers, ensemble.presence, ensemble.stem), learn=False)
        activations = solve(problem, fitting(settings, INFERENCE)).activations
        is_silent = frames.totals <= np.finfo(np.float32).tiny  # their shares come back even, over empty slots too
        activations = np.where(is_silent[:, None], np.asarray(problem.activations), activations)
        *stems, noise = (
            ensemble.predicted(ensemble.stem == stem, problem, activations) for stem in (*range(len(self.names)), NOISE)
        )
        estimates = self._with_noise(np.stack(stems), noise)
        if self._cues.guide:
            is_open = self._cues.guide.scenes(numbers).is_open()
            estimates = (estimates + np.float32(1e-12)) * (is_open | ~is_open.any(0))
        masks = soft_masks(estimates, settings.mask_power or MASK_POWER)
        estimates *= frames.totals.astype(np.float32)[:, None]
        return Inference(masks, estimates, ensemble.by_voice(problem, activations))

    def _with_noise(self, estimates: np.ndarray, noise: np.ndarray) -> np.ndarray:
        """It goes to the rest, or else to the stems that are loud around it. Nothing tells whose the rumble is."""
        is_rumble = self.grid.hz <= LOWEST_HZ
        if self._settings.rest:
            estimates[-1] += noise
            estimates[:-1, :, is_rumble], estimates[-1, :, is_rumble] = 0, 1
            return estimates
        around = blurred(estimates, NOISE_BANDS)
        estimates += noise * soft_masks(around + np.float32(EVENNESS) * around.mean(2, keepdims=True), 1)
        estimates[..., is_rumble] = 1
        return estimates

    def _predicted(self, spectrum: np.ndarray, inferred: Inference, gains: np.ndarray) -> np.ndarray:
        edges = continuity.edges_followed(self.grid)
        bands, low_gains = Bands(edges), np.ascontiguousarray(gains[..., : len(edges) - 1])
        apply = bands.mixed if spectrum.shape[1] == 2 else bands.masked
        return continuity.predicted(
            spectrum[..., : edges[-1]],
            np.repeat(inferred.magnitudes[..., : len(edges) - 1], np.diff(edges), 2),
            continuity.rotations(self._ensemble, inferred.activations, len(self.names), self.grid),
            lambda left: np.stack([apply(left, own) for own in low_gains]),
        )

    def _estimate(self, inferred: Inference) -> Estimate:
        notes, groups = np.split(inferred.activations, [self._ensemble.notes], 1)
        return Estimate(inferred.masks, np.hstack([notes @ np.ones_like(TUNINGS), groups.reshape(len(groups), -1)]))
