"""Which of a recording's metadata is true of a clip from it. Its start is later, and no marker is where it was."""

import re
from dataclasses import replace
from datetime import datetime, timedelta

from ..info import AudioInfo
from .tags import Metadata, as_bytes, as_text
from .wav import CHUNK_OF_TAG, without_elements

TIMELESS_CHUNKS = (b"bext", b"inst", *CHUNK_OF_TAG.values())
TIMED_TAG = re.compile(r"timecode|cuesheet|chapter\d+.*|loop_?(start|end|length)|lyrics.*")
TIMED_ELEMENT = re.compile(
    rb"<(SYNC_POINT_LIST|BWF_TIME_REFERENCE_\w+|TIMESTAMP_SAMPLES_SINCE_MIDNIGHT_\w+)(?:\s[^<>]*)?(?<!/)>"
)
GUANO_LENGTH = re.compile(rb"^Length *:.*\n?", re.MULTILINE)
GUANO_TIME = re.compile(rb"^(Timestamp *: *)([^\r\n\0]*)", re.MULTILINE)


def for_clip(info: AudioInfo, first: int) -> AudioInfo:
    """From sample `first` on. If the recording has no time reference, the clip's says where in it the clip lies."""

    def shifted(name: bytes | None, body: bytes) -> bytes:
        if name == b"guan":
            return GUANO_TIME.sub(lambda time: _later(time, first / info.rate), GUANO_LENGTH.sub(b"", body))
        return without_elements(body, TIMED_ELEMENT) if name == b"iXML" else body

    tags = ((tag, as_bytes(text)) for tag, text in info.metadata.tags.items() if not TIMED_TAG.fullmatch(tag))
    metadata = Metadata(
        {tag: as_text(shifted(CHUNK_OF_TAG.get(tag), body)) for tag, body in tags},
        chunks=tuple((name, shifted(name, body)) for name, body in info.metadata.chunks if name in TIMELESS_CHUNKS),
    )
    reference = ((info.time_reference or 0) + first) % 2**64
    return replace(info, frames_hint=None, time_reference=reference, metadata=metadata)


def _later(time: re.Match[bytes], seconds: float) -> bytes:
    """A time that cannot be read is left out."""
    try:
        moment = datetime.fromisoformat(as_text(time[2]).strip()) + timedelta(seconds=seconds)
    except (ValueError, OverflowError):
        return b""
    return time[1] + moment.isoformat().encode()
