"""Uncompressed WAV from a file or a pipe, read forward to where the audio really ends."""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from io import BufferedIOBase
from typing import BinaryIO, cast

import numpy as np

from . import pcm
from .containers import chunks
from .decoder import Decoder, NotAudio
from .info import AudioInfo
from .metadata.wav import with_chunks
from .mishaps import Mishaps
from .wav_header import UNKNOWN_SIZE, WavHeader, read_header

SECTOR_BYTES = 512  # some recorders fill their last sector with zeros


def with_all_chunks(info: AudioInfo, file: BufferedIOBase, header: WavHeader) -> AudioInfo:
    """`info`, with the metadata on both sides of the audio. `file` is left at the first sample."""
    file.seek(header.data_start + (header.data_size or 0))
    found = [*header.chunks, *chunks.walk(cast(BinaryIO, file), header.encoding.endian)]
    file.seek(header.data_start)
    return with_chunks(info, found, header.encoding.endian)


class WavDecoder(Decoder):
    def __init__(self, file: BufferedIOBase, header: WavHeader, file_size: int | None = None) -> None:
        """`file` stands at the first sample. One that has a size can seek."""
        self._file, self._header = file, header
        self.mishaps, self.wide_bits = Mishaps(), pcm.WIDE_BITS.get(header.encoding[:2])
        self._frame_bytes = header.info.channels * header.encoding.width
        self._bytes_left = math.inf if header.data_size is None else header.data_size
        self._read_ahead = b""
        self._may_go_on = file_size is None
        size = header.data_size
        self.mishaps.promised_seconds = (size or 0) // self._frame_bytes / max(header.info.rate, 1)
        if file_size is not None:
            self._bytes_left = size = self._audio_bytes(file_size)
        info = replace(header.info, frames_hint=(size or 0) // self._frame_bytes or None)
        if file_size is None:
            self.info = with_chunks(info, header.chunks, header.encoding.endian)
        else:
            self.info = with_all_chunks(info, file, header._replace(data_size=size))

    def blocks(self, frames: int, start: int = 0) -> Iterator[np.ndarray]:
        if start:
            passed = int(min(start * self._frame_bytes, self._bytes_left))
            self._file.seek(self._header.data_start + passed)
            self._bytes_left -= passed
        while True:
            data = np.empty(frames * self._frame_bytes, np.uint8)
            count = self._fill(data.data) // self._frame_bytes
            if count:
                yield pcm.decode(data[: count * self._frame_bytes], self._header.encoding, self.dtype).reshape(
                    count, -1
                )
            if count < frames:
                self.mishaps.cut_off |= self._frame_bytes <= self._bytes_left < math.inf
                return

    def _fill(self, buffer: memoryview) -> int:
        """Fill `buffer`, or as much of it as there is audio for, and return the number of bytes."""
        filled = 0
        while filled < len(buffer):
            if self._read_ahead:
                count = min(len(self._read_ahead), len(buffer) - filled)
                buffer[filled : filled + count], self._read_ahead = self._read_ahead[:count], self._read_ahead[count:]
            elif self._bytes_left:
                count = self._file.readinto(buffer[filled : int(min(len(buffer), filled + self._bytes_left))])
                if not count:
                    break
                self._bytes_left -= count
            elif self._may_go_on and self._starts_again():
                continue
            elif self._may_go_on and self._is_more_audio():
                self._bytes_left, self.mishaps.unfinished = math.inf, True
                continue
            else:
                self._read_ahead, self._may_go_on = b"", False
                break
            filled += count
        return filled

    def _look_ahead(self, size: int) -> bytes:
        self._read_ahead += self._file.read(max(0, size - len(self._read_ahead)))
        return self._read_ahead[:size]

    def _take(self, size: int) -> bytes:
        data = self._look_ahead(size)
        self._read_ahead = self._read_ahead[size:]
        return data

    def _starts_again(self) -> bool:
        """Whether another WAV follows in a pipe. If so, go on at its first sample, or stop if its format differs."""
        header = self._header
        end = header.data_start + (header.data_size or 0)
        trailer = max(header.riff_end - end, end % 2)
        if trailer > chunks.MAX_CHUNK_BYTES or not chunks.WAVE.match(self._look_ahead(trailer + 12), trailer):
            return False
        self._take(trailer)
        with suppress(NotAudio):
            following = read_header(self._take)
            if (following.info, following.encoding) == (header.info, header.encoding):
                self._header = following
                self._bytes_left = math.inf if following.data_size is None else following.data_size
                return True
        self._may_go_on, self.mishaps.cut_off = False, True
        return True

    def _is_more_audio(self) -> bool:
        """Whether what follows the stated end is audio: a recorder that loses power leaves a stale length, or 0."""
        header, size = self._header, self._header.data_size
        if size and header.data_start + size + 8 <= header.riff_end and header.riff_end - 8 != UNKNOWN_SIZE:
            return False  # other chunks follow
        if chunks.begins_chunk(self._look_ahead, header.encoding.endian):
            return False
        following = self._look_ahead(SECTOR_BYTES)
        return len(following) == SECTOR_BYTES or any(following[1:]) if size else bool(following)

    def _audio_bytes(self, file_size: int) -> int:
        start, stated = self._header.data_start, self._header.data_size
        held = file_size - start
        if stated is not None:
            if stated >= held:
                self.mishaps.cut_off = stated - held >= self._frame_bytes
                return held
            self._file.seek(start + stated)
            self.mishaps.unfinished, self._read_ahead = self._is_more_audio(), b""
            if not self.mishaps.unfinished:
                return stated
        self._file.seek(max(start, file_size - chunks.TAIL_BYTES))
        return held - chunks.last_chunks(self._file.read(), self._header.encoding.endian)
