"""Whether a result's files are still as plca wrote them."""

import hashlib
from pathlib import Path

import xxhash

from ...settings import FORMATS
from ..formats.run import RUN_FILE, Record

BLOCK_BYTES = 1 << 16


def is_stem(name: str) -> bool:
    """Audio in a sub-folder is not one."""
    return "/" not in name and Path(name).suffix[1:] in FORMATS


def checksum(path: Path) -> str:
    """XXH3, which keeps up with reading: SHA-256 would add a fifth to a run."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, xxhash.xxh3_64).hexdigest()


def is_whole(stem: Path, record: Record) -> bool:
    """Whether a stem that `record` lists can count as done."""
    if not stem.is_file() or stem.stat().st_size != record.get("bytes", {}).get(stem.name):
        return False
    recorded = record.get("xxh3", {}).get(stem.name)
    return bool(checksum(stem) == recorded if recorded else not is_blank(stem))


def is_edited(folder: Path, name: str, record: Record) -> bool:
    """Whether a file that the folder's `record` names may hold something that plca did not write."""
    path = folder / name
    if not path.is_file():
        return True
    if is_blank(path):
        return False
    if record.get("bytes", {}).get(name) not in (None, path.stat().st_size):
        return True
    if "xxh3" in record:
        return bool(checksum(path) != record["xxh3"].get(name))
    # 0.1.0 recorded only the sizes of stems and digests of the event files, but it wrote run.json last.
    if digest := record.get("events", {}).get("sha256", {}).get(name):
        return bool(hashlib.sha256(path.read_bytes()).hexdigest() != digest)
    return path.stat().st_mtime_ns > (folder / RUN_FILE).stat().st_mtime_ns


def is_blank(path: Path) -> bool:
    """Nothing but zeros, as a power cut can leave a file. A list of labels may be empty, but a stem may not."""
    with path.open("rb") as file:
        zeros = all(block == bytes(len(block)) for block in iter(lambda: file.read(BLOCK_BYTES), b""))
        return zeros and (file.tell() > 0 or is_stem(path.name))
