"""Separation quality beside the peers: SI-SDR improvement over the mixture, in dB.

python -m benchmarks.quality CORPUS [TASK...] [--system NAME...] [--repaired] [--cases]
"""

import argparse
import itertools
import warnings
from pathlib import Path

import numpy as np

import plca_cli

from .corpus import TASKS, cases


def plca(case, **options):
    if case.task == "denoise":
        stems = plca_cli.denoise(case.mix, case.rate, **{"noise": case.clips[1]} | options)
    elif case.clips:
        dictionaries = [plca_cli.learn_dictionary(clip, case.rate, seed=options.get("seed")) for clip in case.clips]
        stems = plca_cli.separate(case.mix, case.rate, dictionaries=dictionaries, **{"rest": False} | options)
    else:
        form = {"blind": {"k": 8}, "drums": {"percussive": True}, "sources": {"sources": 2}}[case.task]
        stems = plca_cli.separate(case.mix, case.rate, **form | options)
    return list(stems.values())


def last_unnamed(case, **options):
    """The last source has no example, and must come out as the rest."""
    examples = {f"s{number}": clip for number, clip in enumerate(case.clips[:-1])}
    return list(plca_cli.separate(case.mix, case.rate, examples=examples, **options).values())


def random_grouping(case):
    """As many components as --sources fits atoms, dealt into two groups by lot."""
    from plca_cli.models.blind.atoms import ATOMS

    lot = np.random.default_rng(len(case.name)).permutation(ATOMS)[: ATOMS // 2] + 1
    return list(plca_cli.separate(case.mix, case.rate, ATOMS, groups={"drawn": lot.tolist()}).values())


def recipe(case):
    from . import recipe as baseline

    if case.task == "blind":
        return list(baseline.blind(case.mix, 8))
    if case.task == "denoise":
        return list(baseline.semi_supervised(case.mix, case.clips[1]))
    return list(baseline.supervised(case.mix, case.rate, case.clips))


def noisereduce(case):
    from noisereduce import reduce_noise

    return [reduce_noise(case.mix[:, 0], case.rate, stationary=True, y_noise=case.clips[1][:, 0])[:, None]]


def hpss(case):
    import librosa

    return [stem.T for stem in librosa.effects.hpss(case.mix.T)[::-1]]


NAMED = ("speakers", "instruments")
SYSTEMS = {
    "plca": (plca, TASKS),
    "with-rest": (lambda case: plca(case, rest=True), NAMED),
    "last-unnamed": (last_unnamed, NAMED),
    "auto": (lambda case: plca(case, noise="auto"), ("denoise",)),
    "noise-dict": (lambda case: plca(case, noise=plca_cli.learn_dictionary(case.clips[1], case.rate)), ("denoise",)),
    "random": (random_grouping, ("sources",)),
    "recipe": (recipe, (*NAMED, "denoise", "blind")),
    "noisereduce": (noisereduce, ("denoise",)),
    "hpss": (hpss, ("drums",)),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("tasks", nargs="*", default=TASKS)
    parser.add_argument("--system", nargs="+", default=list(SYSTEMS), choices=SYSTEMS)
    parser.add_argument("--repaired", action="store_true", help="give the sounds other partners")
    parser.add_argument("--cases", action="store_true", help="print each case's score too")
    arguments = parser.parse_args()
    warnings.filterwarnings("ignore", module="sklearn")
    for task, system in itertools.product(arguments.tasks, arguments.system):
        separate, tasks = SYSTEMS[system]
        if task in tasks:
            scores = [case.improvement(separate(case)) for case in cases(arguments.corpus, task, arguments.repaired)]
            summary = f"mean {np.mean(scores):5.2f}  median {np.median(scores):5.2f}  worst {min(scores):5.2f}"
            print(f"{task:12}{system:13}{summary}", np.round(scores, 1).tolist() if arguments.cases else "", flush=True)


if __name__ == "__main__":
    main()
