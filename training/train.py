"""Train a mask network, and write its weights.

python -m training.train FOLDER denoise|refine [--share X] [--seed N] [--output FILE.npz]
"""

import argparse
from collections import defaultdict, deque
from collections.abc import Iterator
from itertools import count, cycle, islice
from pathlib import Path

import numpy as np
import torch

from plca_cli.dsp.grid import Grid
from plca_cli.models.masknet.design import DENOISING, REFINING
from plca_cli.models.masknet.network import MaskNetwork
from plca_cli.models.masknet.weights import load_weights, save_weights
from plca_cli.native import threads
from plca_cli.native.allocator import keep_freed_memory
from plca_cli.settings import DENOISE_ANALYSIS, DICTIONARY_ANALYSIS

from . import corpus
from .corpus import HIGH_RATE, LOW_RATE, Shelf
from .denoising import DenoisingStage
from .loop import optimise
from .losses import Aims
from .network import Network
from .refining import RefiningStage, Take
from .studio import Scene

DENOISING_AIMS = Aims(harm=1, loudness=0.65, nothing_wanted=0.15, all_wanted=1)
DENOISING_ROUNDS, DENOISING_BATCH = (11_000, 12_000), 8
RATES = (16_000,) * 6 + (48_000, 16_000, 16_000, 11_000, 8_000, 16_000, 16_000, 16_000, 48_000, 24_000)  # in turn
FRESH, REMEMBERED = 2, 600  # mixtures that are made for each step, and scenes that are kept at each rate for reuse
VALIDATION_MIXTURES = 240

REFINING_AIMS = Aims(harm=0, loudness=0.3, nothing_wanted=0.35, all_wanted=0.35)
REFINING_ROUNDS, REFINING_BATCH = ((2_801, 12_000), (2_951, 23_000)), 12  # casts that a round adds, and its steps
REFINING_RATES = (LOW_RATE,) * 5 + (HIGH_RATE,)  # in turn
NARROWED_SHARE, FEWEST_BANDS = 0.2, 100  # some batches lose their top, as at a lower sample rate


def denoising_batches(shelves: dict[str, Shelf], random: np.random.Generator) -> Iterator[list[Scene]]:
    stages = {rate: DenoisingStage(shelves, Grid(DENOISE_ANALYSIS, rate), random) for rate in RATES}
    remembered = {rate: deque[Scene](maxlen=REMEMBERED) for rate in RATES}
    for rate in cycle(RATES):
        fresh, known = [scene for _ in range(FRESH) for scene in stages[rate].scenes()], remembered[rate]
        known += fresh
        yield fresh + [known[n] for n in random.integers(len(known), size=DENOISING_BATCH - len(fresh))]


def denoising_validation(shelves: dict[str, Shelf]) -> dict[str, list[Scene]]:
    stage = DenoisingStage(shelves, Grid(DENOISE_ANALYSIS, LOW_RATE), np.random.default_rng(0))
    mixtures = [stage.scenes() for _ in range(VALIDATION_MIXTURES)]
    return {"with an example": [one[0] for one in mixtures], "without": [x for one in mixtures for x in one[1:]]}


def takes(shelves: dict[str, Shelf], seed: int, rates: tuple[int, ...] = REFINING_RATES) -> Iterator[list[Take]]:
    """Each cast has a seed of its own, so that they can be made in any order."""
    for number in count():
        grid = Grid(DICTIONARY_ANALYSIS, rates[number % len(rates)])
        yield RefiningStage(shelves, grid, np.random.default_rng([seed, number])).takes()


def refining_batches(made: list[Take], random: np.random.Generator) -> Iterator[list[Scene]]:
    by_rate = {rate: [take for take in made if take.grid.rate == rate] for rate in REFINING_RATES}
    for rate in cycle(REFINING_RATES):
        pool = by_rate[rate]
        scenes = [pool[n].scene(random) for n in random.integers(len(pool), size=REFINING_BATCH)]
        bands = random.integers(FEWEST_BANDS, pool[0].grid.bands) if random.random() < NARROWED_SHARE else None
        yield [Scene(*(field[..., :bands] for field in scene[:-1]), scene.speech) for scene in scenes]


def refining_validation(made: list[Take]) -> dict[str, list[Scene]]:
    scenes, random = defaultdict(list), np.random.default_rng(0)
    for take in made:
        scenes[take.form].append(take.scene(random))
    return {form: scenes[form] for form in ("dictionaries", "one", "noise")}


def train_denoising(shelves: dict[str, Shelf], held_out: dict[str, Shelf], share: float, seed: int) -> Network:
    network, validation = Network(DENOISING), denoising_validation(held_out)
    for number, steps in enumerate(DENOISING_ROUNDS):
        batches = denoising_batches(shelves, np.random.default_rng(seed + number))
        optimise(network, batches, validation, DENOISING_AIMS, round(share * steps), is_resumed=number > 0)
    return network


def train_refining(shelves: dict[str, Shelf], held_out: dict[str, Shelf], share: float, seed: int) -> Network:
    unseen = [take for cast in islice(takes(held_out, 0, (LOW_RATE,)), VALIDATION_MIXTURES) for take in cast]
    network, validation, made = Network(REFINING), refining_validation(unseen), []
    for number, (casts, steps) in enumerate(REFINING_ROUNDS):
        made += [take for cast in islice(takes(shelves, seed + number), max(round(share * casts), 24)) for take in cast]
        batches = refining_batches(made, np.random.default_rng(seed + number))
        optimise(network, batches, validation, REFINING_AIMS, round(share * steps), is_resumed=number > 0)
    return network


@torch.no_grad()
def disagreement(network: Network, stored: Path) -> float:
    """The mean difference between the masks of the network and of its stored weights, as plca runs them."""
    design, random = network.design, np.random.default_rng(0)
    maps = random.standard_normal((design.maps, 2 * design.reach + 40, 250), np.float32) / 2
    profiles = random.standard_normal((design.profiles, 250), np.float32) / 2
    odds = network(torch.from_numpy(maps)[None], torch.from_numpy(profiles)[None])[0][0, design.reach : -design.reach]
    shipped = MaskNetwork(design, load_weights(stored))(maps, profiles).mask
    return float((odds.sigmoid() - torch.from_numpy(shipped).sigmoid()).abs().mean())


def main() -> None:
    recipes = {DENOISING.name: train_denoising, REFINING.name: train_refining}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, help="holds speech/, music/, sounds/, parts/ and bands/")
    parser.add_argument("network", choices=recipes)
    parser.add_argument("--share", type=float, default=1, help="of the usual number of steps")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--output", type=Path, help="in place of the weights that plca ships")
    options = parser.parse_args()
    torch.set_num_threads(1)  # so that sums round alike on any machine of one kind
    torch.manual_seed(options.seed)
    keep_freed_memory()
    with threads.limited(1):
        network = recipes[options.network](*corpus.load(options.folder), options.share, options.seed)
        save_weights(output := options.output or network.design.weights, network.export())
        if (difference := disagreement(network, output)) > 0.02:
            raise SystemExit(f"plca's masks differ from PyTorch's by {difference:.3f}: the two networks are not twins")


if __name__ == "__main__":
    main()
