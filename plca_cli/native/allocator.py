"""Tuning glibc's allocator for a process that makes and drops the same large arrays again and again."""

import ctypes
import sys

import numpy as np

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD, M_ARENA_MAX = -1, -3, -8
KEPT_BYTES = 128 << 20
LARGEST_REUSED_BYTES = 32 << 20  # the most that glibc accepts
HUGE_BLOCKS, HUGE_BYTES = 4, 30 << 20  # each is reused, and together they are kept


def keep_freed_memory() -> None:
    """Memory handed back to the system returns a page fault at a time, and Dask sets its workers to hand back all."""
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        mallopt(M_TRIM_THRESHOLD, KEPT_BYTES)
        mallopt(M_MMAP_THRESHOLD, LARGEST_REUSED_BYTES)
        mallopt(M_ARENA_MAX, 1)  # or each thread would keep a heap of its own
        # NumPy asks for huge pages under a large array. Dropped untouched, these leave the heap so marked, at no cost.
        [np.empty(HUGE_BYTES, np.uint8) for _ in range(HUGE_BLOCKS)]
