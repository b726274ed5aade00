"""Train the network that groups a blind fit's pieces, and write its weights.

python -m training.grouping LESSONS
"""

import functools
import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from plca_cli.models.blind.network import HEADS, LAYERS, WEIGHTS, forward
from plca_cli.models.blind.traits import LEADERS, Traits
from plca_cli.models.masknet.weights import save_weights

from .lessons import Lesson, read_lessons
from .stepping import Weights, as_arrays, minimise, random_matrices, seeded

WIDTH, HIDDEN, POINT = 48, 96, 16
PIECES, MOST_PARTS = 192, 8  # that are kept of a mixture
STEPS, BATCH, FOLLOWERS = 3600, 16, 32  # pieces beyond the leaders affect no other, so a few of them stand for all
RATE = 3e-3
JITTER = 0.3  # of each trait, in deviations: real recordings differ from these
KIT_KINSHIP, PLAYER_KINSHIP = 0.85, 0.2  # how far two drums, or two players beside drums, count as one source


class Batch(NamedTuple):
    """Lessons at one size, as mixtures by what `Traits` and `Lesson` have."""

    own: np.ndarray
    relations: np.ndarray
    log_energies: np.ndarray
    energies: np.ndarray
    is_drum: np.ndarray


def padded(lesson: Lesson) -> Batch:
    """Too few pieces are repeated, and the repeats count for nothing."""
    own, relations, log_energies = lesson.traits
    kept, spare = np.arange(PIECES) % len(own), (0, MOST_PARTS - len(lesson.is_drum))
    energies = np.pad(lesson.energies, ((0, PIECES), spare))[:PIECES]
    return Batch(own[kept], relations[:, kept], log_energies[kept], energies, np.pad(lesson.is_drum, spare))


def stacked(mixtures: list[Batch]) -> Batch:
    return Batch(*map(np.stack, zip(*mixtures, strict=True)))


def untrained(traits: int, kinds: int) -> Weights:
    shapes = {"input": (traits, WIDTH), "points": (WIDTH, POINT), "trust": (WIDTH, kinds), "alone": (WIDTH, 2)}
    for layer in range(LAYERS + 1):
        shapes |= {f"widen{layer}": (WIDTH, HIDDEN), f"narrow{layer}": (HIDDEN, WIDTH)}
        shapes |= {f"{name}{layer}": (WIDTH, WIDTH) for name in ("query", "key", "value", "gather") if layer}
    weights = random_matrices(shapes) | {f"{name}_bias": torch.zeros(shape[1]) for name, shape in shapes.items()}
    return weights | {f"relations{layer + 1}_bias": 1.5 * torch.randn(HEADS, kinds) for layer in range(LAYERS)}


def kinship(energies: torch.Tensor, is_drum: torch.Tensor) -> torch.Tensor:
    """Parts by parts. A kit is one source in a band, but a drum loop's sources are its drums."""
    drums, players = (is_drum == 1) * (energies > 0) * 1.0, (is_drum == 0) * (energies > 0) * 1.0
    in_band = (drums.amax(1) * players.amax(1))[:, None, None]
    kin = KIT_KINSHIP * drums[..., None] * drums[:, None] + PLAYER_KINSHIP * players[..., None] * players[:, None]
    return torch.maximum(in_band * kin, torch.eye(energies.shape[1]))


def losses(weights: Weights, batch: Batch, chosen: np.ndarray, jitter: float = 0) -> torch.Tensor:
    """Cross-entropies of the two verdicts. A piece counts by its share of its source, so that quiet ones count."""
    own, relations, log_energies, energies, is_drum = map(torch.from_numpy, batch)
    totals, energies, own = energies.sum(1), energies[:, chosen], own[:, chosen]
    own = own + jitter * weights["deviation_bias"] * torch.randn_like(own)
    traits = Traits(own, relations[:, :, chosen].float(), log_energies[:, chosen])
    same, drum = forward(weights, traits, functools.partial(torch.softmax, dim=-1))

    kin, masses = kinship(totals, is_drum), energies.sum(2)
    shares = energies / (masses[..., None] + 1e-12)
    worth = (energies / (((kin > 0.5) * totals[:, None]).sum(2)[:, None] + 2e-3)).sum(2)
    worth = worth / (worth.sum(1, keepdim=True) + 1e-12)
    truth = (shares @ kin @ shares[:, :LEADERS].mT).clamp(0, 1)
    weight = (worth + masses) / 2
    pairs = weight[..., None] * weight[:, None, :LEADERS]
    known, drummed = ((shares * which[:, None]).sum(2) for which in (is_drum != 0.5, is_drum == 1))
    return torch.stack(
        [
            cross_entropy(same, truth, pairs, reduction="sum"),
            cross_entropy(drum, (drummed / (known + 1e-9)).clamp(0, 1), known * weight, reduction="sum"),
        ]
    ) / len(own)


def main(folder: Path) -> None:
    def loss() -> torch.Tensor:
        batch = stacked([taught[number] for number in random.integers(len(taught), size=BATCH)])
        chosen = np.r_[:LEADERS, LEADERS + random.choice(PIECES - LEADERS, FOLLOWERS, replace=False)]
        return losses(weights | scales, batch, chosen, JITTER).sum()

    def report() -> str:
        same, drum = losses(weights | scales, held_out, np.arange(PIECES))
        return f"the cross-entropy is {same:.4f} for pairs and {drum:.4f} for drums"

    random, taught = seeded(), list(map(padded, read_lessons(folder)))
    held_out = stacked(list(map(padded, read_lessons(folder, held_out=True))))
    own = torch.from_numpy(np.concatenate([mixture.own for mixture in taught]))
    scales = {"mean_bias": own.mean(0), "deviation_bias": own.std(0)}
    weights = untrained(own.shape[1], len(taught[0].relations))
    minimise(weights, loss, STEPS, RATE, report)
    save_weights(WEIGHTS, as_arrays(weights | scales))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
