"""MP3, M4A and Opus through FFmpeg's libraries. Each container states its encoder's delay, so no sound is shifted."""

import struct
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np

from ...errors import PlcaError
from .info import SPEAKERS, AudioInfo
from .metadata.tags import as_unicode
from .metadata.vorbis import to_comments


class Codec(NamedTuple):
    container: str
    encoder: str
    layouts: tuple[str, ...]  # by number of channels
    bit_rate: int  # of a channel
    options: dict[str, str]


SURROUND = ("mono", "stereo", "3.0", "quad", "5.0", "5.1", "6.1", "7.1")
CODECS = {
    # Variable, at LAME's -V 1: at most constant rates it turns the sound down by 5%.
    "mp3": Codec("mp3", "libmp3lame", SURROUND[:2], 0, {"flags": "+qscale", "global_quality": "118"}),
    "m4a": Codec("ipod", "aac", SURROUND, 128_000, {}),
    "opus": Codec("opus", "libopus", SURROUND, 96_000, {}),
}
MOST_BITS = 4  # a sample: at low rates the codecs allow little more
PUSH_SAMPLES = 4096  # of silence, to empty the resampler: flushing it loses a sound shorter than its filter
TRIMS = struct.Struct("<II2x")  # the samples to drop from a packet's start and from its end
BEHIND = {"SL": "BL", "SR": "BR"}  # 5.1 is one layout, whichever its surround pair is called


def check_layout(info: AudioInfo, format: str) -> None:
    layouts, remedy = CODECS[format].layouts, "use --format wav"
    if info.channels > len(layouts):
        cause = f"it holds up to {len(layouts)} channels, and the input has {info.channels}"
        raise PlcaError(f"--format {format}", cause, remedy)
    held = [BEHIND.get(one.name, one.name) for one in av.AudioLayout(layouts[info.channels - 1]).channels]
    own = [SPEAKERS[speaker] for speaker in info.channel_map or ()]
    if info.b_format or (len(own) > 2 and [BEHIND.get(name, name) for name in own] != held[: len(own)]):
        cause = f"it has no layout for the input's channels ({'B-format' if info.b_format else ' '.join(own)})"
        raise PlcaError(f"--format {format}", cause, remedy)


def encoded_rate(rate: int, format: str) -> int:
    """The lowest that loses nothing, or else the highest. Opus is always played at 48 kHz."""
    rates = [48_000] if format == "opus" else av.Codec(CODECS[format].encoder, "w").audio_rates or [rate]
    return min((one for one in rates if one >= rate), default=max(rates))


class LossyEncoder:
    def __init__(self, path: Path, info: AudioInfo, format: str) -> None:
        codec, rate = CODECS[format], encoded_rate(info.rate, format)
        self._info, self._layout, self._is_mp3 = info, codec.layouts[info.channels - 1], format == "mp3"
        self._resampler = av.AudioResampler("flt", self._layout, rate)
        self._rate, self._taken, self._encoded = rate, 0, 0  # samples, at the input's rate and at this one
        # An M4A's length is stated in the movie's time scale, which by default counts only milliseconds.
        options = {"fflags": "+bitexact"} | ({"movie_timescale": str(rate)} if format == "m4a" else {})
        self._container = av.open(f"file:{path.absolute()}", "w", codec.container, container_options=options)
        # FFmpeg's default mapping for Opus mixes up the speakers of 5.0 and 6.1.
        mapping = {"mapping_family": "1"} if format == "opus" and info.channels > 2 else {}
        self._stream = self._container.add_stream(codec.encoder, rate, codec.options | mapping, layout=self._layout)
        assert isinstance(self._stream, av.AudioStream)
        self._stream.codec_context.format = "flt" if format == "opus" else "fltp"
        self._stream.codec_context.bit_rate = info.channels * min(codec.bit_rate, MOST_BITS * rate)
        if format == "opus":
            self._container.metadata.update(to_comments(info))
        else:
            self._tag(info, format)
        self._container.start_encoding()

    def write(self, block: np.ndarray) -> None:
        self._taken += len(block)
        self._resample(block)

    def close(self) -> None:
        with self._container:
            self._resample(np.zeros((PUSH_SAMPLES, self._info.channels), np.float32))
            self._encode(None)

    def _resample(self, block: np.ndarray) -> None:
        """And encode it, but no more than was written."""
        length = -(-self._taken * self._rate // self._info.rate)
        for resampled in self._resampler.resample(self._frame(block, self._info.rate)):
            if len(samples := resampled.to_ndarray().reshape(-1, self._info.channels)[: length - self._encoded]):
                frame = self._frame(samples, self._rate)
                frame.pts, frame.time_base = self._encoded, Fraction(1, self._rate)
                self._encoded += len(samples)
                self._encode(frame)

    def _frame(self, block: np.ndarray, rate: int) -> av.AudioFrame:
        frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(block).reshape(1, -1), "flt", self._layout)
        frame.sample_rate = rate
        return frame

    def _encode(self, frame: av.AudioFrame | None) -> None:
        assert isinstance(self._stream, av.AudioStream)
        packets = self._stream.encode(frame)
        if self._is_mp3:
            _state_whole_trims(packets)
        self._container.mux(packets)

    def _tag(self, info: AudioInfo, format: str) -> None:
        """Chapters are no tags here. Each lasts until the next, and an M4A's first starts with the sound."""
        self._container.metadata.update({as_unicode(k): as_unicode(v) for k, v in info.metadata.tags.items()})
        end = 1000 * (info.frames_hint or 0) // info.rate
        marks = sorted((round(1000 * one.seconds), as_unicode(one.name)) for one in info.metadata.markers)
        if marks := [mark for mark in marks if mark[0] < end]:
            marks = [(0, "")] * (format == "m4a" and marks[0][0] > 0) + marks
            ends = [start for start, _ in marks[1:]] + [end]
            self._container.set_chapters(
                [
                    {
                        "id": n,
                        "start": start,
                        "end": ends[n],
                        "time_base": Fraction(1, 1000),
                        "metadata": {"title": name},
                    }
                    for n, (start, name) in enumerate(marks)
                ]
            )


def _state_whole_trims(packets: list[av.Packet]) -> None:
    """The delay and the padding may each span two packets, and FFmpeg puts only one's share in an MP3's header."""
    padding = 0
    for packet in packets:
        if packet.has_sidedata("skip_samples"):
            trims = packet.get_sidedata("skip_samples")
            padding += TRIMS.unpack(bytes(trims))[1]
            trims.update(TRIMS.pack(max(0, -(packet.pts or 0)), padding if packet is packets[-1] else 0))
            packet.set_sidedata(trims)
