"""Learning from the recording the sources that have no dictionary: those that a guide locates, and the rest."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...em.frames import Frames
from ...em.problem import Solution
from ...em.solver import Schedule, solve
from ...settings import Settings
from .ensemble import INFERENCE, Ensemble, presence
from .guide import Scenes

GUIDED_ATOMS = 16
GUIDED_LEARNING, REST_LEARNING = Schedule(10, 0.6), Schedule(30, 0.8)
STACKS = 300  # enough to learn a source from
SOLO_STACKS = 4  # fewer than this are no solo passage
FAINT = 0.03  # nor are stacks with less than this of the mean stack's quanta
LEAST_PERSISTENCE = 0.3  # an atom that falls to this of its level wherever one source is silent is that source's


class RestPrior(NamedTuple):
    """Free atoms improve any fit, even if nothing else sounds, so they are penalised."""

    atoms: int
    penalty: float  # in nats a pass


REST_BESIDE_ONE, REST_BESIDE_SEVERAL = RestPrior(24, 0.01), RestPrior(16, 0.12)


class Discovery(NamedTuple):
    ensemble: Ensemble
    solution: Solution | None  # the last
    gain: float  # in the log-likelihood of a quantum, over that of the dictionaries alone; zero under a guide


def discover(known: Ensemble, frames: Frames, guide: Scenes | None, count: int, settings: Settings) -> Discovery:
    """All `count` sources, learned one by one: first any that is somewhere the only unknown one, then the others.

    A labelled source with a dictionary learns from such solos too, for they are closer to it than any example.
    """
    present = presence(frames, guide, list(range(count)))
    ensemble = Ensemble({source: atoms for source, atoms in known.spectra.items() if present[source].all()}, {})
    sizes = {source: GUIDED_ATOMS for source in range(count) if source not in ensemble.spectra}
    prior = REST_BESIDE_ONE if count == 2 else REST_BESIDE_SEVERAL
    rest = count - 1
    if settings.rest:
        sizes[rest] = settings.rest_k or prior.atoms

    audible = frames.totals >= FAINT * frames.totals.mean()
    solution = None
    # In each stack: how many unknown sources there are, and the sum of their numbers, which names any that is alone.
    polyphony, numbers = present[list(sizes)].sum(0), np.array(list(sizes), int) @ present[list(sizes)]
    while sizes:
        alone = np.where(audible & (polyphony == 1), numbers, count)
        solos = np.bincount(alone, minlength=count)[:count]
        has_solo = solos.max() >= min(SOLO_STACKS, len(frames))
        best = int(solos.argmax()) if has_solo else next((source for source in sizes if source in known.spectra), rest)
        polyphony, numbers = polyphony - present[best], numbers - best * present[best]
        if not has_solo and best in known.spectra:
            ensemble = ensemble.with_atoms(best, known.spectra[best])
            del sizes[best]
            continue
        chosen, observed = ([best], frames[alone == best]) if has_solo else (list(sizes), frames)
        wanted = {source: sizes.pop(source) for source in chosen}
        stride = len(observed) // STACKS + 1
        observed = observed[:: min(stride, 2) if guide else stride]  # a label may be brief
        ensemble, solution = ensemble.with_learned(
            observed, guide, wanted, settings, GUIDED_LEARNING if guide else REST_LEARNING
        )
        if best in known.spectra:
            ensemble = ensemble.with_atoms(best, known.spectra[best])
        if guide and settings.rest and rest in chosen and len(chosen) > 1:
            ensemble = _reassigned(ensemble, observed, guide, chosen)
    gain = 0 if guide else _likelihood(ensemble, observed) - _likelihood(known, observed)
    penalties = {rest: prior.penalty} if settings.rest else {}
    return Discovery(Ensemble(dict(sorted(ensemble.spectra.items())), penalties), solution, gain)


def _likelihood(ensemble: Ensemble, frames: Frames) -> float:
    """Σ V(f,t) log P(f|t) / Σ V(f,t): the log-likelihood of a quantum."""
    solution = solve(ensemble.problem(frames, None), replace(INFERENCE, measure=True))
    return solution.log_likelihood[-1] / (frames.totals.sum() or 1)


def _reassigned(ensemble: Ensemble, frames: Frames, guide: Scenes, sources: list[int]) -> Ensemble:
    """A rest that is never alone is whatever carries on while the labels change. It is the last of `sources`.

    Activations are inferred without the guide. An atom's persistence against a source is the RMS of its quanta
    outside that source's labels over the RMS inside. Atoms that persist against every source go to the rest, and
    those of the rest that do not go to the source that they follow most closely.
    """
    *labelled, rest = sources
    problem = ensemble.problem(frames, None)
    energies = np.square(solve(problem, INFERENCE).activations * frames.weights[:, None])
    present = presence(frames, guide, labelled)
    inside, outside = (when @ energies / np.maximum(when.sum(1, keepdims=True), 1) for when in (present, ~present))
    persistence = np.sqrt(outside / (inside + 1e-30))
    owners = np.repeat(list(ensemble.spectra), [len(spectra) for spectra in ensemble.spectra.values()])
    followed = np.where(owners == rest, np.take(labelled, persistence.argmin(0)), owners)
    owners = np.where(np.isin(owners, sources) & (persistence.min(0) > LEAST_PERSISTENCE), rest, followed)
    flat = np.full((1, frames.size), 1 / frames.size, np.float32)  # so that no source is left without an atom
    regrouped = {source: np.vstack([problem.spectra[owners == source], flat]) for source in sources}
    return replace(ensemble, spectra=ensemble.spectra | regrouped)
