"""Turn Numba functions into one object file that runs without Numba.

Importing Numba and waking its own cache takes half a second, longer than separating a short clip. The bare machine code
loads in a tenth of that. The price is that kernels neither allocate nor raise.
"""

import itertools
from collections.abc import Callable
from typing import Any

import llvmlite.binding as llvm
from numba import njit, types
from numba.core import cgutils
from numba.extending import intrinsic
from numba.np.arrayobj import populate_array

from .jit import compiling, numba_types
from .kernels import MATHS, Source
from .signatures import Signature

# These leave out all that would call back into Numba or Python, in a kernel and in what it calls.
BARE: dict[str, Any] = {"_nrt": False, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
RUNTIME = ("NRT_", "numba_", "Py", "_Py", "__svml")  # symbols that only a process with Numba is sure to have


def object_code(machine: llvm.TargetMachine, kernels: dict[str, Source]) -> bytes:
    """Each kernel, as `plca_` and its name."""
    library, words = llvm.parse_assembly(""), (types.CPointer(types.int64),)
    for name, source in kernels.items():
        with compiling():
            entry: Any = njit(words, **MATHS, **BARE)(_entry(source.function, Signature(name, source.declared)))
        module = llvm.parse_assembly(entry.inspect_llvm(words))
        module.get_function(entry.overloads[words].fndesc.llvm_func_name).name = f"plca_{name}"
        library.link_in(module)
    code = bytes(machine.emit_object(library))
    for function in library.functions:  # LLVM ends the process on a symbol that it cannot find
        if function.is_declaration and function.name.startswith(RUNTIME) and function.name.encode() in code:
            raise LookupError(f"a kernel needs {function.name}")
    return code


def _entry(kernel: Callable[..., None], signature: Signature) -> Callable[[Any], None]:
    unpack = _unpacker(numba_types(signature))
    return lambda words: kernel(*unpack(words))


def _unpacker(parameters: tuple[Any, ...]) -> Any:
    """Read the words that `Signature.packed` makes."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        words = (builder.load(cgutils.gep(builder, arguments[0], i)) for i in itertools.count())

        def read(kind: Any) -> Any:
            if kind == types.float64:
                return builder.bitcast(next(words), context.get_value_type(kind))
            if kind == types.int64:
                return next(words)
            array = context.make_array(kind)(context, builder)
            data, _, *sizes = _words_at(builder, next(words), 4)  # PyArrayObject's data, nd, dimensions and strides
            shape, strides = (_words_at(builder, address, kind.ndim) for address in sizes)
            data = builder.inttoptr(data, array.data.type)
            populate_array(array, data, shape, strides, kind.dtype.bitwidth // 8, meminfo=None)
            return array._getvalue()

        return context.make_tuple(builder, signature.return_type, [read(kind) for kind in parameters])

    return intrinsic(lambda context, words: (types.Tuple(parameters)(words), generate))


def _words_at(builder: Any, address: Any, count: int) -> list[Any]:
    start = builder.inttoptr(address, address.type.as_pointer())
    return [builder.load(cgutils.gep(builder, start, i)) for i in range(count)]
