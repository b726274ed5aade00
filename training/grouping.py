"""Train the network that groups a blind fit's pieces, and write its weights.

    python -m training.grouping EXCERPTS CORPUS PACKAGES

EXCERPTS is the folder that `bands.py` fills from PACKAGES, and CORPUS the one that `gather.py` does.
"""

import functools
import itertools
import sys
import time
from pathlib import Path

import numpy as np
import torch
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from plca_cli.models.blind.network import HEADS, LAYERS, WEIGHTS, forward
from plca_cli.models.blind.traits import LEADERS, Traits
from plca_cli.models.masknet.weights import save_weights
from plca_cli.native import threads
from plca_cli.native.allocator import keep_freed_memory

from .lessons import PIECES, Lesson, beat_fits, excerpts, general_fits, lessons

WIDTH, HIDDEN, POINT = 48, 96, 16
STEPS, BATCH, FOLLOWERS = 3000, 16, 32  # pieces beyond the leaders affect no other, so a few of them stand for all
MUON_RATE, ADAM_RATE, WARM_UP, REPORTS = 3e-3, 4e-3, 50, 6
JITTER = 0.3  # of each trait, in deviations: real recordings differ from these
KIT_KINSHIP, PLAYER_KINSHIP = 0.85, 0.2  # how far two drums, or two players beside drums, count as one source

Weights = dict[str, torch.Tensor]


def untrained(taught: Lesson) -> Weights:
    kinds = taught.relations.shape[1]
    shapes = {
        "input": (taught.own.shape[2], WIDTH),
        "points": (WIDTH, POINT),
        "trust": (WIDTH, kinds),
        "alone": (WIDTH, 3),
    }
    for layer in range(LAYERS + 1):
        shapes |= {f"widen{layer}": (WIDTH, HIDDEN), f"narrow{layer}": (HIDDEN, WIDTH)}
        shapes |= {f"{name}{layer}": (WIDTH, WIDTH) for name in ("query", "key", "value", "gather") if layer}
    weights = {name: torch.randn(shape) * 0.4 / shape[0] ** 0.5 for name, shape in shapes.items()}
    weights |= {f"{name}_bias": torch.zeros(shape[1]) for name, shape in shapes.items()}
    weights |= {f"relations{layer + 1}_bias": 1.5 * torch.randn(HEADS, kinds) for layer in range(LAYERS)}
    own = torch.from_numpy(taught.own).flatten(0, 1)
    return {name: value.requires_grad_() for name, value in weights.items()} | {
        "mean_bias": own.mean(0),
        "deviation_bias": own.std(0),
    }


def kinship(energies: torch.Tensor, is_drum: torch.Tensor) -> torch.Tensor:
    """Parts by parts. A kit is one source in a band, but a drum loop's sources are its drums."""
    drums, players = (is_drum == 1) * (energies > 0) * 1.0, (is_drum == 0) * (energies > 0) * 1.0
    in_band = (drums.amax(1) * players.amax(1))[:, None, None]
    kin = KIT_KINSHIP * drums[..., None] * drums[:, None] + PLAYER_KINSHIP * players[..., None] * players[:, None]
    return torch.maximum(in_band * kin, torch.eye(energies.shape[1]))


def losses(weights: Weights, batch: Lesson, chosen: np.ndarray, jitter: float = 0) -> torch.Tensor:
    """Cross-entropies of the three verdicts. A piece counts by its share of its source, so that quiet ones count."""
    own, relations, log_energies, energies, is_drum = map(torch.from_numpy, batch)
    totals, energies, own = energies.sum(1), energies[:, chosen], own[:, chosen]
    own = own + jitter * weights["deviation_bias"] * torch.randn_like(own)
    traits = Traits(own, relations[:, :, chosen].float(), log_energies[:, chosen])
    same, drum, importance = forward(weights, traits, functools.partial(torch.softmax, dim=-1))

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
            -(worth * importance.log_softmax(1)).sum() / 4,
        ]
    ) / len(own)


def train(taught: Lesson, held_out: Lesson) -> dict[str, np.ndarray]:
    torch.manual_seed(0)
    torch.set_float32_matmul_precision("medium")
    random, weights = np.random.default_rng(0), untrained(taught)
    learned = [value for value in weights.values() if value.requires_grad]
    matrices, others = (
        [value for value in learned if (value.shape[-1] % WIDTH == 0 and value.ndim == 2) == flag]
        for flag in (True, False)
    )
    steppers = [
        torch.optim.Muon(matrices, MUON_RATE, weight_decay=0.1, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(others, ADAM_RATE, (0.9, 0.98), fused=True),
    ]
    schedules = [
        torch.optim.lr_scheduler.LambdaLR(one, lambda step: min((step + 1) / WARM_UP, 1 - step / STEPS))
        for one in steppers
    ]
    for step in range(STEPS):
        picks = random.integers(len(taught.own), size=BATCH)
        chosen = np.r_[:LEADERS, LEADERS + random.choice(PIECES - LEADERS, FOLLOWERS, replace=False)]
        losses(weights, Lesson(*(field[picks] for field in taught)), chosen, JITTER).sum().backward()
        torch.nn.utils.clip_grad_norm_(learned, 1, error_if_nonfinite=True)
        for stepper, schedule in zip(steppers, schedules, strict=True):
            stepper.step()
            stepper.zero_grad()
            schedule.step()
        if (step + 1) % (STEPS // REPORTS) == 0:
            with torch.no_grad():
                unseen = losses(weights, held_out, np.arange(PIECES)).numpy().round(4)
            print(f"step {step + 1}, {time.process_time():.0f} s: held-out losses {unseen}", flush=True)
    return {name: value.detach().numpy() for name, value in weights.items()}


def main(folder: Path, corpus: Path, packages: Path) -> None:
    torch.set_num_threads(1)  # so that sums round alike on any machine of one kind
    keep_freed_memory()
    random, seen = np.random.default_rng(0), excerpts(folder)
    with threads.limited(1):
        taught = lessons(itertools.chain(general_fits(seen, corpus, random), beat_fits(seen, corpus, packages)))
        held_out = lessons(general_fits(excerpts(folder, held_out=True), corpus, random))
        save_weights(WEIGHTS, train(taught, held_out))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
