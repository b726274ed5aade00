"""What the blind networks learn from: mixtures fitted by the product's own code, and whose energy lies where."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from plca_cli.models.blind.atoms import ATOMS, fit_atoms
from plca_cli.models.blind.pieces import Pieces
from plca_cli.models.blind.traits import describe, measure
from plca_cli.models.sample import draw_sample
from plca_cli.settings import Settings

from .bands import KIT, recorded_hits
from .beats import beats
from .mixes import GRID, Mix, mixes
from .synthesis import Random

MIXTURES, BEATS = 24, 16  # of each excerpt, and of every second
HELD_OUT_EVERY = 16  # of the scores
SIZES = ATOMS // 2, ATOMS * 3 // 4, ATOMS, ATOMS, ATOMS, ATOMS  # a whole song has fewer atoms for each note
PIECES, MOST_PARTS = 192, 8  # that are kept of a mixture


class Fit(NamedTuple):
    pieces: Pieces
    energies: np.ndarray  # parts by frames by bands: inner products with the mixture
    is_drum: np.ndarray  # for each part: 1, 0, or ½ if that is not known


class Lesson(NamedTuple):
    own: np.ndarray
    relations: np.ndarray
    log_energies: np.ndarray
    energies: np.ndarray  # pieces by parts, as shares of the mixture
    is_drum: np.ndarray


def excerpts(folder: Path, *, held_out: bool = False) -> list[Path]:
    files = sorted(folder.glob("*.npz"))
    return [file for file in files if (int(file.name.split("-")[0]) % HELD_OUT_EVERY == 0) == held_out]


def general_fits(files: list[Path], corpus: Path, random: Random) -> Iterator[Fit]:
    return (_fitted(random, mix) for file in files for mix in mixes(random, file, corpus, MIXTURES))


def beat_fits(files: list[Path], corpus: Path, packages: Path) -> Iterator[Fit]:
    random, hits = np.random.default_rng(1), recorded_hits(packages / "hydrogen-drumkits")
    return (_fitted(random, mix) for file in files[::2] for mix in beats(random, file, corpus, hits, BEATS))


def _fitted(random: Random, mix: Mix) -> Fit:
    mixed = sum(mix.parts[1:], mix.parts[0])
    sample = draw_sample([measure(GRID, mixed)], 1)
    _, pieces = fit_atoms(GRID, sample, random.choice(SIZES), Settings(seed=random.integers(1 << 30)))
    products = (np.einsum("tcf,tcf->tf", part.view(np.float32), mixed.view(np.float32)) for part in mix.parts)
    energies = np.array([np.add.reduceat(product, 2 * GRID.edges[:-1], 1) for product in products])
    is_drum = [0.5 if name.startswith("sound") else name in KIT for name in mix.names]
    return Fit(pieces, energies, np.array(is_drum, np.float32))


def _lesson(fit: Fit) -> Lesson:
    own, relations, log_energies = describe(fit.pieces)
    kept, spare = np.arange(PIECES) % len(own), (0, MOST_PARTS - len(fit.is_drum))
    energies = np.array([fit.pieces.shared(part) for part in fit.energies]).clip(0).T[fit.pieces.order]
    energies = np.pad(energies / (energies.sum() or 1), ((0, PIECES), spare))[:PIECES]  # repeats count for nothing
    return Lesson(
        own[kept], relations[:, kept].astype(np.float16), log_energies[kept], energies, np.pad(fit.is_drum, spare)
    )


def lessons(fits: Iterable[Fit]) -> Lesson:
    """Each field has a leading axis of mixtures."""
    return Lesson(*map(np.stack, zip(*map(_lesson, fits), strict=True)))
