"""Separation with no example: fit more atoms than there are stems, cut them into pieces, and group the pieces."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...dsp.grid import Grid
from ...dsp.masks import logistic, soft_masks
from ...em.frames import SINGLE, Frames
from ...em.problem import Problem, Solution
from ...em.solver import fitting, solve
from ...native.arrays import normalised, transposed
from ...settings import Settings
from ..base import Atoms, Estimate, Separator
from ..features import Features, typical_level
from ..sample import Sample
from ..textbook import fit_plain
from .atoms import ATOMS, INFERENCE, fit_atoms
from .grouping import Grouping, by_source, drums_and_rest
from .network import judge
from .percussion import REACH, drum_odds
from .traits import describe

MASK_POWER = 2.0

Stems = dict[str, list[int]]  # each is some components, numbered from the lowest sound up, and adds their masks


@dataclass
class BlindSeparator(Separator):
    """A component holds a part of some atoms, P(f|z) Σ_r membership(z, r) R(r|f). Users see the parts as atoms."""

    grid: Grid
    features: Features
    fitted: np.ndarray  # atoms by their stacked bands
    grouping: Grouping
    registers: np.ndarray  # by bands
    stems: Stems
    settings: Settings
    log_likelihood: Sequence[float] = ()

    def __post_init__(self) -> None:
        membership, is_drum = self.grouping
        self._refines_drums = is_drum.any() and self.settings.mask != "wiener"
        self.names, self.context = list(self.stems), len(self.features.taper) - 1 + REACH * int(self._refines_drums)
        component, self._atom = np.nonzero(membership.any(2))
        shares = membership[component, self._atom] @ self.registers
        self._parts = self.fitted[self._atom] * np.tile(shares, len(self.features.taper))
        self._masses, self._holds = self._parts.sum(1), component == np.c_[: len(membership)]

    def estimate(self, spectrum: np.ndarray, first: int) -> Estimate:
        frames = Frames.of(self.features(self.grid.magnitudes(spectrum)), self.features.taper)
        schedule = fitting(self.settings, INFERENCE) if self.settings.solver == "em" else INFERENCE
        activations = solve(Problem(frames, self.fitted, frozen=True), schedule).activations
        masks = self._masks(spectrum, frames.features, self._predicted(frames, activations))
        return Estimate(self._by_stem(masks), frames.by_row(activations)[:, self._atom] * self._masses)

    def _predicted(self, frames: Frames, activations: np.ndarray) -> np.ndarray:
        """Each component's share of the features."""
        lagged = transposed(frames.lagged(activations / frames.span)).reshape(len(self.fitted), frames.span, -1)
        predicted = np.empty((len(self._holds), *frames.features.shape), np.float32)
        for own, out in zip(self._holds, predicted, strict=True):
            quanta = lagged[self._atom[own]].reshape(-1, len(out)).T
            np.matmul(quanta, self._parts[own].reshape(-1, frames.bands), out=out)
        return predicted

    def _masks(self, spectrum: np.ndarray, features: np.ndarray, estimates: np.ndarray) -> np.ndarray:
        """The network shares each cell between the drums and the rest, and PLCA shares each of those out."""
        power = self.settings.mask_power or MASK_POWER
        if not self._refines_drums:
            return soft_masks(estimates, power / self.features.exponent)
        sides, masks = (self.grouping.is_drum, ~self.grouping.is_drum), np.empty_like(estimates)
        odds = drum_odds(self.grid, spectrum, features, np.array([estimates[side].sum(0) for side in sides]))
        drums = logistic(odds * np.float32(power / MASK_POWER))
        for side, share in zip(sides, (drums, 1 - drums), strict=True):
            masks[side] = soft_masks(estimates[side], power / self.features.exponent) * share
        return masks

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
    asked = settings.k if settings.percussive or settings.sources else None  # otherwise -k counts components
    features, pieces = fit_atoms(grid, sample, asked or max(ATOMS, count), settings)
    solution, registers, verdict = pieces.solution, pieces.registers, judge(describe(pieces))
    if settings.percussive:
        grouping = drums_and_rest(pieces, verdict)
    else:
        grouping = _lowest_first(by_source(pieces, verdict, count), registers, grid, pieces.frames, solution)
    return BlindSeparator(
        grid, features, solution.spectra, grouping, registers, stems, settings, solution.log_likelihood
    )


def fit_whole_atoms(grid: Grid, sample: Sample, settings: Settings, stems: Stems) -> BlindSeparator:
    """The textbook model: a component is one whole atom, of one frame."""
    count = sum(map(len, stems.values()))
    features = Features(1, grid.widths, SINGLE, typical_level(sample.magnitudes))
    frames, register = sample.stacked(features(sample.magnitudes)), np.ones((1, grid.bands), np.float32)
    solution = fit_plain(frames, count, settings)
    whole = Grouping(np.eye(count, dtype=np.float32)[..., None], np.zeros(count, bool))
    grouping = _lowest_first(whole, register, grid, frames, solution)
    return BlindSeparator(
        grid, features, solution.spectra, grouping, register, stems, settings, solution.log_likelihood
    )


def _lowest_first(
    grouping: Grouping, registers: np.ndarray, grid: Grid, frames: Frames, solution: Solution
) -> Grouping:
    """By the mean log frequency of each component's quanta."""
    profiles = solution.spectra.reshape(-1, frames.span, frames.bands).sum(1, dtype=np.float64)
    quanta = (profiles + 1e-12) * (frames.weights @ solution.activations + 1e-12)[:, None]
    by_band = np.array([((shares @ registers) * quanta).sum(0) for shares in grouping.membership])
    order = np.argsort(by_band @ np.log(grid.hz + grid.bin_hz) / (by_band.sum(1) + 1e-30), kind="stable")
    return Grouping(grouping.membership[order], grouping.is_drum[order])
