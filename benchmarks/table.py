"""Every command on short, long, narrow and wide inputs: time, peak memory, the floor and the peer's time.

python -m benchmarks.table AUDIO [INPUT...]

The floor is starting Python, decoding the input and writing as many float samples. Peers run on the short input;
`speed.py` has them on a song.
"""

import functools
import shutil
from pathlib import Path

import mido

from .timing import HERE, PLCA, RECIPE, SCRIPTS, Material, floor, measure, steady, workshop

EXAMPLES = HERE.parent / "examples" / "audio"
CALLS = "separate", "denoise", "fit", "learn_dictionary", "decompose", "evaluate"
EVERY = (
    *("blind", "percussive", "sources", "dictionaries", "example", "guide", "score", "known", "denoise", "debleed"),
    *("during", "gain", "flac", "mp3", "report", "events", "learn-dict", "evaluate", "pipe", "batch"),
    *(f"{call}()" for call in CALLS),
)
INPUTS = {  # seconds, rate, channels, and the rows to run
    "3s-16k-mono.wav": (3, 16000, 1, EVERY),
    "3min-48k-stereo.wav": (180, 48000, 2, (*EVERY, "k=32")),
    "3min-48k-stereo.mp3": (180, 48000, 2, ("blind",)),
    "3min-48k-stereo.m4a": (180, 48000, 2, ("blind",)),
    "3min-96k-5.1.wav": (180, 96000, 6, ("blind", "dictionaries", "denoise")),
    "1h-16k-mono.wav": (3600, 16000, 1, ("blind", "dictionaries", "denoise", "events", "learn-dict")),
}
WITH_PEERS = ("3s-16k-mono.wav",)


def rows(name, seconds):
    """For each row: our command, the number of stems that it writes, and the peer's command."""
    separate, both = (*PLCA, "separate", name, "-o", "out"), ("-d", "a.npz", "-d", "b.npz")
    denoise = *PLCA, "denoise", name, "--noise", "n.wav", "-o", "out"
    table = {
        "blind": (separate, 8, (*RECIPE, name, "out", 8)),
        "percussive": ((*separate, "--percussive"), 2, (*SCRIPTS, "hpss", name)),
        "sources": ((*separate, "--sources", 4), 4, None),
        "dictionaries": ((*separate, *both), 3, (*RECIPE, name, "out", "a.wav", "b.wav")),
        "example": ((*separate, "--example", f"a=0-{seconds / 6}"), 2, None),
        "guide": ((*separate, "--guide", "labels.txt"), 3, None),
        "score": ((*PLCA, "separate", "trio.wav", "--score", "trio.mid", "--no-rest", "-o", "out"), 3, None),
        "known": ((*separate, "--known", "a=a.wav"), 2, None),
        "denoise": (denoise, 2, (*SCRIPTS, "noisereduce", name, "n.wav")),
        "debleed": ((*PLCA, "debleed", "host.wav", "guest.wav", "-o", "out"), 4, None),
        "during": ((*denoise, "--during", "1-2"), 2, None),
        "gain": ((*separate, "--gain", "component-01=off"), 1, None),
        "report": ((*separate, "--report"), 8, None),
        "events": ((*separate, "-d", "a.npz", "--events", "--no-audio"), 0, None),
        "learn-dict": ((*PLCA, "learn-dict", name, "-o", "out/x.npz"), 0, None),
        "evaluate": ((*PLCA, "evaluate", *[f"stems/{Path(name).stem}"] * 2), 0, None),
        "pipe": ((*PLCA, "separate", "-", *both, "--no-rest", "--only", "a", "-o", "-"), 1, None),
        "batch": ((*PLCA, "separate", "four", "-o", "out"), 32, None),
    }
    table |= {format: ((*separate, "-k", 2, "--format", format), 2, None) for format in ("flac", "mp3")}
    table |= {f"{call}()": ((*SCRIPTS, "api", name, call), 0, None) for call in CALLS}
    return table | {"k=32": ((*separate, "-k", 32), 32, None)}


def prepare(material, name, seconds, rate, channels, wanted):
    material.write(name, seconds, rate, channels)
    if len(wanted) == 1:
        return
    material.write("n.wav", 2, rate, channels)
    for number, source in enumerate("ab"):
        clip = material.write(f"{source}.wav", 30, rate, channels, start=number / 2)
        measure(*PLCA, "learn-dict", clip, "-o", f"{source}.npz", "--force")
    Path("labels.txt").write_text(f"0\t{seconds * 0.6}\ta\n{seconds * 0.3}\t{seconds * 0.9}\tb\n")
    if "score" in wanted:
        write_trio(seconds, rate, channels)
    if "debleed" in wanted:
        for speaker in "host", "guest":
            Material(EXAMPLES / f"{speaker}.flac").write(f"{speaker}.wav", seconds, rate, channels)
    if "evaluate" in wanted:
        measure(*PLCA, "separate", name, "-k", 2, "-o", "stems")
    if "batch" in wanted:
        shutil.rmtree("four", ignore_errors=True)
        Path("four").mkdir()
        for number in range(4):
            Path(f"four/{number}.wav").hardlink_to(name)


def write_trio(seconds, rate, channels):
    """The example and its score, played as often as fits, and at least once."""
    trio, score = Material(EXAMPLES / "trio.flac"), mido.MidiFile(EXAMPLES / "trio.mid")
    length = len(trio.audio) / trio.rate
    times, ticks = max(1, round(seconds / length)), max(sum(one.time for one in track) for track in score.tracks)
    trio.write("trio.wav", times * length, rate, channels)
    for track in score.tracks:
        track[:] = [*track, mido.MetaMessage("end_of_track", time=ticks - sum(one.time for one in track))] * times
    score.save("trio.mid")


if __name__ == "__main__":
    with workshop(__doc__, INPUTS) as (material, names):
        print("| Input | Row | Time, s | CPU, s | Memory, MB | Floor, s | Peer, s |\n|---|---|--:|--:|--:|--:|--:|")
        for name in names:
            seconds, *_, wanted = INPUTS[name]
            prepare(material, name, *INPUTS[name])
            floor_of = functools.cache(functools.partial(floor, name))
            for row in wanted:
                command, stems, peer = rows(name, seconds)[row]
                ours, least = steady(*command, stdin=name), floor_of(stems).seconds
                theirs = f"{measure(*peer).seconds:.2f}" if peer and name in WITH_PEERS else ""
                costs = f"{ours.seconds:.2f} | {ours.cpu_seconds:.2f} | {ours.megabytes:.0f}"
                print(f"| {name} | {row} | {costs} | {least:.2f} | {theirs} |", flush=True)
