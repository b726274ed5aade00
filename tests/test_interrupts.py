"""A signal stops a run even if it strikes where its exception is dropped or disguised."""

import signal
import subprocess
import sys

import pytest

PROGRAM = """
import importlib, signal, sys
from plca_cli.cli import main

number, striking, module, name = sys.argv[1:5]
del sys.argv[1:5]

class finaliser:
    def __del__(self):
        signal.raise_signal(int(number))

def library():
    try:
        signal.raise_signal(int(number))
    except BaseException:
        pass

def extension():
    try:
        signal.raise_signal(int(number))
    except BaseException:
        raise ImportError("initialisation failed") from None

module = importlib.import_module("plca_cli." + module)
step = getattr(module, name)
setattr(module, name, lambda *arguments: (globals()[striking]() and None) or print("struck") or step(*arguments))
signal.signal(signal.SIGINT, signal.default_int_handler)  # a test run in the background inherits it as ignored
main()
"""


@pytest.mark.parametrize(
    ("number", "striking", "step", "options"),
    [
        (signal.SIGINT, "finaliser", "pipeline.render _render_tile", []),
        (signal.SIGTERM, "library", "pipeline.run describe_run", ["--only", "component-01", "-o", "one.wav"]),
        (signal.SIGINT, "extension", "native.loader _mapped", []),
    ],
)
def test_a_dropped_signal_still_stops_the_run(tmp_path, examples, number, striking, step, options):
    command = [sys.executable, "-c", PROGRAM, str(int(number)), striking, *step.split()]
    command += ["separate", examples / "song.wav", "--hop", "5", "--threads", "1", *options]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (run.returncode, run.stderr.strip()) == (128 + number, "")
    assert run.stdout.count("struck") <= 1 and not list(tmp_path.iterdir())
