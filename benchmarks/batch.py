"""Batch throughput and memory, as ratios measured in one run.

    python -m benchmarks.batch AUDIO

Clips are cut from AUDIO. Every time is wall time, so use a quiet machine; `taskset -c 0,1` makes it a two-core one.
The commands are timed whole, start-up included. The recipe is timed warm, without its imports.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import time
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import psutil
import soundfile as sf
from distributed import Client

from benchmarks import recipe
from plca_cli.native import loader, threads

K = 8
CLIP_SECONDS = 5
TINY_SECONDS = 0.1  # for the memory run, which is about the number of inputs
SEPARATE = (sys.executable, "-m", "plca_cli", "separate", "-k", str(K))
LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("audio", type=Path)
    parser.add_argument("--clips", type=int, default=200)
    parser.add_argument("--recipe-clips", type=int, default=20, help="how many of them the recipe loops over")
    parser.add_argument("--dask-seconds", type=float, default=60, help="how long the batch for Dask takes locally")
    parser.add_argument("--inputs", type=int, default=10_000, help="for the memory run")
    options = parser.parse_args()

    warnings.filterwarnings("ignore", module="sklearn")  # the recipe stops before it converges
    loader.load()
    audio, rate = sf.read(options.audio, dtype="float32", always_2d=True)
    cores = threads.available()
    print(f"{options.clips} clips of {CLIP_SECONDS} s, {audio.shape[1]} channels, {rate} Hz, -k {K}, {cores} cores")
    with TemporaryDirectory(prefix="plca-benchmark-") as name:
        work = Path(name)
        clips = cut(audio, rate, CLIP_SECONDS, options.clips, work / "clips")
        subset = clips[:: max(1, len(clips) // options.recipe_clips)][: options.recipe_clips]
        peer = len(subset) / time_recipe(subset, work / "recipe")
        ours = len(clips) / time_plca(work / "clips")
        serial = len(clips) / time_plca(work / "clips", "-j", "1", "--threads", "1")
        speeds = f"{ours:.2f} clips/s against"
        show("Throughput / recipe's", ours / peer, "at least 10", f"{speeds} {peer:.2f}, over {len(subset)} clips")
        show("Throughput / one thread's", ours / serial, "at least 1.7 on two cores", f"{speeds} {serial:.2f}")

        count = max(2, round(ours * options.dask_seconds))
        repeated = repeat(clips, count, work / "repeated")
        local = time_plca(repeated)
        with loopback_cluster(cores, work) as address:
            remote = time_plca(repeated, "--scheduler", address)
        show("Dask's time / local", remote / local, "at most 1.2", f"{remote:.1f} s against {local:.1f}, {count} clips")

        tiny = cut(audio, rate, TINY_SECONDS, 100, work / "tiny")
        few = max(parent_megabytes(work / "tiny"))
        many = parent_megabytes(repeat(tiny, options.inputs, work / "many"))
        detail = f"{many[0]:.1f} to {max(many):.1f} MB over {options.inputs:,} inputs; {few:.1f} MB for {len(tiny)}"
        show("Parent's peak memory / its start", max(many) / many[0], "about 1", detail)


def show(measure: str, ratio: float, target: str, detail: str) -> None:
    print(f"{measure:33} {ratio:6.2f}  (target: {target})  {detail}", flush=True)


def cut(audio: np.ndarray, rate: int, seconds: float, count: int, folder: Path) -> list[Path]:
    """16-bit clips that start at even steps through the audio."""
    length = round(seconds * rate)
    if len(audio) < length:
        sys.exit(f"AUDIO must last at least {seconds} s")
    folder.mkdir()
    clips = [folder / f"{number:05}.wav" for number in range(count)]
    for clip, start in zip(clips, np.linspace(0, len(audio) - length, count, dtype=int), strict=True):
        sf.write(clip, audio[start : start + length], rate)
    return clips


def repeat(clips: list[Path], count: int, folder: Path) -> Path:
    folder.mkdir()
    for number in range(count):
        (folder / f"{number:05}.wav").hardlink_to(clips[number % len(clips)])
    return folder


def time_recipe(clips: list[Path], folder: Path) -> float:
    def separate(clip: Path) -> None:
        mix, rate = sf.read(clip, dtype="float32", always_2d=True)
        for number, stem in enumerate(recipe.blind(mix, K)):
            sf.write(folder / f"{clip.stem}-{number}.wav", stem, rate, subtype="FLOAT")

    folder.mkdir()
    separate(clips[0])
    started = time.perf_counter()
    for clip in clips:
        separate(clip)
    return time.perf_counter() - started


def time_plca(inputs: Path, *options: str) -> float:
    output = inputs.with_name("results")
    os.sync()  # so that no run pays for the writing of the one before
    started = time.perf_counter()
    subprocess.run([*SEPARATE, str(inputs), "-o", str(output), "-q", *options], check=True)
    seconds = time.perf_counter() - started
    shutil.rmtree(output)
    return seconds


def parent_megabytes(inputs: Path) -> list[float]:
    """The resident memory of the command's own process, as each input ends."""
    output = inputs.with_name("results")
    command = [*SEPARATE, str(inputs), "-o", str(output), "--json", "-q", "--no-audio"]
    with psutil.Popen(command, stdout=subprocess.PIPE) as batch:
        sizes = [batch.memory_info().rss / 1e6 for _ in batch.stdout]
    if batch.returncode:
        sys.exit("the batch failed")
    shutil.rmtree(output)
    return sizes


@contextmanager
def loopback_cluster(workers: int, folder: Path) -> Iterator[str]:
    """The address of a scheduler with this many one-thread workers, which are up but have yet to import plca."""
    with ExitStack() as cleanup:

        def start(*arguments: str) -> subprocess.Popen[bytes]:
            command = [sys.executable, "-m", "dask", *arguments, *LOOPBACK]
            process = cleanup.enter_context(subprocess.Popen(command, stderr=subprocess.DEVNULL))
            cleanup.callback(process.terminate)
            return process

        file = folder / "scheduler.json"
        scheduler = start("scheduler", "--port", "0", "--scheduler-file", str(file))
        while not (file.exists() and file.read_text().endswith("}")):
            if scheduler.poll() is not None:
                sys.exit("the Dask scheduler did not start")
            time.sleep(0.1)
        address = json.loads(file.read_text())["address"]
        start("worker", address, "--nworkers", str(workers), "--nthreads", "1", "--local-directory", str(folder))
        with Client(address) as client:
            client.wait_for_workers(workers, timeout=120)
        yield address


if __name__ == "__main__":
    main()
