"""Random sets of sources that sound together, each with an example from elsewhere in its recording."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
from scipy import fft

from plca_cli.dsp.grid import Grid

from . import synthesis
from .corpus import LOW_RATE, Clip, Shelf
from .studio import SYNTHETIC, Studio, amplitude
from .synthesis import levelled

FRAMES = 288
LONG_VOICE_SECONDS, MOST_SECONDS, EXCERPT_SECONDS = 60, 70, 15


class Part(NamedTuple):
    example: np.ndarray
    playing: np.ndarray  # what it adds to mixtures, at an RMS of about one


class Casting(Studio):
    def __init__(self, shelves: dict[str, Shelf], grid: Grid, random: np.random.Generator) -> None:
        super().__init__(shelves, grid, random, FRAMES)
        voices = [clip for clip in shelves["speech"].clips if clip.collection != "fillets"]  # which are dialogues
        self._voices = voices, [clip for clip in voices if clip.seconds > LONG_VOICE_SECONDS] or voices
        self._singers = [clip for clip in shelves["music"].clips if clip.collection == "sung"]
        songs = defaultdict(list)
        for clip in shelves["parts"].clips:
            songs[clip.collection].append(clip)
        self._songs = [parts for parts in songs.values() if len(parts) > 1]
        self._whole_songs = [parts for parts in self._songs if parts[0].seconds > EXCERPT_SECONDS] or self._songs

    def talkers(self) -> list[Part]:
        """Some share a room and a microphone, for they are one voice at two speeds."""
        clips = [self._pick(self._voices[self.chance(0.5)]) for _ in range(2 + self.chance(0.06))]
        if clips[0].seconds > LONG_VOICE_SECONDS and self.chance(0.25):
            spread = self.random.uniform(0.05, 0.2)
            return [self._part(clips[0], np.exp(step), decibels=0, reverberant=0) for step in (spread, -spread)]
        return [self._part(clip, self._speed(0.1), reverberant=0.2) for clip in clips]

    def band(self) -> list[Part]:
        """The parts of a song, in time with each other, dealt out to two to four sources."""
        random, clips = self.random, list(self._pick(self._songs if self.chance(0.6) else self._whole_songs))
        if self._singers and self.chance(0.45):
            clips.append(self._pick(self._singers))
        random.shuffle(clips)
        speed, count = self._speed(0.1), min(random.choice([2, 2, 2, 3, 4]), len(clips))
        length, turn = min(len(clip.audio[self.own_rate]) for clip in clips), random.random()
        sources = np.zeros((count, length), np.float32)
        for number, clip in enumerate(clips):
            source = number if number < count else count - 1 if self.chance(0.7) else random.integers(count)
            sources[source] += self._humanised(clip.audio[self.own_rate][:length]) * amplitude(random.normal(0, 3))
        return [self._cut(self._sped(audio, speed, 3, 0.5), 0.6, turn < 0.5) for audio in sources]

    def anything(self, odds: dict[str, float]) -> Part:
        kind = self.random.choice(list(odds), p=list(odds.values()))
        if kind == "synthetic":
            return self._cut(self._pick(SYNTHETIC)(self.random, 3 * self.samples // 2, self.rate), 1 / 3, False)
        if kind == "band":
            return Part(*(levelled(sum(audio)) for audio in zip(*self.band(), strict=True)))
        shelf = self.shelves[kind]
        clip = self._pick(self._voices[self.chance(0.5)]) if kind == "speech" else None
        number = shelf.draw(self.random, self.rate > LOW_RATE)
        if kind == "sounds" and self.chance(0.2):  # another dog, or other rain
            similar = (shelf.clips[n].audio[self.own_rate] for n in (number, shelf.like(number, self.random)))
            return Part(*(self._sped(audio.astype(np.float32), 1, 0, 0) for audio in similar))
        return self._part(clip or shelf.clips[number], self._speed(0.1 if clip else 0.15))

    def elsewhere(self, audio: np.ndarray) -> np.ndarray:
        """Through another microphone, and perhaps in another room."""
        size = fft.next_fast_len(len(audio), True)
        return self.resampled(np.resize(audio, size), size, 4, reverberant=0.6)

    def _part(self, clip: Clip, speed: float, decibels: float = 3, reverberant: float = 0.3) -> Part:
        audio = clip.audio[self.own_rate]
        seconds = MOST_SECONDS if self.chance(0.7) else self.random.uniform(8, 30)
        audio = self._sped(
            self.looped(audio, min(len(audio), int(seconds * self.own_rate))), speed, decibels, reverberant
        )
        return self._cut(audio, 0.63, self.chance(0.5))

    def _sped(self, audio: np.ndarray, speed: float, decibels: float, reverberant: float) -> np.ndarray:
        size = fft.prev_fast_len(len(audio), True)
        samples = fft.next_fast_len(int(size * self.rate / self.own_rate / speed), True)
        return self.resampled(audio[:size], samples, decibels, reverberant)

    def _humanised(self, audio: np.ndarray) -> np.ndarray:
        """A sampler repeats itself exactly. Players drift in pitch and level, and some overdrive their amplifiers."""
        random, audio, seconds = self.random, audio.astype(np.float32), len(audio) / self.own_rate
        if self.chance(0.6):
            lag = synthesis.wandering(random, len(audio), 3 * seconds) * (random.uniform(0, 1.2e-3) * self.own_rate)
            times = np.arange(len(audio), dtype=np.float64)
            audio = np.interp(times + lag, times, audio).astype(np.float32)
            audio *= np.exp(0.25 * synthesis.wandering(random, len(audio), 2 * seconds))
        return levelled(np.tanh(audio * np.float32(random.uniform(1, 12))) if self.chance(0.15) else audio)

    def _cut(self, audio: np.ndarray, share: float, is_last: bool) -> Part:
        """That share of it is the example."""
        size = int(share * len(audio))
        return Part(audio[-size:], audio[:-size]) if is_last else Part(audio[:size], audio[size:])

    def _speed(self, spread: float) -> float:
        return np.exp(self.random.normal(0, spread))

    def _pick(self, things: list | tuple):
        return things[self.random.integers(len(things))]
