"""Metadata as WAV's chunks, in and out."""

import re
import struct
from collections.abc import Iterable, Iterator
from dataclasses import replace

from ..containers.chunks import Chunk, pack
from ..info import AudioInfo
from . import bext, id3
from .tags import Marker, Metadata, as_bytes, as_text

# Only these are copied: a chunk of unknown meaning is as likely to hold peaks, a checksum or byte offsets.
TEXT_CHUNKS = (b"iXML", b"guan", b"axml", b"_PMX")
BINARY_CHUNKS = (b"bext", b"cue ", b"plst", b"LIST", b"r64m", b"smpl", b"inst", b"acid", b"cart", b"chna", b"wamd")
CHUNK_OF_TAG = {"ixml": b"iXML", "guano": b"guan"}
INFO_NAMES = {
    **{"title": b"INAM", "artist": b"IART", "album": b"IPRD", "comment": b"ICMT", "date": b"ICRD", "genre": b"IGNR"},
    **{"track": b"ITRK", "copyright": b"ICOP", "language": b"ILNG", "encoded_by": b"ITCH", "software": b"ISFT"},
    **{"engineer": b"IENG", "keywords": b"IKEY", "subject": b"ISBJ", "source": b"ISRC", "timecode": b"ISMP"},
    **{"archival_location": b"IARL", "commissioned_by": b"ICMS", "medium": b"IMED", "source_form": b"ISRF"},
}
TAG_NAMES = {name: tag for tag, name in INFO_NAMES.items()} | {b"IPRT": "track"}
OTHER_INFO = "riff_"  # begins the tag for any other field of the INFO list
FALSE_ELEMENT = re.compile(
    rb"<((?:\w+:)?(?:BWF_)?(?:LOUDNESS\w*|MAX_\w+_(?:PEAK_LEVEL|LOUDNESS)|AUDIO_BIT_DEPTH))(?:\s[^<>]*)?(?<!/)>",
    re.IGNORECASE,
)
CUE_POINT = "II4sIII"  # its id, place in a playlist, chunk, two byte offsets, and frame


def with_chunks(info: AudioInfo, chunks: Iterable[Chunk], endian: str = "<") -> AudioInfo:
    """`info`, with the metadata that these chunks hold."""
    tags: list[tuple[str, str]] = []
    id3_tags: list[tuple[str, str]] = []
    kept: list[Chunk] = []
    labels: dict[bytes, str] = {}
    cue_points = b""
    for name, body in chunks:
        if name in (b"id3 ", b"ID3 "):
            id3_tags += id3.read(body)
        elif name == b"LIST" and body.startswith(b"INFO"):
            listed = _listed(body, endian)
            tags += [(TAG_NAMES.get(field, OTHER_INFO + as_text(field)), as_text(text)) for field, text in listed]
        elif name in TEXT_CHUNKS:
            kept.append((name, without_elements(body)))
        elif name in BINARY_CHUNKS and (name != b"LIST" or body.startswith(b"adtl")):
            if name == b"bext":
                info = replace(info, time_reference=bext.time_reference(body, endian))
            elif name == b"cue ":
                cue_points = body[4:]
            elif name == b"LIST":
                labels |= {text[:4]: as_text(text[4:]) for field, text in _listed(body, endian) if field == b"labl"}
            if endian == "<" or name == b"bext":
                kept.append((name, body))
    points = (cue_points[at : at + 24] for at in range(0, len(cue_points) - 23, 24))
    markers = (
        Marker(struct.unpack(endian + CUE_POINT, point)[-1] / max(info.rate, 1), labels.get(point[:4], ""))
        for point in points
    )
    in_id3 = {name.lower() for name, value in id3_tags if value}  # which unlike INFO states its encoding
    tags = [tag for tag in tags if tag[0] not in in_id3] + id3_tags
    return replace(info, metadata=Metadata.of(tags, markers, kept))


def to_chunks(info: AudioInfo) -> list[Chunk]:
    """The chunks for a stem: the recording's own, and others made from its tags and markers."""
    tags, chunks = dict(info.metadata.tags), list(info.metadata.chunks)
    held = dict(chunks)
    if b"bext" not in held and (info.time_reference is not None or tags.keys() & bext.TAGS):
        chunks.insert(0, (b"bext", bext.from_tags({name: tags.pop(name) for name in bext.TAGS if name in tags})))
    chunks = [(name, bext.for_stem(body, info.time_reference) if name == b"bext" else body) for name, body in chunks]
    for tag, name in CHUNK_OF_TAG.items():
        if tag in tags and name not in held:
            chunks.append((name, without_elements(as_bytes(tags.pop(tag)))))
    if info.metadata.markers and b"cue " not in held:
        chunks += _marker_chunks(info.metadata.markers, info.rate)
    fields = [pack(field, as_bytes(value) + b"\0") for tag, value in tags.items() if (field := _info_field(tag))]
    if fields:
        chunks.append((b"LIST", b"INFO" + b"".join(fields)))
    if len(fields) < len(tags) or any(map(_needs_encoding, tags.values())):
        chunks.append((b"id3 ", id3.build(tags)))
    return chunks


def evened(chunk: Chunk) -> Chunk:
    """With the padding inside its size, without which libsndfile cannot read RF64."""
    name, body = chunk
    return name, body + (b" " if name in TEXT_CHUNKS else b"\0") * (len(body) % 2)


def as_tags(chunks: Iterable[Chunk]) -> dict[str, str]:
    """The chunks that other formats can hold as text."""
    held = dict(chunks)
    texts = {tag: as_text(held[name]) for tag, name in CHUNK_OF_TAG.items() if name in held}
    return bext.to_tags(held.get(b"bext", b"")) | texts


def _info_field(tag: str) -> bytes | None:
    if re.fullmatch(OTHER_INFO + "[a-z0-9]{4}", tag):
        return tag.removeprefix(OTHER_INFO).upper().encode()
    return INFO_NAMES.get(tag)


def _needs_encoding(text: str) -> bool:
    """The INFO list states none, so readers guess at all but ASCII. Undecodable bytes stay as they were."""
    return not text.isascii() and not re.search("[\udc80-\udcff]", text)


def _listed(body: bytes, endian: str) -> Iterator[Chunk]:
    position = 4
    while position + 8 <= len(body):
        name, size = struct.unpack_from(f"{endian}4sI", body, position)
        yield name, body[position + 8 : position + 8 + size]
        position += 8 + size
        position += size % 2 and body[position : position + 1] == b"\0"  # some writers forget to even it out


def _marker_chunks(markers: tuple[Marker, ...], rate: int) -> list[Chunk]:
    points, labels = [], []
    for number, marker in enumerate(markers, 1):
        if 0 <= (frame := round(marker.seconds * rate)) < 1 << 32:
            points.append(struct.pack("<" + CUE_POINT, number, frame, b"data", 0, 0, frame))
            labels.append(pack(b"labl", struct.pack("<I", number) + as_bytes(marker.name) + b"\0"))
    return [(b"cue ", struct.pack("<I", len(points)) + b"".join(points)), (b"LIST", b"adtl" + b"".join(labels))]


def without_elements(xml: bytes, openings: re.Pattern[bytes] = FALSE_ELEMENT) -> bytes:
    """Cut out as bytes: recorders' XML is often not well formed, and the rest should stay as it is."""
    parts, position = [], 0
    while (opening := openings.search(xml, position)) and (end := xml.find(b"</%b>" % opening[1], opening.end())) > 0:
        parts.append(xml[position : opening.start()])
        position = end + len(opening[1]) + 3
    return b"".join(parts) + xml[position:]
