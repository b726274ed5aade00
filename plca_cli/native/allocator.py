"""Tuning glibc's allocator for a process that makes and drops the same large arrays again and again."""

import ctypes
import sys

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD, M_ARENA_MAX = -1, -3, -8
KEPT_BYTES = 128 << 20
LARGEST_REUSED_BYTES = 32 << 20  # the most that glibc accepts


def keep_freed_memory() -> None:
    """Memory handed back to the system returns a page fault at a time, and Dask sets its workers to hand back all."""
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        mallopt(M_TRIM_THRESHOLD, KEPT_BYTES)
        mallopt(M_MMAP_THRESHOLD, LARGEST_REUSED_BYTES)
        mallopt(M_ARENA_MAX, 1)  # or each thread would keep a heap of its own
