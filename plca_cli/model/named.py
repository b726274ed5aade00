"""Separation into named sources: dictionaries, sources that a guide locates, and the rest."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ..dsp.grid import Grid
from ..dsp.masks import soft_masks
from ..dsp.stereo import StereoImage
from ..native.arrays import power
from ..native.threads import ordered_map
from ..settings import Settings
from .dictionary import LearnedSound, dictionary_features
from .ensemble import INFERENCE, SOLO_STACKS, Ensemble, Scenes, presence
from .features import typical_level
from .frames import Frames
from .guide import Guide
from .referee import trained_referee
from .sample import Sample
from .separator import Separator
from .solver import fitting

MASK_POWER = 1.4
OWN_SAY, REFEREES_SAY = 0.5, 0.65  # the powers of the two opinions where there is a referee
STRIDE = 2  # stacks overlap so much that every second one is enough
GUIDED_ATOMS = 32
REST_BESIDE_ONE, REST_BESIDE_SEVERAL = (32, 0.0), (8, 0.05)  # its atoms and its penalty
FAINT_REST_PENALTY = 0.1  # for each factor of e by which the unlabelled stretches are quieter than the recording
IMAGE_ROWS, IMAGE_RUN = 750, 125


class NamedSeparator(Separator):
    """`sounds` has a dictionary or `None` for each name. With `settings.rest`, the last name is the rest."""

    def __init__(
        self, grid: Grid, names: list[str], sounds: list[LearnedSound | None], guide: Guide | None, settings: Settings
    ) -> None:
        self.grid, self.names, self._guide, self._settings = grid, names, guide, settings
        self.sounds = {number: sound for number, sound in enumerate(sounds) if sound}
        self._bands = min((sound.bands_covered(grid) for sound in self.sounds.values()), default=grid.bands)
        self._features = dictionary_features(grid, self._bands, next(iter(self.sounds.values()), None))
        self.context = len(self._features.taper) - 1
        self._ensemble = Ensemble({n: sound.spectra(grid, self._bands) for n, sound in self.sounds.items()}, {})
        self._referee = trained_referee(tuple(self.sounds.values()), grid, self._bands, settings.seed)
        self._image = StereoImage(len(names), grid.bands)
        self._image_is_fixed = False

    def adapt(self, sample: Sample) -> None:
        """Learn what only the recording can tell: the sources without a dictionary, and where all of them stand."""
        if unknown := [number for number in range(len(self.names)) if number not in self.sounds]:
            self._learn(sample, unknown)
        if sample.measures.shape[1] > 1:
            step = IMAGE_RUN * (len(sample.measures) // IMAGE_ROWS + 1)
            runs = [slice(first, first + IMAGE_RUN) for first in range(0, len(sample.measures), step)]
            masks = ordered_map(lambda run: self._masks(sample.magnitudes[run], sample.frame_of_row[run]), runs)
            self._image.observe(np.hstack(list(masks)), np.concatenate([sample.measures[run, 1:] for run in runs]))
        self._image_is_fixed = True

    def masks(self, spectrum: np.ndarray, first: int) -> np.ndarray:
        return self._masks(self.grid.magnitudes(spectrum), first + np.arange(len(spectrum)))

    def filter(self, spectrum: np.ndarray, masks: np.ndarray) -> Callable[[int, slice], np.ndarray]:
        if spectrum.shape[1] != 2:
            return super().filter(spectrum, masks)
        covariances = self.grid.covariances(spectrum)
        if not self._image_is_fixed:  # a live stream, whose image is learned as it comes
            trusted = slice(self.context, len(spectrum) - self.context)
            self._image.observe(masks[:, trusted], covariances[trusted])
        gains = self._image.gains(masks, covariances)
        return lambda stem, frames: self.grid.mixed(spectrum[frames], gains[stem, :, :, frames])

    def spectra(self) -> list[np.ndarray]:
        above = (0, 0), (0, self.grid.bands - self._bands)
        return [np.pad(self._features.magnitudes(spectra), above) for spectra in self._ensemble.spectra.values()]

    def _learn(self, sample: Sample, unknown: list[int]) -> None:
        """Peel the sources off one by one: first any that is somewhere the only unknown one, then the rest together."""
        magnitudes = sample.magnitudes[:, : self._bands]
        features = replace(self._features, level=typical_level(magnitudes))
        frames = sample.stacked(features(magnitudes), features.taper)
        guide = self._scenes(np.resize(sample.frame_of_row, len(frames.features)))
        sizes, penalties = dict.fromkeys(unknown, GUIDED_ATOMS), {}
        rest = len(self.names) - 1 if self._settings.rest else None
        if rest is not None:
            size, penalties[rest] = REST_BESIDE_ONE if len(self.names) == 2 else REST_BESIDE_SEVERAL
            sizes[rest] = self._settings.rest_k or size

        while sizes:
            present = presence(frames, guide, list(sizes))
            alone = present & (present.sum(0) == 1)
            best = int(alone.sum(1).argmax())
            has_solo = alone[best].sum() >= min(SOLO_STACKS, len(frames))
            chosen, heard = ([list(sizes)[best]], frames[alone[best]]) if has_solo else (list(sizes), frames)
            if rest in chosen and guide:
                level = heard.totals.mean() / (frames.totals.mean() or 1) if has_solo else 0
                penalties[rest] += FAINT_REST_PENALTY * -np.log(np.clip(level, 0.01, 1))
            wanted = {source: sizes.pop(source) for source in chosen}
            thinned = heard[:: STRIDE if len(heard) > 500 else 1]
            self._ensemble, solution = self._ensemble.joined_by(thinned, guide, wanted, self._settings)
            self.log_likelihood = solution.log_likelihood
        self._ensemble = Ensemble(dict(sorted(self._ensemble.spectra.items())), penalties)

    def _masks(self, magnitudes: np.ndarray, frame_numbers: np.ndarray) -> np.ndarray:
        rows, settings = len(magnitudes), self._settings
        covered = np.pad(magnitudes[:, : self._bands], ((0, max(0, self.context + STRIDE - rows)), (0, 0)))
        frames = Frames.covering(self._features(covered), self._features.taper, int(frame_numbers[0]), STRIDE)
        guide = self._scenes(np.resize(frame_numbers, len(covered)))
        estimates = self._ensemble.estimates(frames, guide, fitting(settings, INFERENCE))[:, :rows]
        shares = soft_masks(estimates, 1 / self._features.exponent)
        shares = self._extended(shares, magnitudes) if self._bands < self.grid.bands else shares
        if guide:
            is_open = guide[1][guide[0][:rows]].swapaxes(0, 1)
            shares = (shares + np.float32(1e-9)) * (is_open | ~is_open.any(0))
        masks = soft_masks(shares, settings.mask_power or MASK_POWER)
        if self._referee:
            known, judged = list(self.sounds), slice(self._referee.bands)
            joint = power(shares[known, :, judged], OWN_SAY) * power(self._referee.shares(magnitudes), REFEREES_SAY)
            sharpness = (settings.mask_power or MASK_POWER) / MASK_POWER
            masks[known, :, judged] = masks[known, :, judged].sum(0) * soft_masks(joint, sharpness)
        return masks

    def _extended(self, shares: np.ndarray, magnitudes: np.ndarray) -> np.ndarray:
        """Above the dictionaries' band each source carries on as in its top octave, and the rest takes any excess."""
        top = slice(int(np.searchsorted(self.grid.hz, self.grid.hz[self._bands - 1] / 2)), self._bands)
        levels = (shares[..., top] * magnitudes[:, top]).mean(2, keepdims=True)
        above = np.repeat(levels, self.grid.bands - self._bands, 2)
        if self._settings.rest:
            above[-1] += np.maximum(magnitudes[:, self._bands :] - levels.sum(0), 0)
        return np.concatenate([shares, soft_masks(above, 1)], 2)

    def _scenes(self, frame_numbers: np.ndarray) -> Scenes | None:
        return self._guide.scenes(np.maximum.accumulate(frame_numbers)) if self._guide else None


def measure(grid: Grid, spectrum: np.ndarray) -> np.ndarray:
    """What `adapt` needs of each frame: magnitudes and, in stereo, covariances."""
    magnitudes = grid.magnitudes(spectrum)[:, None]
    return np.hstack([magnitudes, grid.covariances(spectrum)]) if spectrum.shape[1] == 2 else magnitudes
