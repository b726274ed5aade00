"""Music made up at random and played by FluidSynth, with rubato, vibrato, faulty intonation and a room."""

import subprocess
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import mido
import numpy as np
import soundfile as sf
from scipy import signal
from scipy.interpolate import CubicSpline

from plca_cli.io.formats.midi.instruments import INSTRUMENTS
from plca_cli.models.pitch.score import NOTE, Part, Score, in_order

FONTS = [Path("/usr/share/sounds/sf2", name) for name in ("FluidR3_GM.sf2", "TimGM6mb.sf2")]
MAJOR = np.array([0, 2, 4, 5, 7, 9, 11])
NEXT_DEGREES = {0: [3, 4, 5, 1, 2], 1: [4, 4, 6], 2: [5, 3], 3: [4, 0, 1], 4: [0, 0, 5], 5: [1, 3, 4], 6: [0, 2]}
RANGES = (62, 77), (55, 70), (50, 65), (40, 57)
ENSEMBLES = {  # General MIDI programs, from the top voice down
    "winds": (73, 68, 71, 70),
    "strings": (40, 40, 41, 42),
    "brass": (56, 60, 57, 58),
    "mixed": (68, 41, 66, 42),
    "reeds": (64, 71, 69, 70),
    "choir": (52, 53, 52, 53),
}
CONTROL_SECONDS = 0.01


class Performance(NamedTuple):
    score: Score  # as written
    played: Score  # in the recording's time
    stems: list[np.ndarray]  # samples by channels
    rate: int


def harmonies(beats, random):
    """For each beat, the pitch classes of a triad and of its scale. Some phrases move to a neighbouring key."""
    home = tonic = random.integers(12)
    degree = 0
    for beat in range(beats):
        if beat % 8 == 0:
            tonic = home + random.choice([0, 0, 7, 5])
        scale = (tonic + MAJOR) % 12
        yield scale[(degree + np.array([0, 2, 4])) % 7], scale
        degree = random.choice(NEXT_DEGREES[degree])


def among(classes, low, high):
    return np.array([key for key in range(low, high + 1) if key % 12 in classes])


def chorale(programs, seconds, random, beat=0.6):
    """Four voices in block chords, with passing notes and a long chord at the end of each phrase."""
    notes, keys, now = [], [sum(limits) // 2 for limits in RANGES], 0.0
    for number, (triad, scale) in enumerate(harmonies(int(seconds / beat * 8 / 9), random)):
        length, ceiling = beat * (2 if number % 8 == 7 else 1), 128
        for part, limits in enumerate(RANGES):
            choices = among(triad[:2] if part == 3 else triad, *limits)
            cost = abs(choices - keys[part]) + 4 * random.random(len(choices)) + 9 * (choices >= ceiling)
            cost += 3 * np.isin(choices % 12, np.array(keys[:part]) % 12)
            ceiling = keys[part] = choices[cost.argmin()]
            if length == beat and random.random() < 0.2:
                passing = random.choice(np.setdiff1d(among(scale, ceiling - 2, ceiling + 2), ceiling))
                notes += (now, now + beat / 2, ceiling, 80, part), (now + beat / 2, now + beat, passing, 80, part)
            else:
                notes.append((now, now + length, ceiling, 80, part))
        now += length
    parts = tuple(Part(f"{INSTRUMENTS[program]} {n + 1}", program) for n, program in enumerate(programs))
    return Score("chorale", parts, in_order(np.array(notes, NOTE)))


def piano_piece(seconds, random, beat=0.5):
    """A tune over broken and block chords. The hands' ranges overlap by most of an octave."""
    notes, key = [], 72
    for number, (triad, scale) in enumerate(harmonies(int(seconds / beat / 2), random)):
        now, shift = 2 * beat * number, round(4 * np.sin(number / 3))
        low = among(triad, 43 + shift, 64 + shift)
        if number % 4 == 3:
            notes += [(now, now + 2 * beat, tone, 66, 1) for tone in low[[0, 2, 4]]]
        else:
            order = low[[0, 2, -1, 3]]
            notes += [(now + n * beat / 2, now + 2 * beat, tone, 66, 1) for n, tone in enumerate(order)]
        rhythm = [[1, 1], [1, 0.5, 0.5], [0.5] * 4, [1.5, 0.5], [0.25] * 4 + [1]][random.integers(5)]
        for start, length in zip(np.cumsum([0, *rhythm]), rhythm, strict=False):
            choices = np.setdiff1d(among(scale if start % 1 else triad, 60 + shift, 79 + shift), [key, low[-1]])
            key = choices[(abs(choices - key) + 6 * random.random(len(choices))).argmin()]
            tones = [key, among(triad, key - 9, key - 3)[-1]] if length >= 1 and random.random() < 0.4 else [key]
            notes += [(now + start * beat, now + (start + length) * beat, tone, 78, 0) for tone in tones]
    return Score("piano piece", (Part("right"), Part("left")), in_order(np.array(notes, NOTE)))


def wander(times, seconds, random):
    """A smooth random curve of deviation 1, which changes about once in so many seconds."""
    knots = np.arange(-1, times.max() / seconds + 3) * seconds
    return CubicSpline(knots, random.normal(size=len(knots)))(times)


def with_rubato(score, random, slower):
    """The tempo wanders by 12%, some chords are held, and each note comes about 20 ms early or late."""
    notes, times = score.notes.copy(), np.arange(0, score.notes["end"].max() + 0.1, 0.05)
    pace = slower * np.exp(0.12 * wander(times, 2, random))
    for held in random.choice(notes["start"], 1 + int(times[-1] / 12)):
        pace[(times > held) & (times < held + 0.25)] *= 3
    warped = 0.5 + np.cumsum(pace) * 0.05
    for edge, lateness in ("start", 0), ("end", -0.03):
        notes[edge] = np.interp(notes[edge], times, warped) + random.normal(lateness, 0.02, len(notes))
    notes["end"] = np.maximum(notes["end"], notes["start"] + 0.05)
    notes["velocity"] += random.integers(-10, 11, len(notes))
    return replace(score, notes=in_order(notes))


def expression(notes, program, cents, random):
    """Timed messages. But for a piano, each note is 7 cents out, drifts and swells, and may have vibrato."""
    times = np.arange(0, notes["end"].max() + 1, CONTROL_SECONDS)
    bend, level = np.full(len(times), float(cents)), np.full(len(times), 100.0)
    if program >= 8:
        note = (np.searchsorted(notes["start"], times + CONTROL_SECONDS) - 1).clip(0)
        depth = {40: 14, 41: 12, 42: 10, 52: 30, 53: 30, 64: 6, 73: 6}.get(program, 0)
        cycles = np.cumsum(5.5 + 0.4 * wander(times, 1, random)) * CONTROL_SECONDS
        bend += random.normal(0, 7, len(notes))[note] + 3 * wander(times, 0.3, random) + wander(times, 0.05, random)
        bend += depth * np.sin(2 * np.pi * cycles) * ((times - notes["start"][note]) / 0.3).clip(0, 1)
        level *= np.exp(0.08 * wander(times, 0.5, random))
    for time, now, loud in zip(times, bend, level.clip(0, 127), strict=True):
        yield time, mido.Message("pitchwheel", pitch=int(now / 200 * 8192))
        yield time, mido.Message("control_change", control=11, value=int(loud))


def synthesised(notes, program, font, rate, cents, random):
    """One part, dry and in mono."""
    timed = [(0, mido.Message("program_change", program=program)), *expression(notes, program, cents, random)]
    for start, end, key, velocity, _ in notes.tolist():
        again = notes["start"][(notes["key"] == key) & (notes["start"] > start)]
        timed.append((start, mido.Message("note_on", note=key, velocity=velocity)))
        timed.append((min([end, *again[:1] - 0.005]), mido.Message("note_off", note=key)))
    timed.sort(key=lambda entry: entry[0])
    ticks = np.diff([round(1000 * time) for time, _ in timed], prepend=0).tolist()
    for tick, (_, message) in zip(ticks, timed, strict=True):
        message.time = tick
    with tempfile.TemporaryDirectory() as folder:
        midi, wav = Path(folder, "part.mid"), Path(folder, "part.wav")
        mido.MidiFile(ticks_per_beat=500, tracks=[mido.MidiTrack(message for _, message in timed)]).save(midi)
        options = f"-niq --reverb=no --chorus=no -O float -r {rate} -o synth.dynamic-sample-loading=1".split()
        subprocess.run(["fluidsynth", *options, "-F", wav, font, midi], check=True, capture_output=True)
        return sf.read(wav, dtype="float32")[0][:, 0]


def in_room(dry, rate, seconds, random, wet_db=-3):
    """With reverberation that dies by 60 dB in so many seconds, and twice as fast above 3 kHz."""
    times = np.arange(round(seconds * rate)) / rate
    noise, decay = random.normal(size=len(times)) * (times > 0.008), 10 ** (-3 * times / seconds)
    low = signal.sosfilt(signal.butter(2, 3000, fs=rate, output="sos"), noise)
    wet = signal.oaconvolve(dry, low * decay + (noise - low) * decay**2)[: len(dry)]
    return (dry + wet * dry.std() / wet.std() * 10 ** (wet_db / 20)).astype(np.float32)


def perform(score, random, *, font=FONTS[0], rate=22050, room=0.0, cents=0.0, slower=1.15):
    """`room` is the reverberation time. Parts of an ensemble are brought within a few decibels of each other."""
    played = with_rubato(score, random, slower)
    length, stems = round((played.notes["end"].max() + 1) * rate), []
    for number, part in enumerate(score.parts):
        dry = synthesised(played.notes[played.notes["part"] == number], part.program, font, rate, cents, random)
        dry = np.pad(dry, (0, length))[:length]
        if part.program >= 8:
            dry *= 0.03 / dry.std() * 10 ** (random.normal(0, 2) / 20)
        stems.append((in_room(dry, rate, room, random) if room else dry)[:, None])
    return Performance(score, played, stems, rate)


def quartets(seed, seconds=20):
    """Each ensemble dry and in a room, by name."""
    for number, (name, programs) in enumerate(ENSEMBLES.items()):
        for room in 0, (0.5, 1.2, 2.2)[number % 3]:
            random = np.random.default_rng([number, room > 0, seed])
            score = chorale(programs, seconds, random, beat=random.uniform(0.4, 0.75))
            font = FONTS[number in (2, 4) if room else number in (0, 3)]
            yield f"{name}, room {room} s", perform(score, random, font=font, room=room, cents=random.uniform(-40, 40))


def pianos(seed, seconds=20):
    for number, room in enumerate((0.6, 1.2, 1.8, 0.9)):
        random = np.random.default_rng([100 + number, seed])
        yield f"piano, room {room} s", perform(piano_piece(seconds, random), random, font=FONTS[number == 3], room=room)
