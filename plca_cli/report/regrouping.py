"""The command that fits a blind run's components again, and adds them into groups."""

import os
import shlex
from itertools import count
from pathlib import Path
from typing import NamedTuple

from ..io.formats.run import Record
from ..settings import BITS, FORMATS


class Regrouping(NamedTuple):
    """The parts of the command, quoted for a POSIX shell. The --group options go between them."""

    start: str
    output: str  # -o and a folder that does not exist yet


def regrouping(record: Record, output: Path) -> Regrouping | None:
    """None if there is nothing to group, or no file to read again. `output` is the run's -o."""
    stems = [stem for stem in record["stems"] if "components" in stem]
    if len(stems) < 2 or record["input"]["path"] == "stdin":
        return None
    command, *options = record["command"]
    if "-k" not in options:
        options = ["-k", str(sum(len(stem["components"]) for stem in stems)), *options]
    if (record["output"]["format"], record["output"]["bits"]) != (FORMATS[0], BITS[0]):
        options += ["--format", record["output"]["format"]]
        options += ["--bits", record["output"]["bits"]] if record["output"]["bits"] else []
    folders = (output / ("regrouped" if n == 1 else f"regrouped-{n}") for n in count(1))
    fresh = next(folder for folder in folders if not os.path.lexists(folder))
    start = f"plca {command} {_quoted_path(record['input']['path'])} {shlex.join(options)}"
    return Regrouping(start, f"-o {_quoted_path(str(fresh))}")


def _quoted_path(path: str) -> str:
    path = f"./{path}" if path.startswith("-") else path
    if path.isprintable():
        return shlex.quote(path)
    # Control characters and undecodable bytes would not survive the screen and the clipboard.
    escaped = (chr(byte) if 32 <= byte < 127 and byte not in b"'\\!" else f"\\{byte:03o}" for byte in os.fsencode(path))
    return f"$'{''.join(escaped)}'"
