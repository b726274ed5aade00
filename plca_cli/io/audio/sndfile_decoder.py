"""FLAC, Ogg, AIFF, CAF, compressed WAV and their kin, through libsndfile."""

import os
import re
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path

import numpy as np
import soundfile

from .containers import chunks, flac
from .containers.link import Link
from .decoder import Decoder, NotAudio, skipping
from .info import AudioInfo, wav_order
from .metadata import aiff, vorbis, wav
from .metadata.tags import Metadata
from .mishaps import Mishaps

UNKNOWN_FRAMES = 1 << 40  # libsndfile gives its largest integer for a length that it does not know
OVERSTATED_DATA = re.compile(r"(?:SSND|data|Data Size) *: (\d+) \(should be (\d+)\)")  # in libsndfile's log
SAMPLE_BYTES = {"PCM_U8": 1, "ULAW": 1, "ALAW": 1, "PCM_16": 2, "PCM_24": 3, "PCM_32": 4, "FLOAT": 4, "DOUBLE": 8}
WIDE_BITS = {"PCM_32": "32", "ALAC_32": "32", "DOUBLE": "double"}
SEEKS_EXACTLY = re.compile("PCM_|FLOAT|DOUBLE|[UA]LAW|ALAC_|IMA_ADPCM|MS_ADPCM")  # their frames stand alone
MAX_VORBIS_PAGE = 256 * 4096  # frames
# libsndfile leaves the channels of these codecs in the codec's own order.
VORBIS_ORDER = {
    3: "FL FC FR",
    4: "FL FR BL BR",
    5: "FL FC FR BL BR",
    6: "FL FC FR BL BR LFE",
    7: "FL FC FR SL SR BC LFE",
    8: "FL FC FR SL SR BL BR LFE",
}
ALAC_ORDER = {
    3: "FC FL FR",
    4: "FC FL FR BC",
    5: "FC FL FR BL BR",
    6: "FC FL FR BL BR LFE",
    7: "FC FL FR BL BR BC LFE",
    8: "FC FLC FRC FL FR BL BR LFE",
}


class _ForwardFile(soundfile.SoundFile):
    is_reading = False

    def seekable(self) -> bool:
        return not self.is_reading  # or soundfile seeks after each read, which is slow and can fail


class SndfileDecoder(Decoder):
    def __init__(self, path: Path, link: Link, cleanup: ExitStack) -> None:
        self._path, self._link = path, link
        self.mishaps = Mishaps()
        # By descriptor, so that neither the suffix nor the name's encoding matters. libsndfile closes it.
        descriptor = os.open(path, os.O_RDONLY | getattr(os, "O_BINARY", 0))
        try:
            self._file = file = cleanup.enter_context(_ForwardFile(descriptor))
        except soundfile.LibsndfileError as error:
            raise NotAudio from error
        if file.subtype.startswith("MPEG") or not file.frames:
            raise NotAudio  # FFmpeg does better with MP3, and with a length that was left at 0
        self.mishaps.cut_off, self.wide_bits = link.cut_off, WIDE_BITS.get(file.subtype)
        if sizes := OVERSTATED_DATA.search(file.extra_info):
            self.mishaps.cut_off = int(sizes[2]) < int(sizes[1]) < 1 << 30  # more is the placeholder of a pipe

        self._end = self._end_of_audio()
        frames = self._end if self._end < UNKNOWN_FRAMES else None
        self._stated_frames = (frames or 0) if file.format in ("FLAC", "OGG") else 0
        self.mishaps.promised_seconds = self._stated_frames / file.samplerate
        channel_map, self._order = wav_order(self._speakers()) if file.channels > 2 else (None, None)
        self.info = self._with_metadata(AudioInfo(file.samplerate, file.channels, frames, channel_map or None))

    def blocks(self, frames: int, start: int = 0) -> Iterator[np.ndarray]:
        position, subtype = 0, self._file.subtype
        if SEEKS_EXACTLY.match(subtype):
            position = min(start, self._end - 1)
        elif subtype == "VORBIS":  # a seek into the last page lands off the mark
            position = max(0, min(start, self._stated_frames - MAX_VORBIS_PAGE))
        return skipping(start - position, self._blocks_from(position, frames))

    def _blocks_from(self, position: int, frames: int) -> Iterator[np.ndarray]:
        try:
            if position:
                self._file.seek(position)
            self._file.is_reading = True
            while len(block := self._file.read(min(frames, self._end - position), self.dtype, always_2d=True)):
                position += len(block)
                yield block if self._order is None else block.take(self._order, axis=1)
        except soundfile.LibsndfileError:
            yield from self._salvage(position, frames)
        else:
            if position < self._stated_frames:
                yield from self._salvage(position, frames)

    def _salvage(self, start: int, frames: int) -> Iterator[np.ndarray]:
        """What follows frame `start`. libsndfile stops at the first damage, whereas FFmpeg finds its way past it."""
        from .ffmpeg.decoder import AvDecoder

        self.mishaps.cut_off = True
        with suppress(NotAudio), ExitStack() as cleanup:
            decoder = AvDecoder([(self._path, self._link)], cleanup)
            if (decoder.info.rate, decoder.info.channels) == (self.info.rate, self.info.channels):
                self.mishaps = decoder.mishaps  # libsndfile also trips over a harmless tag at the end
                yield from decoder.blocks(frames, start)

    def _end_of_audio(self) -> int:
        """In frames. libsndfile takes any chunks that end a Wave64 file for more of them."""
        sound = self._file
        if sound.format != "W64" or sound.subtype not in SAMPLE_BYTES:
            return sound.frames
        with self._path.open("rb") as file:
            file.seek(self._link.start + chunks.WAVE64_START)
            size = dict(chunks.wave64_sizes(file)).get(b"data", 0)
        return min(sound.frames, size // (sound.channels * SAMPLE_BYTES[sound.subtype]) or sound.frames)

    def _speakers(self) -> list[str]:
        """The speaker of each channel, as libsndfile delivers them. Only FFmpeg reads every format's layout."""
        if self._file.subtype.startswith("ALAC"):
            return ALAC_ORDER.get(self._file.channels, "").split()
        from .ffmpeg.container import stated_speakers

        speakers = stated_speakers(self._path)
        if self._file.format == "OGG" and wav_order(speakers)[0]:
            return VORBIS_ORDER.get(self._file.channels, "").split()
        return speakers if len(speakers) == self._file.channels else []

    def _with_metadata(self, info: AudioInfo) -> AudioInfo:
        """libsndfile itself knows only ten tags."""
        format, start = self._file.format, self._link.start
        with self._path.open("rb") as file:
            file.seek(start + (chunks.WAVE64_START if format == "W64" else 12))
            if format == "W64":
                return wav.with_chunks(info, chunks.walk_wave64(file))
            if format == "AIFF":
                return aiff.with_chunks(info, chunks.walk(file, ">"))
            if format == "FLAC":
                return vorbis.with_comments(wav.with_chunks(info, flac.wav_chunks(file, start)), self._link.comments)
        if format == "OGG":
            return vorbis.with_comments(info, self._link.comments)
        return info.with_metadata(Metadata.of(self._file.copy_metadata().items()))
