"""From the files and folders that were named to a list of inputs, before any work starts."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ..errors import PlcaError
from ..io.audio.finder import find_audio
from ..pipeline.folders import Found, is_folder, real_place, result_folders
from ..settings import OUTPUT_FOLDER
from .inputs import Input


def plan(paths: Iterable[Path], output: Path) -> tuple[list[Input], list[tuple[Input, PlcaError]]]:
    """Each recording, in order and once, and a failure for each folder that could not be used."""
    found: dict[str, Found] = {}
    failures = []
    for path in paths:
        try:
            for one in _search(path, output) if is_folder(path) else [Found(str(path))]:
                found.setdefault(real_place(one.path), one)
        except PlcaError as error:
            failures.append((Input(str(path), str(output)), error))
    folders = result_folders(list(found.values()), output)
    pairs = zip(found.values(), folders, strict=True)
    return [Input(one.path, str(output / name), size_of(one.path)) for one, name in pairs], failures


@contextmanager
def leaving_no_empty_folders(inputs: list[Input]) -> Iterator[None]:
    """A failed run removes the folders that it made, but cannot remove one that another run was using just then."""
    shared = {Path(one.target).parent for one in inputs}
    new = {folder for lowest in shared for folder in (lowest, *lowest.parents) if not os.path.lexists(folder)}
    try:
        yield
    finally:
        for folder in sorted(new, reverse=True):
            with suppress(OSError):
                folder.rmdir()


def _search(folder: Path, output: Path) -> list[Found]:
    root = Path(os.path.realpath(folder))
    outputs = (Path(os.path.realpath(place)) for place in (output, OUTPUT_FOLDER))
    skipped = [place.relative_to(root) for place in outputs if root in place.parents]
    found = []
    for path in find_audio(folder):
        branch = path.parent.relative_to(folder)
        if not any(map(branch.is_relative_to, skipped)):
            found.append(Found(str(path), "/".join(branch.parts)))
    if not found:
        cause = "this folder holds no audio, apart from hidden files and plca's own results"
        raise PlcaError(folder, cause, "name a folder of recordings, or the files themselves")
    return found


def size_of(path: str | Path) -> int:
    try:
        return Path(path).stat().st_size
    except OSError:
        return 0
