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
DRUMS_DB = 0, 0, 0, -4, -8, -13, -18  # beside the players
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


def at_pace(audio: np.ndarray, pace: float) -> np.ndarray:
    """Played so much faster, and higher."""
    places = np.arange(0, len(audio) - 1, pace)
    channels = [np.interp(places, np.arange(len(audio)), channel) for channel in audio.T]
    return np.stack(channels, 1, dtype=np.float32)


def recording(random: Random, corpus: Path, pattern: str) -> np.ndarray:
    """A stretch of one, looped if it is short. Its rate is ignored, which only transposes it."""
    path = random.choice(_files(corpus, pattern))
    audio = sf.read(path, SAMPLES, random.integers(max(1, sf.info(path).frames - SAMPLES)), dtype="float32")[0]
    return in_room(random, np.resize(audio, SAMPLES)[:, None].repeat(2, 1))


class Part:
    """A sound that is placed anew in each mixture."""

    def __init__(self, name: str, audio: np.ndarray) -> None:
        self.name, self._spectrum = name, spectrum(audio)
        self._powers = np.square(np.abs(self._spectrum)).mean((0, 1))
        self._is_mono = np.array_equal(*audio.T)

    def placed(self, random: Random, frames: int | None, spread: float, highest_hz: float, db: float) -> np.ndarray:
        """Equalised, panned and levelled; sometimes it rests for a while. With no `spread`, it has one channel."""
        hz = np.arange(len(self._powers)) * GRID.bin_hz
        gains = colouring(random, hz, 3.5, random.normal(0, 0.8)) * (hz < highest_hz)
        if self.name in ("kick", "bass") and random.random() < 0.3:  # a felt beater, or a thumb
            gains /= 1 + (hz / random.uniform(90, 500)) ** 2
        level = 10 ** (random.normal(db + LEVELS.get(self.name, 0), 3) / 20) / np.sqrt(self._powers @ gains**2 + 1e-12)
        is_central = self.name in ("bass", "voice", "kick", "snare")
        angle = np.pi / 4 * (1 + np.clip(random.normal(0, spread * (0.15 if is_central else 1)), -1, 1))
        pan = np.array([[np.cos(angle)], [np.sin(angle)]])[: 2 if spread else 1]
        part = self._spectrum[:frames, : len(pan)]
        if spread and not self._is_mono and random.random() < 0.5:  # narrower
            part = part + np.float32(random.uniform(0.3, 1)) * part[:, ::-1]
            level *= 0.7
        part = part * (level * pan * gains).astype(np.complex64)
        if random.random() < 0.25:
            _compress(part, random.uniform(0.2, 0.6))
        if random.random() < 0.15:
            part[random.integers(len(part)) :][: random.integers(len(part) // 2)] = 0
        return part


def _compress(part: np.ndarray, amount: float) -> None:
    """Raise the tails of notes and hits, at the same energy."""
    powers = np.einsum("tcf,tcf->t", part.view(np.float32), part.view(np.float32))
    gains = (powers / (powers.mean() + 1e-12) + 0.01) ** (-amount / 2)
    part *= (gains * np.sqrt(powers.sum() / (powers @ gains**2 + 1e-12)))[:, None, None]


def parts_of(random: Random, excerpt: Path) -> tuple[list[Part], list[Part]]:
    """Its drums and its players, all at one new pace."""
    pace = 2 ** random.uniform(-0.4, 0.2)
    with np.load(excerpt) as file:
        parts = [Part(name, np.resize(at_pace(audio, pace), audio.shape)) for name, audio in file.items()]
    return [part for part in parts if part.name in KIT], [part for part in parts if part.name not in KIT]


def mixed(random: Random, parts: list[Part], brevity: float, drums_db: float) -> Mix:
    """`brevity` is the chance that it is short."""
    frames = random.integers(60, 130) if random.random() < brevity else None
    spread = random.choice([0, 0, 0, 0.15, 0.4, 0.8])
    highest_hz = random.choice([4000, 8000, 11_000, 16_000, 16_000]) if random.random() < 0.3 else np.inf
    placed = [part.placed(random, frames, spread, highest_hz, drums_db * (part.name in KIT)) for part in parts]
    return Mix([part.name for part in parts], placed)


def mixes(random: Random, excerpt: Path, corpus: Path, count: int) -> Iterator[Mix]:
    kit, players = parts_of(random, excerpt)
    voice, music, *_ = recorded = [Part(name, recording(random, corpus, files)) for name, files in RECORDINGS.items()]
    players.append(voice)
    for form in random.choice(list(FORMS), count, p=list(FORMS.values())):
        drums = kit if random.random() < 0.75 else kit[random.random() < 0.7 :][:2]
        others = shuffled(random, [*players, music])
        parts = {
            "band": drums + ([part for part in players if random.random() < 0.7] or others[:2]),
            "duo": others[: random.integers(2, 4)],
            "beat": drums + others[:1] if drums else others[:2],
            "loop": kit if len(kit) > 1 else others[:2],
            "sounds": shuffled(random, recorded)[: random.integers(2, 4)],
        }[form]
        yield mixed(random, parts, 0.6 if form == "loop" else 0.1, random.choice(DRUMS_DB))


def shuffled(random: Random, parts: list[Part]) -> list[Part]:
    return [parts[number] for number in random.permutation(len(parts))]
