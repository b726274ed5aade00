"""Every command on short, long, narrow and wide inputs: time, peak memory, the peer's time and the floor.

python -m benchmarks.table AUDIO [INPUT...]

The floor is starting Python, decoding the input and writing as many bytes. Peers sit out the hour, which they would
need many gigabytes for.
"""

import shutil
from pathlib import Path

from .timing import PLCA, RECIPE, SCRIPTS, measure, workshop

EVERY = (
    *("blind", "dictionaries", "example", "guide", "denoise", "percussive", "sources", "report", "events"),
    *("learn-dict", "evaluate", "pipe", "batch", "separate()", "denoise()", "learn_dictionary()"),
)
INPUTS = {  # seconds, rate, channels, and the rows to run
    "3s-16k-mono.wav": (3, 16000, 1, EVERY),
    "3min-48k-stereo.wav": (180, 48000, 2, (*EVERY, "k=2", "k=32", "k=128")),
    "3min-48k-stereo.mp3": (180, 48000, 2, ("blind",)),
    "3min-48k-stereo.m4a": (180, 48000, 2, ("blind",)),
    "3min-96k-5.1.wav": (180, 96000, 6, ("blind", "dictionaries", "denoise")),
    "1h-16k-mono.wav": (3600, 16000, 1, ("blind", "dictionaries", "denoise", "report", "events", "learn-dict")),
}
WITH_PEERS = ("3s-16k-mono.wav", "3min-48k-stereo.wav")


def rows(name, seconds):
    """For each row: our command, the number of stems that it writes, and the peer's command."""
    separate, both = (*PLCA, "separate", name, "-o", "out"), ("-d", "a.npz", "-d", "b.npz")
    table = {
        "blind": (separate, 8, (*RECIPE, name, "out", 8)),
        "dictionaries": ((*separate, *both), 3, (*RECIPE, name, "out", "a.wav", "b.wav")),
        "example": ((*separate, "--example", f"a=0-{seconds / 6}"), 2, None),
        "guide": ((*separate, "--guide", "labels.txt"), 3, None),
        "denoise": (
            (*PLCA, "denoise", name, "--noise", "n.wav", "-o", "out"),
            2,
            (*SCRIPTS, "noisereduce", name, "n.wav"),
        ),
        "percussive": ((*separate, "--percussive"), 2, (*SCRIPTS, "hpss", name)),
        "sources": ((*separate, "--sources", 4), 4, None),
        "report": ((*separate, "--report"), 8, None),
        "events": ((*separate, "-d", "a.npz", "--events", "--no-audio"), 0, None),
        "learn-dict": ((*PLCA, "learn-dict", name, "-o", "out/x.npz"), 0, None),
        "evaluate": ((*PLCA, "evaluate", *[f"stems/{Path(name).stem}"] * 2), 0, None),
        "pipe": ((*PLCA, "separate", "-", *both, "--no-rest", "--only", "a", "-o", "-"), 1, None),
        "batch": ((*PLCA, "separate", "four", "-o", "out"), 32, None),
    }
    table |= {
        f"{call}()": ((*SCRIPTS, "api", name, call), 0, None) for call in ("separate", "denoise", "learn_dictionary")
    }
    return table | {f"k={k}": ((*separate, "-k", k), k, None) for k in (2, 32, 128)}


def prepare(material, name, seconds, rate, channels, wanted):
    material.write(name, seconds, rate, channels)
    material.write("n.wav", 2, rate, channels)
    for number, source in enumerate("ab"):
        clip = material.write(f"{source}.wav", 30, rate, channels, start=number / 2)
        measure(*PLCA, "learn-dict", clip, "-o", f"{source}.npz", "--force")
    Path("labels.txt").write_text(f"0\t{seconds * 0.6}\ta\n{seconds * 0.3}\t{seconds * 0.9}\tb\n")
    if "evaluate" in wanted:
        measure(*PLCA, "separate", name, "-k", 2, "-o", "stems")
    if "batch" in wanted:
        shutil.rmtree("four", ignore_errors=True)
        Path("four").mkdir()
        for number in range(4):
            shutil.copy(name, f"four/{number}.wav")


if __name__ == "__main__":
    with workshop(__doc__, INPUTS) as (material, names):
        print("| Input | Row | Time, s | Memory, MB | Peer, s | Floor, s |\n|---|---|--:|--:|--:|--:|")
        for name in names:
            seconds, *_, wanted = INPUTS[name]
            prepare(material, name, *INPUTS[name])
            for row in wanted:
                command, stems, peer = rows(name, seconds)[row]
                ours, floor = measure(*command, stdin=name), measure(*SCRIPTS, "floor", name, stems)
                theirs = f"{measure(*peer).seconds:.2f}" if peer and name in WITH_PEERS else ""
                print(
                    f"| {name} | {row} | {ours.seconds:.2f} | {ours.megabytes:.0f} | {theirs} | {floor.seconds:.2f} |",
                    flush=True,
                )
