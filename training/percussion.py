"""Train the network that finds the drums' share of each cell, on what the grouping network's weights leave.

python -m training.percussion LESSONS
"""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy
from torch.nn.functional import conv2d

from plca_cli.dsp.masks import logistic
from plca_cli.models.blind.atoms import EXPONENT, SPAN, WIDTH_POWER
from plca_cli.models.blind.network import judge
from plca_cli.models.blind.percussion import DILATIONS, PATCH, WEIGHTS, Layers, cues, forward, places, tokens
from plca_cli.models.blind.pieces import REGISTER_HZ, registers
from plca_cli.models.masknet.weights import save_weights

from .lessons import Lesson, read_lessons
from .mixes import GRID
from .stepping import Weights, as_arrays, minimise, random_matrices, seeded
from .synthesis import Random

WIDTH, WHOLE = 32, 64  # channels of a token, and of a frame
STEPS, BATCH, FRAMES, RATE = 6000, 12, 60, 8e-3
DOUBT = 1.0  # noise on the grouping network's log-odds, which are worse on real recordings than on its own lessons
FEWER_BANDS = 134, 161, 174  # at 8, 16 and 22 kHz, for one batch in five
GOOD_ENOUGH = 2e-3  # of the mixture's energy, as an error
FAINT_BANDS = 1.0  # the weight of the loss that hears them


class Scene(NamedTuple):
    """Each field ends in frames by bands."""

    cues: np.ndarray
    phases: np.ndarray
    features: np.ndarray
    drum_shares: np.ndarray


def scenes(random: Random, lessons: Iterable[Lesson], doubt: float) -> list[Scene]:
    """Of the mixtures in which every part is known to be a drum or not."""
    made, in_registers = [], registers(GRID.hz)
    for lesson in (lesson for lesson in lessons if 0.5 not in lesson.is_drum):
        odds = judge(lesson.traits).drum[np.argsort(lesson.order)].reshape(len(lesson.spectra), -1)
        noise = random.normal() + random.normal(size=(len(odds), 1)) + random.normal(size=odds.shape)
        shares = (logistic(odds + random.uniform(0, doubt) * noise) @ in_registers)[:, None].astype(np.float32)
        parts = (lesson.spectra * np.array([shares, 1 - shares]).clip(0)).reshape(2, -1, GRID.bands)
        maps = cues(GRID, lesson.features, lesson.lagged @ parts / SPAN)
        made.append(Scene(maps.astype(np.float16), lesson.phases, lesson.features, lesson.drum_shares))
    return made


def untrained(inputs: int) -> Weights:
    count, shapes = len(REGISTER_HZ), {"encoder": (inputs, WIDTH)}
    biases = {"offset_bias": torch.zeros(PATCH)}
    for block in range(len(DILATIONS)):
        shapes |= {f"time{block}": (3 * WIDTH, WIDTH), f"frequency{block}": (3 * WIDTH, WIDTH)}
        biases[f"time{block}_bias"] = torch.zeros(count, WIDTH)
        if block:
            shapes |= {f"gather{block}": (count * WIDTH, WHOLE), f"scatter{block}": (WHOLE, count * WIDTH)}
            biases[f"gather{block}_bias"] = torch.zeros(WHOLE)
    return random_matrices(shapes) | biases | {name: torch.zeros(WIDTH, PATCH) for name in ("offset", "slope")}


def convolved(values: torch.Tensor, taps: torch.Tensor, frames: int, steps: int) -> torch.Tensor:
    """The product's `_convolved`, for a batch."""
    kernel = taps.reshape(3 if frames else 1, 3 if steps else 1, values.shape[-1], -1).permute(3, 2, 0, 1)
    out = conv2d(values.permute(0, 3, 1, 2), kernel, padding=(frames, steps), dilation=(frames or 1, steps or 1))
    return out.permute(0, 2, 3, 1)


def losses(weights: Weights, batch: list[Scene]) -> tuple[torch.Tensor, torch.Tensor]:
    """The log of the masks' error, which SI-SDR hears, and a cross-entropy that hears faint bands too."""
    values = torch.from_numpy(np.stack([tokens(scene.cues, scene.phases) for scene in batch])).bfloat16()
    features = torch.from_numpy(np.stack([scene.features for scene in batch]))
    truth, bands = torch.from_numpy(np.stack([scene.drum_shares for scene in batch])), features.shape[-1]
    halved = {name: value.bfloat16() for name, value in weights.items()}
    odds = forward(halved, values, torch.from_numpy(places(GRID, bands)).bfloat16(), Layers(convolved, torch.relu_))
    odds, truth, widths = odds.flatten(2)[..., :bands].float(), truth.float(), torch.from_numpy(GRID.widths[:bands])
    levels = (features / widths**WIDTH_POWER + 1e-12).log() / EXPONENT
    energies, heard = ((power * levels + widths.log()).flatten(1).softmax(1).view_as(odds) for power in (2, 1))
    errors = (energies * (odds.sigmoid() - truth).square()).sum((1, 2))
    return (errors + GOOD_ENOUGH).log().mean(), cross_entropy(odds, truth, heard, reduction="sum") / len(batch)


def drawn(random: Random, taught: list[Scene]) -> list[Scene]:
    bands, batch = random.choice(FEWER_BANDS) if random.random() < 0.2 else None, []
    for number in random.integers(len(taught), size=BATCH):
        first = random.integers(len(taught[number].features) - FRAMES + 1)
        batch.append(Scene(*(field[..., first : first + FRAMES, :bands] for field in taught[number])))
    return batch


def train(random: Random, taught: list[Scene], held_out: list[Scene]) -> dict[str, np.ndarray]:
    def loss() -> torch.Tensor:
        loud, faint = losses(weights, drawn(random, taught))
        return loud + FAINT_BANDS * faint

    def report() -> str:
        loud, faint = np.mean([losses(weights, [scene]) for scene in held_out[::3]], 0)
        return f"the error is {10 * loud / np.log(10):.2f} dB and the cross-entropy {faint:.4f}"

    weights = untrained(tokens(taught[0].cues, taught[0].phases).shape[2])
    minimise(weights, loss, STEPS, RATE, report)
    return as_arrays(weights)


def main(folder: Path) -> None:
    random = seeded()
    taught, held_out = (
        scenes(random, read_lessons(folder), DOUBT),
        scenes(random, read_lessons(folder, held_out=True), 0),
    )
    save_weights(WEIGHTS, train(random, taught, held_out))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
