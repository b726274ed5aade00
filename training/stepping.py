"""The optimiser that both blind networks are trained with."""

import time
from collections.abc import Callable

import numpy as np
import torch

from plca_cli.native.allocator import keep_freed_memory

ADAM_RATE, WARM_UP, REPORTS = 4e-3, 50, 6
NARROWEST = 24  # Muon is for matrices at least this large each way, and Adam for the rest

Weights = dict[str, torch.Tensor]


def seeded() -> np.random.Generator:
    torch.set_num_threads(1)  # so that sums round alike on any machine of one kind
    torch.set_float32_matmul_precision("medium")
    torch.manual_seed(0)
    keep_freed_memory()
    return np.random.default_rng(0)


def random_matrices(shapes: dict[str, tuple[int, int]]) -> Weights:
    return {name: torch.randn(shape) * 0.4 / shape[0] ** 0.5 for name, shape in shapes.items()}


def minimise(
    weights: Weights, loss: Callable[[], torch.Tensor], steps: int, muon_rate: float, held_out: Callable[[], str]
) -> None:
    """`loss` draws a new batch each time, and `held_out` reports on mixtures that are never drawn."""
    learned = [value.requires_grad_() for value in weights.values()]
    matrices = [value for value in learned if value.ndim == 2 and min(value.shape) >= NARROWEST]
    others = [value for value in learned if value.ndim != 2 or min(value.shape) < NARROWEST]
    steppers = [
        torch.optim.Muon(matrices, muon_rate, weight_decay=0.1, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(others, ADAM_RATE, (0.9, 0.98), fused=True),
    ]
    schedules = [
        torch.optim.lr_scheduler.LambdaLR(one, lambda step: min((step + 1) / WARM_UP, 1 - step / steps))
        for one in steppers
    ]
    for step in range(1, steps + 1):
        loss().backward()
        torch.nn.utils.clip_grad_norm_(learned, 1, error_if_nonfinite=True)
        for stepper, schedule in zip(steppers, schedules, strict=True):
            stepper.step()
            stepper.zero_grad()
            schedule.step()
        if step % (steps // REPORTS) == 0:
            with torch.no_grad():
                print(f"step {step}, {time.process_time():.0f} s: held out, {held_out()}", flush=True)


def as_arrays(weights: Weights) -> dict[str, np.ndarray]:
    return {name: value.detach().numpy() for name, value in weights.items()}
