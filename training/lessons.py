"""What the blind networks learn from: mixtures fitted by the product's own code, and whose energy lies where.

    python -m training.lessons EXCERPTS CORPUS PACKAGES LESSONS

EXCERPTS is the folder that `bands.py` fills from PACKAGES, and CORPUS the one that `gather.py` does. LESSONS gets a
file for each excerpt.
"""

import itertools
import pickle
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from plca_cli.models.blind.atoms import ATOMS, fit_atoms
from plca_cli.models.blind.percussion import phases
from plca_cli.models.blind.traits import Traits, describe, measure
from plca_cli.models.sample import draw_sample
from plca_cli.native import threads
from plca_cli.native.allocator import keep_freed_memory
from plca_cli.settings import Settings

from .bands import KIT, recorded_hits
from .beats import beats
from .mixes import GRID, Mix, mixes
from .synthesis import Random

MIXTURES, BEATS = 18, 12  # of each excerpt
HELD_OUT_EVERY = 16  # of the scores
SIZES = ATOMS // 2, ATOMS * 3 // 4, ATOMS, ATOMS, ATOMS, ATOMS  # a whole song has fewer atoms for each note


class Lesson(NamedTuple):
    traits: Traits
    order: np.ndarray  # of the pieces, in `traits` and `energies`
    energies: np.ndarray  # pieces by parts, as shares of the mixture
    is_drum: np.ndarray  # for each part: 1, 0, or ½ if that is not known
    spectra: np.ndarray  # atoms by their frames by bands
    lagged: np.ndarray  # frames by the quanta of each frame of each atom
    features: np.ndarray  # frames by bands
    phases: np.ndarray
    drum_shares: np.ndarray  # of each cell's energy


def lesson(random: Random, mix: Mix) -> Lesson:
    spectrum = sum(mix.parts[1:], mix.parts[0])
    sample = draw_sample([measure(GRID, spectrum)], 1)
    _, pieces = fit_atoms(GRID, sample, random.choice(SIZES), Settings(seed=random.integers(1 << 30)))
    # A part's energy is its inner product with the mixture.
    products = (np.einsum("tcf,tcf->tf", part.view(np.float32), spectrum.view(np.float32)) for part in mix.parts)
    cells = np.array([np.add.reduceat(product, 2 * GRID.edges[:-1], 1) for product in products])
    energies = np.array([pieces.shared(part) for part in cells]).clip(0).T[pieces.order]
    is_drum = np.array([0.5 if name.startswith("sound") else name in KIT for name in mix.names], np.float32)
    traits, total = describe(pieces), cells.sum(0).clip(1e-30)
    return Lesson(
        traits._replace(relations=traits.relations.astype(np.float16)),
        pieces.order,
        energies / (energies.sum() or 1),
        is_drum,
        pieces.spectra,
        pieces.frames.lagged(pieces.solution.activations),
        pieces.frames.features,
        phases(GRID, spectrum).astype(np.float16),
        (cells[is_drum == 1].sum(0).clip(0, total) / total).astype(np.float16),
    )


def read_lessons(folder: Path, *, held_out: bool = False) -> Iterator[Lesson]:
    files = sorted(folder.glob("*.pickle"))
    files = [file for file in files if (int(file.name.split("-")[0]) % HELD_OUT_EVERY == 0) == held_out]
    return (Lesson(*fields) for file in files for fields in pickle.loads(file.read_bytes()))


def main(excerpts: Path, corpus: Path, packages: Path, folder: Path) -> None:
    keep_freed_memory()
    folder.mkdir(parents=True, exist_ok=True)
    hits = recorded_hits(packages / "hydrogen-drumkits")
    with threads.limited(1):
        for number, file in enumerate(sorted(excerpts.glob("*.npz"))):
            random = np.random.default_rng(number)
            made = itertools.chain(mixes(random, file, corpus, MIXTURES), beats(random, file, corpus, hits, BEATS))
            (folder / f"{file.stem}.pickle").write_bytes(pickle.dumps([tuple(lesson(random, mix)) for mix in made]))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
