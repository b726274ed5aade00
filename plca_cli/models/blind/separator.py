"""Separation with no example: fit more atoms than there are stems, cut them into pieces, and group the pieces."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...dsp.grid import Grid
from ...dsp.masks import soft_masks
from ...em.frames import SINGLE, Frames
from ...em.problem import Problem, Solution
from ...em.solver import fitting, solve
from ...native.arrays import normalised
from ...settings import Settings
from ..base import Atoms, Estimate, Separator
from ..features import Features, typical_level
from ..sample import Sample
from ..textbook import fit_plain
from .atoms import ATOMS, INFERENCE, fit_atoms
from .grouping import by_source, drums_and_rest, has_drums_and_rest
from .network import judge, sigmoid
from .percussion import REACH, drum_odds

MASK_POWER = 2.0

Stems = dict[str, list[int]]  # each is some components, numbered from the lowest sound up, and adds their masks


@dataclass
class BlindSeparator(Separator):
    """A component holds a part of some atoms, P(f|z) Σ_r membership(z, r) R(r|f). Users see the parts as atoms."""

    grid: Grid
    features: Features
    fitted: np.ndarray  # atoms by their stacked bands
    membership: np.ndarray  # components by atoms by registers
    registers: np.ndarray  # by bands
    stems: Stems
    settings: Settings
    log_likelihood: Sequence[float] = ()
    drums: int | None = None  # which of two components they are, if the perceptron is to refine their mask

    def __post_init__(self) -> None:
        self.names, self.context = list(self.stems), len(self.features.taper) - 1
        self.context += 0 if self.drums is None else REACH
        component, self._atom = np.nonzero(self.membership.any(2))
        shares = self.membership[component, self._atom] @ self.registers
        self._parts = self.fitted[self._atom] * np.tile(shares, len(self.features.taper))
        self._masses, self._holds = self._parts.sum(1), component == np.c_[: len(self.membership)]

    def estimate(self, spectrum: np.ndarray, first: int) -> Estimate:
        frames = Frames.of(self.features(self.grid.magnitudes(spectrum)), self.features.taper)
        schedule = fitting(self.settings, INFERENCE) if self.settings.solver == "em" else INFERENCE
        activations = solve(Problem(frames, self.fitted, frozen=True), schedule).activations[:, self._atom]
        estimates = np.array([frames.unstack(activations[:, own], self._parts[own]) for own in self._holds])
        return Estimate(self._by_stem(self._masks(frames, estimates)), frames.by_row(activations * self._masses))

    def _masks(self, frames: Frames, estimates: np.ndarray) -> np.ndarray:
        power = self.settings.mask_power or MASK_POWER
        if self.drums is None:
            return soft_masks(estimates, power / self.features.exponent)
        drums_first = [self.drums, 1 - self.drums]
        odds = drum_odds(self.grid, frames.features, estimates[drums_first] / frames.span)
        drums = sigmoid(odds * np.float32(power / MASK_POWER))
        return np.array([drums, 1 - drums])[drums_first]

    def atoms(self) -> Atoms:
        spectra = normalised(self._parts).reshape(len(self._parts), -1, self.grid.bands)
        return Atoms(spectra, self._by_stem(self._holds).argmax(0))

    def spectra(self) -> list[np.ndarray]:
        """Of each stem's larger parts, since nothing here says how small the others are."""
        magnitudes, masses = self.features.magnitudes(self._parts), self._by_stem(self._holds) * self._masses
        return [magnitudes[own >= own.max() / 2] for own in masses]

    def _by_stem(self, by_component: np.ndarray) -> np.ndarray:
        return np.array([by_component[members].sum(0) for members in self.stems.values()])


def fit_blind(grid: Grid, sample: Sample, settings: Settings, stems: Stems) -> BlindSeparator:
    count = sum(map(len, stems.values()))
    asked = settings.k if settings.percussive or settings.sources else None
    features, pieces = fit_atoms(grid, sample, asked or max(ATOMS, count), settings)
    solution, registers, verdict = pieces.solution, pieces.registers, judge(pieces)
    parts_drums = settings.percussive or (count == 2 and has_drums_and_rest(pieces, verdict))
    membership = drums_and_rest(pieces, verdict) if parts_drums else by_source(pieces, verdict, count)
    order = np.arange(2) if settings.percussive else _lowest_first(membership, registers, grid, pieces.frames, solution)
    drums = int(order[0]) if parts_drums and settings.mask != "wiener" else None
    return BlindSeparator(
        grid, features, solution.spectra, membership[order], registers, stems, settings, solution.log_likelihood, drums
    )


def fit_whole_atoms(grid: Grid, sample: Sample, settings: Settings, stems: Stems) -> BlindSeparator:
    """The textbook model: a component is one whole atom, of one frame."""
    count = sum(map(len, stems.values()))
    features = Features(1, grid.widths, SINGLE, typical_level(sample.magnitudes))
    frames, register = sample.stacked(features(sample.magnitudes)), np.ones((1, grid.bands), np.float32)
    solution = fit_plain(frames, count, settings)
    membership = np.eye(count, dtype=np.float32)[..., None]
    membership = membership[_lowest_first(membership, register, grid, frames, solution)]
    return BlindSeparator(
        grid, features, solution.spectra, membership, register, stems, settings, solution.log_likelihood
    )


def _lowest_first(
    membership: np.ndarray, registers: np.ndarray, grid: Grid, frames: Frames, solution: Solution
) -> np.ndarray:
    """By the mean log frequency of each component's quanta."""
    profiles = solution.spectra.reshape(-1, frames.span, frames.bands).sum(1, dtype=np.float64)
    quanta = (profiles + 1e-12) * (frames.weights @ solution.activations + 1e-12)[:, None]
    heights, masses = (
        np.tensordot(membership, values @ registers.T) for values in (quanta * np.log(grid.hz + grid.bin_hz), quanta)
    )
    return np.argsort(heights / (masses + 1e-30), kind="stable")
