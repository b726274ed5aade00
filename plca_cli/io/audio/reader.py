"""Audio in: any file or pipe as checked float32 blocks of samples by channels."""

import stat
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from io import BufferedIOBase
from pathlib import Path
from typing import BinaryIO, cast

import numpy as np

from ... import interrupts
from ...errors import PlcaError, printable
from ...settings import MAX_CHANNELS, MAX_RATE, MAX_SAMPLE, MIN_RATE
from ..disk import reading
from . import signatures
from .decoder import Decoder, NoSuchTrack, NotAudio
from .finder import AUDIO_SUFFIXES, find_audio
from .info import AudioInfo
from .metadata.tags import MAX_BYTES
from .mishaps import clock
from .opening import FileOpener, open_pipe
from .pipe import ReplayingPipe
from .version import Version
from .wav_decoder import WavDecoder

__all__ = ["AUDIO_SUFFIXES", "AudioFile", "AudioInfo", "AudioStream", "find_audio"]

FILE_BLOCK_VALUES = 1 << 17
STREAM_BLOCK_SECONDS = 0.08
MAX_VALUES_PER_BYTE = 2_000  # a header that promises more than this is taken to be wrong


class _Recording:
    info: AudioInfo

    def __init__(self, name: str, track: int | None) -> None:
        self.name, self.track = name, track
        self.warnings: list[str] = []  # complete once the recording has been read to its end

    def _warn(self, text: str) -> None:
        if (line := f"{self.name}: {text}") not in self.warnings:
            self.warnings.append(line)

    def _adopt(self, decoder: Decoder) -> None:
        """Take its facts, and refuse what is beyond the limits."""
        self.info = info = decoder.info
        if self.track not in (None, decoder.track):
            raise NoSuchTrack(decoder.tracks)
        if info.channels > MAX_CHANNELS:
            cause = f"it has {info.channels} channels, and the limit is {MAX_CHANNELS}"
            raise PlcaError(self.name, cause, "split it into files with fewer")
        if not MIN_RATE <= info.rate <= MAX_RATE:
            cause = f"its sample rate of {info.rate} Hz is outside {MIN_RATE} to {MAX_RATE} Hz"
            raise PlcaError(self.name, cause, "resample it")
        if self.track is None and decoder.tracks > 1:
            self._warn(f"it has {decoder.tracks} audio tracks; using track {decoder.track} (choose with --track N)")
        if left_out := printable(", ".join(info.metadata.too_large)):
            self._warn(f"its metadata is over {MAX_BYTES >> 20} MiB, so the stems lack some ({left_out})")

    @contextmanager
    def _finding_track(self) -> Iterator[None]:
        try:
            yield
        except NoSuchTrack as error:
            (tracks,) = error.args
            remedy = "leave out --track" if tracks == 1 else f"give --track from 1 to {tracks}"
            raise PlcaError(self.name, f"it has no audio track {self.track}, only {tracks}", remedy) from None

    def _checked_blocks(self, decoder: Decoder, frames: int, start: int = 0) -> Iterator[np.ndarray]:
        position = start
        for block in interrupts.checking(decoder.blocks(frames, start)):
            if not (block.min() >= -MAX_SAMPLE and block.max() <= MAX_SAMPLE):  # NaN fails both
                raise self._bad_sample(block, position)
            position += len(block)
            yield block
        if not position:
            raise PlcaError(self.name, "it holds no samples", "check the recording, or export it again")
        if position > start:  # or it is unknown where it ended
            for warning in decoder.mishaps.warnings(position / self.info.rate):
                self._warn(warning)

    def _bad_sample(self, block: np.ndarray, position: int) -> PlcaError:
        frame, channel = np.argwhere(~(np.abs(block) <= MAX_SAMPLE))[0]
        value = block[frame, channel]
        kind = "NaN" if np.isnan(value) else "infinite" if np.isinf(value) else f"far too large ({value:.3g})"
        cause = f"the sample at {clock((position + int(frame)) / self.info.rate)} in channel {channel + 1} is {kind}"
        return PlcaError(self.name, cause, "repair that spot in an editor, or export the file again")

    def _not_audio(self, head: bytes, cause: str, remedy: str) -> PlcaError:
        if not head:
            return PlcaError(self.name, "it is empty", "check the recording, or the program that made it")
        if signatures.PLAYLIST.match(head):
            return PlcaError(self.name, "it is a playlist, not audio", "name the audio files that it lists")
        return PlcaError(self.name, cause, remedy)


class AudioFile(_Recording):
    """A recording on disk. It holds no open file between passes, so it can be sent to another process."""

    def __init__(self, path: Path, name: str | None = None, track: int | None = None) -> None:
        super().__init__(name or str(path), track)
        self.path = Path(path)
        with reading(self.name):
            self._location = self.path.absolute()  # a worker may have another working directory
            status = self._location.stat()
            if not stat.S_ISREG(status.st_mode) and not stat.S_ISDIR(status.st_mode):
                cause = "it is a pipe or a device, not a file"
                raise PlcaError(self.name, cause, "pipe the audio into plca and give - as the input")
            self._version = Version(self._location, status)
            self._opener = FileOpener(self._location, status.st_size, track)
        with self._decoder() as decoder:
            self._adopt(decoder)
        self.compressed, self.wide_bits = not isinstance(decoder, WavDecoder), decoder.wide_bits
        if (self.info.frames_hint or 0) * self.info.channels > MAX_VALUES_PER_BYTE * status.st_size:
            self.info = replace(self.info, frames_hint=None)

    def blocks(self, start: int = 0, *, wide: bool = False) -> Iterator[np.ndarray]:
        """The recording from sample `start` on: nothing, if it is shorter. Every call gives the same samples.

        If `wide`, a file with `wide_bits` gives them unrounded.
        """
        with self._decoder() as decoder:
            decoder.dtype = "float64" if wide else "float32"
            for block in self._checked_blocks(decoder, FILE_BLOCK_VALUES // self.info.channels, start):
                self.check_unchanged()
                yield block

    def check_unchanged(self) -> None:
        """Fail if the file has been written, replaced or removed since this object was made."""
        if not self._version.is_current():
            raise PlcaError(self.name, "it changed while plca was reading it", "run again once it is complete")

    @contextmanager
    def _decoder(self) -> Iterator[Decoder]:
        try:
            with reading(self.name), self._finding_track(), ExitStack() as cleanup:
                yield self._opener.open(cleanup)
        except Exception as error:
            self.check_unchanged()  # which would be the cause
            if not isinstance(error, NotAudio):
                raise
            cause = "it is not audio, has no audio track, or is too damaged to read"
            raise self._not_audio(
                self._opener.head, cause, "check that it plays, and export it as WAV or FLAC"
            ) from None
        self.check_unchanged()


class AudioStream(_Recording):
    """A recording that arrives through a pipe: one pass, in short blocks, for as long as it lasts."""

    def __init__(self, file: BinaryIO, name: str = "stdin", track: int | None = None) -> None:
        super().__init__(name, track)
        self._cleanup = ExitStack()
        self._pipe = pipe = ReplayingPipe(getattr(file, "read1", file.read))
        with reading(name), pipe.failures(), self._finding_track():
            try:
                self._decoder = open_pipe(cast(BufferedIOBase, file), pipe, track, self._cleanup)
            except NotAudio:
                cause = "it is not audio in a format that can be read from a pipe"
                raise self._not_audio(pipe.head, cause, "pipe WAV, or name the file instead") from None
            self._adopt(self._decoder)

    def blocks(self) -> Iterator[np.ndarray]:
        with reading(self.name), self._pipe.failures(), self._finding_track(), self._cleanup:
            yield from self._checked_blocks(self._decoder, round(STREAM_BLOCK_SECONDS * self.info.rate))
