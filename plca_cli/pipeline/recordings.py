"""Audio that can be read in blocks, wherever it lives."""

import hashlib
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Protocol, Self

import numpy as np

from .. import interrupts
from ..errors import PlcaError, UsageError
from ..io.audio.decoder import skipping
from ..io.audio.info import AudioInfo
from ..io.audio.reader import AudioFile, AudioStream
from ..io.disk import reading
from ..models.repair.spans import LAST_SAMPLE
from ..settings import MAX_CHANNELS, MAX_RATE, MAX_SAMPLE, MIN_RATE, check_number

BLOCK_VALUES = 1 << 17
DIGEST_BYTES = 1 << 23  # beside busy threads, each chunk waits its turn for the interpreter
KEPT_BYTES = 128_000_000


class Recording(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def info(self) -> AudioInfo: ...

    @property
    def warnings(self) -> list[str]:
        """About as much of it as has been read."""

    def blocks(self, start: int = 0) -> Iterator[np.ndarray]:
        """Float32 samples by channels, from sample `start` on."""


class ArrayRecording:
    """Samples, or samples by channels, in memory."""

    def __init__(self, audio: np.ndarray, rate: int, name: str = "audio") -> None:
        self.name = name
        self.warnings: list[str] = []
        check_number("rate", rate or 0, MIN_RATE, MAX_RATE)
        if rate != int(rate):
            raise UsageError(f"rate {rate}", "it is not a whole number", "give samples per second")
        audio = np.asarray(audio)
        if audio.dtype.kind not in "fi" or audio.ndim not in (1, 2) or not audio.size:
            cause = f"an array of {audio.dtype} with shape {audio.shape} is not audio"
            raise UsageError(name, cause, "pass signed numbers, shaped (samples,) or (samples, channels)")
        self._audio = audio.reshape(len(audio), -1)
        samples, channels = self._audio.shape
        if channels > min(samples, MAX_CHANNELS) and channels > 2:
            cause = f"shape {audio.shape} looks channels-first, or has over {MAX_CHANNELS} channels"
            raise UsageError(name, cause, "pass samples by channels, such as audio.T")
        if not -MAX_SAMPLE <= float(audio.min()) <= float(audio.max()) <= MAX_SAMPLE:  # NaN fails both
            where = np.argwhere(~(np.abs(self._audio.astype(float)) <= MAX_SAMPLE))[0, 0]
            raise UsageError(name, f"sample {where} is NaN, infinite or far too large", "repair or remove it")
        self.info = AudioInfo(int(rate), channels, samples)

    def blocks(self, start: int = 0) -> Iterator[np.ndarray]:
        size = BLOCK_VALUES // self.info.channels
        for first in range(start, len(self._audio), size):
            yield np.ascontiguousarray(self._audio[first : first + size], np.float32)


class LiveRecording(AudioStream):
    """A pipe, separated as it arrives."""

    def blocks(self, start: int = 0) -> Iterator[np.ndarray]:
        assert not start, "a pipe cannot seek"
        return super().blocks()


@dataclass
class Wrapper:
    """A recording that is another one, but for how its blocks come."""

    whole: Recording

    @property
    def name(self) -> str:
        return self.whole.name

    @property
    def info(self) -> AudioInfo:
        return self.whole.info

    @property
    def warnings(self) -> list[str]:
        return self.whole.warnings


@dataclass
class Stretch(Wrapper):
    """The samples from `first` up to `stop`, or to the end. Those before them are not read."""

    first: int = 0
    stop: int | None = None

    @classmethod
    def between(cls, whole: Recording, start: float, end: float) -> Self:
        """In seconds."""
        first, stop = (min(time * whole.info.rate, LAST_SAMPLE) for time in (start, end))
        return cls(whole, round(first), max(math.ceil(stop), round(first) + 1) if stop < LAST_SAMPLE else None)

    @property
    def info(self) -> AudioInfo:
        hint = self.whole.info.frames_hint
        return replace(self.whole.info, frames_hint=hint and max(0, min(hint, self.stop or hint) - self.first))

    def blocks(self, start: int = 0) -> Iterator[np.ndarray]:
        position, stop = self.first + start, self.stop or LAST_SAMPLE
        for block in self.whole.blocks(position):
            if position < stop:
                yield block[: stop - position]
            position += len(block)
            if position >= stop:
                return
        if position == self.first:
            rate, length = self.info.rate, sum(map(len, self.whole.blocks()))
            cause = f"it ends at {length / rate:.2f} s, before the range that starts at {self.first / rate:g} s"
            raise PlcaError(self.name, cause, "choose a range within it")


@dataclass
class Kept(Wrapper):
    """Once it has been read through it comes from memory, if it is short enough."""

    check_unchanged: Callable[[], None] = lambda: None
    _blocks: list[np.ndarray] = field(default_factory=list)

    def blocks(self, start: int = 0) -> Iterator[np.ndarray]:
        if start or self._blocks:
            yield from skipping(start, self._blocks) if self._blocks else self.whole.blocks(start)
            self.check_unchanged()
            return
        kept, size = [], 0
        for block in self.whole.blocks():
            size += block.nbytes
            kept.append(block)
            if size > KEPT_BYTES:
                kept.clear()
            yield block
        self._blocks = kept


def for_two_passes(file: AudioFile) -> Recording:
    """Decoding is worth saving; reading plain samples is not."""
    return Kept(file, file.check_unchanged) if file.compressed else file


def file_digest(path: Path) -> str:
    digest = hashlib.sha256()
    with reading(path), path.open("rb", buffering=0) as file:
        for chunk in interrupts.checking(iter(lambda: file.read(DIGEST_BYTES), b"")):
            digest.update(chunk)
    return digest.hexdigest()
