"""A file that the user has edited is theirs, and no new result replaces it."""

import itertools
import os
import re
from collections.abc import Collection
from pathlib import Path

NEW_TAG = re.compile(r"\.new(-\d+)?(?=\.[^.]*$)")


def keep_in_place(edited: Path, replaceable: Collection[str] = ()) -> tuple[Path, str]:
    """Where the new version goes instead, and a warning. `--guide labels.txt` must go on reading the corrections.

    `replaceable` are the names of files beside it.
    """
    new = _free_name(edited, "new", replaceable)
    return new, f"{edited}: it is not as plca wrote it, so it is kept; the new one is {new.name}"


def original_name(name: str) -> str:
    """The name that a new version stands beside: labels.txt for labels.new.txt."""
    return NEW_TAG.sub("", name)


def move_aside(edited: Path) -> str:
    """Free a stem's name, and return a warning. An edit looks like damage, and a new run must mend damage."""
    aside = edited.rename(_free_name(edited, "edited"))
    return f"{edited}: it was edited or damaged since plca wrote it, so it is kept as {aside.name}"


def _free_name(path: Path, tag: str, replaceable: Collection[str] = ()) -> Path:
    """For labels.txt: labels.new.txt, then labels.new-2.txt."""
    tags = itertools.chain([tag], (f"{tag}-{number}" for number in itertools.count(2)))
    paths = (path.with_stem(f"{path.stem}.{tag}") for tag in tags)
    return next(path for path in paths if path.name in replaceable or not os.path.lexists(path))
