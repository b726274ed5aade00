"""Vector instructions for a strip: the first `WIDTH` columns of a matrix, which lie side by side in the lanes."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from ..words import PACKED, WIDTH
from .vectors import generated, splat

HEIGHT = WIDTH // 4  # rows of a product that stay in registers
FLOATS, WORDS = ir.VectorType(ir.FloatType(), WIDTH), ir.VectorType(cgutils.int32_t, WIDTH)
ROUNDER = 1.5 * 2**23  # added to a float, it leaves the nearest integer in the lowest bits


class Matrix:
    """An array with contiguous rows, as the instructions see it. One with a single axis is a single row."""

    def __init__(self, builder: Any, array: Any) -> None:
        self._builder, self._data = builder, builder.bitcast(array.data, cgutils.voidptr_t)
        self.rows, self._pitch = (builder.extract_value(sizes, 0) for sizes in (array.shape, array.strides))
        self.last = builder.sub(self.rows, self.rows.type(1))

    def load(self, row: Any = 0, column: Any = 0, kind: Any = FLOATS) -> Any:
        return self._builder.load(self._at(row, column, kind), align=4)

    def store(self, value: Any, row: Any = 0, column: Any = 0) -> None:
        self._builder.store(value, self._at(row, column, value.type), align=4)

    def spread(self, row: Any, column: Any, kind: Any = FLOATS) -> Any:
        """One value, in every lane."""
        return splat(self._builder, self.load(row, column, kind.element), kind)

    def _at(self, row: Any, column: Any, kind: Any) -> Any:
        builder, index = self._builder, self.rows.type
        row, column = (index(place) if isinstance(place, int) else place for place in (row, column))
        offset = builder.add(builder.mul(row, self._pitch), builder.mul(column, index(4)))
        return builder.bitcast(builder.gep(self._data, [offset]), kind.as_pointer())


def _intrinsic(emit: Callable[..., None], *kinds: Any) -> Any:
    """`emit` gets the builder, then arrays as `Matrix` and scalars as they are."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        values = (
            Matrix(builder, context.make_array(kind)(context, builder, value)) if hasattr(kind, "ndim") else value
            for kind, value in zip(kinds, arguments, strict=True)
        )
        emit(builder, *values)

    return types.void(*kinds), generate


@generated
def pack(typing: Any, words: Any, values: Any, top: Any) -> Any:
    """Round each column to whole steps, of which its largest value has `top`, a float32."""

    def emit(builder: Any, words: Matrix, values: Matrix, top: Any) -> None:
        top, peak = splat(builder, top, FLOATS), cgutils.alloca_once_value(builder, FLOATS(None))
        with cgutils.for_range(builder, values.rows) as row:
            size = _call(builder, "fabs", values.load(row.index))
            builder.store(_larger(builder, size, builder.load(peak)), peak)
        words.store(builder.fdiv(builder.load(peak), top), words.last)
        scale = builder.fdiv(top, builder.fadd(builder.load(peak), _all(1e-30)))
        with cgutils.for_range(builder, words.last) as row:
            rows = _from(builder, builder.mul(row.index, row.index.type(PACKED)), PACKED)
            scaled = [builder.fmul(values.load(one), scale) for one in rows]
            words.store(_paired(builder, scaled) if PACKED == 2 else scaled[0], row.index)

    return _intrinsic(emit, words, values, top)


@generated
def multiply(typing: Any, out: Any, left: Any, right: Any, keep: Any) -> Any:
    """`out = left.T @ right`, both packed, added to `out` if `keep`. `out` has a multiple of 8 rows."""

    def emit(builder: Any, out: Matrix, left: Matrix, right: Matrix, _: Any) -> None:
        kind, index = WORDS if PACKED == 2 else FLOATS, out.rows.type
        with cgutils.for_range_slice(builder, index(0), out.rows, index(HEIGHT)) as (first, _):
            sums = [(row, cgutils.alloca_once_value(builder, kind(None))) for row in _from(builder, first, HEIGHT)]
            with cgutils.for_range(builder, right.last) as depth:
                strip = right.load(depth.index, 0, kind)
                for row, total in sums:
                    factor = left.spread(depth.index, row, kind)
                    builder.store(_add_product(builder, builder.load(total), factor, strip), total)
            for row, total in sums:
                count = builder.sitofp(builder.load(total), FLOATS) if PACKED == 2 else builder.load(total)
                step = builder.fmul(left.spread(left.last, row), right.load(right.last))
                out.store(_call(builder, "fmuladd", count, step, out.load(row) if keep.literal_value else _all(0)), row)

    return _intrinsic(emit, out, left, right, keep) if isinstance(keep, types.Literal) else None


@generated
def activate(typing: Any, values: Any) -> Any:
    """Each column less its mean, over its standard deviation, and no less than zero."""

    def emit(builder: Any, values: Matrix) -> None:
        total, squares = (cgutils.alloca_once_value(builder, FLOATS(None)) for _ in range(2))
        with cgutils.for_range(builder, values.rows) as row:
            value = values.load(row.index)
            builder.store(builder.fadd(builder.load(total), value), total)
            builder.store(_call(builder, "fmuladd", value, value, builder.load(squares)), squares)
        count = splat(builder, builder.sitofp(values.rows, FLOATS.element), FLOATS)
        mean, power = (builder.fdiv(builder.load(one), count) for one in (total, squares))
        variance = _larger(builder, builder.fsub(power, builder.fmul(mean, mean)), _all(0))
        scale = builder.fdiv(_all(1), _call(builder, "sqrt", builder.fadd(variance, _all(1e-5))))
        with cgutils.for_range(builder, values.rows) as row:
            standard = builder.fmul(builder.fsub(values.load(row.index), mean), scale)
            values.store(_larger(builder, standard, _all(0)), row.index)

    return _intrinsic(emit, values)


@generated
def fill(typing: Any, out: Any, values: Any) -> Any:
    """Every column of `out` becomes the same `values`."""

    def emit(builder: Any, out: Matrix, values: Matrix) -> None:
        with cgutils.for_range(builder, out.rows) as row:
            out.store(values.spread(0, row.index), row.index)

    return _intrinsic(emit, out, values)


@generated
def copy(typing: Any, out: Any, values: Any, keep: Any) -> Any:
    """`out = values`, added to `out` if `keep`."""

    def emit(builder: Any, out: Matrix, values: Matrix, _: Any) -> None:
        with cgutils.for_range(builder, out.rows) as row:
            value = values.load(row.index)
            out.store(builder.fadd(value, out.load(row.index)) if keep.literal_value else value, row.index)

    return _intrinsic(emit, out, values, keep) if isinstance(keep, types.Literal) else None


@generated
def rectify(typing: Any, values: Any, signs: Any) -> Any:
    """Zero wherever `signs`, which may be the same array, are not above it."""

    def emit(builder: Any, values: Matrix, signs: Matrix) -> None:
        with cgutils.for_range(builder, values.rows) as row:
            is_kept = builder.fcmp_ordered(">", signs.load(row.index), _all(0))
            values.store(builder.select(is_kept, values.load(row.index), _all(0)), row.index)

    return _intrinsic(emit, values, signs)


@generated
def flip(typing: Any, out: Any, values: Any) -> Any:
    """`out = values[:WIDTH].T`, a square at a time. Riffling the two halves of one three times transposes it."""

    def emit(builder: Any, out: Matrix, values: Matrix) -> None:
        eight, index = ir.VectorType(FLOATS.element, 8), out.rows.type
        riffles = [_places([start + lane // 2 + lane % 2 * 8 for lane in range(8)]) for start in (0, 4)]
        with (
            cgutils.for_range_slice(builder, index(0), index(WIDTH), index(8)) as (across, _),
            cgutils.for_range_slice(builder, index(0), out.rows, index(8)) as (down, _),
        ):
            square = [values.load(row, down, eight) for row in _from(builder, across, 8)]
            for _ in range(3):
                square = [builder.shuffle_vector(square[n], square[n + 4], way) for n in range(4) for way in riffles]
            for row, vector in zip(_from(builder, down, 8), square, strict=True):
                out.store(vector, row, across)

    return _intrinsic(emit, out, values)


def _paired(builder: Any, rows: list[Any]) -> Any:
    low, high = (builder.bitcast(builder.fadd(row, _all(ROUNDER)), WORDS) for row in rows)
    return builder.or_(builder.and_(low, _all(0xFFFF, WORDS)), builder.shl(high, _all(16, WORDS)))


def _add_product(builder: Any, total: Any, a: Any, b: Any) -> Any:
    """For words, LLVM knows this pattern as `pmaddwd`, or with the sum as `vpdpwssd`."""
    if PACKED == 1:
        return _call(builder, "fmuladd", a, b, total)
    halves, wide = (ir.VectorType(ir.IntType(bits), 2 * WIDTH) for bits in (16, 32))
    products = builder.mul(*(builder.sext(builder.bitcast(one, halves), wide) for one in (a, b)))
    even, odd = (builder.shuffle_vector(products, products, _places([*range(n, 2 * WIDTH, 2)])) for n in (0, 1))
    return builder.add(total, builder.add(even, odd))


def _call(builder: Any, name: str, *vectors: Any) -> Any:
    kind = ir.FunctionType(FLOATS, [FLOATS] * len(vectors))
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{WIDTH}f32"), vectors)


def _larger(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


def _from(builder: Any, first: Any, count: int) -> list[Any]:
    return [builder.add(first, first.type(n)) for n in range(count)]


def _all(value: float, kind: Any = FLOATS) -> Any:
    return kind([value] * WIDTH)


def _places(lanes: list[int]) -> Any:
    return ir.VectorType(cgutils.int32_t, len(lanes))(lanes)
