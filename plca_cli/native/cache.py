"""Machine code on disk, named by all that shaped it. A cache is never required."""

import contextlib
import hashlib
import importlib.util
import os
import re
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path

import llvmlite
import llvmlite.binding as llvm

from ..settings import VERSION

# Numba's variables that leave the code alone. Any other may shape it, those of later versions included.
HARMLESS = ("NUMBA_CACHE_", "NUMBA_CUDA_", "NUMBA_DISABLE_JIT", "NUMBA_NUM_THREADS", "NUMBA_THREADING_LAYER")
HERE = Path(__file__).parent
# Beside the kernels, these shape their code.
SHAPING = ("building.py", "cache.py", "export.py", "jit.py", "loader.py", "signatures.py", "words.py")


def cached(modules: tuple[str, ...], make: Callable[[], bytes]) -> bytes:
    """From the disk if it is whole there (zlib checks that), else from `make`."""
    name = file_name(modules)
    for folder in _folders():
        with contextlib.suppress(OSError, zlib.error):
            return zlib.decompress((folder / name).read_bytes())

    content = make()
    for folder in _folders():
        with contextlib.suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            store(folder / name, zlib.compress(content))
            break
    return content


def store(path: Path, content: bytes) -> None:
    """As one step, since other runs may be reading or writing it too."""
    draft = path.with_name(os.urandom(16).hex())
    try:
        draft.write_bytes(content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def file_name(modules: tuple[str, ...] = ()) -> str:
    """A hash of our source, the compilers' versions, Numba's settings and the processor, without importing Numba."""
    numba = importlib.util.find_spec("numba")
    version = Path((numba and numba.origin) or "numba").parent / "_version.py"
    files = [*(HERE / name for name in SHAPING), *_kernel_files(modules), version, Path(".numba_config.yaml")]
    contents = [hashlib.sha256(path.read_bytes()).digest() for path in files if os.path.isfile(path)]  # noqa: PTH113
    names = sorted(name for name in os.environ if name.startswith("NUMBA_") and not name.startswith(HARMLESS))
    settings = {name: os.environ[name] for name in names}
    identity = repr((VERSION, modules, contents, settings, llvmlite.__version__, llvm.get_process_triple(), target()))
    return f"kernels-{hashlib.sha256(identity.encode()).hexdigest()[:20]}.bin"


def _kernel_files(modules: tuple[str, ...]) -> list[Path]:
    """Those of these modules and of all that they import; with no modules, every one."""
    names = ["__init__", *(modules or sorted(path.stem for path in HERE.glob("kernels/*.py")))]
    for name in names:
        imported = re.findall(rb"from \.(\w+) import", (HERE / f"kernels/{name}.py").read_bytes())
        names += sorted({*map(bytes.decode, imported)}.difference(names))
    return [HERE / f"kernels/{name}.py" for name in names]


def target() -> tuple[str, str]:
    """The processor and the features to compile for: this machine's, unless Numba's variables say otherwise."""
    name = os.environ.get("NUMBA_CPU_NAME", llvm.get_host_cpu_name())
    features = "" if name == "generic" else llvm.get_host_cpu_features().flatten()
    return name, os.environ.get("NUMBA_CPU_FEATURES", features)


def target_machine() -> llvm.TargetMachine:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    host = llvm.Target.from_triple(llvm.get_process_triple())
    return host.create_target_machine(*target(), opt=3, codemodel="jitdefault", jit=True)


def _folders() -> Iterator[Path]:
    """The places that Numba itself would use, in its order."""
    yield Path(os.environ.get("NUMBA_CACHE_DIR") or HERE / "__pycache__")
    from platformdirs import user_cache_path

    yield user_cache_path("plca")
