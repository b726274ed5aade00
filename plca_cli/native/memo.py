"""Slow results that depend on a user's sounds, kept between runs in the user's cache folder.

A file is named by a hash of all that shaped it, so none goes stale. It is masked by a stream drawn from the same
ingredients, so it tells nothing to anyone who lacks the sounds, and deleting those leaves nothing to read.
"""

import contextlib
import hashlib
import hmac
import os
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np

from .cache import file_name, store

MOST_FILES = 24  # those that were used last
SEAL_BYTES = 32


def remembered(ingredients: Iterable[bytes], make: Callable[[], bytes]) -> bytes:
    """What `make` gives, which must depend only on the `ingredients`, the kernels and NumPy."""
    if os.environ.get("PLCA_NO_CACHE"):
        return make()
    from platformdirs import user_cache_path

    parts = file_name().encode(), np.__version__.encode(), *ingredients
    key = b"".join(hashlib.sha256(part).digest() for part in parts)
    path = user_cache_path("plca") / "learned" / hashlib.sha256(key).hexdigest()[:32]
    with contextlib.suppress(OSError):
        kept = path.read_bytes()
        seal = kept[:SEAL_BYTES]
        content = _masked(kept[SEAL_BYTES:], key + seal)
        if seal == _seal(content, key):
            with contextlib.suppress(OSError):
                path.touch()
            return content

    content = make()
    with contextlib.suppress(OSError):
        seal = _seal(content, key)
        path.parent.mkdir(0o700, parents=True, exist_ok=True)
        store(path, seal + _masked(content, key + seal))
        _forget_oldest(path.parent)
    return content


def _seal(content: bytes, key: bytes) -> bytes:
    return hmac.digest(key, content, "sha256")


def _masked(content: bytes, key: bytes) -> bytes:
    """Twice over, it is as it was."""
    stream = hashlib.shake_128(key).digest(len(content))
    return (np.frombuffer(content, np.uint8) ^ np.frombuffer(stream, np.uint8)).tobytes()


def _forget_oldest(folder: Path) -> None:
    for path in sorted(folder.iterdir(), key=lambda path: path.stat().st_mtime_ns)[:-MOST_FILES]:
        path.unlink()
