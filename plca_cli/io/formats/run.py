"""run.json as a manifest: it marks a folder as finished, and lists the files in it that are plca's."""

import json
from pathlib import Path
from typing import Any

RUN_FILE = "run.json"
FORMAT, FORMAT_VERSION = "plca-run", 1

Record = dict[str, Any]


def read_record(path: Path) -> Record | None:
    """The record at `path`, or None if there is none or another program wrote it.

    Its "files" lie in its own folder or in one just below, as `clips/bird-0001.wav` does.
    """
    try:
        record = json.loads(path.read_bytes()) if path.is_file() else None
    except (OSError, ValueError, RecursionError):
        return None
    if not isinstance(record, dict) or record.get("format") != FORMAT or not isinstance(record.get("files"), list):
        return None
    broken: Record = {key: {} for key in ("bytes", "xxh3", "events") if not isinstance(record.get(key, {}), dict)}
    return record | broken | {"files": [name for name in record["files"] if _is_plain(name)]}


def write_record(path: Path, record: Record, files: list[str]) -> Record:
    header = {"format": FORMAT, "format_version": FORMAT_VERSION}
    record = header | record | {"files": sorted(files)}
    path.write_text(json.dumps(record, indent=2) + "\n", encoding="ascii")
    return record


def _is_plain(name: object) -> bool:
    if not isinstance(name, str) or "\0" in name:
        return False
    return all(part not in ("", "..", RUN_FILE) and Path(part).name == part for part in name.split("/", 1))
