"""The example tune, practice pieces for the same instruments and a drum loop, played by FluidSynth."""

import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

import mido
import numpy as np
import soundfile

RATE = 44100
SOUND_FONT = Path("/usr/share/sounds/sf2/FluidR3_GM.sf2")
TICKS_PER_BEAT = 480  # at MIDI's default tempo, so a beat lasts half a second and a bar two
SEMITONES = {"C": 0, "D": 2, "E": 4, "F": 5, "G": 7, "A": 9, "B": 11}
DRUM_KEYS = {"kick": 36, "snare": 38, "hat": 42, "open": 46, "low": 45, "high": 48, "crash": 49}


class Instrument(NamedTuple):
    program: int  # General MIDI, counted from 0
    pan: float  # 0 is left, 1 right
    velocity: int
    channel: int = 0


BAND = {
    "drums": Instrument(program=0, pan=0.5, velocity=100, channel=9),
    "bass": Instrument(program=33, pan=0.5, velocity=96),
    "piano": Instrument(program=0, pan=0.22, velocity=84),
    "flute": Instrument(program=73, pan=0.75, velocity=90),
}

# A score is a row of PITCH:BEATS. "+" joins a chord, "-" is a rest, "|" is a bar line, and BEATS defaults to a half.
GROOVE = "hat snare+hat hat kick+hat kick+hat snare+hat hat |"
SONG = {
    "drums": f"""-:8 | kick+crash {GROOVE} kick+hat {GROOVE} kick+hat {GROOVE}
        kick+hat hat snare+hat hat kick+hat snare:.25 snare:.25 high low | kick+open {GROOVE} kick+crash:3 |""",
    "bass": """-:8 | A1:1.5 A1 E2:1 A2 G2 | F2:1.5 F2 C2:1 F2 D2 | C2:1.5 C2 G2:1 E2 C2 | G1:1.5 G1 D2:1 G2 B1 |
        F2:1.5 F2 E2:1 E2 G#1 | A1:3 |""",
    "piano": """-:12 | A3+C4+F4:1.5 A3+C4+F4:1.5 A3+C4+F4:1 | G3+C4+E4:1 G4 C5 E4+C5:1 G4 E4 |
        G3+B3+D4:1 G4 B4 D4+B4:1 G4 D4 | A3+C4+F4:1.5 A3+C4+F4 G#3+B3+E4:2 | A3+C4+E4+A4:3 |""",
    "flute": """A4 C5 E5:1 A5:1 G5 E5 | F5 E5 D5 B4 E5:1.5 - | A5:1.5 B5 C6:1 B5 A5 | F5:1 A5 G5 F5 D5 E5 - |
        -:4 | -:2 B4 D5 G5:1 | A5:1 F5 D5 E5:1 G#5:1 | A5:3 |""",
}


def scale(notes: str, beats: float) -> str:
    return " ".join(f"{note}:{beats}" for note in notes.split()) + " "


PRACTICE = {
    "drums": """kick+hat:1 snare kick hat kick snare+hat open |
        kick hat:.25 hat:.25 snare:1 hat kick snare:.75 kick:.25 |
        high high low low snare:.25 snare:.25 kick open:1 | crash:2 kick:1 snare:1 |
        kick+open hat kick+snare hat kick+hat hat snare:.25 high:.25 low |
        kick:1 hat kick snare:1 open hat | kick:.75 snare:.75 kick hat hat snare:1 |
        low:1 high:1 kick+low snare open:1 |
        kick+hat:.75 kick:.25 snare+hat:1 hat kick snare snare | kick+crash:4 |""",
    "bass": scale("G1 G#1 A1 B1 C2 D2 E2 F2 G2 A2 B2 C3", 1.5)
    + scale("A2 F2 D2 B1 G2 E2 C2 A1 F2 D2 B1 G1 E2 B1 G#1 E2 C2 G2 D2 A2", 0.75)
    + scale("F2 C2 G1", 2),
    "piano": scale("G3 G#3 A3 B3 C4 D4 E4 F4 G4 A4 B4 C5 D5", 1)
    + scale("C5 A4 F4 D4 B4 G4 E4 C4 A4 F4 D4 B3 G4 E4 C4 A3", 0.5)
    + scale("A3+D4+F4 B3+E4+G4 C4+F4+A4 E4+G4+C5 D4+F4+B4 B3+D4+G4 G#3+D4+E4 G3+E4+A4 C4+E4+G4", 2),
    "flute": scale("G4 A4 B4 C5 D5 E5 F5 G5 G#5 A5 B5 C6 D6", 1.5)
    + scale("C6 A5 B5 G5 A5 F5 G5 E5 F5 D5 E5 C5 D5 B4 C5 A4", 0.5)
    + scale("D5 F5 B5 G#5 E5 C5 G5 A4", 1.4),
}

LOOP = {
    "kick": "kick:1.5 kick:1 kick:1.5 | kick:.75 kick:1.25 kick:1.5 kick |",
    "snare": "-:1 snare:2 snare:1 | -:1 snare:1.75 snare:.25 snare:1 |",
    "hat": 16 * "hat ",
}


def midi_key(pitch: str) -> int:
    if pitch in DRUM_KEYS:
        return DRUM_KEYS[pitch]
    return 12 * (int(pitch[-1]) + 1) + SEMITONES[pitch[0]] + pitch.count("#")


def sequence(score: str, instrument: Instrument, rng: np.random.Generator) -> mido.MidiFile:
    """`score` as MIDI, each note struck a little harder or softer than the last, as a player would."""
    track = mido.MidiTrack()

    def send(kind: str, **values: int) -> None:
        track.append(mido.Message(kind, channel=instrument.channel, **values))

    send("program_change", program=instrument.program)
    for word in score.replace("|", " ").split():
        chord, _, beats = word.partition(":")
        keys = [] if chord == "-" else [midi_key(pitch) for pitch in chord.split("+")]
        for key in keys:
            send("note_on", note=key, velocity=instrument.velocity + int(rng.integers(-9, 10)))
        track.append(mido.MetaMessage("marker", time=round(float(beats or 0.5) * TICKS_PER_BEAT)))
        for key in keys:
            send("note_off", note=key)
    return mido.MidiFile(ticks_per_beat=TICKS_PER_BEAT, tracks=[track])


def play(score: str, instrument: Instrument, seconds: float, rng: np.random.Generator) -> np.ndarray:
    """`score` as exactly `seconds` of dry stereo audio, faded over its last 20 ms."""
    with tempfile.TemporaryDirectory() as folder:
        midi, wav = Path(folder, "part.mid"), Path(folder, "part.wav")
        sequence(score, instrument, rng).save(midi)
        options = f"-niq --reverb=no --chorus=no -O float -r {RATE} -o synth.dynamic-sample-loading=1".split()
        subprocess.run(["fluidsynth", *options, "-F", wav, SOUND_FONT, midi], check=True)
        audio, _ = soundfile.read(wav, frames=round(seconds * RATE), fill_value=0)
    fade = RATE // 50
    audio[-fade:] *= np.linspace(1, 0, fade)[:, None]
    angle = instrument.pan * np.pi / 2  # MIDI's own pan control hardly moves this font's stereo samples
    return audio * [np.cos(angle), np.sin(angle)]
