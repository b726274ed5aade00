"""Turn Numba functions into one object file that runs without Numba.

Importing Numba and waking its own cache takes half a second, longer than separating a short clip. The bare machine code
loads in a tenth of that. The price is that kernels neither allocate nor raise.
"""

from collections.abc import Callable
from typing import Any

import llvmlite.binding as llvm
from numba import njit, types
from numba.core import cgutils
from numba.extending import intrinsic
from numba.np.arrayobj import populate_array

inlined = njit(  # type: ignore[call-overload]
    fastmath={"reassoc", "contract", "nsz"},  # sums may be reordered and fused, nothing more
    error_model="numpy",
    forceinline=True,
    _nrt=False,  # these three leave out everything that would call back into Numba or Python
    no_cpython_wrapper=True,
    no_cfunc_wrapper=True,
)

_entries: dict[str, Callable[[Any], None]] = {}


def exported(*parameters: Any) -> Callable[[Callable[..., None]], None]:
    """Make a function with these Numba parameter types callable through `loader.call`."""

    def export(function: Callable[..., None]) -> None:
        body, unpack = inlined(function), _unpacker(parameters)
        _entries[function.__name__] = lambda words: body(*unpack(words))

    return export


def object_code(machine: llvm.TargetMachine) -> bytes:
    """Everything exported so far, each under its Python name."""
    library = llvm.parse_assembly("")
    for name, source in _entries.items():
        entry, signature = inlined(source), (types.CPointer(types.int64),)
        entry.compile(signature)
        module = llvm.parse_assembly(entry.inspect_llvm(signature))
        module.get_function(entry.overloads[signature].fndesc.llvm_func_name).name = f"plca_{name}"
        library.link_in(module)
    return bytes(machine.emit_object(library))


def _unpacker(parameters: tuple[Any, ...]) -> Any:
    """Read the words that `loader.call` packs: a scalar is one; an array is its address, shape and strides."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        words = (builder.load(cgutils.gep(builder, arguments[0], i)) for i in range(1000))

        def read(kind: Any) -> Any:
            if kind == types.float64:
                return builder.bitcast(next(words), context.get_value_type(kind))
            if kind == types.int64:
                return next(words)
            array = context.make_array(kind)(context, builder)
            data = builder.inttoptr(next(words), array.data.type)
            shape, strides = ([next(words) for _ in range(kind.ndim)] for _ in range(2))
            populate_array(array, data, shape, strides, kind.dtype.bitwidth // 8, meminfo=None)
            return array._getvalue()

        return context.make_tuple(builder, signature.return_type, [read(kind) for kind in parameters])

    return intrinsic(lambda context, words: (types.Tuple(parameters)(words), generate))
