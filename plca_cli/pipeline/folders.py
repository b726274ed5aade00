"""A result folder for each input: distinct on any file system, and the same when the command is run again."""

import functools
import hashlib
import os
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ..errors import PlcaError
from ..io.formats.run import RUN_FILE, read_record
from ..names import MAX_NAME_BYTES, file_name, name_key
from ..settings import EVENT_FILES
from .recordings import file_digest

CHOICES = 5  # the number of names that an input may take


class Found(NamedTuple):
    """An input. Paths are kept as text, which is a fifth of the size, since there may be very many."""

    path: str
    branch: str = ""  # its folder, relative to the one that was searched


def result_folders(inputs: list[Found], output: Path) -> list[str]:
    """Each input's folder within `output`: the one that holds its result, or else the plainest that is its alone."""
    names = _Names(inputs, output)
    names.keep_earlier_results()
    for rank in range(CHOICES):
        names.assign(rank)
    return names.chosen


class _Names:
    def __init__(self, inputs: list[Found], output: Path) -> None:
        self._inputs, self._output = inputs, output
        self.chosen = [""] * len(inputs)
        branches = map(Path, {found.branch for found in inputs})
        self._reserved = {name_key(str(folder)) for branch in branches for folder in (branch, *branch.parents)}
        self._reserved |= {EVENT_FILES[0], RUN_FILE}  # a batch joins its events there
        self._taken: set[str] = set()

    def keep_earlier_results(self) -> None:
        for number, found in self._waiting():
            for name, earlier in self._results_for(found):
                if real_place(str(earlier.get("path"))) == real_place(found.path):
                    self._take(number, name)
                    break
        # From another working directory, a recorded path means nothing. Where it matters, ask the contents.
        wanted = self._demand(0)
        for number, found in self._waiting():
            if wanted[plain := name_key(_name(found, 0))] > 1 or plain in self._reserved:
                for name, earlier in self._results_for(found):
                    with suppress(PlcaError):  # its own run will say what is wrong with it
                        if os.path.isfile(found.path) and earlier.get("sha256") == file_digest(Path(found.path)):  # noqa: PTH113
                            self._take(number, name)
                            break

    def assign(self, rank: int) -> None:
        if all(self.chosen):
            return
        wanted = self._demand(rank)
        for number, found in self._waiting():
            key = name_key(name := _name(found, rank))
            if rank == CHOICES - 1 or (wanted[key] == 1 and key not in self._taken and key not in self._reserved):
                self._take(number, name)

    def _results_for(self, found: Found) -> Iterator[tuple[str, dict[str, object]]]:
        """Those of its names that hold a result and are still free, each with what is recorded of its input."""
        for name in (_name(found, rank) for rank in range(CHOICES)):
            if name_key(name) not in self._taken and os.path.lexists(f"{self._output}/{name}"):
                earlier = (read_record(self._output / name / RUN_FILE) or {}).get("input")
                if isinstance(earlier, dict):
                    yield name, earlier

    def _demand(self, rank: int) -> Counter[str]:
        return Counter(name_key(_name(found, rank)) for found in self._inputs)

    def _waiting(self) -> Iterator[tuple[int, Found]]:
        return ((number, found) for number, found in enumerate(self._inputs) if not self.chosen[number])

    def _take(self, number: int, name: str) -> None:
        self.chosen[number] = name
        self._taken.add(name_key(name))


def _name(found: Found, rank: int) -> str:
    """For a/take.wav: take, take-wav, a-take, then take and a tag for its name or, last, for its whole path."""
    path = Path(found.path)
    stem = _visible(path.stem) or _visible(path.name) or "input"
    short = _shortened(stem)
    match rank:
        case 0:
            name = stem
        case 1:
            name = f"{short}-{path.suffix[1:11]}" if _visible(path.suffix) else stem
        case 2:
            name = _shortened(f"{_real_folder(path.parent.absolute()).name}-{stem}")
        case _:
            tagged = f"{found.branch}/{path.name}" if rank == 3 else real_place(found.path)
            name = f"{short}-{hashlib.sha256(os.fsencode(tagged)).hexdigest()[: 6 if rank == 3 else 16]}"
    name = file_name(_visible(name))
    return f"{found.branch}/{name}" if found.branch else name


def is_folder(path: Path) -> bool:
    return os.path.isdir(path)  # noqa: PTH112 (unlike Path.is_dir, it never raises)


def real_place(path: str) -> str:
    """The same for every way to type a path. A link to a file is a file of its own."""
    whole = Path(path).absolute()
    return str(_real_folder(whole.parent) / whole.name)


@functools.lru_cache(256)
def _real_folder(folder: Path) -> Path:
    return Path(os.path.realpath(folder))


def _visible(name: str) -> str:
    """A leading dot would hide a folder, and Windows drops dots and spaces from the end."""
    return name.strip(". ")


def _shortened(name: str) -> str:
    while len(os.fsencode(name)) > MAX_NAME_BYTES:
        name = name[:-1]
    return name
