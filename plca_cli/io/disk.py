"""The disk: its failures, in words that say what to do, its free space, and syncing to it."""

import errno
import os
import shutil
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from ..errors import PlcaError

SYNC_SECONDS, SYNC_BYTES_A_SECOND = 0.002, 500e6  # what a file is expected to cost, on a modest SSD
MAKE_ROOM = "free some space, or choose another disk with -o"
READ_FAILURES = {
    errno.ENOENT: ("no such file", "check the path"),
    errno.EISDIR: ("it is a folder", "name a file in it"),
    errno.EACCES: ("it may not be read", "check its permissions"),
}
WRITE_FAILURES = {
    errno.ENOSPC: ("the disk is full", MAKE_ROOM),
    errno.EDQUOT: ("the disk is full for this user (quota exceeded)", MAKE_ROOM),
    errno.EFBIG: ("the file is too large for this disk", "choose another disk with -o"),
}


@contextmanager
def reading(subject: object) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        other = f"cannot be read ({error.strerror or error})", "check the path and the disk"
        raise PlcaError(subject, *READ_FAILURES.get(error.errno or 0, other)) from error


@contextmanager
def writing(subject: object) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise  # whoever read the output has gone, which is no fault to report
    except OSError as error:
        other = f"cannot be written ({error.strerror or error})", "choose another place with -o"
        raise PlcaError(subject, *WRITE_FAILURES.get(error.errno or 0, other)) from error


def require_space(folder: Path, n_bytes: int) -> int:
    """Refuse work whose output will not fit, or return the bytes left over. `folder` need not exist yet."""
    with writing(folder):
        absolute = folder.absolute()
        free = shutil.disk_usage(next(place for place in (absolute, *absolute.parents) if place.exists())).free
    if free < n_bytes:
        cause = f"the disk is too full: {n_bytes / 1e6:,.1f} MB are needed and {free / 1e6:,.1f} MB are free"
        raise PlcaError(folder, cause, MAKE_ROOM)
    return free - n_bytes


def sync(paths: Iterable[Path], seconds: float) -> None:
    """Force files to disk, smallest first, for as long as the next one is expected to fit into `seconds`."""
    deadline = time.monotonic() + seconds
    for size, path in sorted((path.stat().st_size, path) for path in paths):
        if time.monotonic() + SYNC_SECONDS + size / SYNC_BYTES_A_SECOND > deadline:
            return
        try:
            with path.open("r+b") as file:  # Windows syncs only what is open for writing
                os.fsync(file.fileno())
        except OSError as error:
            if error.errno not in (errno.EINVAL, errno.ENOTSUP, errno.EACCES):  # some disks cannot
                raise
