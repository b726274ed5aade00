"""One audio track of a container, as frames that know their time."""

from collections.abc import Iterator
from contextlib import ExitStack, suppress
from functools import cache
from itertools import chain
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer

from ..containers.link import Link
from ..decoder import NotAudio
from ..mishaps import Mishap
from ..pipe import ReplayingPipe
from .clocks import ByteClock, Clock, FlacClock
from .container import audio_stream, is_timed, open_container, stated_seconds
from .conversion import MAX_PADDING
from .timeline import Piece

BARE_FRAMES = ("mp3", "aac", "ac3", "eac3", "dts", "loas", "truehd")
WITH_CHECKSUMS = ("flac", "wavpack", "tta", "tak", "ac3", "eac3")
AMR_RATES = {"amrnb": 8_000, "amrwb": 16_000, "libopencore_amrnb": 8_000, "libopencore_amrwb": 16_000}
AMR_PAUSE_BYTES = 6  # a frame this small describes comfort noise, or nothing, for 20 ms


class Track:
    def __init__(self, source: Path | ReplayingPipe, link: Link | None, number: int | None, cleanup: ExitStack) -> None:
        self._source, self._link = source, link
        self.container = cleanup.enter_context(open_container(source, link, fflags="+sortdts"))  # AVI: by index
        self.format = self.container.format.name
        self.stream = audio_stream(self.container, number)
        self.stated_seconds = stated_seconds(self.container, self.stream)
        if self.format == "aac" and isinstance(source, Path):  # its parser would hide the bytes that it passes over
            self.container = cleanup.enter_context(open_container(source, link, fflags="+noparse+nofillin"))
            self.stream = audio_stream(self.container)
        self.codec = self.stream.codec_context.name
        if self.codec in WITH_CHECKSUMS:
            self.stream.codec_context.options = {"err_detect": "crccheck+explode"}  # or damage decodes as noise
        # Where one page holds all its audio, FFmpeg takes too much or too little off the end of Vorbis.
        self.keeps_padding = (self.format, self.codec, self.stream.start_time) == ("ogg", "vorbis", 0) and bool(link)
        self.broke_off = False
        self._starts = {s.index: _seconds(s.start_time, s) for s in self.container.streams if is_timed(s)}
        self._first_packet_time: float | None = None
        self._clock = self._choose_clock()
        pieces = _less_torn_frames(self._decode()) if self.format in BARE_FRAMES else self._decode()
        if not (first := next(pieces, None)):  # only a decoded frame tells the rate and layout for sure
            raise NotAudio
        self.first = first._replace(time=first.time or 0.0)
        self.pieces = chain([self.first], pieces)

    def origin(self) -> float:
        """The file's time at which the recording begins: with its picture or its earliest track."""
        first = self.first.time or 0.0
        starts = {index: start for index, start in self._starts.items() if start is not None}
        starts[self.stream.index] = first
        if self._link and self._link.lost_start:
            return 0.0
        if len(starts) == 1:
            if self._link and self._link.delay:
                return first + self._link.delay / self.first.frame.sample_rate
            lost_start = self.first.mishap is Mishap.DAMAGE
            return min(first, max(self._first_packet_time or 0.0, 0.0)) if lost_start else first
        earliest = min(starts.values())
        picture = min((starts[s.index] for s in self.container.streams.video if s.index in starts), default=earliest)
        # Where a container cannot state the encoder's delay, the sound starts that much before the picture.
        is_delayed = not self.stream.codec_context.codec.lossless and first == self._first_packet_time
        longest_delay = MAX_PADDING / self.first.frame.sample_rate
        return picture if is_delayed and picture - earliest <= longest_delay else earliest

    def _decode(self) -> Iterator[Piece]:
        """Every frame that can be decoded, passing over damage."""
        clock, decode, amr_rate = self._clock, self.stream.decode, AMR_RATES.get(self.codec)
        try:
            for packet in filter(clock.wants, self._packets()):
                if amr_rate and 0 < packet.size <= AMR_PAUSE_BYTES:
                    yield Piece(_silent_frame(amr_rate), _seconds(packet.pts, self.stream), 0.02, Mishap.PAUSE)
                    continue
                try:
                    frames = decode(packet)
                except av.FFmpegError:
                    clock.failed(packet)
                    self.stream.codec_context.flush_buffers()  # or what it remembers turns the next frames to noise
                    continue
                clock.decoded(packet)
                for frame in frames:
                    time, mishap = clock.time(frame), None
                    if clock.after_damage and time is not None:
                        clock.after_damage, mishap = False, Mishap.DAMAGE
                    yield Piece(frame, time, frame.samples / frame.sample_rate, mishap)
        except av.FFmpegError:
            self.broke_off = True
        self.broke_off |= clock.after_damage and self.format != "mp3"  # which often ends in tags of odd kinds

    def _packets(self) -> Iterator[av.Packet]:
        for first in _demux(self.container):  # from a pipe, only its packets tell when the picture starts
            time = _seconds(first.pts, self.container.streams[first.stream_index])
            if self._starts.get(first.stream_index, 0) is None:
                self._starts[first.stream_index] = time
            if first.stream_index == self.stream.index:
                self._first_packet_time = time
                packets = chain([first], _demux(self.container, self.stream))
                return map(_untrimmed, packets) if self.keeps_padding else packets
        return iter([])

    def _choose_clock(self) -> Clock:
        if self.format in BARE_FRAMES:
            return ByteClock(self._peek if isinstance(self._source, Path) else None, cache(self._pace_of_lost_bytes))
        if self.format == "flac":
            return FlacClock()
        return Clock(_seconds(1, self.stream) or 0)

    def _peek(self, position: int) -> bytes:
        assert isinstance(self._source, Path)
        with self._source.open("rb") as file:
            file.seek(position + (self._link.start if self._link else 0))
            return file.read(16)

    def _pace_of_lost_bytes(self) -> float | None:
        """In frames a byte, from a stated length and a second reading. Unlike the bit rate, it holds for VBR."""
        if not (link := self._link) or not link.stated_frames:
            return None
        with ExitStack() as cleanup:
            rehearsal = Track(self._source, Link(link.start, link.end), None, cleanup)
            for _ in rehearsal.pieces:
                pass
        clock = rehearsal._clock
        assert isinstance(clock, ByteClock)
        return max(0, link.stated_frames - clock.frames) / clock.lost_bytes if clock.lost_bytes else None


def _demux(container: InputContainer, *streams: av.AudioStream) -> Iterator[av.Packet]:
    with suppress(IndexError):  # after the last packet, PyAV trips over any stream that appeared midway
        yield from container.demux(*streams)


def _less_torn_frames(pieces: Iterator[Piece]) -> Iterator[Piece]:
    """Damage nearly always begins inside a frame, which then decodes as a burst of noise."""
    held = next(pieces, None)
    for piece in pieces:
        if held and piece.mishap is not Mishap.DAMAGE:
            yield held
        held = piece
    if held:
        yield held


def _seconds(timestamp: int | None, stream: av.stream.Stream) -> float | None:
    return None if timestamp is None or not stream.time_base else timestamp * float(stream.time_base)


def _untrimmed(packet: av.Packet) -> av.Packet:
    if not packet.has_sidedata("skip_samples"):
        return packet
    plain: av.Packet = av.Packet(bytes(packet))
    plain.pts, plain.time_base = packet.pts, packet.time_base
    return plain


def _silent_frame(rate: int) -> av.AudioFrame:
    frame = av.AudioFrame.from_ndarray(np.zeros((1, rate // 50), np.float32), "fltp", "mono")
    frame.sample_rate = rate
    return frame
