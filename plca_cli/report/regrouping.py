"""The command that fits a blind run's components again, and adds them into groups."""

import os
from itertools import count
from pathlib import Path
from typing import NamedTuple

from ..io.formats.run import Record
from .shell import format_options, is_piped, options_in, quoted_path, spelled


class Regrouping(NamedTuple):
    """The parts of the command, quoted for a POSIX shell. The --group options go between them."""

    start: str
    output: str  # -o and a folder that does not exist yet


def regrouping(record: Record, output: Path) -> Regrouping | None:
    """None if there is nothing to group, or no file to read again. `output` is the run's -o."""
    stems = [stem for stem in record["stems"] if "components" in stem]
    if len(stems) < 2 or is_piped(record):
        return None
    k = sum(len(stem["components"]) for stem in stems)
    options = [spelled(one) for one in options_in(record["command"]) if one.name not in ("-k", "--group")]
    folders = (output / ("regrouped" if n == 1 else f"regrouped-{n}") for n in count(1))
    fresh = next(folder for folder in folders if not os.path.lexists(folder))
    start = ["plca separate", quoted_path(record["input"]["path"]), f"-k {k}", *options, *format_options(record)]
    return Regrouping(" ".join(start), f"-o {quoted_path(str(fresh))}")
