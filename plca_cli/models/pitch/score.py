"""A score: which part plays which key, and when."""

import hashlib
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

NOTE = np.dtype([("start", float), ("end", float), ("key", int), ("velocity", int), ("part", int)])  # times in seconds
KEYS = 128
PITCH_CLASSES = ("C", "C#", "D", "D#", "E", "F", "F#", "G", "G#", "A", "A#", "B")


class Part(NamedTuple):
    name: str
    program: int = 0  # General MIDI, from 0. Files often have it wrong, so no model reads it.
    is_drums: bool = False


@dataclass(frozen=True, eq=False)
class Score:
    name: str  # of its file
    parts: tuple[Part, ...]
    notes: np.ndarray  # of `NOTE`, in order of their starts
    cents: float = 0  # how far above its written pitch it sounds

    @property
    def is_hit(self) -> np.ndarray:
        """For each note, whether it is a drum's, and so has no pitch."""
        return np.array([part.is_drums for part in self.parts])[self.notes["part"]]

    @property
    def digest(self) -> str:
        return hashlib.sha256(repr(self.parts).encode() + self.notes.tobytes()).hexdigest()


def in_order(notes: np.ndarray) -> np.ndarray:
    return notes[np.lexsort((notes["key"], notes["part"], notes["start"]))]


def key_name(key: int) -> str:
    return f"{PITCH_CLASSES[key % 12]}{key // 12 - 1}"


def hertz(key: np.ndarray | float) -> np.ndarray:
    return 440 * np.exp2((np.asarray(key) - 69) / 12)


def unrolled(firsts: np.ndarray, stops: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Every whole number of these ranges, after the number of the range that it lies in."""
    lengths = np.maximum(stops - firsts, 0)
    which = np.repeat(np.arange(len(lengths)), lengths)
    return which, np.arange(len(which)) + (firsts + lengths - np.cumsum(lengths))[which]
