"""Vector instructions for complex numbers, which the compiler does not find by itself.

A `work` array holds `LANES` signals side by side. Its slot `n` is a vector of real parts, then one of imaginary parts.
"""

import cmath
import functools
import operator
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

from llvmlite import ir
from numba import types
from numba.core import cgutils

from .vectors import LANES, generated, splat

VECTOR, DOUBLE = ir.VectorType(ir.FloatType(), LANES), ir.DoubleType()
AHEAD = 48  # values


@dataclass
class Complex:
    """Arithmetic on these emits its instructions, so that formulas can be written as they are."""

    builder: Any
    real: Any
    imag: Any

    def __add__(self, other: Self) -> "Complex":
        return Complex(self.builder, self._do("fadd", self.real, other.real), self._do("fadd", self.imag, other.imag))

    def __sub__(self, other: Self) -> "Complex":
        return Complex(self.builder, self._do("fsub", self.real, other.real), self._do("fsub", self.imag, other.imag))

    def __mul__(self, other: "Complex | complex") -> "Complex":
        if isinstance(other, Complex):
            return self.scaled(other.real) + self.turned().scaled(other.imag)
        real, imag = (VECTOR([round(part, 12)] * LANES) for part in (other.real, other.imag))
        if abs(other.imag) < 1e-9:
            return self.scaled(real)
        return self.turned().scaled(imag) if abs(other.real) < 1e-9 else self * Complex(self.builder, real, imag)

    def scaled(self, factor: Any) -> "Complex":
        return Complex(self.builder, self._do("fmul", self.real, factor), self._do("fmul", self.imag, factor))

    def turned(self) -> "Complex":
        """Times i."""
        return Complex(self.builder, self.builder.fneg(self.imag), self.real)

    def conjugate(self) -> "Complex":
        return Complex(self.builder, self.real, self.builder.fneg(self.imag))

    def _do(self, operation: str, a: Any, b: Any) -> Any:
        return getattr(self.builder, operation)(a, b, flags=("contract",))


class Memory:
    """A flat array, as the instructions see it."""

    def __init__(self, builder: Any, data: Any) -> None:
        self.builder, self._data = builder, data
        self._vector = ir.VectorType(DOUBLE, LANES) if data.type.pointee == DOUBLE else VECTOR

    def load(self, index: Any) -> Any:
        return self.builder.load(self._vector_at(index), align=4)

    def store(self, index: Any, vector: Any) -> None:
        self.builder.store(vector, self._vector_at(index), align=4)

    def fetch_ahead(self, index: Any) -> None:
        """The processor's own guesses do not follow as many rows as there are lanes. No address can fault."""
        builder, int32 = self.builder, cgutils.int32_t
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, int32, int32, int32])
        address = builder.gep(self._data, [builder.add(index, index.type(AHEAD))])
        prefetch = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(prefetch, [builder.bitcast(address, cgutils.voidptr_t), int32(0), int32(3), int32(1)])

    def __getitem__(self, slot: Any) -> Complex:
        return Complex(self.builder, *map(self.load, self._halves(slot, LANES)))

    def __setitem__(self, slot: Any, value: Complex) -> None:
        for index, part in zip(self._halves(slot, LANES), (value.real, value.imag), strict=True):
            self.store(index, part)

    def scalar(self, index: Any) -> Any:
        """One value, in every lane."""
        return splat(self.builder, self.builder.load(self.builder.gep(self._data, [index])), VECTOR)

    def pair(self, number: Any) -> Complex:
        """One complex value, in every lane."""
        return Complex(self.builder, *map(self.scalar, self._halves(number, 1)))

    def integer(self, index: Any) -> Any:
        return self.builder.load(self.builder.gep(self._data, [index]))

    def _halves(self, number: Any, size: int) -> tuple[Any, Any]:
        first = self.builder.mul(number, number.type(2 * size))
        return first, self.builder.add(first, number.type(size))

    def _vector_at(self, index: Any) -> Any:
        return self.builder.bitcast(self.builder.gep(self._data, [index]), self._vector.as_pointer())


def emitter(emit: Callable[..., None], *kinds: Any) -> Any:
    """What an intrinsic returns. `emit` gets the builder, then arrays as `Memory` and scalars as they are."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        values = (
            Memory(builder, context.make_array(kind)(context, builder, value).data)
            if isinstance(kind, types.Array)
            else value
            for kind, value in zip(kinds, arguments, strict=True)
        )
        emit(builder, *values)

    return types.void(*kinds), generate


@generated
def fill(typing: Any, out: Any, start: Any, stop: Any, real: Any, imag: Any) -> Any:
    """Set complex values from `start` to `stop`, in whole vectors: up to 7 after them are overwritten too."""

    def emit(builder: Any, out: Memory, start: Any, stop: Any, real: Any, imag: Any) -> None:
        is_real = ir.VectorType(cgutils.bool_t, LANES)([1, 0] * (LANES // 2))
        pairs = builder.select(is_real, splat(builder, real, VECTOR), splat(builder, imag, VECTOR))
        with cgutils.for_range_slice(builder, start, stop, start.type(LANES // 2)) as (index, _):
            out.store(index, pairs)

    return emitter(emit, out, start, stop, real, imag)


@generated
def gather(typing: Any, work: Any, source: Any, starts: Any, column: Any, weights: Any) -> Any:
    """`LANES` values of each row, from `column` on, become that many vectors. The rows begin at `starts`."""

    def emit(builder: Any, work: Memory, source: Memory, starts: Memory, column: Any, weights: Memory) -> None:
        places = [builder.add(starts.integer(column.type(lane)), column) for lane in range(LANES)]
        rows = [source.load(place) for place in places]
        for place in places:
            source.fetch_ahead(place)
        for offset, vector in enumerate(_transposed(builder, rows)):
            at = builder.add(column, column.type(offset))
            work.store(builder.mul(at, at.type(LANES)), builder.fmul(vector, weights.scalar(at)))

    return emitter(emit, work, source, starts, column, weights)


@generated
def scatter(typing: Any, work: Any, out: Any, starts: Any, column: Any, slots: Any) -> Any:
    """The way back, taking complex value `n` of the rows from `slots[n]`."""

    def emit(builder: Any, work: Memory, out: Memory, starts: Memory, column: Any, slots: Memory) -> None:
        first = builder.lshr(column, column.type(1))
        values = [work[slots.integer(builder.add(first, first.type(n)))] for n in range(LANES // 2)]
        vectors = [part for value in values for part in (value.real, value.imag)]
        for lane, row in enumerate(_transposed(builder, vectors)):
            place = builder.add(starts.integer(column.type(lane)), column)
            out.store(place, row)
            out.fetch_ahead(place)

    return emitter(emit, work, out, starts, column, slots)


@generated
def scale(typing: Any, work: Any, slot: Any, gains: Any, number: Any) -> Any:
    """Multiply a slot by vector `number` of `gains`."""

    def emit(builder: Any, work: Memory, slot: Any, gains: Memory, number: Any) -> None:
        work[slot] = work[slot].scaled(gains.load(builder.mul(number, number.type(LANES))))

    return emitter(emit, work, slot, gains, number)


@generated
def butterflies(typing: Any, work: Any, radix: Any, first: Any, apart: Any, roots: Any, step: Any) -> Any:
    """For each j below `apart`: the DFT of slots `first + j + q apart`, its term q times `roots[q j step]`."""

    def emit(builder: Any, work: Memory, _: Any, first: Any, apart: Any, roots: Memory, step: Any) -> None:
        with cgutils.for_range(builder, apart) as loop:
            start, turn = builder.add(first, loop.index), builder.mul(loop.index, step)
            slots = [builder.add(start, builder.mul(apart, apart.type(q))) for q in range(radix.literal_value)]
            for q, term in enumerate(_dft([work[slot] for slot in slots])):
                work[slots[q]] = term * roots.pair(builder.mul(turn, turn.type(q))) if q else term

    return emitter(emit, work, radix, first, apart, roots, step) if isinstance(radix, types.Literal) else None


@generated
def untangle(typing: Any, work: Any, low: Any, high: Any, turns: Any, number: Any) -> Any:
    """With S = a + b*, D = a - b* and w = `turns[number]`, slots a and b become S + w D and (S - w D)*."""

    def emit(builder: Any, work: Memory, low: Any, high: Any, turns: Memory, number: Any) -> None:
        a, b = work[low], work[high].conjugate()
        total, turned = a + b, (a - b) * turns.pair(number)
        work[low], work[high] = total + turned, (total - turned).conjugate()

    return emitter(emit, work, low, high, turns, number)


def _dft(x: list[Complex]) -> list[Complex]:
    """Of a power of two, by halving, or of an odd length, in conjugate pairs."""
    n, half = len(x), len(x) // 2
    roots = [cmath.exp(-2j * cmath.pi * k / n) for k in range(n)]
    if n % 2 == 0:
        even, odd = _dft(x[::2]), [term * root for term, root in zip(_dft(x[1::2]), roots, strict=False)]
        return [*map(operator.add, even, odd), *map(operator.sub, even, odd)]
    sums, differences = ([join(x[p], x[-p]) for p in range(1, half + 1)] for join in (operator.add, operator.sub))
    out = [sum(sums, x[0])] * n
    for q in range(1, half + 1):
        turns = [roots[p * q % n] for p in range(1, half + 1)]
        cosines = sum((term * root.real for term, root in zip(sums, turns, strict=True)), x[0])
        sines = functools.reduce(operator.add, map(operator.mul, differences, [root.imag for root in turns])).turned()
        out[q], out[-q] = cosines + sines, cosines - sines
    return out


def _transposed(builder: Any, vectors: list[Any]) -> list[Any]:
    """Riffling the two halves of a square log2(`LANES`) times transposes it."""
    half, riffle = LANES // 2, [lane // 2 + lane % 2 * LANES for lane in range(LANES)]
    orders = [ir.VectorType(cgutils.int32_t, LANES)([lane + start for lane in riffle]) for start in (0, half)]
    for _ in range(half.bit_length()):
        pairs = zip(vectors[:half], vectors[half:], strict=True)
        vectors = [builder.shuffle_vector(a, b, order) for a, b in pairs for order in orders]
    return vectors
