"""Made-up species. Each is a function from a random generator to one call, and no two calls of it are the same."""

from collections.abc import Callable

import numpy as np
from scipy.signal import fftconvolve, lfilter, resample_poly

RATE = 16_000
Species = Callable[[np.random.Generator], np.ndarray]


def whistler(random: np.random.Generator) -> Species:
    """Glides, with or without harmonics, and perhaps a trill of uncertain length."""
    hz, partials = _between(random, 350, 5000), random.choice([1, 2, 2, 5, 12])
    levels = random.uniform(0.1, 1, partials) / np.arange(1, partials + 1)
    syllables = [
        (hz * random.uniform(0.75, 1.3, 3), _between(random, 0.05, 0.35), random.uniform(0.02, 0.09))
        for _ in range(random.choice([1, 1, 2, 2, 3, 4]))
    ]
    trill, repeats = (hz * random.uniform(0.8, 1.3, 3), _between(random, 0.03, 0.08), 0.03), random.choice([0, 0, 5, 8])

    def call(random: np.random.Generator) -> np.ndarray:
        pitch, pace, parts = random.uniform(0.94, 1.06), random.uniform(0.87, 1.15), []
        for contour, seconds, gap in syllables + [trill] * round(repeats * random.uniform(0.7, 1.3)):
            time = np.linspace(0, 1, int(seconds * pace * random.uniform(0.9, 1.1) * RATE))
            glide = np.polyval(np.polyfit([0, 0.5, 1], pitch * contour * random.normal(1, 0.015, 3), 2), time)
            phase, heard = 2 * np.pi / RATE * np.cumsum(glide), levels * random.uniform(0.6, 1, partials)
            tone = sum(level * np.sin(n * phase) * (n * glide < RATE / 2) for n, level in enumerate(heard, 1))
            parts += [
                tone * np.abs(np.sin(np.pi * time)) ** 0.7 * random.uniform(0.5, 1),
                np.zeros(int(gap * pace * RATE)),
            ]
        return np.concatenate(parts[:-1])

    return call


def drummer(random: np.random.Generator) -> Species:
    """A roll of knocks or rasps that speeds up or slows down, each time on another branch."""
    period, count = 1 / _between(random, 10, 45), random.integers(5, 25)
    change, fading, ring = random.uniform(0.7, 1.2), random.uniform(0.3, 1), _between(random, 0.002, 0.012)
    modes, width = (
        _between(random, 400, 3500) * np.array([1, *random.uniform(1.2, 2.2, 2)]),
        _between(random, 150, 1500),
    )

    def call(random: np.random.Generator) -> np.ndarray:
        strikes = round(count * random.uniform(0.8, 1.2))
        gaps = period * random.uniform(0.87, 1.15) * np.geomspace(1, change, strikes) * random.normal(1, 0.03, strikes)
        audio, decay = (
            np.zeros(int((gaps.sum() + 5 * ring) * RATE) + 1),
            np.exp(-np.arange(int(5 * ring * RATE)) / ring / RATE),
        )
        for start, level in zip(gaps.cumsum() - gaps[0], np.geomspace(1, fading, strikes), strict=True):
            audio[int(start * RATE) :][: len(decay)] += level * decay * random.normal(size=len(decay))
        return _resonant(audio, modes * random.uniform(0.9, 1.1), width, random)

    return call


def rasper(random: np.random.Generator) -> Species:
    """One to four bursts of coloured noise."""
    bursts = [
        (_between(random, 500, 4000) * np.array([1, random.uniform(1.3, 1.8)]), _between(random, 0.06, 0.3))
        for _ in range(random.integers(1, 5))
    ]
    width, gap, attack = _between(random, 100, 800), random.uniform(0.02, 0.09), random.uniform(0.3, 1)

    def call(random: np.random.Generator) -> np.ndarray:
        pitch, pace, parts = random.uniform(0.94, 1.06), random.uniform(0.87, 1.15), []
        for modes, seconds in bursts:
            shape = np.sin(np.pi * np.linspace(0, 1, int(seconds * pace * random.uniform(0.9, 1.1) * RATE)) ** attack)
            burst = _resonant(shape * random.normal(size=len(shape)), pitch * modes, width, random)
            parts += [burst * random.uniform(0.5, 1), np.zeros(int(gap * pace * RATE))]
        return np.concatenate(parts[:-1])

    return call


def barker(random: np.random.Generator) -> Species:
    """A rough voice that rises and falls under its formants, as loosely repeated as a mammal's or a crow's."""
    hz, seconds, breath = _between(random, 150, 1000), _between(random, 0.1, 0.6), _between(random, 0.02, 0.7)
    contour, attack = np.array([random.uniform(0.65, 1), 1, random.uniform(0.55, 1)]), random.uniform(0.4, 1)
    formants, width = _between(random, 500, 1800) * np.array([1, 1.7, 2.8]), _between(random, 150, 600)

    def call(random: np.random.Generator) -> np.ndarray:
        time = np.linspace(0, 1, int(seconds * random.lognormal(0, 0.15) * RATE))
        glide = np.polyval(
            np.polyfit([0, 0.4, 1], hz * random.lognormal(0, 0.06) * contour * random.lognormal(0, 0.05, 3), 2), time
        )
        jitter = np.interp(time, np.linspace(0, 1, 30), random.normal(1, 0.08 * breath, 30))
        saw = np.cumsum(glide * jitter) / RATE % 1 - 0.5
        voice = (saw + 0.3 * breath * random.normal(size=len(time))) * np.abs(
            np.sin(np.pi * time ** (attack * random.uniform(0.8, 1.2)))
        )
        return _resonant(voice, formants * random.lognormal(0, 0.06, 3), width, random)

    return call


def striker(random: np.random.Generator) -> Species:
    """One drum or bell, which sounds much the same each time."""
    modes, width = _between(random, 60, 3000) * np.array([1, *random.uniform(1.2, 2.6, 2)]), _between(random, 0.02, 1)
    decay = np.exp(-np.linspace(0, 2.5, int(_between(random, 0.05, 0.4) * RATE)))
    audio = decay * _resonant(random.normal(size=len(decay)), modes, width * modes[0], random)
    return lambda random: (
        audio + 0.3 * audio.std() * decay * _resonant(random.normal(size=len(decay)), modes, width * modes[0], random)
    )


def mimic(calls: list[np.ndarray]) -> Species:
    """Real calls of one animal or object, in turn, each a little faster or slower."""

    def call(random: np.random.Generator) -> np.ndarray:
        calls.append(calls.pop(0))
        return resample_poly(calls[-1], random.integers(48, 53), 50)

    return call


def at_a_distance(call: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Duller or brighter, and with an echo from the trees."""
    tail = random.normal(size=int(random.uniform(0.05, 0.4) * RATE))
    tail *= np.geomspace(1, 1e-3, len(tail))
    tail *= 10 ** random.uniform(-1.3, -0.2) / np.linalg.norm(tail)
    return fftconvolve(call, np.r_[1, random.uniform(-0.4, 0.8), np.zeros(RATE // 200), tail])


def _resonant(audio: np.ndarray, modes: np.ndarray, width: float, random: np.random.Generator) -> np.ndarray:
    radius = np.exp(-np.pi * width / RATE)
    poles = ([1, -2 * radius * np.cos(2 * np.pi * min(hz / RATE, 0.47)), radius**2] for hz in modes)
    rings = (lfilter([1, 0, -1], pole, audio) for pole in poles)
    return sum(ring / ring.std() * random.uniform(0.5, 1) / number for number, ring in enumerate(rings, 1))


def _between(random: np.random.Generator, low: float, high: float) -> float:
    return low * (high / low) ** random.random()
