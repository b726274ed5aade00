"""Audio from stdin and to stdout: as a true filter where that is possible, and otherwise through temporary files."""

import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO

from ..errors import PlcaError, UsageError, warn
from ..io.audio.writer import StreamWriter
from ..io.disk import reading, writing
from ..io.formats.run import Record
from ..pipeline.fit import with_examples_learned
from ..pipeline.progress import Progress
from ..pipeline.recordings import LiveRecording
from ..pipeline.request import Request
from ..pipeline.run import run
from ..pipeline.to_disk import separate_file
from .options import STANDARD_STREAM

PIPE_NAME = "stdin"
CHUNK_BYTES = 1 << 20


def is_pipe(path: Path) -> bool:
    """Whether the input is `-` or a named pipe, such as a shell makes for <(...)."""
    with suppress(OSError):
        return path == STANDARD_STREAM or path.is_fifo()
    return False


def refuse_terminals(*, stdin: bool, stdout: bool) -> None:
    """Of the streams that are to carry audio."""
    if stdin and (sys.stdin is None or sys.stdin.isatty()):
        raise UsageError("-", "stdin is a terminal, or closed", "pipe audio into plca, or name a file")
    if stdout and (sys.stdout is None or sys.stdout.isatty()):
        raise UsageError("-o -", "stdout is a terminal, or closed", "pipe it into a program, or name a file")


def can_filter(request: Request) -> bool:
    """Integer samples need a gain that is known only at the end."""
    return request.can_stream and (request.output.format, request.output.bits) == ("wav", "float")


def filter_stream(path: Path, request: Request) -> None:
    """Pass one stem on while the input is still arriving."""
    request = replace(with_examples_learned(request), live=True, output=replace(request.output, traits=False))
    with _stdout() as stdout:
        stream = LiveRecording(_opened(path), PIPE_NAME, request.settings.track)
        warn([*request.warnings, *stream.warnings])  # now, since the stream may never end
        writer = StreamWriter(stdout, stream.info)
        record, _ = run(stream, request, request.wanted, lambda stems: writer.write(stems[0]))
    warn(record["warnings"])


def separate_through_files(path: Path, target: Path, request: Request, progress: Progress) -> Record:
    """With temporary files in place of the pipes. Stdout gets its stem only if all goes well."""
    name, to_stdout = str(path), target == STANDARD_STREAM
    with _scratch() as folder:
        if is_pipe(path):
            _spool(path, folder / PIPE_NAME)
            path, name = folder / PIPE_NAME, PIPE_NAME
            request = replace(request, files=(*request.files, Path("/dev/stdin")))  # a file behind `<` is an input too
        if to_stdout:
            target = folder / f"stdout.{request.output.format}"
        record = separate_file(path, name, target, request, progress)
        if to_stdout:
            with _stdout() as stdout, target.open("rb") as stem:
                shutil.copyfileobj(stem, stdout, CHUNK_BYTES)
    return record


@contextmanager
def _scratch() -> Iterator[Path]:
    """A temporary folder. A failure to write in it is no fault of -o, whatever the writer supposed."""
    remedy = "free some space, or set TMPDIR to another folder"
    try:
        scratch = TemporaryDirectory(prefix="plca-")
    except OSError as error:
        raise PlcaError("TMPDIR", "no temporary folder can be made", remedy) from error
    with scratch as folder:
        try:
            yield Path(folder)
        except PlcaError as error:
            subject, cause, _ = error.args
            if Path(subject).is_relative_to(folder):
                raise PlcaError(Path(folder).parent, cause, remedy) from error
            raise


def _spool(path: Path, copy: Path) -> None:
    with _opened(path) as pipe, writing(copy), copy.open("wb") as file:
        while True:
            with reading(PIPE_NAME):
                chunk = pipe.read(CHUNK_BYTES)
            if not chunk:
                return
            file.write(chunk)


def _opened(path: Path) -> BinaryIO:
    """Never `sys.stdin` itself: Python cannot end while a thread waits on that, just as no one could close this."""
    with reading(path):
        return os.fdopen(sys.stdin.fileno(), "rb", closefd=False) if path == STANDARD_STREAM else path.open("rb")


@contextmanager
def _stdout() -> Iterator[BinaryIO]:
    """Not `sys.stdout.buffer`, which under PYTHONUNBUFFERED may take only part of a write."""
    with writing("stdout"), os.fdopen(sys.stdout.fileno(), "wb", closefd=False) as stdout:
        yield stdout
