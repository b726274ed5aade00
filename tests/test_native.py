"""The kernels' cache, and the kernels as compiled for other processors."""

import os
import platform
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import plca_cli
from plca_cli.native.arrays import power, transposed

ANSWER = """
import logging, numpy as np, plca_cli
logging.basicConfig(level="INFO")
V = np.random.default_rng(0).random((77, 300))
print(plca_cli.decompose(V, 61, solver="em", iterations=9).log_likelihood[-1])
"""


def answer(folder, **environment):
    command, environment = [sys.executable, "-c", ANSWER], os.environ | environment
    result = subprocess.run(command, env=environment, cwd=folder, capture_output=True, text=True, check=True)
    return float(result.stdout), "Compiling" in result.stderr


def test_first_runs_at_once_then_a_warm_and_a_damaged_cache(tmp_path):
    cache = str(tmp_path / "cache")
    with ThreadPoolExecutor(8) as pool:
        runs = pool.map(lambda _: answer(tmp_path, NUMBA_CACHE_DIR=cache, XDG_CACHE_HOME=cache), range(8))
    values, compiled = zip(*runs, strict=True)
    assert len(set(values)) == 1 and any(compiled)
    assert answer(tmp_path, NUMBA_CACHE_DIR=cache) == (values[0], False)

    (kept,) = Path(cache).glob("kernels-*")
    kept.write_bytes(kept.read_bytes()[:-50])
    assert answer(tmp_path, NUMBA_CACHE_DIR=cache, XDG_CACHE_HOME=cache) == (values[0], True)
    assert answer(tmp_path, NUMBA_CACHE_DIR=cache) == (values[0], False)


def test_runs_with_nowhere_to_keep_a_cache(tmp_path):
    """Files stand where the cache folders would go, which stops root too."""
    expected = answer(tmp_path)[0]
    shutil.copytree(Path(plca_cli.__file__).parent, tmp_path / "plca_cli", ignore=shutil.ignore_patterns("__pycache__"))
    blocked = tmp_path / "plca_cli" / "native" / "__pycache__"
    blocked.touch()
    assert answer(tmp_path, NUMBA_CACHE_DIR="", HOME=str(blocked), XDG_CACHE_HOME=str(blocked)) == (expected, True)


def test_a_processor_with_only_the_baseline_instructions_agrees(tmp_path):
    value, compiled = answer(tmp_path, NUMBA_CPU_NAME="generic", NUMBA_CACHE_DIR=str(tmp_path))
    assert compiled and value == pytest.approx(answer(tmp_path)[0], rel=1e-6)


@pytest.mark.skipif(platform.machine() != "x86_64", reason="sixteen lanes are chosen only on x86")
def test_sixteen_lane_tiles_agree(tmp_path):
    """The later flag wins in LLVM, so this has AVX-512's tiles in instructions that any x86 runs."""
    flags = {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": "+avx512f,-avx512f,-avx"}
    assert answer(tmp_path, NUMBA_CACHE_DIR=str(tmp_path), **flags)[0] == pytest.approx(answer(tmp_path)[0], rel=1e-6)


@pytest.mark.parametrize("exponent", [0.3, 1.3, 2])
def test_power_matches_numpy(exponent):
    values = np.r_[0, np.geomspace(1e-12, 1e12, 999)].astype(np.float32)
    np.testing.assert_allclose(power(values, exponent), values.astype(float) ** exponent, rtol=2e-5)


@pytest.mark.parametrize("shape", [(1, 9), (2, 99), (99, 2), (2, 2), (70, 130)])
def test_transposed(shape):
    matrix = np.random.default_rng(0).random(shape, np.float32)
    assert np.array_equal(transposed(matrix), matrix.T)
