"""Choosing the decoder for a file or a pipe."""

import re
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from io import BufferedIOBase
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from . import signatures
from .containers import chunks, flac, mp3, ogg
from .containers.link import Link
from .decoder import Decoder, NotAudio
from .metadata import id3
from .pipe import ReplayingPipe
from .wav_decoder import WavDecoder, with_all_chunks
from .wav_header import read_header

if TYPE_CHECKING:
    from .ffmpeg.decoder import Shape

MAX_TAG_PADDING = 1 << 16


class FileOpener:
    """Opens a file for each pass. What takes a search through the file is found once."""

    def __init__(self, path: Path, size: int, track: int | None) -> None:
        self._path, self._size, self._track = path, size, track
        self._shape: Shape | None = None
        with path.open("rb") as file:
            self.head = file.read(signatures.HEAD_BYTES)
            start, head = 0, self.head
            while tag := id3.tag_size(head):
                start = file.seek(start + tag)
                head = file.read(signatures.HEAD_BYTES)
            if start and not signatures.OTHER_AUDIO.match(head):  # some taggers pad beyond their tag's stated size
                start += len(following := head + file.read(MAX_TAG_PADDING)) - len(following.lstrip(b"\0"))
                file.seek(start)
                head = file.read(signatures.HEAD_BYTES)
            file.seek(start)
            self._is_for_sndfile = bool(signatures.SNDFILE.match(head))
            self._links = _links(file, head, size) or [_less_id3_tags(file, head, start, size)]

    def open(self, cleanup: ExitStack) -> Decoder:
        file = cleanup.enter_context(self._path.open("rb"))
        try:
            header = read_header(file.read)
        except NotAudio:
            return self._open_with_library(cleanup)
        if header.encoding.is_pcm and len(self._links) == 1:
            return WavDecoder(file, header, self._size)
        decoder = self._open_with_library(cleanup)
        if decoder.info.rate == header.info.rate:  # or its markers and time reference would be false
            decoder.info = with_all_chunks(decoder.info, file, header)
        return decoder

    def _open_with_library(self, cleanup: ExitStack) -> Decoder:
        path, links = self._path, self._links
        if self._is_for_sndfile and len(links) == 1 and not links[0].irregular:
            from .sndfile_decoder import SndfileDecoder

            with suppress(NotAudio):
                return SndfileDecoder(path, links[0], cleanup)
        if not self.head or signatures.PLAYLIST.match(self.head):
            raise NotAudio
        from .ffmpeg.decoder import AvDecoder, common_shape

        if len(links) > 1 and not self._shape:
            self._shape = common_shape(path, links, self._track)
        return AvDecoder([(path, link) for link in links], cleanup, self._track, self._shape)


def open_pipe(file: BufferedIOBase, pipe: ReplayingPipe, track: int | None, cleanup: ExitStack) -> Decoder:
    """`pipe` reads `file`."""
    with suppress(NotAudio):
        header = read_header(pipe.look_ahead)
        if header.encoding.is_pcm:
            return WavDecoder(file, header)
    if not pipe.seen or signatures.PLAYLIST.match(pipe.seen):
        raise NotAudio
    from .ffmpeg.decoder import AvDecoder

    links = _piped_ogg_links(pipe) if pipe.seen.startswith(ogg.CAPTURE) else [pipe]
    return AvDecoder(((link, None) for link in links), cleanup, track)


def _links(file: BinaryIO, head: bytes, size: int) -> list[Link]:
    if chunks.WAVE.match(head):
        return chunks.links(file, size)
    if head.startswith(ogg.CAPTURE):
        return ogg.links(file)
    if flac.BEGINNING.match(head):
        return flac.links(file, size)
    return mp3.links(file, size) if re.match(mp3.SYNC, head) else []


def _less_id3_tags(file: BinaryIO, head: bytes, start: int, size: int) -> Link:
    """Taggers take any file for MP3. Their tags are left in only for the decoders that know them."""
    file.seek(max(start, size - mp3.ID3V1_BYTES))
    has_last_tag = signatures.BLIND_TO_ID3V1.match(head) and file.read(3) == b"TAG"
    has_first_tag = signatures.SNDFILE.match(head) or signatures.BLIND_TO_ID3V2.match(head)
    return Link(start if has_first_tag else 0, size - mp3.ID3V1_BYTES if has_last_tag else size)


def _piped_ogg_links(pipe: ReplayingPipe) -> Iterator[ReplayingPipe]:
    """A pipe for each link, which ends where the next begins."""
    for pages in ogg.pages_by_link(pipe.resume):
        link = ReplayingPipe.of_parts(page.data for page in pages)
        with link.failures():
            yield link
