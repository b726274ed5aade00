"""Compile modules of kernels on several cores. Numba holds one lock, so that takes processes."""

import os
import pickle
import subprocess
import sys
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from .cores import usable_cores

MOST_PROCESSES = 3  # each takes 200 MB

Compiled = tuple[dict[str, dict[str, str]], bytes]  # what each kernel of a module declares, and their object file


def compiled(modules: Sequence[str]) -> list[Compiled]:
    """In order. This process takes a share, and that of any other which fails."""
    is_embedded = not Path(sys.executable or "").name.lower().startswith("python")  # it would start the host again
    count = 1 if is_embedded else min(MOST_PROCESSES, usable_cores(), len(modules))
    done: dict[str, Compiled] = {}
    with ExitStack() as cleanup:
        others = [_started(modules[first::count], cleanup) for first in range(1, count)]
        done |= _compiled_here(modules[::count])
        for other in others:
            output, _ = other.communicate()
            done |= {} if other.returncode else pickle.loads(output)
    done |= _compiled_here([module for module in modules if module not in done])
    return [done[module] for module in modules]


def _started(modules: Sequence[str], cleanup: ExitStack) -> subprocess.Popen[bytes]:
    command = [sys.executable, "-P", "-m", __name__, *modules]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "OPENBLAS_NUM_THREADS": "1"}
    nowhere = subprocess.DEVNULL
    process = subprocess.Popen(command, env=environment, stdin=nowhere, stdout=subprocess.PIPE, stderr=nowhere)
    cleanup.enter_context(process)
    cleanup.callback(process.kill)
    return process


def _compiled_here(modules: Sequence[str]) -> dict[str, Compiled]:
    from .export import object_code
    from .kernels import sources

    kernels = {module: sources([module]) for module in modules}
    return {
        module: ({name: source.declared for name, source in own.items()}, object_code(own))
        for module, own in kernels.items()
    }


if __name__ == "__main__":
    results, sys.stdout = sys.stdout.buffer, sys.stderr  # Numba's debugging options print
    results.write(pickle.dumps(_compiled_here(sys.argv[1:])))
