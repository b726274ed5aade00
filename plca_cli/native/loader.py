"""Call the kernels: from object files, each compiled on first use and kept, or else through plain `njit`."""

import ctypes
import functools
import logging
import marshal
import threading
from collections.abc import Callable
from typing import NamedTuple

import llvmlite.binding as llvm

from .. import interrupts
from .cache import cached, target_machine
from .signatures import Argument, Signature

# Every task needs these modules of `kernels`, so they share a file. Any other waits until a task needs it.
COMMON = ("counting", "synthesis", "arrays", "fourier", "masks", "filters", "lulls", "spectra")  # the slowest first

log = logging.getLogger(__name__)
_loading = threading.Lock()


class Library(NamedTuple):
    signatures: dict[str, Signature]
    addresses: dict[str, int]  # none, if there is no object file
    engine: llvm.ExecutionEngine | None  # which owns the memory at those addresses


def call(name: str, *arguments: Argument) -> None:
    """Check the arguments and run the kernel `module.function`, without the GIL. Only the typed wrappers call this."""
    signature, run = _kernel(name)
    signature.check(arguments)
    run(*arguments)


def load(module: str = COMMON[0]) -> Library:
    """Have a module's kernels ready."""
    with _loading:
        return _library(COMMON if module in COMMON else (module,))


@functools.cache
def _kernel(name: str) -> tuple[Signature, Callable[..., None]]:
    library = load(name.partition(".")[0])
    signature = library.signatures[name]
    if not library.addresses:
        from .jit import jitted

        with _loading:
            return signature, jitted(signature)
    entry = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_char_p)(library.addresses[name])

    def run(*arguments: Argument) -> None:
        if entry(signature.packed(arguments)):
            raise RuntimeError(f"the {name} kernel raised an exception")

    return signature, run


@functools.cache
def _library(modules: tuple[str, ...]) -> Library:
    try:
        return _mapped(modules)
    except Exception as error:  # exporting leans on Numba's insides, which any release may change in any way
        interrupts.check()
        cause = f"{type(error).__name__}: {error}".splitlines()[0]
        log.warning("compiled code cannot be kept (%s), so every run starts slowly; try another Numba version", cause)
    from .kernels import sources

    return Library({name: Signature(name, source.declared) for name, source in sources(modules).items()}, {}, None)


def _mapped(modules: tuple[str, ...]) -> Library:
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), target_machine())
    signatures: dict[str, Signature] = {}
    for declarations, code in marshal.loads(cached(modules, lambda: _compiled(modules))):
        signatures |= {name: Signature(name, declared) for name, declared in declarations.items()}
        engine.add_object_file(llvm.ObjectFileRef.from_data(code))
    engine.finalize_object()
    addresses = {name: engine.get_function_address(f"plca_{name}") for name in signatures}
    if not all(addresses.values()):
        raise LookupError("the object file lacks a kernel")
    return Library(signatures, addresses, engine)


@functools.cache
def _announce() -> None:
    """Once, however many files a run compiles."""
    log.info("Compiling for this processor; this takes a few seconds, once for each task.")


def _compiled(modules: tuple[str, ...]) -> bytes:
    _announce()
    from .building import compiled

    return marshal.dumps(compiled(modules), 4)  # a version that every Python reads
