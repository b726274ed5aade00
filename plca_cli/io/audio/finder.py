"""Finding the audio in a folder."""

import os
from collections.abc import Iterator
from pathlib import Path

from ...errors import PlcaError
from ..disk import reading
from ..formats.run import RUN_FILE, read_record
from . import signatures

AUDIO_SUFFIXES = frozenset(
    {
        *(".wav", ".wave", ".bwf", ".rf64", ".w64", ".amb", ".aif", ".aiff", ".aifc", ".caf", ".au", ".snd"),
        *(".flac", ".wv", ".ape", ".tta", ".alac", ".dsf", ".tak", ".shn", ".thd", ".sox", ".voc", ".sph", ".8svx"),
        *(".ogg", ".oga", ".opus", ".spx", ".mp3", ".mp2", ".m4a", ".m4b", ".aac", ".ac3", ".wma", ".amr", ".mka"),
        *(".mpa", ".m4r", ".adts", ".loas", ".latm", ".eac3", ".ec3", ".dts", ".awb", ".mpc", ".weba", ".ra", ".3ga"),
        *(".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".3gp", ".mpg", ".mpeg", ".mts", ".m2ts", ".wmv", ".ogv"),
        *(".ts", ".m2t", ".vob", ".mxf", ".flv", ".f4v", ".asf", ".3g2", ".dv", ".rm", ".rmvb", ".nut"),
    }
)
SOURCE_CODE_SUFFIXES = frozenset({".ts", ".mts", ".dts", ".nut"})  # TypeScript, device trees and Squirrel share them


def find_audio(folder: Path) -> Iterator[Path]:
    """Every recording under `folder`, in order of name, less hidden files and plca's own results."""
    return _search(folder, visited=set(), results=set())


def _search(folder: Path, visited: set[Path], results: set[Path]) -> Iterator[Path]:
    with reading(folder):
        real_folder = folder.resolve()
        if real_folder in visited:
            return
        visited.add(real_folder)
        with os.scandir(folder) as entries:
            names = sorted(entry.name for entry in entries if not entry.name.startswith("."))
    record = read_record(folder / RUN_FILE)
    results = results | {folder / name for name in record["files"]} if record else results
    for path in (path for name in names if (path := folder / name) not in results):
        if os.path.isdir(path):  # noqa: PTH112 (unlike Path.is_dir, it never raises)
            try:
                yield from _search(path, visited, results)
            except PlcaError:
                if path.name != "lost+found":
                    yield path  # whoever opens it reports it, and it fails alone
        elif _is_audio(path):
            yield path


def _is_audio(path: Path) -> bool:
    suffix = path.suffix.lower()
    if suffix in AUDIO_SUFFIXES and suffix not in SOURCE_CODE_SUFFIXES:
        return True
    try:
        if not path.is_file():  # opening a named pipe would wait for ever
            return False
        with path.open("rb") as file:
            head = file.read(signatures.HEAD_BYTES)
    except OSError:
        return suffix in AUDIO_SUFFIXES
    if suffix in AUDIO_SUFFIXES:
        return bool(signatures.BINARY.match(head))
    return bool(signatures.SNDFILE.match(head) or signatures.OTHER_AUDIO.match(head))
