"""What a kernel takes, and the check that it got that: machine code would read anything else as garbage."""

import struct
from typing import NamedTuple, Self

import numpy as np

Argument = np.ndarray | int | float
HEADER = object.__basicsize__
REMEMBERED = 64


class Parameter(NamedTuple):
    """Declared as `int64`, `float64`, or an array such as `float32[rows, 2, _]`, after `out` if it is written to.

    Axes of one name have one length, and `_` has any.
    """

    name: str
    dtype: np.dtype
    axes: tuple[str, ...]
    is_written: bool

    @classmethod
    def of(cls, name: str, declared: str) -> Self:
        dtype, _, axes = declared.removeprefix("out ").removesuffix("]").partition("[")
        return cls(name, np.dtype(dtype), tuple(axes.replace(",", " ").split()), declared.startswith("out "))


class Signature:
    def __init__(self, kernel: str, declared: dict[str, str]) -> None:
        self.kernel, self._declared = kernel, declared
        self.parameters = [Parameter.of(*pair) for pair in declared.items()]
        words = ("d" if not p.axes and p.dtype == float else "q" for p in self.parameters)
        self._layout = struct.Struct("".join(words))
        self._accepted: set[tuple[object, ...]] = set()  # a loop brings the same kinds every time

    def check(self, arguments: tuple[Argument, ...]) -> None:
        kinds = tuple([(a.dtype, a.shape, a.flags.num) if isinstance(a, np.ndarray) else type(a) for a in arguments])
        if kinds not in self._accepted:
            self._check_types(arguments)
            self._check_shapes([getattr(one, "shape", ()) for one in arguments])
            if len(self._accepted) > REMEMBERED:
                self._accepted.clear()
            self._accepted.add(kinds)

    def packed(self, arguments: tuple[Argument, ...]) -> bytes:
        """A word each. An array's is the address of the fields that follow its object header in NumPy's C API."""
        return self._layout.pack(*[id(one) + HEADER if isinstance(one, np.ndarray) else one for one in arguments])

    def _check_types(self, arguments: tuple[Argument, ...]) -> None:
        for (name, dtype, axes, is_written), value in zip(self.parameters, arguments, strict=True):
            if not axes:
                fits = isinstance(value, int | np.integer) or (dtype.kind == "f" and isinstance(value, float))
            elif fits := isinstance(value, np.ndarray):
                flags = value.flags
                fits = value.dtype == dtype and flags.c_contiguous and (flags.writeable or not is_written)
            if not fits:
                raise TypeError(f"{self._wants(name)}, not {_described(value)}")

    def _check_shapes(self, shapes: list[tuple[int, ...]]) -> None:
        lengths: dict[str, int] = {}
        for (name, _, axes, _), shape in zip(self.parameters, shapes, strict=True):
            wanted = (
                length if axis == "_" else int(axis) if axis.isdecimal() else lengths.setdefault(axis, length)
                for axis, length in zip(axes, shape, strict=True)
            )
            if len(shape) != len(axes) or tuple(wanted) != shape:
                raise ValueError(f"{self._wants(name)} with {lengths}, not of shape {shape}")

    def _wants(self, name: str) -> str:
        return f"the {self.kernel} kernel takes `{name}` as {self._declared[name]}"


def check_indices(name: str, indices: np.ndarray, stop: int) -> None:
    """Kernels do not check bounds."""
    if indices.size and indices.view(np.uint64).max() >= stop:  # of int64, where a negative one reads as huge
        raise IndexError(f"`{name}` must be from 0 to {stop - 1}")


def _described(value: object) -> str:
    if not isinstance(value, np.ndarray):
        return type(value).__name__
    return "read-only " * (not value.flags.writeable) + "strided " * (not value.flags.c_contiguous) + str(value.dtype)
