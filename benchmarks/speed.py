"""The headline ratios, each beside its peer or its floor in the same run. Use a quiet machine.

python -m benchmarks.speed AUDIO [PART...]
"""

import importlib.util
import sys
import time
import warnings
from pathlib import Path

import numpy as np
from scipy.special import kl_div
from sklearn.decomposition import NMF

from plca_cli import decompose

from . import recipe
from .timing import PLCA, RECIPE, SCRIPTS, floor, measure, steady, workshop

SONG_SECONDS = 190
RECIPES_WINDOW = ("--window", 46.44, "--hop", 11.61)


def show(name, ours, theirs, peer, unit="s", note=""):
    print(f"| {name} | {ours:.2f} {unit} | {peer}: {theirs:.2f} {unit} | {theirs / ours:.1f}x{note} |", flush=True)


def show_floor(name, ours, song, stems):
    least = floor(song, stems).seconds
    print(f"| {name} | {ours:.2f} s | floor: {least:.2f} s | {ours / least:.1f} times the floor |", flush=True)


def plca(*arguments, **options):
    return steady(*PLCA, *arguments, seconds=3, **options).seconds


def separate(*arguments):
    return plca("separate", *arguments, "-o", "out/stems")


def learned(material):
    """Two clips of 30 s, the options that name their dictionaries, and the time that learning them takes."""
    clips = [material.write(f"{name}.wav", 30, start=number / 2) for number, name in enumerate("ab")]
    options = [f"-d{clip}.npz" for clip in clips]
    return clips, options, sum(plca("learn-dict", clip, "-o", f"{clip}.npz", "--force") for clip in clips)


def command(material):
    clip, song = material.write("clip.wav", 3, start=0.3), material.write("song.wav", SONG_SECONDS)
    show("`separate -k 8`, 3 s", separate(clip), measure(*RECIPE, clip, "out", 8, repeats=2).seconds, "recipe")
    peer, ours = measure(*RECIPE, song, "out", 8).seconds, separate(song)
    show(f"`separate -k 8`, {SONG_SECONDS} s", ours, peer, "recipe")
    show_floor("the same", ours, song, 8)
    show("the same, with the recipe's window and hop", separate(song, *RECIPES_WINDOW), peer, "recipe")
    print(f"| `--report` on that song | {separate(song, '--report') - ours:.2f} s more | | |")
    noise = material.write("noise.wav", 4)
    show_floor("`denoise` on that song", plca("denoise", song, "--noise", noise, "-o", "out/stems"), song, 2)


def start(material):
    clip = material.write("clip.wav", 3)
    bare, helped = (measure(*line, repeats=10).seconds for line in ((sys.executable, "-c", "pass"), (*PLCA, "--help")))
    print(f"| `plca --help` | {helped - bare:.3f} s more than bare Python | | |")
    empty = {"NUMBA_CACHE_DIR": "out/cache", "XDG_CACHE_HOME": str(Path("out/cache").absolute())}
    cold = measure(*PLCA, "separate", clip, "-o", "out/stems", env=empty).seconds
    print(f"| first run after install | {cold - separate(clip):.1f} s more than a warm one | | |")


def dictionaries(material):
    song, clip = material.write("song.wav", 180), material.write("clip.wav", 3, start=0.3)
    clips, both, learning = learned(material)
    ours, peer = separate(song, *both), measure(*RECIPE, song, "out", *clips).seconds
    show("two `learn-dict` on 30 s, and `separate -d -d` on 180 s", learning + ours, peer, "recipe")
    show_floor("that `separate -d -d` alone", ours, song, 3)
    show_floor("the same on 3 s", separate(clip, *both), clip, 3)


def pipe(material):
    song, one = material.write("song.wav", 180), (*learned(material)[1], "--no-rest", "--only", "a.wav")
    piped = steady("sh", "-c", 'cat | "$@"', "sh", *PLCA, "separate", "-", *one, "-o", "-", stdin=song, seconds=3)
    show(
        "a live pipe, `-d -d --no-rest`, 180 s",
        piped.seconds,
        plca("separate", song, *one, "-o", "out/a.wav"),
        "a file",
    )


def denoise(material):
    talk, noise = material.write("talk.wav", 600, 48000, 1), material.write("noise.wav", 4, 48000, 1)
    ours = plca("denoise", talk, "--noise", noise, "-o", "out/stems")
    peer = measure(*SCRIPTS, "noisereduce", talk, noise).seconds
    show("`denoise`, 10 minutes of 48 kHz mono", ours, peer, "noisereduce")


def fit(material):
    V = recipe.magnitude(material.samples(44100, 2), 2048)
    for k in 8, 32, 128:
        model = NMF(k, **recipe.KL)
        peer, ours = timed(model.fit, V), min(timed(decompose, V.T, k) for _ in range(3))
        spectra, activations, _ = decompose(V.T, k)
        divergence = kl_div(V, (spectra @ activations * V.sum(1)).T).sum(dtype=float)
        note = f", KL divergence {divergence / (model.reconstruction_err_**2 / 2) - 1:+.1%}"
        show(f"`decompose`, {len(V):,} frames, k = {k}", ours, peer, "scikit-learn", note=note)


def iteration(material):
    V = np.resize(recipe.magnitude(material.samples(44100, 2), 2048), (20672, 1025))
    peers = {"scikit-learn": _sklearn} | ({"torchnmf": _torchnmf} if importlib.util.find_spec("torchnmf") else {})
    for k in 8, 32, 128:
        ours = per_iteration(lambda V, k, n: decompose(V.T, k, solver="em", iterations=n), V, k, 20)
        theirs = {name: per_iteration(peer, V, k, 8) for name, peer in peers.items()}
        fastest = min(theirs, key=theirs.get)
        show(f"one `em` iteration, 20,672 frames, k = {k}", ours, theirs[fastest], fastest, "ms")


def _sklearn(V, k, iterations):
    NMF(k, **recipe.KL | {"init": "random", "max_iter": iterations, "tol": 0}).fit(V)


def _torchnmf(V, k, iterations):
    import torch
    from torchnmf.plca import PLCA

    PLCA(V.shape, k).fit(torch.from_numpy(V), tol=-1, max_iter=iterations)


def per_iteration(run, V, k, count):
    """In ms, from the difference between a long and a short run, so that setting up does not count."""
    long, short = (min(timed(run, V, k, iterations) for _ in range(2)) for iterations in (count + 1, 1))
    return 1000 * (long - short) / count


def timed(function, *arguments):
    time.sleep(0.3)  # for the last library's threads to stop spinning
    started = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - started


PARTS = {part.__name__: part for part in (command, start, dictionaries, pipe, denoise, fit, iteration)}

if __name__ == "__main__":
    warnings.filterwarnings("ignore", module="sklearn")
    with workshop(__doc__, PARTS) as (material, parts):
        print("| Measure | plca | Peer | Ratio |\n|---|---|---|---|")
        for name in parts:
            PARTS[name](material)
