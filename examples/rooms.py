"""The examples that are other examples heard in a room: python examples/rooms.py [FOLDER]"""

import sys
from pathlib import Path

import numpy as np
import soundfile
from scipy.signal import fftconvolve, resample_poly

RATE = 16_000
FULL_SCALE = 32768


def heard(sound: np.ndarray, metres: float, rng: np.random.Generator) -> np.ndarray:
    """At this distance, in a room that rings for 0.3 s and is as loud as the direct sound at 1 m."""
    seconds = np.arange(int(0.3 * RATE)) / RATE
    response = rng.standard_normal(len(seconds)) * 1000 ** (-seconds / 0.3) * (seconds > metres / 343 + 0.002)
    response /= np.linalg.norm(response)
    response[round(metres / 343 * RATE)] = 1 / metres
    return fftconvolve(sound, response)[: len(sound)]


def write_mix(path: Path, stems: dict[str, np.ndarray], *, with_stems: bool = True) -> None:
    rounded = {name: np.round(stem * FULL_SCALE).astype(np.int16) for name, stem in stems.items()}
    soundfile.write(path, sum(rounded.values()), RATE, compression_level=1.0)
    for name, stem in rounded.items() if with_stems else ():
        (folder := path.with_name(f"{path.stem}-stems")).mkdir(exist_ok=True)
        soundfile.write(folder / f"{name}.flac", stem, RATE, compression_level=1.0)


def make_podcast(folder: Path, rng: np.random.Generator) -> None:
    """The guest has a recorder of her own, which starts 1.25 s late, at less gain and 60 ppm fast."""
    seconds = np.arange(14 * RATE) / RATE
    turns = {"low": [(1.5, 5.5), (10, 14)], "high": [(4.5, 11.5)]}
    voices = []
    for name, stretches in turns.items():
        gate = sum(np.clip(20 * np.minimum(seconds - start, end - seconds), 0, 1) for start, end in stretches)
        voices.append(soundfile.read(folder / "train" / f"{name}.ogg")[0][: len(seconds)] * gate)
    for name, (own, other), gain in ("host", voices, 0.2), ("guest", voices[::-1], 0.1):
        clean, bleed = (
            gain * heard(own, 0.25, rng) + 1e-4 * rng.standard_normal(len(own)),
            gain * heard(other, 1.2, rng),
        )
        if name == "guest":
            times, fine = 1.25 + seconds[: 12 * RATE] / (1 + 60e-6), np.arange(32 * len(seconds)) / (32 * RATE)
            clean, bleed = (np.interp(times, fine, resample_poly(part, 32, 1)) for part in (clean, bleed))
        write_mix(folder / f"{name}.flac", {"clean": clean, "bleed": bleed}, with_stems=name == "host")


def make_voiceover(folder: Path, rng: np.random.Generator) -> None:
    """From its fifth second on, the song plays for 9 s through a loudspeaker, and is turned down for the voice."""
    voice = soundfile.read(folder / "interview-stems" / "clean.flac")[0]
    song, rate = soundfile.read(folder / "song.wav")
    played = np.pad(resample_poly(song.mean(axis=1), RATE, rate)[5 * RATE : 14 * RATE], (0, 3 * RATE))
    fader = np.interp(np.arange(len(voice)) / RATE, [1.5, 2.2, 8, 9], [1, 0.5, 0.5, 0])
    write_mix(folder / "voiceover.flac", {"song": heard(played * fader, 1, rng), "rest": voice})


def siren(seconds: float, hz: float, period: float, rng: np.random.Generator) -> np.ndarray:
    """It wails about this pitch, and passes in the street."""
    time = np.arange(round(seconds * RATE)) / RATE
    phase = 2 * np.pi * np.cumsum(hz * 1.3 ** np.sin(2 * np.pi * time / period)) / RATE
    wail = sum(level * np.sin(number * phase) for number, level in enumerate([1, 0.2, 0.35, 0.1], 1))
    return 0.05 * heard(wail * np.sin(np.pi * time / seconds) ** 0.5, 1, rng)


def make_take(folder: Path, rng: np.random.Generator) -> None:
    """The interview in a quieter room, with a siren from 4 to 8 s; and another siren alone."""
    voice, room = (soundfile.read(folder / "interview-stems" / f"{name}.flac")[0] for name in ("clean", "noise"))
    passing = np.pad(siren(4, 950, 2.6, rng), 4 * RATE)
    write_mix(folder / "take.flac", {"clean": voice + room / 5, "noise": passing})
    (folder / "take-labels.txt").write_text("4.000\t8.000\tsiren\n")
    write_mix(folder / "siren.flac", {"noise": siren(4, 920, 2.2, rng)}, with_stems=False)


def make_rooms(folder: Path, rng: np.random.Generator) -> None:
    make_podcast(folder, rng)
    make_voiceover(folder, rng)
    make_take(folder, rng)


if __name__ == "__main__":
    make_rooms(Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent / "audio", np.random.default_rng(5))
