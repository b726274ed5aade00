"""Where results go. They appear whole or not at all, and replace only what they may."""

import hashlib
import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, Self

from ...errors import PlcaError
from ...names import name_key
from ...native.threads import ordered_map
from ..disk import writing
from ..formats.run import FORMAT_VERSION, RUN_FILE, Record, read_record
from .edits import keep_in_place, move_aside, original_name
from .integrity import checksum, is_blank, is_edited, is_stem, is_whole
from .lock import locked
from .staging import Staging, is_real_folder, subfolders_of

HIDDEN_PREFIX = ".plca"
DESKTOP_LITTER = {"thumbs.db", "desktop.ini", "icon\r", "@eadir"}
SMALL_FILE_SYNC_SECONDS = 0.01  # enough for a dictionary, which has no checksum beside it
ELSEWHERE = "choose another place with -o"


class ResultFolder:
    """The folder of one run, locked against other runs from entry to exit.

    Ask `finished`; if there is work to do, `claim` the folder, write into `staging`, and `commit`. A file may lie in a
    sub-folder, and its name is then `sub-folder/file`.
    """

    def __init__(self, path: Path, *, force: bool = False, inputs: Iterable[Path] = ()) -> None:
        self.path, self._force, self._inputs = path, force, list(inputs)
        self._claimed = False

    def __enter__(self) -> Self:
        with writing(self.path):
            if os.path.lexists(self.path) and not self.path.is_dir():
                raise PlcaError(self.path, "it is a file, and a folder is needed", ELSEWHERE)
        self._cleanup = ExitStack()
        self._staging = self._cleanup.enter_context(_staging_in(self.path, HIDDEN_PREFIX, self.path))
        self.staging = self._staging.new
        return self

    def __exit__(self, *failure: Any) -> None:
        self._cleanup.__exit__(*failure)

    def finished(self, fingerprint: str) -> Record | None:
        """The record of this same run, if its stems are all there and unchanged. It lists only files that exist."""
        record = read_record(self.path / RUN_FILE)
        if not record or (record.get("format_version"), record.get("fingerprint")) != (FORMAT_VERSION, fingerprint):
            return None
        files = {name: self.path / name for name in sorted(record["files"])}
        if not all(is_whole(path, record) for name, path in files.items() if is_stem(name)):
            return None
        return record | {"files": [name for name, path in files.items() if path.is_file() and not is_blank(path)]}

    def claim(self, names: Iterable[str] = ()) -> None:
        """Refuse a folder that may not be written to. `names` are the files to come, and `sub-folder/` for each."""
        if not self._force:
            remedy = "choose another folder with -o, or add --force"
            if read_record(self.path / RUN_FILE):
                raise PlcaError(
                    self.path, "it holds the result of another run, or part of one", f"{remedy} to replace that"
                )
            if other := _first_foreign(self.path):
                cause = f"it holds other files, such as {other.relative_to(self.path)}"
                raise PlcaError(self.path, cause, f"{remedy} to write beside them")
        own = self._own_files()
        self._check_replaceable(set(names), own - self._edited({name for name in own if not is_stem(name)}))
        self._claimed = True

    def commit(self, record: Record) -> Record:
        """Publish the staged files in place of any earlier result. Returns the record, warning of edits kept."""
        if not self._claimed:
            self.claim()
        return self._publish(record, keep=set())

    def extend(self, record: Record) -> Record:
        """Publish the staged files as an addition to the finished result. A sub-folder is replaced as a whole."""
        staged = self._staging.names() | self._staging.subfolders()
        keep = {name for name in self._own_files() if original_name(name.partition("/")[0]) not in staged}
        return self._publish(record, keep=keep)

    def _publish(self, record: Record, keep: set[str]) -> Record:
        earlier, incoming, outgoing = self._earlier(), self._staging.names(), self._own_files() - keep
        edited = {name for name in self._edited(outgoing) if not self._is_staged_again(name)}
        self._check_replaceable(incoming, outgoing - {name for name in edited if not is_stem(name)})
        warnings = [self._spare(name, incoming, outgoing - edited) for name in sorted(edited)]

        # An edited file stays on the record with no checksum, so that later runs know it too.
        spared = {name for name in edited if os.path.lexists(self.path / name)}
        listed = (keep & set(earlier["files"])) | (spared & incoming)
        staged = {name: self.staging / name for name in self._staging.names()}
        checksums = {name: self._kept_checksum(name, earlier) for name in keep} | dict.fromkeys(spared)
        checksums |= dict(zip(staged, ordered_map(checksum, staged.values()), strict=True))
        paths = {name: self.path / name for name in listed} | staged
        sizes = {name: paths[name].stat().st_size for name in sorted(paths) if is_stem(name)}
        record = record | {"bytes": sizes, "xxh3": dict(sorted(checksums.items()))}
        record = self._staging.publish(record, keep=listed, remove=outgoing - edited)
        return record | {"warnings": [*record.get("warnings", ()), *warnings]} if warnings else record

    def _spare(self, name: str, incoming: set[str], replaceable: set[str]) -> str:
        """Part an edited file from the staged one of its name. Returns a warning."""
        edited, key = self.path / name, name_key(name)
        rivals = [self.staging / other for other in incoming if name_key(other) == key]
        if not rivals:
            return f"{edited}: it is not as plca wrote it, so it is kept"
        if is_stem(name):
            return move_aside(edited)
        beside = {path.name for path in map(Path, replaceable) if path.parent == Path(name).parent}
        new, warning = keep_in_place(edited, beside)
        rivals[0].rename(rivals[0].with_name(new.name))
        return warning

    def _is_staged_again(self, name: str) -> bool:
        old, new = self.path / name, self.staging / name
        return old.is_file() and new.is_file() and checksum(old) == checksum(new)

    def _kept_checksum(self, name: str, earlier: Record) -> str | None:
        if "xxh3" in earlier:
            return earlier["xxh3"].get(name)
        return None if is_edited(self.path, name, earlier) else checksum(self.path / name)

    def _earlier(self) -> Record:
        return read_record(self.path / RUN_FILE) or {"files": []}

    def _own_files(self) -> set[str]:
        """Those that plca wrote, whether or not they were edited since. In a sub-folder, only a checksum says so."""
        earlier = self._earlier()
        named = {*(name for name in earlier["files"] if "/" not in name), *earlier.get("xxh3", ())} - {RUN_FILE}
        return {name for name in self._present(subfolders_of(named)) & named if not (self.path / name).is_dir()}

    def _present(self, subfolders: set[str]) -> set[str]:
        """The names of whatever lies in the folder, and in these of its sub-folders."""
        names = {path.name for path in self.path.iterdir()}
        real = (name for name in names & subfolders if is_real_folder(self.path / name))
        return names | {f"{name}/{path.name}" for name in real for path in (self.path / name).iterdir()}

    def _edited(self, names: set[str]) -> set[str]:
        earlier = self._earlier()
        return {name for name in names if is_edited(self.path, name, earlier)}

    def _check_replaceable(self, incoming: set[str], outgoing: set[str]) -> None:
        own = self._own_files() | ({RUN_FILE} if read_record(self.path / RUN_FILE) else set())
        subfolders = subfolders_of(incoming)
        blocked = {name for name in subfolders if not is_real_folder(self.path / name)}
        wanted = set(map(name_key, incoming | blocked | {RUN_FILE}))
        in_the_way = [self.path / name for name in self._present(subfolders) - own if name_key(name) in wanted]
        _protect_inputs([*in_the_way, *(self.path / name for name in outgoing)], self._inputs)
        if in_the_way:
            cause = "a result has the name of this file, which plca did not write"
            raise PlcaError(min(in_the_way), cause, f"move it, or {ELSEWHERE}")


@contextmanager
def result_file(path: Path, *, force: bool = False, inputs: Iterable[Path] = ()) -> Iterator[Path]:
    """A temporary path that becomes `path` if the block succeeds. Its folder is free for scratch files."""
    inputs = list(inputs)

    def check() -> None:
        _protect_inputs([path], inputs)
        if path.exists() and not path.is_file():
            raise PlcaError(path, "it is a folder or a device, and a file is needed", "choose another name")
        if os.path.lexists(path) and not force:
            raise PlcaError(path, "it already exists", "choose another name with -o, or add --force to replace it")

    with writing(path):
        check()
    tag = hashlib.sha256(os.fsencode(name_key(path.name))).hexdigest()[:12]
    with _staging_in(path.parent, f"{HIDDEN_PREFIX}-{tag}", path) as staging:
        yield staging.new / path.name
        staging.sync(at_least=SMALL_FILE_SYNC_SECONDS)
        check()
        (staging.new / path.name).replace(path)


@contextmanager
def _staging_in(folder: Path, prefix: str, subject: Path) -> Iterator[Staging]:
    staging = Staging(folder / f"{prefix}-work")
    with writing(subject), locked(folder / f"{prefix}-lock", subject):
        try:
            staging.start()
            yield staging
        except PlcaError as error:
            failed, cause, remedy = error.args
            if staging.new in Path(failed).parents:  # the user knows the result, not its temporary path
                error.args = str(subject), cause, remedy
            raise
        finally:
            with suppress(OSError):  # the next run tries again
                staging.clear()


def _first_foreign(folder: Path) -> Path | None:
    """A file that is neither hidden, nor a file manager's, nor in a sub-folder that belongs to another run."""
    for path in sorted(folder.iterdir()):
        if path.name.startswith(".") or name_key(path.name) in DESKTOP_LITTER:
            continue
        if path.is_symlink() or not path.is_dir():
            return path
        with suppress(FileNotFoundError):  # a failed run takes its folder away
            # Asked twice, since a run may start and publish there during the search
            if not _belongs_to_a_run(path) and (inner := _first_foreign(path)) and not _belongs_to_a_run(path):
                return inner
    return None


def _belongs_to_a_run(folder: Path) -> bool:
    return (folder / f"{HIDDEN_PREFIX}-lock").exists() or read_record(folder / RUN_FILE) is not None


def _protect_inputs(doomed: list[Path], inputs: list[Path]) -> None:
    existing = {identity: path for path in doomed if (identity := _identity(path))}
    for identity in map(_identity, inputs if existing else ()):
        if identity in existing:
            raise PlcaError(existing[identity], "it is an input of this run, and would be lost", ELSEWHERE)


def _identity(path: Path) -> tuple[int, int] | None:
    """What is the same for every name of a file, links included."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino
