"""Replacing a folder's files as one step, which can be undone wherever it was interrupted.

Files are written to `new`. Publishing lists them in a journal, moves the outgoing files to `old`, run.json first,
then moves the new ones in, run.json last. So the folder has a run.json only while it is whole, and a run.json
still in `new` means that publishing did not end.
"""

import os
import shutil
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from ... import interrupts
from ..disk import sync
from ..formats.run import RUN_FILE, Record, read_record, write_record

SYNC_SHARE = 0.05  # of the time that the work took. Checksums catch what a power cut does to the rest.


class Staging:
    def __init__(self, work: Path) -> None:
        self._folder, self._work = work.parent, work
        self.new, self._old, self._journal = work / "new", work / "old", work / "journal.json"
        self._started = time.monotonic()

    def start(self) -> None:
        self.clear()
        self.new.mkdir(parents=True)

    def names(self) -> set[str]:
        return _files_in(self.new) - {RUN_FILE}

    def subfolders(self) -> set[str]:
        """Even empty ones."""
        return {path.name for path in self.new.iterdir() if path.is_dir()}

    def sync(self, at_least: float = 0) -> None:
        """Force the new files to disk, as far as that is cheap, or takes under `at_least` seconds."""
        seconds = max(SYNC_SHARE * (time.monotonic() - self._started), at_least)
        sync((self.new / name for name in _files_in(self.new)), seconds)
        interrupts.check()  # publishing comes next

    def publish(self, record: Record, *, keep: set[str], remove: set[str]) -> Record:
        incoming = self.names()
        record = write_record(self.new / RUN_FILE, record, [*incoming | keep])
        write_record(self._journal, {}, [*incoming])
        self.sync()
        self._old.mkdir()
        _move([RUN_FILE, *remove], self._folder, self._old)
        _move([*incoming, RUN_FILE], self.new, self._folder)
        return record

    def clear(self) -> None:
        """Undo an unfinished publication, and remove the working folder. This too may be interrupted."""
        if self._work.is_symlink():
            self._work.unlink()
        if not self._work.exists():
            return
        if self._old.is_dir() and (self.new / RUN_FILE).exists() and (journal := read_record(self._journal)):
            moved_in = set(journal["files"]) - self.names()
            _move([*moved_in], self._folder, self.new)
            _remove_if_empty(self._folder, subfolders_of(journal["files"]))
            _move([*_files_in(self._old) - {RUN_FILE}, RUN_FILE], self._old, self._folder)
            shutil.rmtree(self._old)
        shutil.rmtree(self._work)


def subfolders_of(names: Iterable[str]) -> set[str]:
    return {name.partition("/")[0] for name in names if "/" in name}


def is_real_folder(path: Path) -> bool:
    """A link may lead anywhere, so nothing is written or removed through one."""
    return path.is_dir() and not path.is_symlink()


def _files_in(folder: Path) -> set[str]:
    names = set()
    for path in folder.iterdir():
        names |= {f"{path.name}/{inner.name}" for inner in path.iterdir()} if is_real_folder(path) else {path.name}
    return names


def _move(names: list[str], source: Path, target: Path) -> None:
    """Sub-folders are made as they are needed, and go once they are empty."""
    held = {folder for folder in subfolders_of(names) if is_real_folder(source / folder)}
    for folder in held:
        (target / folder).mkdir(exist_ok=True)
    for name in names:
        if subfolders_of([name]) <= held and os.path.lexists(source / name):
            (source / name).replace(target / name)
    _remove_if_empty(source, held)


def _remove_if_empty(folder: Path, subfolders: set[str]) -> None:
    for name in subfolders:
        with suppress(OSError):
            (folder / name).rmdir()
