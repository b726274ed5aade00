import logging
import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import settings

settings.register_profile("quick", derandomize=True, max_examples=30, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def examples():
    return Path(__file__).parents[1] / "examples" / "audio"


@pytest.fixture(scope="session", autouse=True)
def compiled():
    """So that no test sees the message of a first run."""
    from plca_cli.native import loader

    for module in (Path(loader.__file__).parent / "kernels").glob("[!_]*.py"):
        if "@exported" in module.read_text():
            loader.load(module.stem)


@pytest.fixture(scope="module")
def limited():
    """For tests that call the pipeline directly, as the command and the API do: BLAS's own threads would only spin."""
    from plca_cli.native import threads

    with threads.limited(None):
        yield


@pytest.fixture
def plca(tmp_path):
    """Run the real command in the test's folder, and check its exit status."""

    def run(*arguments, status=0, env=None, **options):
        command = [sys.executable, "-m", "plca_cli", *map(str, arguments)]
        options = {"text": True, "cwd": tmp_path, "timeout": 300, "env": os.environ | (env or {})} | options
        result = subprocess.run(command, capture_output=True, **options)
        assert result.returncode == status, result.stderr
        assert "Traceback" not in str(result.stderr)
        return result

    return run


@pytest.fixture
def typed(tmp_path, monkeypatch):
    """Run a command line in the test's folder and in this process, which is quicker. An error is raised."""
    from plca_cli import cli

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(logging.getLogger("plca_cli"), "handlers", [])
    return lambda line: CliRunner().invoke(cli.plca, shlex.split(line), catch_exceptions=False)
