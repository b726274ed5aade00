"""The training loop, which both mask networks share."""

import time
from collections.abc import Callable, Iterator

import numpy as np
import torch

from .losses import Aims, loss, snr_gain
from .network import Network
from .studio import Scene

MUON_RATE, ADAM_RATE, WARM_UP, COOL_DOWN = 1.5e-3, 1e-3, 100, 0.8
RESUMED_RATE = 0.7  # of those, for a network that has been trained before
REPORTS = 10


def optimise(
    network: Network,
    batches: Iterator[list[Scene]],
    validation: dict[str, list[Scene]],
    aims: Aims,
    steps: int,
    is_resumed: bool = False,
    report: Callable[[str], None] = print,
) -> None:
    steppers, scale = _optimisers(network), RESUMED_RATE if is_resumed else 1
    schedules = [
        torch.optim.lr_scheduler.LambdaLR(
            one, lambda step: scale * min((step + 1) / WARM_UP, 1, (1 - step / steps) / COOL_DOWN)
        )
        for one in steppers
    ]
    for step in range(steps):
        batch = _batched(next(batches))
        odds, speech_odds = _heard(network, batch)
        odds.register_hook(_evened)
        loss(odds, speech_odds, batch, aims, 1 if is_resumed else step / steps).backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 5, error_if_nonfinite=True)
        for stepper, schedule in zip(steppers, schedules, strict=True):
            stepper.step()
            stepper.zero_grad()
            schedule.step()
        if (step + 1) % -(-steps // REPORTS) == 0 or step + 1 == steps:
            gains = ", ".join(f"{name} {_mean_gain(network, scenes):.2f}" for name, scenes in validation.items())
            report(f"step {step + 1}, {time.process_time():.0f} s: {gains} dB")


def _batched(scenes: list[Scene]) -> Scene:
    return Scene(*(torch.from_numpy(np.stack(field)) for field in zip(*scenes, strict=True)))


def _heard(network: Network, scenes: Scene) -> tuple[torch.Tensor, torch.Tensor]:
    return network(scenes.maps.bfloat16(), scenes.profiles.bfloat16())


def _evened(slopes: torch.Tensor) -> torch.Tensor:
    """No scene pulls more than twice as hard as the usual one. In decibels, a few would otherwise drown the rest."""
    pulls = slopes.abs().sum((1, 2), keepdim=True)
    return slopes * (2 * pulls.median() / (pulls + 1e-20)).clamp(max=1)


def _optimisers(network: Network) -> list[torch.optim.Optimizer]:
    """Muon for the matrices, which gets much further than Adam in a short run, and Adam for the rest."""
    matrices = [value for value in network.parameters() if value.ndim == 2 and value.shape[1] > 1]
    others = [value for value in network.parameters() if value.ndim != 2 or value.shape[1] == 1]
    return [
        torch.optim.Muon(matrices, MUON_RATE, weight_decay=0.05, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(others, ADAM_RATE, (0.9, 0.98), weight_decay=0.1, fused=True),
    ]


@torch.no_grad()
def _mean_gain(network: Network, scenes: list[Scene]) -> float:
    """Over the scenes that have plenty both to keep and to remove."""
    mixed = [scene for scene in scenes if 0.1 < scene.wanted.sum() / (scene.mixed.sum() + 1e-20) < 0.9]
    batches = (_batched(mixed[first : first + 8]) for first in range(0, len(mixed), 8))
    return float(np.mean([gain for one in batches for gain in snr_gain(_heard(network, one)[0].sigmoid(), one)]))
