"""Audio that can be read in blocks, wherever it lives."""

import hashlib
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Protocol, Self

import numpy as np

from .. import interrupts
from ..dsp.tape import Spool, Tape
from ..errors import PlcaError, UsageError
from ..io.audio.info import AudioInfo
from ..io.audio.reader import AudioFile, AudioStream
from ..io.disk import reading
from ..models.repair.spans import LAST_SAMPLE
from ..settings import MAX_CHANNELS, MAX_RATE, MAX_SAMPLE, MIN_RATE, check_number

BLOCK_VALUES = 1 << 17
DIGEST_BYTES = 1 << 23  # beside busy threads, each chunk waits its turn for the interpreter
KEPT_BYTES, HELD_BYTES = 128_000_000, 16_000_000  # in memory: with no folder, and with one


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
    """Once it has been read through it comes from a copy, if there is room: in memory, and then in `folder`."""

    check_unchanged: Callable[[], None] = lambda: None
    folder: Path | None = None
    room: int = KEPT_BYTES
    _copy: Spool | None = None
    _is_whole: bool = False

    def blocks(self, start: int = 0) -> Iterator[np.ndarray]:
        if self._copy and self._is_whole:
            yield from blocks_of(self._copy, start, self._copy.length)
        else:
            yield from self.whole.blocks(start) if start else self._copied()
        self.check_unchanged()

    def discard(self) -> None:
        """Some systems show the copy in its folder until this."""
        if self._copy:
            self._copy.close()
        self._copy, self._is_whole = None, False

    def _copied(self) -> Iterator[np.ndarray]:
        rate, channels = self.info.rate, self.info.channels
        self.discard()
        self._copy = copy = Spool(rate, channels, held=HELD_BYTES if self.folder else self.room, folder=self.folder)
        for block in self.whole.blocks():
            if copy is self._copy and not _added(copy, block, self.room):
                self.discard()
            yield block
        self._is_whole |= copy is self._copy


def _added(copy: Spool, block: np.ndarray, room: int) -> bool:
    with suppress(PlcaError):  # it can be decoded again
        if 4 * copy.channels * (copy.length + len(block)) <= room:
            copy.add(copy.length, block)
            return True
    return False


def blocks_of(tape: Tape, start: int, stop: int) -> Iterator[np.ndarray]:
    size = BLOCK_VALUES // tape.channels
    return (tape.read(first, min(first + size, stop)) for first in range(start, stop, size))


def for_two_passes(file: AudioFile) -> Recording:
    """Decoding is worth saving; reading plain samples is not."""
    return Kept(file, file.check_unchanged) if file.compressed else file


@contextmanager
def kept_in(folder: Path, file: AudioFile, room: int) -> Iterator[Recording]:
    """The same for a recording of any length, on a disk that can spare so many bytes."""
    kept = Kept(file, file.check_unchanged, folder, room)
    try:
        yield kept if file.compressed else file
    finally:
        kept.discard()


def file_digest(path: Path) -> str:
    digest = hashlib.sha256()
    with reading(path), path.open("rb", buffering=0) as file:
        for chunk in interrupts.checking(iter(lambda: file.read(DIGEST_BYTES), b"")):
            digest.update(chunk)
    return digest.hexdigest()
