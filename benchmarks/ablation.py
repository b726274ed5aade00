"""What each idea earns: how far the mean SI-SDR improvement falls, in dB, when it alone is turned off.

python -m benchmarks.ablation CORPUS [TRIAL...]

Every figure is a mean over three seeds. A trial's spread is its best seed's mean less its worst's, with every idea on:
what a user could gain by changing --seed. An idea must earn more than that in some trial.
"""

import sys
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import numpy as np

from plca_cli.dsp.masks import logistic, soft_masks
from plca_cli.models.base import Separator
from plca_cli.models.blind.percussion import PATCH
from plca_cli.models.named.discovery import RestPrior

from .corpus import cases
from .quality import last_unnamed, plca


def unrefined_shares(sources, magnitudes, evidence, contested):
    """The product of PLCA's shares and the discriminator's."""
    return soft_masks(logistic(evidence.plca) * logistic(evidence.discriminator), 1)


SEEDS = 0, 1, 2
NETWORK = {"the mask network": {"named.separator.refined_shares": unrefined_shares}}
NAMED = NETWORK | {
    "the discriminator": {"named.discriminator.training.MOST_SOURCES": 0},
    "test-time transpositions": {"named.discriminator.network.TEST_SEMITONES": (0,)},
    "starting from like atoms": {"named.dictionary.CONCENTRATION": 0},
}
AUGMENTATION = {"transposed examples": {"named.discriminator.mixing.SEMITONES": (0,)}}
STEREO_FILTER = {"the stereo filter": {"named.separator.NamedSeparator.filter": Separator.filter}}
REST = {"the penalty on the rest": {"named.discovery.REST_BESIDE_SEVERAL": RestPrior(16, 0)}}
PRIORS = {
    "tempering": {"named.ensemble.TEMPERING": 0},
    "sparse dictionary atoms": {"named.dictionary.SPARSITY": 1},
}
FREE_ATOMS = {"sparse free atoms": {"named.ensemble.FREE_SPARSITY": 1}}
ATOMS = {"32 atoms, not 16": {"blind.separator.ATOMS": 16}}
HEDGES = {
    "unlike atoms apart": {"blind.grouping.TIMBRE": 0},
    "fewer components for the drums": {"blind.grouping.DRUM_WEIGHT": 1},
}
PAN = {"the pan cue": {"blind.grouping.PAN": 0}}
DRUMS = {"the drums' network": {"blind.percussion.forward": lambda weights, cues, *_: cues[..., :PATCH]}}


def placed(case, first, second):
    """The case's first two sounds, equally loud, through these matrices from two channels to two, for --sources 2."""
    sounds = [np.broadcast_to(sound, (len(sound), 2)) for sound in case.sources[:2]]
    sounds = [sound @ np.float32(matrix) for sound, matrix in zip(sounds, (first, second), strict=True)]
    return replace(case, task="sources", sources=[0.05 * sound / sound.std() for sound in sounds], clips=[])


def panned(corpus):
    """One instrument 6 dB to the left, and one 6 dB to the right."""
    return [placed(case, [[2, 1], [2, 1]], [[1, 2], [1, 2]]) for case in cases(corpus, "instruments")]


TRIALS = {  # the corpus's task or a function that makes cases, the system, and the ideas
    "speakers": ("speakers", plca, NAMED | AUGMENTATION),
    "instruments": ("instruments", plca, NAMED | STEREO_FILTER),
    "with-rest": ("instruments", lambda case, seed: plca(case, seed=seed, rest=True), REST | FREE_ATOMS),
    "last-unnamed": ("speakers", last_unnamed, NETWORK | PRIORS),
    "blind": ("blind", plca, DRUMS | ATOMS | HEDGES),
    "panned": (panned, plca, PAN),
    "drums": ("drums", plca, DRUMS),
}


def means(mixtures, system, changes):
    """One for each seed."""
    with ExitStack() as patches:
        for name, value in changes.items():
            patches.enter_context(patch(f"plca_cli.models.{name}", value))
        return np.mean([[case.improvement(system(case, seed=seed)) for case in mixtures] for seed in SEEDS], 1)


def main(corpus, *trials):
    print("| Trial | Score | Spread | Idea | Earns | Least and most, by seed |\n|---|--:|--:|---|--:|---|")
    for trial in trials or TRIALS:
        task, system, ideas = TRIALS[trial]
        mixtures = task(Path(corpus)) if callable(task) else list(cases(Path(corpus), task))
        whole = means(mixtures, system, {})
        heading = f"{trial} | {whole.mean():.2f} | {np.ptp(whole):.2f}"
        for idea, changes in ideas.items():
            gains = whole - means(mixtures, system, changes)
            print(f"| {heading} | {idea} | {gains.mean():.2f} | {gains.min():.2f}, {gains.max():.2f} |", flush=True)
            heading = "| |"


if __name__ == "__main__":
    main(*sys.argv[1:])
