"""Where training mixtures are made: excerpts of the corpus, through random microphones and rooms."""

from typing import NamedTuple

import numpy as np
from scipy import fft

from plca_cli.dsp.grid import Grid

from . import synthesis
from .corpus import HIGH_RATE, LOW_RATE, Shelf
from .synthesis import levelled

SYNTHETIC = (synthesis.steady_noise,) * 2 + (synthesis.hum,) + (synthesis.chirps,) * 2 + (synthesis.crackle,)


class Scene(NamedTuple):
    """All but the first two and the last are frames by bands. The error of a mask follows from `mixed` to `wanted`."""

    maps: np.ndarray
    profiles: np.ndarray
    mixed: np.ndarray  # Σ |mixture|² over each band's bins, at a mean of one a frame
    shared: np.ndarray  # Σ Re(mixture × conj(wanted))
    wanted: np.ndarray  # Σ |wanted|²
    speech: np.ndarray  # for each frame, whether somebody speaks near it; -1 where that is not asked


class Studio:
    """Works at one sample rate, on mixtures of so many frames."""

    def __init__(self, shelves: dict[str, Shelf], grid: Grid, random: np.random.Generator, frames: int) -> None:
        self.shelves, self.grid, self.random = shelves, grid, random
        self.rate, self.frames, self.samples = grid.rate, frames, frames * grid.transform.hop

    def sound_or_hiss(self) -> np.ndarray:
        if self.chance(0.3):
            return self.excerpt("sounds")
        return SYNTHETIC[self.random.integers(3)](self.random, self.samples, self.rate)

    def excerpt(self, kind: str, spread: float = 0.15) -> np.ndarray:
        shelf = self.shelves[kind]
        clip = shelf.clips[shelf.draw(self.random, self.rate > LOW_RATE)]
        return self.treated(clip.audio[self.own_rate], self.own_rate, self.samples, spread)

    def treated(
        self, audio: np.ndarray, rate: int, samples: int, spread: float = 0.15, reverberant: float = 0.3
    ) -> np.ndarray:
        """A stretch of `audio` at a random speed, through a random microphone and perhaps a room."""
        size = fft.next_fast_len(int(samples * rate / self.rate * np.exp(self.random.normal(0, spread))), True)
        return self.resampled(self.looped(audio, size), samples, 3, reverberant)

    def resampled(self, audio: np.ndarray, samples: int, decibels: float, reverberant: float) -> np.ndarray:
        random, spectrum = self.random, fft.rfft(audio)[: samples // 2 + 1]
        hz = np.arange(len(spectrum), dtype=np.float32) * np.float32(self.rate / samples)
        spectrum *= synthesis.colouring(random, hz, decibels * random.random() * 1.5, random.normal(0, 0.8))
        if self.chance(0.1):  # a telephone, a codec or a lower sample rate
            spectrum *= hz < random.uniform(0.2, 0.5) * self.rate
        if self.chance(reverberant):
            spectrum *= fft.rfft(synthesis.room(random, self.rate).astype("f4"), samples)[: len(spectrum)]
        return levelled(fft.irfft(spectrum, samples))

    def looped(self, audio: np.ndarray, size: int) -> np.ndarray:
        if len(audio) < size:
            return np.resize(np.roll(audio, self.random.integers(len(audio))).astype(np.float32), size)
        start = self.random.integers(len(audio) - size + 1)
        return audio[start : start + size].astype(np.float32)

    def gate(self) -> np.ndarray:
        """On before some moment or after it, with a short fade."""
        place = np.arange(self.samples, dtype=np.float32) / self.samples - self.random.uniform(0.1, 0.9)
        return np.clip(place * self.random.choice([-1, 1]) * self.random.uniform(10, 200), 0, 1).astype(np.float32)

    def spectrum(self, audio: np.ndarray) -> np.ndarray:
        transform = self.grid.transform
        return transform.forward(next(transform.tiles([audio.astype(np.float32)[:, None]], len(audio))))

    def band_sums(self, mixture: np.ndarray, wanted: np.ndarray) -> tuple[np.ndarray, ...]:
        mixed, clean, noise = (self.grid.energies(x)[:, 0] for x in (mixture, wanted, mixture - wanted))
        scale = 1 / (mixed.sum(1).mean() + np.float32(1e-20))
        return mixed * scale, (mixed + clean - noise) * (scale / 2), clean * scale

    @property
    def own_rate(self) -> int:
        return LOW_RATE if self.rate <= LOW_RATE else HIGH_RATE

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability


def amplitude(decibels: float) -> np.float32:
    return np.float32(10 ** (decibels / 20))
