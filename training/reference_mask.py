"""Fit the perceptron that masks what subtraction leaves, for `debleed` and `--known`.

    python -m training.reference_mask CORPUS        writes plca_cli/models/reference/mask.json, and judges it

CORPUS has speech/libri-*, sounds/berklee-* and music/. The loss is each microphone's error in dB, so that a little harm
to one that subtraction has cleaned counts as much as a large gain where it could not.
"""

import json
import sys
from pathlib import Path
from unittest import mock

import numpy as np
import torch

from plca_cli import debleed, separate
from plca_cli.analysis.metrics import si_sdr
from plca_cli.dsp.alignment import find_passages, sketch
from plca_cli.dsp.tape import Spool
from plca_cli.models.reference import masking
from plca_cli.models.reference.bleed import Room
from plca_cli.models.reference.blocks import Block
from plca_cli.models.reference.known import take_out
from plca_cli.models.reference.listener import Listener
from plca_cli.native.threads import limited

from . import rooms

HARM = 3  # a loss of 1 dB weighs as much as a gain of so many
HIDDEN, POINTS, BATCH, STEPS = 16, 20_000, 256, 2_500  # points and batch are for each microphone


def scenes(corpus):
    for seed in range(100, 110):
        random = np.random.default_rng(seed)
        overlap, sway = random.uniform(0.2, 0.9), [0, 0.01, 0.03, 0.06, 0.02][seed % 5]
        yield rooms.talk(corpus, seed, 2 + (seed % 4 == 0), sway, overlap, seconds=20)
        near = random.uniform(0.015, 0.06)
        yield rooms.kit(
            corpus, seed, [16000, 32000][seed % 4 == 1], near=near, sway=near * random.choice([0, 0.2, 0.4])
        )
        if seed % 3 == 0:
            yield rooms.duet(corpus / "music", seed, sway / 2)
        for more in 0, 100:
            room, drive, moved = (
                random.choice(values) for values in ([0, 0.5, 1.5], [0, 0, 0, 0.7], [0, 0, 0.01, 0.05])
            )
            song = {"ducked": seed % 3 == 0, "room": room * (not moved), "drive": drive, "sway": moved, "seconds": 20}
            yield rooms.behind_speech(corpus, corpus / "music", seed + more, **song)


def spooled(samples, rate):
    return Spool(rate, 1, np.ascontiguousarray(samples).tobytes())


def remainders(scene):
    """For each microphone: the model's view of what is left, that spectrum, its whole frames, and the one block."""
    seen, taken = [], Listener.taken

    def see_remainder(remainder):
        seen.append([remainder])
        return np.ones_like(remainder.power)

    def see_spectrum(listener, heard, left, kept):
        seen[-1].append(np.concatenate([left, heard[:, left.shape[1] :]], 1)[0])
        seen[-1].append(listener.is_whole)
        return taken(listener, heard, left, kept)

    tapes, length = [spooled(x, scene.rate) for x in scene.heard.T], len(scene.heard)
    with (
        mock.patch.object(Listener, "taken", see_spectrum),
        mock.patch.object(Block, "add_to", lambda block, *_: seen[-1].append(block)),
    ):
        if scene.song is None:
            Room(tapes, length, see_remainder).bleed(float)
        else:
            song = spooled(scene.song, scene.rate)
            passages = find_passages(sketch(tapes[0], length), sketch(song, song.length))
            take_out(tapes[0], song, passages, see_remainder, float)
    return seen if len(seen) == len(tapes) else []


def examples(scene, random):
    """A mask m errs by energy × (m - best)² and a constant. Points are drawn where that can be large."""
    for (remainder, left, is_whole, block), wanted in zip(remainders(scene), scene.wanted.T, strict=False):
        own = block.spectrum(block.samples(spooled(wanted, scene.rate)))[0]
        energy, along, wrong = (
            np.add.reduceat(values.astype(float) * is_whole, block.grid.edges[:-1]).ravel()
            for values in (np.abs(left) ** 2, (left * own.conj()).real, np.abs(left - own) ** 2)
        )
        best = along / (energy + 1e-30)
        removable = energy * (1 - best) ** 2
        parts = removable, energy * (1 - remainder.own_share().ravel()) ** 2, energy**0.5, energy
        chance = sum(part / part.sum() for part in parts) / len(parts)
        points = random.choice(len(chance), POINTS, p=chance)
        features = remainder.features()
        yield (
            features.reshape(len(features), -1)[:, points].T,
            remainder.least_share().ravel()[points],
            best[points],
            energy[points] / chance[points] / wrong.sum(),
            np.full(POINTS, 1 - removable.sum() / wrong.sum()),
        )


def train(microphones):
    features, least, best, weight, constant = (
        torch.tensor(np.array(x), dtype=torch.float32) for x in zip(*microphones, strict=True)
    )
    torch.manual_seed(0)
    network = torch.nn.Sequential(
        torch.nn.Linear(features.shape[2], HIDDEN), torch.nn.ReLU(), torch.nn.Linear(HIDDEN, 1)
    )
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=1e-3)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.04, total_steps=STEPS)

    def errors(part):
        mask = torch.maximum(torch.sigmoid(network(features[:, part])[..., 0] + 3), least[:, part])
        return (weight[:, part] * (mask - best[:, part]) ** 2 + constant[:, part]).mean(1)

    for step in range(STEPS):
        if step % 50 == 0:  # the slope of the logarithm, from all the points: a batch's own would be biased
            whole = errors(slice(None)).detach()
        start = step * BATCH % (POINTS - BATCH)
        optimiser.zero_grad()
        (errors(slice(start, start + BATCH)) * torch.where(whole > 1, HARM, 1 / whole)).mean().backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1)
        optimiser.step()
        schedule.step()
    gains = -10 * torch.log10(errors(slice(None)).detach())
    print(
        f"over subtraction alone: mean {gains.mean():.2f} dB, worst {gains.min():.2f} dB, of {len(gains)} microphones"
    )
    hidden, bias, output, offset = (values.detach().double() for values in network.parameters())
    named = {"hidden": hidden, "bias": bias, "output": output[0], "offset": offset[0] + 3}
    return {name: values.round(decimals=4).tolist() for name, values in named.items()}


def judge(corpus):
    """SI-SDR improvement on scenes that the fit did not see."""
    for scene in (*rooms.talks(corpus), *rooms.songs_behind_speech(corpus, corpus / "music")):
        if scene.song is None:
            kept = debleed(scene.heard, scene.rate)["clean"]
        else:
            kept = separate(scene.heard, scene.rate, known={"song": scene.song})["rest"]
        channels = zip(kept.T, scene.heard.T, scene.wanted.T, strict=True)
        print(f"{scene.name}:", *(f"{si_sdr(one, truth) - si_sdr(heard, truth):.1f}" for one, heard, truth in channels))


def main():
    torch.set_num_threads(1)
    random = np.random.default_rng(0)
    with limited(1):
        microphones = [one for scene in scenes(Path(sys.argv[1])) for one in examples(scene, random)]
    masking.WEIGHTS.write_text(json.dumps(train(microphones)) + "\n")
    judge(Path(sys.argv[1]))


if __name__ == "__main__":
    main()
