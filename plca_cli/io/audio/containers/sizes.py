"""Whether a file is shorter than its container says. FFmpeg reads what is there without a word."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO

UNFINISHED = (0, 0xFFFFFFFF)  # the sizes in RIFF of a writer that could not seek


def is_cut(path: Path, format: str, start: int) -> bool:
    """`format` is FFmpeg's name for what begins at `start`. If it states no size, it is never known to be cut."""
    if not (stated_end := STATED_ENDS.get(format)):
        return False
    with path.open("rb") as file:
        file.seek(start)
        return stated_end(file) > file.seek(0, os.SEEK_END)


def _caf_end(file: BinaryIO) -> int:
    """Of its audio. What follows that may be a tag."""
    end = file.seek(8, os.SEEK_CUR)
    while len(header := file.read(12)) == 12 and (size := int.from_bytes(header[4:], signed=True)) >= 0:
        end += 12 + size
        if header.startswith(b"data"):
            break
        file.seek(min(end, os.fstat(file.fileno()).st_size))
    return end


def _avi_end(file: BinaryIO) -> int:
    """A long file is several RIFF chunks."""
    end = 0
    while (header := file.read(8)).startswith(b"RIFF") and (
        size := int.from_bytes(header[4:], "little")
    ) not in UNFINISHED:
        end = file.tell() + size
        file.seek(end + size % 2)
    return end


def _matroska_end(file: BinaryIO) -> int:
    """Of its second element, the segment. A size's leading zeros count its further bytes; all ones leave it open."""
    end = file.tell()
    for signature in b"\x1a\x45\xdf\xa3", b"\x18\x53\x80\x67":
        file.seek(min(end, os.fstat(file.fileno()).st_size))
        if len(header := file.read(12)) < 12 or not header.startswith(signature) or not header[4]:
            return 0
        width = 9 - header[4].bit_length()
        left_open = (1 << 7 * width) - 1
        if (size := int.from_bytes(header[4 : 4 + width]) & left_open) == left_open:
            return 0
        end += 4 + width + size
    return end


STATED_ENDS: dict[str, Callable[[BinaryIO], int]] = {"caf": _caf_end, "avi": _avi_end, "matroska,webm": _matroska_end}
