"""Multitrack excerpts for fitting the blind models: real arrangements, played by samplers and recorded drums.

    python -m training.bands FOLDER PACKAGES

PACKAGES is as for `gather.py`, with `openttd-openmsx`, `simutrans-data`, `hydrogen-drumkits` and `timgm6mb-soundfont`.
It needs fluidsynth and its FluidR3 sound font. Each file in FOLDER holds one excerpt's parts, in stereo.
"""

import functools
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

import mido
import numpy as np
import soundfile as sf
from scipy import signal

from .gather import DRUM_CHANNEL
from .synthesis import Random, levelled, room, wandering

RATE, SECONDS, EXCERPTS = 44_100, 12, 168
SAMPLES, SLOT_SECONDS = RATE * SECONDS, SECONDS + 2
FONTS = Path("usr/share/sounds/sf2")
KIT = "kick", "snare", "cymbals"  # toms and hand drums count as snares
CYMBAL_KEYS = 42, 44, 46, 49, 51, 52, 53, 54, 55, 57, 59, 69, 70
PROGRAMS = {"bass": range(32, 40), "guitar": range(24, 31), "keys": [*range(24), *range(40, 80), *range(88, 96)]}


@functools.cache
def tracks(path: Path) -> dict[int, np.ndarray]:
    """Each channel's notes, as rows of start, end, key and velocity."""
    notes, sounding, now = defaultdict(list), {}, 0.0
    for message in mido.MidiFile(path, clip=True):
        now += message.time
        if message.type in ("note_on", "note_off"):
            if began := sounding.pop((message.channel, message.note), None):
                notes[message.channel].append((began[0], now, message.note, began[1]))
            if message.type == "note_on" and message.velocity:
                sounding[message.channel, message.note] = now, message.velocity
    return {channel: np.array(sorted(rows)) for channel, rows in notes.items()}


def excerpt(random: Random, path: Path) -> dict[int, np.ndarray]:
    """The busiest of a few stretches, at another tempo."""

    def stretch(start: float, pace: float) -> dict[int, np.ndarray]:
        moved = {channel: (notes - [start, start, 0, 0]) * [pace, pace, 1, 1] for channel, notes in whole.items()}
        inside = {channel: notes[(notes[:, 0] >= 0) & (notes[:, 0] < SECONDS)] for channel, notes in moved.items()}
        return {channel: notes for channel, notes in inside.items() if len(notes) > 5}

    whole = tracks(path)
    last = max(notes[-1, 0] for notes in whole.values()) - SECONDS
    return max((stretch(random.uniform(0, max(last, 1)), random.uniform(0.75, 1.25)) for _ in range(3)), key=len)


def played(random: Random, font: Path, parts: list[tuple[int, int, np.ndarray]]) -> np.ndarray:
    """Each channel, program and notes, a little out of time and tune. They take turns in one run of FluidSynth."""
    events = []
    for slot, (channel, program, notes) in enumerate(parts):
        message, at = functools.partial(mido.Message, channel=channel), slot * SLOT_SECONDS
        events += [(at, message("control_change", control=120)), (at, message("program_change", program=program))]
        bends = random.choice([100, 300, 600]) * wandering(random, 10 * SECONDS, 4 * SECONDS) * (channel == 0)
        events += [(at + step / 10, message("pitchwheel", pitch=int(bend))) for step, bend in enumerate(bends)]
        for start, end, key, velocity in notes:
            on = message("note_on", note=int(key), velocity=int(np.clip(velocity + random.normal(0, 10), 40, 127)))
            late = at + random.uniform(0.01, 0.03)
            events += [(late + start, on), (late + max(min(end, SECONDS) - 0.02, start + 0.03), on.copy(velocity=0))]
    events.append((len(parts) * SLOT_SECONDS, mido.Message("control_change", control=120)))
    events.sort(key=lambda event: event[0])
    ticks = np.diff([round(at * 960) for at, _ in events], prepend=0)
    track = mido.MidiTrack(message.copy(time=int(tick)) for tick, (_, message) in zip(ticks, events, strict=True))
    with tempfile.TemporaryDirectory() as scratch:
        score, sound = f"{scratch}/parts.mid", f"{scratch}/parts.wav"
        mido.MidiFile(tracks=[track]).save(score)
        options = f"-qni -R0 -C0 -O float -r {RATE} -o synth.dynamic-sample-loading=1".split()
        subprocess.run(["fluidsynth", *options, "-F", sound, font, score], check=True, capture_output=True)
        audio = sf.read(sound, len(parts) * SLOT_SECONDS * RATE, dtype="float32", fill_value=0)[0]
    return audio.reshape(len(parts), -1, 2)[:, :SAMPLES]


def recorded_hits(folder: Path) -> dict[str, list[np.ndarray]]:
    """Real drums, sorted into the kit by the middle of their spectrum. Neighbours are mostly takes of one drum."""
    hits = defaultdict(list)
    for path in sorted(path for path in folder.rglob("*") if path.suffix in (".wav", ".flac", ".aiff")):
        audio = sf.read(path, 2 * RATE, dtype="float32", always_2d=True)[0][:, [0, -1]]
        if len(audio) > 1000 and audio.any():
            powers = np.cumsum(np.abs(np.fft.rfft(audio[:, 0], 1 << 14)) ** 2)
            middle = np.searchsorted(powers, powers[-1] / 2) * RATE / (1 << 14)
            fade = np.linspace(4, 0, len(audio), dtype=np.float32).clip(0, 1)[:, None]
            hits[KIT[np.searchsorted([110, 2500], middle)]].append(audio * fade / np.abs(audio).max())
    return hits


def drummed(random: Random, notes: np.ndarray, hits: list[np.ndarray]) -> np.ndarray:
    audio, ring = np.zeros((SAMPLES + 3 * RATE, 2), np.float32), random.uniform(0.15, 2) * RATE
    damping = np.exp(-np.arange(2 * RATE, dtype=np.float32) / ring)[:, None]
    for key in np.unique(notes[:, 2]):
        first = random.integers(len(hits) - 1)
        takes = [hit * damping[: len(hit)] for hit in hits[first : first + random.integers(1, 3)]]
        for start, _, _, velocity in notes[notes[:, 2] == key]:
            hit, at = takes[random.integers(len(takes))], int((start + random.uniform(0.01, 0.03)) * RATE)
            audio[at : at + len(hit)] += hit * np.float32((velocity / 127) ** 1.5 * random.lognormal(0, 0.2))
    return audio[:SAMPLES]


def amplified(random: Random, audio: np.ndarray) -> np.ndarray:
    """Overdriven, and through a loudspeaker."""
    cabinet = signal.butter(2, [random.uniform(70, 200), random.uniform(2500, 6000)], "band", fs=RATE, output="sos")
    bright = signal.lfilter([1, -random.uniform(0.7, 0.98)], 1, audio.mean(1))
    driven = np.tanh(levelled(bright) * 10 ** random.uniform(0, 1.5) + 0.2) - np.tanh(0.2)
    return signal.sosfilt(cabinet, driven + 1e-9)  # in true silence the filter would slow down on denormal numbers


def band(random: Random, score: Path, hits: dict[str, list[np.ndarray]], font: Path) -> dict[str, np.ndarray]:
    channels, parts, orders = excerpt(random, score), {}, {}
    drums = channels.pop(DRUM_CHANNEL, np.zeros((0, 4)))
    is_sampled, kit = random.random() < 0.7, int(random.choice([0, 8, 16, 24, 25, 32]))
    pieces = np.where(drums[:, 2] <= 36, 0, 1 + np.isin(drums[:, 2], CYMBAL_KEYS))
    for piece in np.unique(pieces):
        if is_sampled:
            parts[KIT[piece]] = drummed(random, drums[pieces == piece], hits[KIT[piece]])
        else:
            orders[KIT[piece]] = DRUM_CHANNEL, kit, drums[pieces == piece]

    shift = [0, 0, random.integers(-4, 4), 0]
    lowest, *others = sorted((notes + shift for notes in channels.values()), key=lambda notes: notes[:, 2].mean())
    others = [others[number] for number in random.permutation(len(others))] or [lowest]
    lines = {"bass": lowest, "guitar": others[0].copy(), "keys": others[1 % len(others)], "keys 2": others[-1]}
    if is_rock := random.random() < 0.55:  # low power chords, on the bass line or on their own
        roots = (lowest if random.random() < 0.5 else others[0]).copy()
        roots[:, 2] = 40 + (roots[:, 2] - 40) % 12
        lines["guitar"] = np.concatenate([roots, roots + np.array([0, 0, 7, 0])])
    for name, notes in list(lines.items())[: 3 + (len(others) > 2)]:
        orders[name] = 0, int(random.choice(PROGRAMS[name.split()[0]])), notes
    orders["double"] = 0, int(random.choice(PROGRAMS["guitar"])), lines["guitar"]
    parts |= zip(orders, played(random, font, list(orders.values())), strict=True)

    takes = [parts["guitar"], parts.pop("double")]
    takes = [amplified(random, take) if is_rock else take.mean(1) for take in takes]
    parts["guitar"] = np.column_stack([levelled(takes[0]), levelled(takes[random.random() < 0.5])])
    if is_rock and random.random() < 0.4:
        parts["bass"] = np.tanh(levelled(parts["bass"]) * random.uniform(0.5, 3))
    return {name: in_room(random, audio) for name, audio in parts.items() if audio.any()}


def in_room(random: Random, audio: np.ndarray) -> np.ndarray:
    """Half of the time. Each channel gets its own tail."""
    if random.random() < 0.5:
        response = room(random, RATE)
        response = np.column_stack([response, response * np.r_[1, random.choice([-1, 1], len(response) - 1)]])
        audio = signal.oaconvolve(audio.astype("f4"), response.astype("f4"), axes=0)[:SAMPLES]
    return levelled(audio).astype(np.float16)


def main(folder: Path, packages: Path) -> None:
    scores = [
        path for name in ("openttd-openmsx", "simutrans-data") for path in sorted((packages / name).rglob("*.mid"))
    ]
    hits = recorded_hits(packages / "hydrogen-drumkits")
    fonts = ["/" / FONTS / "FluidR3_GM.sf2"] * 2 + [packages / "timgm6mb-soundfont" / FONTS / "TimGM6mb.sf2"]
    folder.mkdir(parents=True, exist_ok=True)
    for number in range(EXCERPTS):
        random, score = np.random.default_rng(number), scores[number % len(scores)]
        try:
            parts = band(random, score, hits, random.choice(fonts))
        except (mido.KeySignatureError, ValueError) as error:  # a damaged score, or one with drums alone
            print(f"{score.name} is left out: {error}")
            continue
        np.savez(folder / f"{number % len(scores):03}-{number // len(scores)}.npz", **parts)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
