"""A run's command again, in words that a POSIX shell reads back as they were."""

import os
import shlex
from collections.abc import Iterator

from ..io.formats.run import Record
from ..settings import BITS, FORMATS

FLAGS = ("--percussive", "--no-rest")  # the other options take a value


def options_of(record: Record) -> Iterator[tuple[str, str]]:
    """Each option that shapes the sound: its name, and the option in full."""
    words = iter(record["command"][1:])
    for name in words:
        yield name, name if name in FLAGS else f"{name} {quoted(next(words))}"


def format_options(record: Record) -> list[str]:
    format, bits = record["output"]["format"], record["output"]["bits"]
    return [] if (format, bits) == (FORMATS[0], BITS[0]) else [f"--format {format}", f"--bits {bits}"]


def quoted_path(path: str) -> str:
    return quoted(f"./{path}" if path.startswith("-") else path)


def quoted(word: str) -> str:
    if word.isprintable():
        return shlex.quote(word)
    # Control characters and undecodable bytes would not survive the screen and the clipboard.
    escaped = (chr(byte) if 32 <= byte < 127 and byte not in b"'\\!" else f"\\{byte:03o}" for byte in os.fsencode(word))
    return f"$'{''.join(escaped)}'"
