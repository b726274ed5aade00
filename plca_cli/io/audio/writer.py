"""Audio out: stems as files, or as WAV on a pipe."""

from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, Protocol, Self

import numpy as np

from ...errors import PlcaError, UsageError
from ...settings import LOSSY_FORMATS
from ..disk import writing
from . import pcm
from .info import AudioInfo
from .wav_header import build_header

FLAC_MAX_CHANNELS = 8
FLAC_MAX_RATE = 655_350


def check_format(info: AudioInfo, format: str, bits: str | None) -> None:
    """Refuse what the format cannot hold."""
    if format in LOSSY_FORMATS:
        from .lossy_encoder import check_layout

        check_layout(info, format)
    if format != "flac":
        return
    if bits == "float":
        raise UsageError("--bits float", "FLAC holds only integers", "use --bits 24 or 16, or --format wav")
    if info.channels > FLAC_MAX_CHANNELS:
        cause = f"FLAC holds up to {FLAC_MAX_CHANNELS} channels, and the input has {info.channels}"
        raise PlcaError("--format flac", cause, "use --format wav")
    if info.rate > FLAC_MAX_RATE:
        cause = f"FLAC holds rates up to {FLAC_MAX_RATE} Hz, and the input's is {info.rate} Hz"
        raise PlcaError("--format flac", cause, "use --format wav")


class _Encoder(Protocol):
    def write(self, block: np.ndarray) -> None: ...
    def close(self) -> None: ...


class _WavEncoder:
    def __init__(self, path: Path, info: AudioInfo, encoding: pcm.Encoding) -> None:
        self._info, self._encoding, self._frames = info, encoding, 0
        self._file = path.open("wb")
        self._file.write(build_header(info, encoding, 0))

    def write(self, block: np.ndarray) -> None:
        self._file.write(pcm.encode(block, self._encoding).data)
        self._frames += len(block)

    def close(self) -> None:
        with self._file:
            self._file.write(bytes(self._file.tell() % 2))  # chunks have an even length
            self._file.seek(0)
            self._file.write(build_header(self._info, self._encoding, self._frames))


class StemWriter:
    """One audio file. Unless it is float, samples must lie within full scale: `finishing.py` sees to that."""

    def __init__(self, path: Path, info: AudioInfo, format: str = "wav", bits: str | None = "float") -> None:
        check_format(info, format, bits)
        self.path = path
        self._encoder: _Encoder
        with writing(path):
            if bits is None:
                from .lossy_encoder import LossyEncoder

                self._encoder = LossyEncoder(path, info, format)
            elif format == "flac":
                from .flac_encoder import FlacEncoder

                self._encoder = FlacEncoder(path, info, int(bits))
            else:
                self._encoder = _WavEncoder(path, info, pcm.ENCODING_OF_BITS[bits])

    def write(self, block: np.ndarray) -> None:
        """Append samples by channels."""
        if len(block):
            with writing(self.path):
                self._encoder.write(block)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        with suppress(OSError) if failure else writing(self.path):  # the first failure is the one to report
            self._encoder.close()


class StreamWriter:
    """WAV of unstated length on a pipe, passed on as soon as it is written."""

    def __init__(self, file: BinaryIO, info: AudioInfo, bits: str = "float") -> None:
        self._file, self._encoding = file, pcm.ENCODING_OF_BITS[bits]
        self._send(build_header(info, self._encoding, None))

    def write(self, block: np.ndarray) -> None:
        self._send(pcm.encode(block, self._encoding).tobytes())

    def _send(self, data: bytes) -> None:
        with writing("stdout"):
            self._file.write(data)
            self._file.flush()
