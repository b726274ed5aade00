"""Building blocks for kernels, written so that they become vector instructions on any processor."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from ..cache import target
from . import inlined

LANES = 16 if "+avx512f" in target()[1] else 8  # LLVM splits vectors that the processor lacks

# Blocks of the result that stay in registers, as (rows, vectors, lanes); the narrower ones take the leftover columns.
REGISTER_TILES = [(8, 3, 16), (8, 2, 16), (8, 1, 16), (8, 1, 8)] if LANES == 16 else [(4, 3, 8), (8, 1, 8)]

f32 = np.float32
ZERO = f32(0)
FLOOR = f32(1e-15)  # of a probability: the product of two is still a normal float32

# Chebyshev fits of log2(1 + x) / x and 2 ** x, highest power first
LOG_SERIES = tuple(map(f32, (0.16818659, -0.26796386, 0.29611957, -0.35952446, 0.4806131, -0.7213602, 1.4426966)))
EXP_SERIES = tuple(map(f32, (0.001893754, 0.008949591, 0.055860337, 0.24014182, 0.6931545, 0.9999999)))


generated: Any = intrinsic  # its stubs take the typing context for an argument of the caller's


@generated
def product(typing: Any, out: Any, left: Any, right: Any, keep: Any) -> Any:
    """`out = left @ right`, added to `out` if `keep`. Both sides of `out` are multiples of 8.

    Rows of `out` and `right` are contiguous; `left` may have any strides. Unlike BLAS it packs nothing, which is what
    makes it fast with few components, and each element is summed in one order wherever it lies.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        arrays = [context.make_array(signature.args[i])(context, builder, arguments[i]) for i in range(3)]
        height, width = cgutils.unpack_tuple(builder, arrays[0].shape)
        done = height.type(0)
        for rows, vectors, lanes in REGISTER_TILES:
            columns = height.type(vectors * lanes)
            end = builder.sub(width, builder.urem(builder.sub(width, done), columns))
            with (
                cgutils.for_range_slice(builder, done, end, columns) as (column, _),
                cgutils.for_range_slice(builder, height.type(0), height, height.type(rows)) as (row, _),
            ):
                _tile(builder, arrays, (row, column), (rows, vectors, lanes), keep.literal_value)
            done = end

    return (types.void(out, left, right, keep), generate) if isinstance(keep, types.Literal) else None


def _tile(builder: Any, arrays: list[Any], corner: tuple[Any, Any], size: tuple[int, int, int], keep: bool) -> None:
    """Emit the loop that sums one block of the product in registers."""
    (out, left, right), (row, column), (rows, vectors, lanes) = arrays, corner, size
    vector = ir.VectorType(ir.FloatType(), lanes)
    multiply_add = cgutils.get_or_insert_function(
        builder.module, ir.FunctionType(vector, [vector] * 3), f"llvm.fmuladd.v{lanes}f32"
    )

    def at(array: Any, i: Any, j: Any, down: int, across: int, kind: Any = vector) -> Any:
        row_stride, column_stride = cgutils.unpack_tuple(builder, array.strides)
        if kind is vector:
            column_stride = i.type(4)
        offset = builder.add(
            builder.mul(builder.add(i, i.type(down)), row_stride),
            builder.mul(builder.add(j, j.type(across)), column_stride),
        )
        start = builder.bitcast(array.data, cgutils.voidptr_t)
        return builder.bitcast(builder.gep(start, [offset]), kind.as_pointer())

    cells = {(r, v): at(out, row, column, r, v * lanes) for r in range(rows) for v in range(vectors)}
    sums = {
        key: cgutils.alloca_once_value(builder, builder.load(cell, align=4) if keep else vector(None))
        for key, cell in cells.items()
    }
    with cgutils.for_range(builder, builder.extract_value(left.shape, 1)) as depth:
        strip = [builder.load(at(right, depth.index, column, 0, v * lanes), align=4) for v in range(vectors)]
        for r in range(rows):
            factor = splat(builder, builder.load(at(left, row, depth.index, r, 0, vector.element)), vector)
            for v in range(vectors):
                builder.store(builder.call(multiply_add, [factor, strip[v], builder.load(sums[r, v])]), sums[r, v])
    for key, cell in cells.items():
        builder.store(builder.load(sums[key]), cell, align=4)


def splat(builder: Any, value: Any, vector: Any) -> Any:
    """Emit a vector of this type with `value` in every lane."""
    first = builder.insert_element(vector(ir.Undefined), value, cgutils.int32_t(0))
    return builder.shuffle_vector(first, first, ir.VectorType(cgutils.int32_t, vector.count)(None))


@inlined
def log2(x: Any) -> Any:
    """For positive float32, to about 1e-6. The C library's version would keep a loop scalar."""
    bits = f32(x).view(np.int32)
    exponent = np.int32(np.int32(bits - 0x3F3504F3) >> 23)  # leaves a mantissa between √½ and √2
    offset = np.int32(bits - np.int32(exponent << 23)).view(f32) - f32(1)
    return f32(exponent) + offset * _polynomial(LOG_SERIES, offset)


@inlined
def exp2(x: Any) -> Any:
    """For float32, held within 2 ** ±100, so that nothing downstream turns subnormal or infinite."""
    x = min(max(x, f32(-100)), f32(100))
    whole = np.floor(x)
    return np.int32((np.int32(whole) + 127) << 23).view(f32) * _polynomial(EXP_SERIES, x - whole)


@inlined
def _polynomial(series: Any, x: Any) -> Any:
    total = f32(0)
    for coefficient in series:
        total = total * x + coefficient
    return total
