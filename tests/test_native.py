"""The kernels' checks and cache, and the kernels as compiled for other processors."""

import functools
import marshal
import os
import platform
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import plca_cli
from plca_cli.dsp.grid import Grid
from plca_cli.native import building, cache, loader
from plca_cli.native.arrays import extrapolated, normalised, power, transposed
from plca_cli.native.counting import PackedSpectra, Stacks
from plca_cli.native.learning import adam_step
from plca_cli.settings import Analysis

ANALYSIS = Analysis(64, 16, 32)
ANSWER = """
import logging, numpy as np, plca_cli
logging.basicConfig(level="INFO")
from plca_cli.dsp.grid import Grid
from plca_cli.settings import Analysis
grid, noise = Grid(Analysis(210, 105, 8), 8000), np.random.default_rng(0).random((9000, 2), "f4")
tile = next(grid.transform.tiles([noise], 20, 1))
spectrum = grid.transform.forward(tile)
masked = grid.masking(spectrum, np.random.default_rng(0).random((len(spectrum), grid.bands)))
V = np.abs(grid.transform.inverse(tile, masked)).reshape(60, 300)
print(plca_cli.decompose(V, 61, solver="em", iterations=9).log_likelihood[-1])
"""
BRIEF = """
import logging, numpy as np
logging.basicConfig(level="INFO")
from plca_cli.native import filters, loader
loader.COMMON = "spectra", "filters"  # quick to compile, and enough for two processes
print(filters.smoothed(np.arange(9), np.ones(3)).sum())
"""


def answer(folder, program=ANSWER, **environment):
    command, environment = [sys.executable, "-c", program], os.environ | environment
    result = subprocess.run(command, env=environment, cwd=folder, capture_output=True, text=True, check=True)
    return float(result.stdout), "Compiling" in result.stderr


def test_first_runs_at_once_then_a_warm_and_a_damaged_cache(tmp_path):
    cache = str(tmp_path / "cache")
    with ThreadPoolExecutor(3) as pool:
        runs = pool.map(lambda _: answer(tmp_path, BRIEF, NUMBA_CACHE_DIR=cache, XDG_CACHE_HOME=cache), range(3))
    values, compiled = zip(*runs, strict=True)
    assert set(values) == {108} and any(compiled)
    assert answer(tmp_path, BRIEF, NUMBA_CACHE_DIR=cache) == (values[0], False)

    (kept,) = Path(cache).glob("kernels-*")
    kept.write_bytes(kept.read_bytes()[:-50])
    assert answer(tmp_path, BRIEF, NUMBA_CACHE_DIR=cache, XDG_CACHE_HOME=cache) == (values[0], True)
    assert answer(tmp_path, BRIEF, NUMBA_CACHE_DIR=cache) == (values[0], False)


def test_runs_with_nowhere_to_keep_a_cache(tmp_path):
    """Files stand where the cache folders would go, which stops root too."""
    shutil.copytree(Path(plca_cli.__file__).parent, tmp_path / "plca_cli", ignore=shutil.ignore_patterns("__pycache__"))
    blocked = tmp_path / "plca_cli" / "native" / "__pycache__"
    blocked.touch()
    assert answer(tmp_path, BRIEF, NUMBA_CACHE_DIR="", HOME=str(blocked), XDG_CACHE_HOME=str(blocked)) == (108, True)


def test_a_processor_with_only_the_baseline_instructions_agrees(tmp_path):
    """It also shows that the kernels are compiled whatever NUMBA_DISABLE_JIT says."""
    value, compiled = answer(tmp_path, NUMBA_CPU_NAME="generic", NUMBA_DISABLE_JIT="1", NUMBA_CACHE_DIR=str(tmp_path))
    assert compiled and list(tmp_path.glob("kernels-*")) and value == pytest.approx(answer(tmp_path)[0], rel=1e-6)


@pytest.mark.skipif(platform.machine() != "x86_64", reason="sixteen lanes are chosen only on x86")
def test_sixteen_lane_tiles_agree(tmp_path):
    """The later flag wins in LLVM, so this has AVX-512's tiles in instructions that any x86 runs."""
    flags = {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": "+avx512f,-avx512f,-avx"}
    assert answer(tmp_path, NUMBA_CACHE_DIR=str(tmp_path), **flags)[0] == pytest.approx(answer(tmp_path)[0], rel=1e-6)


@pytest.fixture
def unloaded(monkeypatch, tmp_path):
    """A loader that has loaded nothing, and finds no cache."""
    for name in "_library", "_kernel":
        monkeypatch.setattr(loader, name, functools.cache(getattr(loader, name).__wrapped__))
    monkeypatch.setattr(cache, "_folders", lambda: [tmp_path])


def test_the_share_of_a_compiling_process_that_fails_is_done_here(monkeypatch):
    monkeypatch.setattr(building, "usable_cores", lambda: 2)
    monkeypatch.setattr(building, "_compiled_here", lambda modules: {module: module.upper() for module in modules})
    assert building.compiled(["one", "missing", "three"]) == ["ONE", "MISSING", "THREE"]


def test_kernels_run_through_njit_when_exporting_fails(request, monkeypatch, caplog):
    def fit():
        return plca_cli.decompose(np.random.default_rng(0).random((30, 40)), 3, solver="em", iterations=9)

    expected = fit()
    request.getfixturevalue("unloaded")
    monkeypatch.setitem(sys.modules, "plca_cli.native.export", None)  # as if Numba had moved what it imports
    monkeypatch.setattr("numba.config.DISABLE_JIT", True)
    for found, wanted in zip(fit(), expected, strict=True):
        np.testing.assert_allclose(found, wanted, rtol=1e-4)
    assert not loader.load().addresses and caplog.text.count("cannot be kept") == 1
    with pytest.raises(ValueError, match="`old`"):
        extrapolated(np.ones((2, 3)), np.ones((2, 4)), 1)


def test_kernels_run_through_njit_when_loading_fails(unloaded, monkeypatch):
    def refuse(*_):
        raise RuntimeError("no executable memory")

    monkeypatch.setattr(loader, "cached", lambda modules, make: marshal.dumps([({}, b"")]))
    monkeypatch.setattr(loader.llvm.ObjectFileRef, "from_data", refuse)
    assert not loader.load().addresses
    np.testing.assert_allclose(power(np.float32([4, 9]), 0.5), [2, 3], rtol=1e-5)


def test_all_that_shapes_the_code_names_the_cache(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    names = [cache.file_name()]
    for harmless in "NUMBA_NUM_THREADS", "NUMBA_CACHE_DIR", "NUMBA_DISABLE_JIT":
        monkeypatch.setenv(harmless, "1")
    assert cache.file_name() == names[0]
    for setting in "NUMBA_OPT", "NUMBA_LOOP_VECTORIZE", "NUMBA_BOUNDSCHECK", "NUMBA_OF_A_LATER_VERSION":
        monkeypatch.setenv(setting, "0")
        names.append(cache.file_name())
    Path(".numba_config.yaml").write_text("opt: 1")
    names.append(cache.file_name())
    monkeypatch.setattr("importlib.util.find_spec", lambda _: SimpleNamespace(origin=tmp_path / "__init__.py"))
    for version in "1.0", "1.1":
        Path("_version.py").write_text(version)
        names.append(cache.file_name())
    assert len(set(names)) == len(names)


def test_a_module_is_compiled_again_if_anything_that_it_imports_changes():
    assert {path.stem for path in cache._kernel_files(("masking",))} == {"__init__", "masking", "lanes", "vectors"}


def test_a_warm_start_does_not_import_numba():
    check = "import sys; from plca_cli.native import loader; loader.load(); sys.exit('numba' in sys.modules)"
    subprocess.run([sys.executable, "-c", check], check=True)


def test_the_command_loads_a_model_only_for_its_task():
    check = "import sys, plca_cli.cli.separating; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", check], check=True, capture_output=True, text=True).stdout.split()
    assert not {f"plca_cli.pipeline.{task}" for task in ("named", "scoring", "denoising", "debleeding")} & {*loaded}


def test_only_wrappers_call_kernels():
    package = Path(plca_cli.__file__).parent
    calling = re.compile(r"loader\.call\b|loader import|native\.kernels")
    callers = [path.relative_to(package) for path in package.rglob("*.py") if calling.search(path.read_text())]
    assert {path.parts[0] for path in callers} == {"native"}


@pytest.mark.parametrize("prepared", [np.complex128, np.asfortranarray])
def test_spectra_of_any_precision_and_layout(prepared):
    grid, random = Grid(ANALYSIS, 8000), np.random.default_rng(0)
    spectrum = random.normal(size=(5, 2, grid.edges[-1], 2)).astype(np.float32).view(np.complex64)[..., 0]
    mask = random.random((5, grid.bands))
    expected = spectrum * np.repeat(mask, np.diff(grid.edges), 1)[:, None]
    np.testing.assert_allclose(grid.masked(prepared(spectrum), mask), expected, rtol=1e-5)
    np.testing.assert_allclose(grid.mixed(prepared(spectrum), np.eye(2)[..., None, None] * mask), expected, rtol=1e-5)
    assert np.array_equal(grid.covariances(prepared(spectrum)), grid.covariances(spectrum))


def test_arguments_that_do_not_fit_are_refused():
    grid, ones = Grid(ANALYSIS, 8000), functools.partial(np.ones, dtype=np.float32)
    spectrum, mask = np.ones((5, 1, grid.edges[-1]), np.complex64), ones((5, grid.bands))
    packed = PackedSpectra(ones((2, 4)), 1)

    def count(start):
        stacks = Stacks(ones((3, 4)), np.array([start]), ones(1), ones(1), ones(1))
        return packed.count(stacks, ones((1, 2)), None, learn=True, measure=True)

    for error, wrong in [
        (ValueError, lambda: grid.masked(spectrum, mask[:4])),
        (ValueError, lambda: grid.masked(spectrum, mask[:, 1:])),
        (ValueError, lambda: grid.masked(spectrum[..., 1:], mask)),
        (ValueError, lambda: grid.masked(spectrum[:, 0], mask)),
        (ValueError, lambda: grid.magnitudes(spectrum[..., 1:])),
        (ValueError, lambda: grid.covariances(spectrum)),
        (ValueError, lambda: grid.mixed(spectrum, np.ones((2, 2, *mask.shape)))),
        (ValueError, lambda: normalised(ones((3, 4)), ones((2, 4)))),
        (TypeError, lambda: adam_step(ones(4), 1, ones(4), ones(4), np.ones(4))),
        (TypeError, lambda: adam_step(ones(4), 1, ones(4), ones(4), ones(8)[::2])),
        (TypeError, lambda: adam_step(ones(4), 1, ones(4), ones(4), np.frombuffer(bytes(16), np.float32))),
        (IndexError, lambda: count(3)),
        (IndexError, lambda: count(-1)),
    ]:
        with pytest.raises(error):
            wrong()


@pytest.mark.parametrize("exponent", [0.3, 1.3, 2])
def test_power_matches_numpy(exponent):
    values = np.r_[0, np.geomspace(1e-12, 1e12, 999)].astype(np.float32)
    np.testing.assert_allclose(power(values, exponent), values.astype(float) ** exponent, rtol=2e-5)


@pytest.mark.parametrize("shape", [(1, 9), (2, 99), (99, 2), (2, 2), (70, 130)])
def test_transposed(shape):
    matrix = np.random.default_rng(0).random(shape, np.float32)
    assert np.array_equal(transposed(matrix), matrix.T)
