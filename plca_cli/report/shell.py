"""A run's command again, in words that a POSIX shell reads back as they were."""

import os
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from ..io.formats.run import Record
from ..settings import BITS, EVENT_THRESHOLD, FORMATS
from .origin import Option, Origin

FLAGS = ("--percussive", "--no-rest")  # the other options take a value
NAME_LETTERS = 50  # of the input's name, at the start of an output's


def options_in(command: Sequence[str]) -> Iterator[Option]:
    words = iter(command[1:])
    return (Option(name, None if name in FLAGS else next(words)) for name in words)


def command_parts(record: Record, origin: Origin, home: Path) -> dict[str, Any] | None:
    """What `assets/commands.js` builds on. None if the input cannot be read again. `home` is the run's folder."""
    if is_piped(record):
        return None
    threshold = record.get("events", {}).get("threshold", EVENT_THRESHOLD)
    return {
        "verb": record["command"][0],
        "input": quoted_path(record["input"]["path"]),
        "inputs": [quoted_path(path) for path in origin.inputs or [record["input"]["path"]]],
        "options": [
            {"name": one.name, "words": spelled(one), "isBoxed": one.is_boxed, "isPiped": one.is_piped}
            for one in origin.options
        ],
        "taken": origin.taken,
        "events": "--events" + f" --threshold {threshold}" * (threshold != EVENT_THRESHOLD),
        "format": format_options(record),
        "suffix": record["output"]["format"],
        "output": quoted_path(str(home.with_name(home.name[:NAME_LETTERS]))),
    }


def is_piped(record: Record) -> bool:
    return bool(record["input"]["path"] == "stdin")


def format_options(record: Record) -> list[str]:
    format, bits = record["output"]["format"], record["output"]["bits"]
    return [f"--format {format}"] * (format != FORMATS[0]) + [f"--bits {bits}"] * (bits not in (None, BITS[0]))


def spelled(option: Option) -> str:
    return option.name if option.value is None else f"{option.name} {quoted(option.value)}"


def quoted_path(path: str) -> str:
    return quoted(f"./{path}" if path.startswith("-") else path)


def quoted(word: str) -> str:
    if word.isprintable():
        return f"'{word}'" if word.startswith("=") and word == shlex.quote(word) else shlex.quote(word)  # for zsh
    # Control characters and undecodable bytes would not survive the screen and the clipboard.
    escaped = (chr(byte) if 32 <= byte < 127 and byte not in b"'\\!" else f"\\{byte:03o}" for byte in os.fsencode(word))
    return f"$'{''.join(escaped)}'"
