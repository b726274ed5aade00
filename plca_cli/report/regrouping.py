"""The command that fits a blind run's components again, and adds them into groups."""

import os
from itertools import count
from pathlib import Path
from typing import NamedTuple

from ..io.formats.run import Record
from .shell import format_options, options_of, quoted_path


class Regrouping(NamedTuple):
    """The parts of the command, quoted for a POSIX shell. The --group options go between them."""

    start: str
    output: str  # -o and a folder that does not exist yet


def regrouping(record: Record, output: Path) -> Regrouping | None:
    """None if there is nothing to group, or no file to read again. `output` is the run's -o."""
    if len(record["stems"]) < 2 or "components" not in record["stems"][0] or record["input"]["path"] == "stdin":
        return None
    k = sum(len(stem["components"]) for stem in record["stems"])
    options = [option for name, option in options_of(record) if name not in ("-k", "--group")]
    folders = (output / ("regrouped" if n == 1 else f"regrouped-{n}") for n in count(1))
    fresh = next(folder for folder in folders if not os.path.lexists(folder))
    start = ["plca separate", quoted_path(record["input"]["path"]), f"-k {k}", *options, *format_options(record)]
    return Regrouping(" ".join(start), f"-o {quoted_path(str(fresh))}")
