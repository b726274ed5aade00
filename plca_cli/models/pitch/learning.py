"""From an aligned score and a sample of its recording to the notes' partials, and all other spectra."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...dsp.grid import Grid
from ...dsp.masks import soft_masks
from ...em.problem import Problem
from ...em.solver import Schedule, fitting, solve
from ...em.voices import by_frame
from ...native.arrays import normalised
from ...settings import Settings
from ..named.dictionary import LearnedSound
from ..sample import Sample
from . import groups
from .alignment import Alignment
from .cues import Cues
from .ensemble import Ensemble, frames_of, slots_of
from .partials import TUNINGS, partial_hz
from .score import KEYS
from .stiffness import stiffness_of_notes
from .timbre import TimbrePrior, example_weights

LEARNING = Schedule(10, momentum=0.8)
LEARNING_CELLS, TRIAL_CELLS = 30_000, 6_000  # frames × the voices that sound in them
MOSTLY = 0.9  # of its time: a note that is doubled for longer is never heard apart
HANDICAP = 0.8  # on trial, the rest's share is multiplied by this in each pass
UNSCORED = 0.018  # of the energy: if the rest still takes more, something plays that the score lacks


class Learned(NamedTuple):
    ensemble: Ensemble
    log_likelihood: list[float]
    cents: float  # the mean tuning of the notes
    has_unscored: bool
    unused_examples: list[int]  # by stem


def learn(
    alignment: Alignment, cues: Cues, sounds: list[LearnedSound | None], sample: Sample, grid: Grid, settings: Settings
) -> Learned:
    """`sounds` has a dictionary or `None` for each part, and then for each other named source."""
    parts, pitches = alignment.score.parts, cues.keys + alignment.semitones + alignment.cents / 100
    frames, scored = frames_of(sample.magnitudes, grid), cues.scored(sample.frame_of_row)[:, : len(pitches)]
    stiffness = stiffness_of_notes(sample.magnitudes, scored, pitches, cues.parts, grid)
    named = [groups.kit(stem, sounds[stem], grid) for stem, part in enumerate(parts) if part.is_drums]
    for stem, sound in list(enumerate(sounds))[len(parts) :]:
        named += groups.known(stem, sound, grid) if sound else groups.free(stem, None, alignment.cents, grid)
    ensemble = Ensemble.of(partial_hz(pitches, stiffness), cues.parts, named, grid)

    def problem_of(ensemble: Ensemble, rows: np.ndarray, cells: int) -> tuple[Problem, TimbrePrior]:
        gates = cues.gates(sample.frame_of_row[rows], ensemble.presence, ensemble.stem)
        thinned, timbres = np.s_[:: np.count_nonzero(gates) // cells + 1], TimbrePrior(ensemble, pitches)
        problem = ensemble.problem(frames[rows[thinned]], gates[thinned], learn=True)
        return replace(problem, spectra_prior=timbres), timbres

    has_unscored = False
    if settings.rest and len(rows := np.flatnonzero(scored.any(1))):
        rest = groups.free(len(sounds), settings.rest_k, alignment.cents, grid)
        wider = Ensemble.of(ensemble.hz, cues.parts, named + rest, grid, ensemble.lobes)
        if not settings.rest_k:
            has_unscored = _share_on_trial(len(sounds), wider, problem_of(wider, rows, TRIAL_CELLS)[0], grid) > UNSCORED
        ensemble = wider if settings.rest_k or has_unscored else ensemble

    is_doubled = _in_unison(scored, cues.keys) > MOSTLY
    if is_doubled.any():
        unison = KEYS + np.arange(len(ensemble.stem))
        unison[: len(is_doubled)][is_doubled] = cues.keys[is_doubled]
        ensemble = replace(ensemble, unison=unison)
    problem, timbres = problem_of(ensemble, np.arange(len(frames)), LEARNING_CELLS)
    solution, unused = solve(problem, fitting(settings, LEARNING)), []
    for stem, sound in enumerate(sounds):
        if sound and len(notes := np.flatnonzero(cues.parts == stem)):
            weights = example_weights(groups.atoms_of(sound, grid), pitches[notes], np.median(stiffness[notes]), grid)
            unused += [] if timbres.teach(notes, weights, is_doubled[notes]) else [stem]
    if timbres.taught.any():
        solution = solve(problem, fitting(settings, LEARNING))
    at_tunings = ensemble.by_voice(problem, solution.activations)[:, : ensemble.notes].sum((0, 1))
    cents = alignment.cents + float(at_tunings @ TUNINGS / (at_tunings.sum() or 1))
    return Learned(replace(ensemble, spectra=solution.spectra), solution.log_likelihood, cents, has_unscored, unused)


def _in_unison(gates: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """For each note, the share of its time in which another part has the same key."""
    others = (gates @ np.eye(KEYS, dtype=np.float32)[keys])[:, keys] - gates
    return np.minimum(gates, others).sum(0) / (gates.sum(0) + 1e-9)


def _share_on_trial(stem: int, ensemble: Ensemble, problem: Problem, grid: Grid) -> float:
    """Of the energy. Free atoms always take something from the notes, so they are kept only if they take much."""
    is_own, frames = ensemble.stem == stem, problem.frames
    handicaps = np.repeat(np.where(is_own, HANDICAP, 1)[by_frame(slots_of(problem), len(frames))], len(TUNINGS), 1)
    spectra, activations, _ = solve(replace(problem, prior=lambda shares, _: normalised(shares, handicaps)), LEARNING)
    learned = replace(ensemble, spectra=spectra)
    estimates = np.stack([learned.predicted(voices, problem, activations) for voices in (is_own, ~is_own)])
    energies = np.square(frames.stacks(), dtype=float) / grid.widths
    return float((soft_masks(estimates, 2)[0] ** 2 * energies).sum() / (energies.sum() or 1))
