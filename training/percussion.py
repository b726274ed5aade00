"""Train the perceptron that has the last word in `--percussive`, on what the grouping network's weights leave.

python -m training.percussion EXCERPTS CORPUS PACKAGES
"""

import itertools
import sys
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import torch

from plca_cli.models.blind.grouping import drums_and_rest
from plca_cli.models.blind.network import judge
from plca_cli.models.blind.percussion import WEIGHTS, cues, forward
from plca_cli.models.masknet.weights import save_weights
from plca_cli.native import threads

from .lessons import Fit, beat_fits, excerpts
from .mixes import GRID
from .synthesis import Random

CELLS, FAINT_SHARE = 700, 0.25  # of a mixture; and how many are drawn by their quanta, which favour faint bands
WIDTH, STEPS, BATCH, RATE = 32, 2500, 512, 6e-3


def cells(random: Random, fit: Fit) -> np.ndarray:
    """Rows of cues, and last the drums' share. They are drawn by their energy, so the loss needs no weights."""
    (pieces, energies, is_drum), features = fit, fit.pieces.frames.features
    shares = drums_and_rest(pieces, judge(pieces)) @ pieces.registers
    estimates = [pieces.frames.unstack(pieces.solution.activations, pieces.spectra * one[:, None]) for one in shares]
    maps, mixed = cues(GRID, features, np.array(estimates) / pieces.frames.span), energies.sum(0).clip(1e-30)
    truth = (energies[is_drum == 1].sum(0) / mixed).clip(0, 1)
    chances = np.cumsum((1 - FAINT_SHARE) * mixed / mixed.sum() + FAINT_SHARE * features / features.sum(), dtype=float)
    picks = np.searchsorted(chances, random.random(CELLS) * chances[-1])
    return np.column_stack([maps.reshape(len(maps), -1)[:, picks].T, truth.ravel()[picks]])


def train(fits: Iterable[Fit]) -> dict[str, np.ndarray]:
    torch.manual_seed(0)
    random = np.random.default_rng(0)
    rows = torch.from_numpy(np.vstack([cells(random, fit) for fit in fits]))
    shapes = {"first": (rows.shape[1] - 1, WIDTH), "second": (WIDTH, WIDTH), "last": (WIDTH, 1)}
    weights = {name: torch.randn(shape) * 0.5 / shape[0] ** 0.5 for name, shape in shapes.items()}
    weights |= {f"{name}_bias": torch.zeros(shape[1]) for name, shape in shapes.items()}
    adam = torch.optim.AdamW([value.requires_grad_() for value in weights.values()], weight_decay=0.05, fused=True)
    for step in range(STEPS):
        adam.param_groups[0]["lr"] = RATE * (1 - step / STEPS)
        batch = rows[torch.randint(len(rows), (BATCH,))]
        torch.nn.functional.binary_cross_entropy_with_logits(forward(weights, batch[:, :-1]), batch[:, -1]).backward()
        adam.step()
        adam.zero_grad()
    return {name: value.detach().numpy() for name, value in weights.items()}


def main(folder: Path, corpus: Path, packages: Path) -> None:
    torch.set_num_threads(1)
    with threads.limited(1):
        save_weights(WEIGHTS, train(itertools.islice(beat_fits(excerpts(folder), corpus, packages), 1, None, 2)))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
