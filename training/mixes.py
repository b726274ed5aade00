"""Mixtures whose sources are known, for fitting the grouping network: bands, duos, drum loops and everyday sounds."""

import functools
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile as sf

from plca_cli.dsp.grid import Grid
from plca_cli.settings import BLIND_ANALYSIS

from .bands import KIT, RATE, SAMPLES, in_room
from .synthesis import Random, colouring

GRID = Grid(BLIND_ANALYSIS, RATE)
FORMS = {"band": 0.45, "duo": 0.14, "beat": 0.21, "loop": 0.08, "sounds": 0.12}
LEVELS = {"snare": -2, "cymbals": -10, "keys": -2, "keys 2": -3}  # in dB, before chance
RECORDINGS = {  # in the corpus
    "voice": "music/sung*",
    "music": "music/wesnoth*",
    "speech": "speech/[af]*.wav",
    "sound": "sounds/[blmt]*",
    "sound 2": "sounds/[lmt]*",
}


class Mix(NamedTuple):
    names: list[str]
    parts: list[np.ndarray]  # spectra: frames by channels by bins


def spectrum(audio: np.ndarray) -> np.ndarray:
    return GRID.transform.forward(next(GRID.transform.tiles([audio.astype(np.float32)], len(audio))))


@functools.cache
def _files(corpus: Path, pattern: str) -> list[Path]:
    return sorted(corpus.glob(pattern))


def recording(random: Random, corpus: Path, pattern: str) -> np.ndarray:
    """A stretch of one, looped if it is short. Its rate is ignored, which only transposes it."""
    path = random.choice(_files(corpus, pattern))
    audio = sf.read(path, SAMPLES, random.integers(max(1, sf.info(path).frames - SAMPLES)), dtype="float32")[0]
    return in_room(random, np.resize(audio, SAMPLES)[:, None].repeat(2, 1))


class Part:
    """A sound that is placed anew in each mixture."""

    def __init__(self, name: str, audio: np.ndarray) -> None:
        self._name, self._spectrum = name, spectrum(audio)
        self._powers = np.square(np.abs(self._spectrum)).mean((0, 1))
        self._is_mono = np.array_equal(*audio.T)

    def placed(self, random: Random, frames: int | None, spread: float, highest_hz: float) -> np.ndarray:
        """Equalised, panned and levelled; sometimes it rests for a while. With no `spread`, it has one channel."""
        hz = np.arange(len(self._powers)) * GRID.bin_hz
        gains = colouring(random, hz, 3.5, random.normal(0, 0.8)) * (hz < highest_hz)
        level = 10 ** (random.normal(LEVELS.get(self._name, 0), 3) / 20) / np.sqrt(self._powers @ gains**2 + 1e-12)
        is_central = self._name in ("bass", "voice", "kick", "snare")
        angle = np.pi / 4 * (1 + np.clip(random.normal(0, spread * (0.15 if is_central else 1)), -1, 1))
        pan = np.array([[np.cos(angle)], [np.sin(angle)]])[: 2 if spread else 1]
        part = self._spectrum[:frames, : len(pan)]
        if spread and not self._is_mono and random.random() < 0.5:  # narrower
            part = part + np.float32(random.uniform(0.3, 1)) * part[:, ::-1]
            level *= 0.7
        part = part * (level * pan * gains).astype(np.complex64)
        if random.random() < 0.15:
            part[random.integers(len(part)) :][: random.integers(len(part) // 2)] = 0
        return part


def setting(random: Random, brevity: float) -> tuple[int | None, float, float]:
    """How many frames a mixture has, how far its parts are panned, and where a low rate or a codec cuts it off."""
    frames = random.integers(60, 130) if random.random() < brevity else None
    spread = random.choice([0, 0, 0, 0.1, 0.3, 0.6])
    return frames, spread, random.choice([4000, 8000, 11_000, 16_000, 16_000]) if random.random() < 0.3 else np.inf


def mixes(random: Random, excerpt: Path, corpus: Path, count: int) -> Iterator[Mix]:
    with np.load(excerpt) as file:
        parts = {name: Part(name, audio) for name, audio in file.items()}
    kit, players = [name for name in parts if name in KIT], [name for name in parts if name not in KIT] + ["voice"]
    parts |= {name: Part(name, recording(random, corpus, pattern)) for name, pattern in RECORDINGS.items()}
    for form in random.choice(list(FORMS), count, p=list(FORMS.values())):
        drums = kit if random.random() < 0.75 else kit[random.random() < 0.7 :][:2]
        others = list(random.permutation([*players, "music"]))
        names = {
            "band": drums + ([name for name in players if random.random() < 0.7] or others[:2]),
            "duo": others[: random.integers(2, 4)],
            "beat": drums + others[:1] if drums else others[:2],
            "loop": kit if len(kit) > 1 else others[:2],
            "sounds": list(random.permutation(list(RECORDINGS))[: random.integers(2, 4)]),
        }[form]
        how = setting(random, 0.6 if form == "loop" else 0.1)
        yield Mix(names, [parts[name].placed(random, *how) for name in names])
