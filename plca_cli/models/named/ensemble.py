"""Several sources' atoms as one problem, and learning the sources that have no atoms yet."""

import itertools
from dataclasses import dataclass, replace

import numpy as np

from ...em.backends.cpu import CPU
from ...em.frames import Frames
from ...em.gates import GatedCounter
from ...em.problem import Gates, Prior, Problem, Solution
from ...em.solver import MOMENTUM, Schedule, fitting, solve
from ...em.starts import exemplars, spread_picks
from ...native.arrays import normalised, power
from ...settings import Settings
from .guide import Scenes

INFERENCE = Schedule(14, MOMENTUM, measure=False)
TEMPERING = 0.045  # flattens the sources' weights in each pass, since an early lead often goes to the wrong one
FREE_SHARE = 0.3  # of each stack, at the start, for the atoms that are being learned
FREE_SPARSITY = 1.03  # few of them at a time, or together they would imitate the known sources


@dataclass(frozen=True)
class Ensemble:
    spectra: dict[int, np.ndarray]  # the atoms of each source that has some, by the source's number
    penalties: dict[int, float]  # in nats a pass, on a source that should take only what others cannot

    def problem(self, frames: Frames, guide: Scenes | None) -> Problem:
        """All spectra frozen, and every source starting with an equal share."""
        sizes = [len(spectra) for spectra in self.spectra.values()]
        prior = _source_prior(sizes, [self.penalties.get(source, 0) for source in self.spectra])
        start = np.repeat(1 / (len(sizes) * np.array(sizes, np.float32)), sizes)
        sources = np.repeat(list(self.spectra), sizes)
        gates = Gates(guide.gate_of_row, guide.open_bands[:, : frames.bands], sources) if guide else None
        activations = np.broadcast_to(start, (len(frames), len(start)))
        return Problem(frames, np.concatenate(list(self.spectra.values())), True, activations, prior, gates)

    def estimates(self, frames: Frames, guide: Scenes | None, schedule: Schedule) -> tuple[np.ndarray, np.ndarray]:
        """Vₛ(f,t) = V(t) Σ P(f|z) P(z|t) over the atoms z of source s, sources by rows by bands; and P(z|t) by row."""
        estimates = np.zeros((len(self.spectra), *frames.features.shape), np.float32)
        sizes = np.array([len(spectra) for spectra in self.spectra.values()])
        activations = np.zeros((len(frames), sizes.sum()), np.float32)
        if (heard := self.heard_in(frames, guide)).spectra:
            is_heard = np.isin(list(self.spectra), list(heard.spectra))
            # They start as they would among all the sources, so that no stack's result depends on the others.
            start = np.repeat(1 / (len(sizes) * sizes[is_heard].astype(np.float32)), sizes[is_heard])
            problem = replace(heard.problem(frames, guide), activations=np.tile(start, (len(frames), 1)))
            activations[:, np.repeat(is_heard, sizes)] = found = solve(problem, schedule).activations
            if problem.gates:
                counter = GatedCounter(CPU, frames, problem.gates)
                found = found * counter.gains_of(problem.spectra)
            parts = np.split(found, np.cumsum(sizes[is_heard])[:-1], 1)
            for number, part, spectra in zip(np.flatnonzero(is_heard), parts, heard.spectra.values(), strict=True):
                estimates[number] = frames.unstack(part, spectra)
        if guide:  # where there is nothing to share out, no atom is favoured
            shut = ~guide.gate_of_row[frames.middles].any(1)
            activations[shut | (frames.totals == 0)] = 1 / sizes.sum()
        return estimates, frames.by_row(activations)

    def heard_in(self, frames: Frames, guide: Scenes | None) -> "Ensemble":
        """Without the sources that the guide shuts out of all these frames, which then cost nothing."""
        is_heard = np.asarray(presence(frames, guide, list(self.spectra)).any(1))
        return replace(self, spectra=dict(itertools.compress(self.spectra.items(), is_heard)))

    def with_atoms(self, source: int, atoms: np.ndarray) -> "Ensemble":
        """Before any that the source has."""
        joined = np.vstack([atoms, self.spectra.get(source, atoms[:0])])
        return replace(self, spectra=self.spectra | {source: joined})

    def with_learned(
        self, frames: Frames, guide: Scenes | None, sizes: dict[int, int], settings: Settings, schedule: Schedule
    ) -> tuple["Ensemble", Solution]:
        """Semi-supervised PLCA: learn `sizes` free atoms for new sources, beside the frozen atoms of the known ones.

        A free atom starts as a stack, picked in proportion to residual(t) / (new sources present at t)⁴.
        """
        heard = self.heard_in(frames, guide)
        random, residual = np.random.default_rng(settings.seed), frames.totals
        if heard.spectra:
            known = solve(heard.problem(frames, guide), INFERENCE)
            residual = frames.totals * _residual_share(frames, known)
        present = presence(frames, guide, [*heard.spectra, *sizes])
        polyphony = np.maximum(present[len(heard.spectra) :].sum(0), 1)
        starts = {
            source: exemplars(frames, spread_picks(residual * when / polyphony**4, size, random), blur=0.3)
            for (source, size), when in zip(sizes.items(), present[len(heard.spectra) :], strict=True)
        }

        joined = replace(heard, spectra=heard.spectra | starts)
        problem, free = joined.problem(frames, guide), sum(sizes.values())
        frozen, activations = np.arange(len(problem.spectra)) < len(problem.spectra) - free, problem.activations
        if heard.spectra:
            softened = 0.8 * known.activations + 0.2 / len(known.spectra)
            shares = np.full((len(frames), free), FREE_SHARE / free, np.float32)
            activations = np.hstack([(1 - FREE_SHARE) * softened, shares])
        solution = solve(
            replace(problem, frozen=frozen, activations=activations, prior=_sparse_among(~frozen)),
            fitting(settings, schedule),
        )
        learned = np.split(solution.spectra[~frozen], np.cumsum(list(sizes.values()))[:-1])
        return replace(self, spectra=self.spectra | dict(zip(sizes, learned, strict=True))), solution


def presence(frames: Frames, guide: Scenes | None, sources: list[int]) -> np.ndarray:
    """Sources by stacks: whether the source may sound anywhere in the stack."""
    if not guide:
        return np.ones((len(sources), len(frames)), bool)
    rows = frames.starts[:, None] + np.arange(frames.span)
    return np.asarray(guide.gate_of_row[rows][..., sources].any(1)).T


def _source_prior(sizes: list[int], penalties: list[float]) -> Prior:
    """P(z|t) ∝ n(z|t) exp(-λₛ) (n(s|t) + 0.01)^-τ, where s is the source of atom z and n the expected shares.

    λ is the source's penalty and τ is `TEMPERING`.
    """
    firsts, weights = np.cumsum([0, *sizes[:-1]]), np.exp(np.negative(penalties), dtype=np.float32)

    def prior(shares: np.ndarray, _: Frames) -> np.ndarray:
        of_sources = np.add.reduceat(shares, firsts, 1) + np.float32(0.01)
        return normalised(shares, np.repeat(weights * power(of_sources, -TEMPERING), sizes, 1))

    return prior


def _sparse_among(atoms: np.ndarray) -> Prior:
    """P(z|t) ∝ n(z|t)^`FREE_SPARSITY` among these atoms. Their sum, and all other atoms, stay."""

    def prior(shares: np.ndarray, _: Frames) -> np.ndarray:
        own, activations = shares[:, atoms], shares.copy()
        activations[:, atoms] = normalised(power(own, FREE_SPARSITY)) * own.sum(1, keepdims=True)
        return activations

    return prior


def _residual_share(frames: Frames, solution: Solution) -> np.ndarray:
    """Σ max(V(f,t) / V(t) - P(f|t), 0) over f: the share of each stack that lies above the model."""
    parts = np.array_split(np.arange(len(frames)), len(frames) // 512 + 1)
    excess = (normalised(frames[part].stacks()) - solution.activations[part] @ solution.spectra for part in parts)
    return np.concatenate([np.maximum(rows, 0).sum(1) for rows in excess])
