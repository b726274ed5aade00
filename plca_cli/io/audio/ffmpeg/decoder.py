"""A recording through FFmpeg: link after link, each at its time, and all in one format."""

from collections.abc import Generator, Iterable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

import av
import numpy as np

from ..containers.link import Link
from ..containers.sizes import is_cut
from ..decoder import Decoder, NotAudio, skipping
from ..info import AudioInfo, wav_order
from ..mishaps import Mishap, Mishaps
from ..pipe import ReplayingPipe
from .container import read_metadata, tagged_seconds
from .conversion import float_blocks, without_padding
from .timeline import MAX_GAP, Timeline
from .track import Track

Source = tuple[Path | ReplayingPipe, Link | None]

LENGTH_TOLERANCE = 0.2  # seconds by which a stated length may count codec delay and padding


@dataclass(frozen=True)
class Shape:
    """The format that all links are converted to, and their length together."""

    rate: int
    layout: str
    seconds: float | None


class AvDecoder(Decoder):
    def __init__(
        self, sources: Iterable[Source], cleanup: ExitStack, track: int | None = None, shape: Shape | None = None
    ) -> None:
        """Without a `shape`, the format is that of the first frame."""
        self.mishaps = Mishaps()
        links = self._open(sources, track)
        cleanup.callback(links.close)
        if not (first := next(links, None)):
            raise NotAudio
        self._links = chain([first], links)
        container, stream, frame = first.track.container, first.track.stream, first.track.first.frame
        self.track, self.tracks = container.streams.audio.index(stream) + 1, len(container.streams.audio)
        self._layout = av.AudioLayout(shape.layout) if shape else frame.layout
        rate, seconds = (shape.rate, shape.seconds) if shape else (frame.sample_rate, first.seconds)
        channel_map, _ = wav_order([channel.name for channel in self._layout.channels])
        info = AudioInfo(rate, self._layout.nb_channels, round(seconds * rate) if seconds else None, channel_map)
        self.info = info.with_metadata(read_metadata(container, stream, first.origin))
        if self.info.time_reference and rate != frame.sample_rate:
            self.info = replace(self.info, time_reference=self.info.time_reference * rate // frame.sample_rate)

    def blocks(self, frames: int, start: int = 0) -> Iterator[np.ndarray]:
        """Lossy decoders have memory, and gaps add up, so no seek would give the same samples."""
        return skipping(start, self._all_blocks(frames))

    def _all_blocks(self, frames: int) -> Iterator[np.ndarray]:
        position = 0
        for link in self._links:
            for block in link.blocks(self.info.rate, self._layout, frames, self.mishaps):
                position += len(block)
                yield block
            self.mishaps.link_start = position / self.info.rate

    def _open(self, sources: Iterable[Source], track: int | None) -> Generator["_OpenLink", None, None]:
        for source, link in sources:
            with ExitStack() as cleanup:
                try:
                    opened = _OpenLink(source, link, track, cleanup)
                except NotAudio:
                    self.mishaps.add(Mishap.DAMAGE, 0)
                else:
                    yield opened


def common_shape(path: Path, links: list[Link], track: int | None) -> Shape | None:
    """The highest rate and the most channels of any link, so that none loses anything."""
    rates, layouts, lengths = [], [], []
    for link in links:
        with suppress(NotAudio), ExitStack() as cleanup:
            opened = _OpenLink(path, link, track, cleanup)
            rates.append(opened.track.first.frame.sample_rate)
            layouts.append(opened.track.first.frame.layout)
            lengths.append(opened.seconds or 0)
    return Shape(max(rates), max(layouts, key=lambda layout: layout.nb_channels).name, sum(lengths)) if rates else None


class _OpenLink:
    def __init__(self, source: Path | ReplayingPipe, link: Link | None, number: int | None, cleanup: ExitStack) -> None:
        self._link = link or Link(0, 0)
        self.track = track = Track(source, link, number, cleanup)
        self.origin = track.origin()
        self._lead = (track.first.time or 0) - self.origin  # negative where encoder delay is to be trimmed
        self._stated = self.seconds = track.stated_seconds
        if self._stated and "matroska" in track.format:
            self.seconds = self._stated - self.origin if self._stated > self.origin else None  # it states the end
        elif self._stated and self._lead < MAX_GAP and not (self._link.lost_start or track.first.mishap):
            self.seconds = self._stated + (max(self._lead, 0) if track.format == "ogg" else self._lead)
        self._is_cut = self._link.cut_off and track.format == "ogg"
        self._is_cut |= isinstance(source, Path) and is_cut(source, track.format, self._link.start)
        self._is_piped = not isinstance(source, Path)

    def blocks(self, rate: int, layout: av.AudioLayout, size: int, mishaps: Mishaps) -> Iterator[np.ndarray]:
        track, delay = self.track, max(0, -self._lead)
        mishaps.link_start -= delay
        only_damage_leaves_gaps = self._link.damaged or track.format == "flac"
        timeline = Timeline(self.origin - delay, mishaps, Mishap.DAMAGE if only_damage_leaves_gaps else Mishap.DROPOUT)
        blocks = float_blocks(timeline.place(track.pieces), rate, layout, size, timeline.note)
        blocks = skipping(round(delay * rate), blocks)
        is_padded = track.keeps_padding or self._link.stated_frames or ("mp4" in track.format and track.codec == "aac")
        if self.seconds and is_padded:
            blocks = without_padding(blocks, round(self.seconds * rate))
        yield from blocks
        promised = (self._stated or 0) if self._states_length() else 0
        is_short = max(timeline.position, timeline.end) + LENGTH_TOLERANCE < promised
        if is_short or self._is_cut or track.broke_off:
            mishaps.cut_off = True
            mishaps.promised_seconds = mishaps.link_start + (self.seconds or 0) if is_short else 0

    def _states_length(self) -> bool:
        """Whether the length was written down, rather than guessed from the bit rate or taken from the video."""
        name = self.track.format
        if name == "mp3":  # the encoder's delay comes from the same header as the length
            return bool(self.track.stream.start_time) if self._is_piped else self._link.cut_off
        if name == "flac":
            return not self._link.irregular
        if "matroska" in name:
            container = self.track.container
            return len(container.streams) == 1 or bool(tagged_seconds(container, self.track.stream))
        return "mp4" in name
