"""Audio that can be read anywhere, however long it is."""

import os
import tempfile
import threading
import weakref
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any, Protocol

import numpy as np

from ..errors import PlcaError

HELD_BYTES = 1_000_000  # a longer spool goes to a temporary file
ON_DISK = "/var/tmp"  # where /tmp may be memory


class Tape(Protocol):
    rate: int
    channels: int

    def read(self, start: int, stop: int) -> np.ndarray:
        """Float32 samples by channels, with silence before the start and past the end."""


class Spool:
    """A tape to write on, from any thread. Its file has no name, so it goes with the process."""

    def __init__(
        self, rate: int, channels: int, content: bytes = b"", *, held: int = HELD_BYTES, folder: Path | None = None
    ) -> None:
        self.rate, self.channels, self.length = rate, channels, len(content) // (4 * channels)
        self._held, self._folder, self._lock = held, str(folder or _folder()), threading.Lock()
        self._file = tempfile.SpooledTemporaryFile(held, dir=self._folder)  # noqa: SIM115
        self._file.write(content)
        self.close = weakref.finalize(self, _discard, self._file)

    def read(self, start: int, stop: int) -> np.ndarray:
        out = np.zeros((stop - start, self.channels), np.float32)
        low, high = max(start, 0), min(stop, self.length)
        if low < high:
            with self._at(low):
                self._file.readinto(out[low - start : high - start].data.cast("B"))
        return out

    def add(self, start: int, samples: np.ndarray) -> None:
        """Mix `samples` in. Any before the start of the tape are dropped."""
        samples, start = samples[max(0, -start) :], max(0, start)
        if len(samples):
            mixed = self.read(start, start + len(samples)) + samples if start < self.length else samples
            with self._at(start):
                self._file.write(np.ascontiguousarray(mixed, np.float32).data.cast("B"))
                self._file.flush()
                self.length = max(self.length, start + len(samples))

    def __reduce__(self) -> tuple[Any, ...]:
        return Spool, (self.rate, self.channels, self.read(0, self.length).tobytes())

    @contextmanager
    def _at(self, sample: int) -> Iterator[None]:
        try:
            with self._lock:
                if 4 * self.channels * sample > self._held:  # or a gap would be filled in memory
                    self._file.rollover()
                self._file.seek(4 * self.channels * sample)
                yield
        except OSError as error:
            cause = f"a temporary file cannot be kept here ({error.strerror})"
            raise PlcaError(self._folder, cause, "free some space, or set TMPDIR to another folder") from None


class Stacked:
    """Several tapes as the channels of one."""

    def __init__(self, tapes: Sequence[Tape]) -> None:
        self._tapes, self.rate, self.channels = tapes, tapes[0].rate, sum(tape.channels for tape in tapes)

    def read(self, start: int, stop: int) -> np.ndarray:
        return np.hstack([tape.read(start, stop) for tape in self._tapes])


class Mixed:
    """Some tapes added up, `less` others."""

    def __init__(self, tapes: Sequence[Tape], less: Sequence[Tape] = ()) -> None:
        self._tapes, self._less, self.rate, self.channels = tuple(tapes), tuple(less), tapes[0].rate, tapes[0].channels

    def read(self, start: int, stop: int) -> np.ndarray:
        samples = self._tapes[0].read(start, stop)
        for tape in self._tapes[1:]:
            samples += tape.read(start, stop)
        for tape in self._less:
            samples -= tape.read(start, stop)
        return samples


def _discard(file: IO[bytes]) -> None:
    with suppress(OSError):  # on a full disk, closing tries a failed write again
        file.close()


def _folder() -> str:
    return ON_DISK if "TMPDIR" not in os.environ and os.access(ON_DISK, os.W_OK) else tempfile.gettempdir()
