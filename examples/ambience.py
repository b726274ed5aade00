"""What a microphone might pick up: voices from eSpeak NG, and a synthetic room, weather and animals."""

import io
import subprocess

import numpy as np
import soundfile
from scipy import signal

RATE = 16000

# eSpeak NG's voice, pitch (0 to 99) and words a minute.
VOICES = {
    "guest": ("en-us", 48, 160),
    "low": ("en-gb+m3", 28, 155),
    "high": ("en-us+f3", 68, 160),
    "rival": ("en-us+m1", 34, 160),
}


def clock(seconds: float) -> np.ndarray:
    return np.arange(round(seconds * RATE)) / RATE


def unit(audio: np.ndarray) -> np.ndarray:
    return audio / np.sqrt(np.mean(audio**2))


def place(sounds: list[np.ndarray], starts: list[float], seconds: float) -> np.ndarray:
    """A track `seconds` long with each of `sounds` at its start."""
    track = np.zeros_like(clock(seconds))
    for sound, start in zip(sounds, starts, strict=True):
        first = round(start * RATE)
        track[first : first + len(sound)] += sound
    return track


def speak(text: str, speaker: str) -> np.ndarray:
    voice, pitch, speed = VOICES[speaker]
    command = ["espeak-ng", "--stdout", "-a", "60", "-v", voice, "-p", str(pitch), "-s", str(speed), text]
    audio, rate = soundfile.read(io.BytesIO(subprocess.run(command, check=True, capture_output=True).stdout))
    return signal.resample_poly(np.trim_zeros(audio), RATE, rate)


def band_noise(seconds: float, low_hz: float, high_hz: float, rng: np.random.Generator, order: int = 1) -> np.ndarray:
    band = signal.butter(order, [low_hz, high_hz], "bandpass", fs=RATE, output="sos")
    return unit(signal.sosfilt(band, rng.standard_normal(len(clock(seconds)))))


def drift(seconds: float, period: float, rng: np.random.Generator) -> np.ndarray:
    """A smooth random curve of unit size that turns about once a `period`."""
    return unit(signal.resample(rng.standard_normal(round(seconds / period)), len(clock(seconds))))


def harmonics(pitch_hz: np.ndarray, levels: list[float]) -> np.ndarray:
    phase = 2 * np.pi * np.cumsum(pitch_hz) / RATE
    return np.sum([level * np.sin(number * phase) for number, level in enumerate(levels, 1)], axis=0)


def room(seconds: float, rng: np.random.Generator) -> np.ndarray:
    """A fan's rush and whine, mains hum, and the rumble and hiss of a room."""
    time = clock(seconds)
    rush = band_noise(seconds, 150, 1200, rng) * (1 + 0.2 * np.sin(2 * np.pi * 19 * time))
    whine = harmonics(870 + 3 * drift(seconds, 1.5, rng), [1, 0.4, 0.25])
    hum = harmonics(np.full_like(time, 50), [0.6, 1, 0.7, 0.3, 0.4, 0.15, 0.2])
    rumble = band_noise(seconds, 30, 160, rng) * (1 + 0.15 * drift(seconds, 1, rng))
    return unit(rush + 0.2 * whine + 0.55 * hum + 0.5 * rumble + 0.25 * band_noise(seconds, 1500, 7500, rng))


def weather(seconds: float, rng: np.random.Generator) -> np.ndarray:
    """Steady rain, single drops on nearby leaves, and gusts of wind."""
    rain = band_noise(seconds, 900, 5000, rng) * (1 + 0.15 * drift(seconds, 4, rng))
    wind = band_noise(seconds, 70, 420, rng, order=2) * np.exp(0.55 * drift(seconds, 2, rng))
    ring = clock(0.02)
    starts = rng.uniform(0, seconds - 0.03, round(30 * seconds)).tolist()
    drops = [
        rng.exponential() * np.sin(2 * np.pi * rng.uniform(1200, 6500) * ring) * np.exp(-ring / 0.0015) for _ in starts
    ]
    return unit(rain + 1.2 * wind + 0.5 * unit(place(drops, starts, seconds)))


def bird(rng: np.random.Generator) -> np.ndarray:
    """A rising whistle, a falling one and a trill. No two calls share their pitch, pace or length of trill."""
    pitch, pace = rng.uniform(0.96, 1.04), rng.uniform(0.88, 1.12)
    syllables = [(2700, 3500, 0.17, 0.05), (3900, 3000, 0.21, 0.06)] + rng.integers(4, 8) * [(4700, 3700, 0.045, 0.025)]
    parts = []
    for from_hz, to_hz, seconds, gap in syllables:
        time = clock(seconds * pace)
        glide = pitch * np.geomspace(from_hz, to_hz, len(time)) + 45 * np.sin(2 * np.pi * 42 * time)
        parts += [harmonics(glide, [1]) * signal.windows.tukey(len(time), 0.6), np.zeros_like(clock(gap * pace))]
    return unit(np.concatenate(parts[:-1]))


def frog(rng: np.random.Generator) -> np.ndarray:
    """Two low, rattling croaks."""
    time = clock(rng.uniform(0.24, 0.32))
    voice = harmonics(rng.uniform(190, 215) * (1 + 0.4 * time), [0.3, 0.8, 1, 0.5, 0.3, 0.5, 0.3, 0.1])
    croak = voice * np.sin(np.pi * 32 * time) ** 4 * signal.windows.tukey(len(time), 0.4)
    return unit(np.concatenate([croak, np.zeros_like(clock(0.12)), 0.8 * croak]))
