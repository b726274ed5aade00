"""A folder of audio in memory: each file one voice, piece, kind of sound, or part of a song."""

import zlib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soundfile as sf
from scipy.signal import resample_poly, welch

from .bands import RATE as BAND_RATE

KINDS = ("speech", "music", "sounds", "parts")
LOW_RATE, HIGH_RATE = 16_000, 48_000
HELD_OUT = 16  # one file in so many is kept for validation
NEIGHBOURS = 3
# By how many voices or places a collection has.
FAVOUR = {"libri": 2, "fillets": 0.6, "esc": 1.5, "lincity": 0.6, "espeak": 1.5}


@dataclass
class Clip:
    collection: str  # what its file's name starts with, up to a hyphen
    audio: dict[int, np.ndarray]  # by rate, at an RMS of one
    traits: np.ndarray  # by which similar sounds are found
    is_wide: bool  # whether it has sound above 10 kHz

    @property
    def seconds(self) -> float:
        return len(self.audio[LOW_RATE]) / LOW_RATE


class Shelf:
    """The clips of one kind. A collection is drawn from by the root of its size, so that no large one prevails."""

    def __init__(self, clips: list[Clip]) -> None:
        self.clips = clips
        by_collection = defaultdict(float)
        weights = np.array([min(clip.seconds, 60) ** 0.5 for clip in clips])
        for clip, weight in zip(clips, weights, strict=True):
            by_collection[clip.collection] += weight
        self._weights = weights / np.sqrt([by_collection[clip.collection] for clip in clips])
        self._weights *= [FAVOUR.get(clip.collection, 1) for clip in clips]
        self._is_wide = np.array([clip.is_wide for clip in clips])
        traits = np.array([clip.traits for clip in clips])
        self._nearest = np.argsort([np.square(traits - one).sum(1) for one in traits])[:, 1 : 1 + NEIGHBOURS]

    def draw(self, random: np.random.Generator, wide: bool = False) -> int:
        weights = self._weights * (1 + 6 * wide * self._is_wide)
        return random.choice(len(weights), p=weights / weights.sum())

    def like(self, number: int, random: np.random.Generator) -> int:
        return random.choice(self._nearest[number])


def load(folder: Path) -> tuple[dict[str, Shelf], dict[str, Shelf]]:
    """The shelves to train on, and those to validate on."""
    training, validation = {}, {}
    for kind in KINDS:
        parts: tuple[list[Clip], list[Clip]] = [], []
        for name, audio, rate in _recordings(folder, kind):
            collection = name.split("-")[0]
            unit = collection if kind == "parts" else name  # a song is held out whole
            heard = audio.mean(1) if kind == "parts" else _trimmed(audio.mean(1))  # parts must stay in time
            if len(heard) >= rate // 2 and heard.any():
                parts[zlib.crc32(unit.encode()) % HELD_OUT == 0].append(_clip(collection, heard, rate))
        training[kind], validation[kind] = Shelf(parts[0] or parts[1]), Shelf(parts[1] or parts[0])  # if files are few
    return training, validation


def _recordings(folder: Path, kind: str) -> Iterator[tuple[str, np.ndarray, int]]:
    """Names, samples by channels, and rates. The excerpts that `bands.py` wrote into `bands/` count as songs."""
    for path in sorted((folder / kind).iterdir()):
        yield path.stem, *sf.read(path, dtype="float32", always_2d=True)
    for number, path in enumerate(sorted(folder.glob("bands/*.npz")) if kind == "parts" else []):
        with np.load(path) as parts:
            yield from ((f"band{number}-{name}", audio.astype(np.float32), BAND_RATE) for name, audio in parts.items())


def _trimmed(audio: np.ndarray) -> np.ndarray:
    heard = np.flatnonzero(np.abs(audio) >= 1e-3 * np.abs(audio).max())
    return audio[heard[0] : heard[-1]]


def _clip(collection: str, audio: np.ndarray, rate: int) -> Clip:
    low, high = (resample_poly(audio / audio.std(), wanted, rate) for wanted in (LOW_RATE, HIGH_RATE))
    hz, powers = welch(high[: 5 * HIGH_RATE], HIGH_RATE, nperseg=512)
    is_wide = powers[hz > 10_000].sum() > 1e-5 * powers.sum()
    stored = {LOW_RATE: low.astype(np.float16), HIGH_RATE: high.astype(np.float16)}
    return Clip(collection, stored, _traits(low[: 20 * LOW_RATE]), is_wide)


def _traits(audio: np.ndarray) -> np.ndarray:
    """Its coarse spectrum, how tonal it is, how much its level varies, and how fast."""
    frames = np.abs(np.fft.rfft(audio[: len(audio) // 512 * 512].reshape(-1, 512) * np.hanning(512))) + 1e-4
    spectrum = np.add.reduceat(frames.mean(0), np.unique(np.geomspace(1, 200, 16).astype(int)))
    levels = frames.sum(1) / frames.sum(1).mean()
    tonality = np.abs(np.diff(frames)).sum() / frames.sum()
    return np.r_[
        np.sqrt(spectrum / spectrum.sum()),
        2 * tonality,
        0.3 * np.log(levels.std() + 0.1),
        0.2 * np.log(np.abs(np.diff(levels)).mean()),
    ]
