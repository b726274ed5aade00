"""Packed matrices: rows of words that each hold two values of 16 bits, and then a row with each column's step.

x86 multiplies those twice as fast as floats. Bytes would be twice as fast again, but then the last bit of an input
could move a mask by two hundredths, and stems would depend on their tiles.
"""

from .cache import target

PACKED = 2 if "+sse2" in target()[1] else 1  # values in a word; other processors keep to floats
STRIP = 32  # columns come in whole strips
WIDTH = STRIP if "+avx512f" in target()[1] else STRIP // 2  # the columns that the kernels take at once, two vectors
LARGEST_SUM = 2**31 - 1


def whole_strips(columns: int) -> int:
    return -(-columns // STRIP) * STRIP


def packed_rows(rows: int) -> int:
    return rows // PACKED + 1
