"""Turn Numba functions into one object file that runs without Numba.

Importing Numba and waking its own cache takes half a second, longer than separating a short clip. The bare machine code
loads in a tenth of that. The price is that kernels neither allocate nor raise.
"""

import itertools
from collections.abc import Iterator
from typing import Any

import llvmlite.binding as llvm
from llvmlite import ir
from numba import njit, types
from numba.core import cgutils
from numba.np.arrayobj import populate_array

from .cache import target_machine
from .jit import compiling, numba_types
from .kernels import MATHS, Source
from .signatures import Signature

# These leave out all that would call back into Numba or Python, in a kernel and in what it calls.
BARE: dict[str, Any] = {"_nrt": False, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
RUNTIME = ("NRT_", "numba_", "Py", "_Py", "__svml")  # symbols that only a process with Numba is sure to have
WORD = ir.IntType(64)


def object_code(kernels: dict[str, Source]) -> bytes:
    """Each kernel, as `plca_` and its name."""
    library = llvm.parse_assembly("")
    for name, source in kernels.items():
        parameters = numba_types(Signature(name, source.declared))
        with compiling():
            kernel: Any = njit(parameters, **MATHS, **BARE)(source.function)
        library.link_in(llvm.parse_assembly(kernel.inspect_llvm(parameters)))
        library.link_in(llvm.parse_assembly(str(_entry(f"plca_{name}", kernel.overloads[parameters]))))
    for function in library.functions:  # so that no name can clash with one in another file
        if not function.is_declaration and not function.name.startswith("plca_"):
            function.linkage = "internal"
    code = bytes(target_machine().emit_object(library))
    for function in library.functions:  # LLVM ends the process on a symbol that it cannot find
        if function.is_declaration and function.name.startswith(RUNTIME) and function.name.encode() in code:
            raise LookupError(f"a kernel needs {function.name}")
    return code


def _entry(name: str, compiled: Any) -> ir.Module:
    """A C function that calls a kernel on the words that `Signature.packed` makes, and says whether it raised.

    Were it written in Numba, the whole kernel would be optimised a second time.
    """
    context, parameters = compiled.target_context, compiled.signature.args
    module = context.create_module(name)
    entry = ir.Function(module, ir.FunctionType(cgutils.int32_t, [WORD]), name)
    builder = ir.IRBuilder(entry.append_basic_block())
    words = _words_at(builder, entry.args[0])
    arguments = [_argument(context, builder, kind, next(words)) for kind in parameters]
    kernel = context.declare_function(module, compiled.fndesc)
    status, _ = context.call_conv.call_function(builder, kernel, types.none, parameters, arguments)
    builder.ret(builder.zext(status.is_error, cgutils.int32_t))
    return module


def _argument(context: Any, builder: Any, kind: Any, word: Any) -> Any:
    if not isinstance(kind, types.Array):
        return builder.bitcast(word, context.get_value_type(kind))
    data, _, *sizes = itertools.islice(_words_at(builder, word), 4)  # PyArrayObject's data, nd, dimensions and strides
    shape, strides = ([*itertools.islice(_words_at(builder, address), kind.ndim)] for address in sizes)
    array = context.make_array(kind)(context, builder)
    populate_array(array, builder.inttoptr(data, array.data.type), shape, strides, kind.dtype.bitwidth // 8, None)
    return array._getvalue()


def _words_at(builder: Any, address: Any) -> Iterator[Any]:
    start = builder.inttoptr(address, WORD.as_pointer())
    return (builder.load(cgutils.gep(builder, start, i)) for i in itertools.count())
