"""Call the compiled kernels, compiling them on first use and keeping the machine code on disk."""

import contextlib
import ctypes
import functools
import hashlib
import logging
import os
import struct
import threading
import uuid
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path

import llvmlite
import llvmlite.binding as llvm
import numpy as np

RETURNED = (0, -2)  # the statuses of a Numba function that came to its end

log = logging.getLogger(__name__)
_loading = threading.Lock()


def call(name: str, *arguments: np.ndarray | int | float) -> None:
    """Run a kernel, without the GIL. Nothing checks the arguments: they must be what its `exported` line says."""
    layout, words = "", []
    for argument in arguments:
        if isinstance(argument, np.ndarray):
            layout += "q" * (1 + 2 * argument.ndim)
            words += [argument.ctypes.data, *argument.shape, *argument.strides]
        else:
            layout += "d" if isinstance(argument, float) else "q"
            words.append(argument)
    result, exception = ctypes.byref(ctypes.c_void_p()), ctypes.byref(ctypes.c_void_p())  # Numba's convention
    if _kernel(name)(result, exception, struct.pack(layout, *words)) not in RETURNED:
        raise RuntimeError(f"the {name} kernel raised an exception")


def load() -> llvm.ExecutionEngine:
    """Have the kernels ready."""
    with _loading:
        return _engine()


def target() -> tuple[str, str]:
    """The processor and the features to compile for: this machine's, unless Numba's variables say otherwise."""
    name = os.environ.get("NUMBA_CPU_NAME", llvm.get_host_cpu_name())
    features = "" if name == "generic" else llvm.get_host_cpu_features().flatten()
    return name, os.environ.get("NUMBA_CPU_FEATURES", features)


@functools.cache
def _kernel(name: str) -> Callable[..., int]:
    engine = load()
    with _loading:
        address = engine.get_function_address(f"plca_{name}")
    return ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_char_p)(address)


@functools.cache
def _engine() -> llvm.ExecutionEngine:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    cpu, features = target()
    host = llvm.Target.from_triple(llvm.get_process_triple())
    machine = host.create_target_machine(cpu, features, opt=3, codemodel="jitdefault", jit=True)
    code = _machine_code(machine)
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), machine)
    engine.add_object_file(llvm.ObjectFileRef.from_data(code))
    engine.finalize_object()
    return engine


def _machine_code(machine: llvm.TargetMachine) -> bytes:
    """From the cache if it is whole (zlib checks that), else from the compiler. A cache is never required."""
    sources = [path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py"))]
    identity = repr((sources, llvmlite.__version__, llvm.get_process_triple(), target()))
    name = f"kernels-{hashlib.sha256(identity.encode()).hexdigest()[:20]}.bin"
    for folder in _cache_folders():
        with contextlib.suppress(OSError, zlib.error):
            return zlib.decompress((folder / name).read_bytes())

    log.info("Compiling for this processor; this takes a few seconds, once.")
    from . import export, kernels  # noqa: F401  (importing the kernels exports them)

    code = export.object_code(machine)
    for folder in _cache_folders():
        with contextlib.suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            draft = folder / uuid.uuid4().hex  # other first runs may be writing too
            draft.write_bytes(zlib.compress(code))
            draft.replace(folder / name)
            break
    return code


def _cache_folders() -> Iterator[Path]:
    """The places that Numba itself would use, in its order."""
    yield Path(os.environ.get("NUMBA_CACHE_DIR") or Path(__file__).parent / "__pycache__")
    from platformdirs import user_cache_path

    yield user_cache_path("plca")
