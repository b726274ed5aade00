"""What the speed benchmarks share: inputs made from one recording, and commands timed whole."""

import argparse
import functools
import math
import os
import shutil
import subprocess
import sys
from contextlib import chdir, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
from scipy.signal import resample_poly

from plca_cli.dsp.blocks import regrouped
from plca_cli.io.audio.reader import AudioFile, AudioInfo
from plca_cli.io.audio.writer import StemWriter
from plca_cli.io.disk import sync
from plca_cli.native import loader

HERE = Path(__file__).resolve().parent
PLCA = (sys.executable, "-m", "plca_cli")
RECIPE = (sys.executable, HERE / "recipe.py")
SCRIPTS = (sys.executable, HERE / "scripts.py")
STEADY_SECONDS, MOST_RUNS = 2, 5

# A child starts with its parent's peak memory on record, so a small process does the measuring.
MEASURE = """
import os, subprocess, sys, time
started = time.perf_counter()
_, status, usage = os.wait4(subprocess.Popen(sys.argv[2:]).pid, 0)
open(sys.argv[1], "w").write(f"{time.perf_counter() - started} {usage.ru_maxrss} {usage.ru_utime + usage.ru_stime}")
sys.exit(os.waitstatus_to_exitcode(status))
"""


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    cpu_seconds: float


def measure(*command, repeats=1, keep=False, stdin=None, env=None):
    """The fastest of some runs. Results belong under `out`, which is removed after each unless `keep`."""
    costs = []
    for _ in range(repeats):
        Path("out").mkdir(exist_ok=True)
        with Path(stdin or os.devnull).open("rb") as source, Path("out/stdout").open("wb") as sink:
            line = [sys.executable, "-S", "-c", MEASURE, "cost", *map(str, command)]
            run = subprocess.run(line, stdin=source, stdout=sink, stderr=subprocess.PIPE, env=os.environ | (env or {}))
        if run.returncode:
            sys.exit(run.stderr.decode())
        seconds, peak, cpu = map(float, Path("cost").read_text().split())
        costs.append(Cost(seconds, peak / (1e6 if sys.platform == "darwin" else 1e6 / 1024), cpu))
        if not keep:
            shutil.rmtree("out")
    return min(costs)


def steady(*command, seconds=STEADY_SECONDS, **options):
    """The fastest of as many runs as fit in about so many seconds, or of one that takes longer.

    One run says little: on a virtual machine, the memory that written files take is far slower the first time.
    """
    costs = [measure(*command, **options)]
    while len(costs) < MOST_RUNS and sum(cost.seconds for cost in costs) < seconds:
        costs.append(measure(*command, **options))
    return min(costs)


def floor(name, stems):
    """Starting Python, decoding the input, and writing so many stems' bytes."""
    return steady(*SCRIPTS, "floor", name, stems)


class Material:
    """A recording, from which inputs of any length, rate and layout are made by looping and resampling it."""

    def __init__(self, path):
        recording = AudioFile(path)
        self.audio, self.rate = np.concatenate(list(recording.blocks())), recording.info.rate
        self.samples = functools.lru_cache(2)(self._samples)

    def _samples(self, rate, channels):
        divisor = math.gcd(rate, self.rate)
        audio = resample_poly(self.audio, rate // divisor, self.rate // divisor)
        columns = [np.roll(audio[:, n % audio.shape[1]], 999 * (n // 2)) for n in range(channels)]
        return (0.7 * np.stack(columns, 1) / np.abs(audio).max()).astype(np.float32)

    def write(self, name, seconds, rate=44100, channels=2, start=0.0):
        """`start` is a share of the recording's length. The name's suffix chooses WAV, MP3 or M4A."""
        audio = self.samples(rate, channels)
        audio, wanted = np.roll(audio, -round(start * len(audio)), 0), round(seconds * rate)
        blocks = (audio[: wanted - done] for done in range(0, wanted, len(audio)))
        format = Path(name).suffix[1:]
        bits = "16" if format == "wav" else None
        with StemWriter(Path(name), AudioInfo(rate, channels, wanted), format, bits) as file:
            for block in regrouped(blocks, rate):
                file.write(block)
        sync([Path(name)], math.inf)  # or the system would, during some measurement
        return name


@contextmanager
def workshop(description, parts):
    """Parse `AUDIO [PART...]`, and work in an empty folder with the kernels compiled."""
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("audio", type=Path)
    parser.add_argument("parts", nargs="*", default=list(parts), help=f"any of: {', '.join(parts)}")
    arguments = parser.parse_args()
    material = Material(arguments.audio)
    for module in (Path(loader.__file__).parent / "kernels").glob("[!_]*.py"):
        if "@exported" in module.read_text():
            loader.load(module.stem)
    with TemporaryDirectory(prefix="plca-benchmark-") as folder, chdir(folder):
        yield material, arguments.parts
