"""Random mixtures of a wanted sound and a noise, as the network will meet them, with what it should make of them."""

import numpy as np
from scipy import fft

from plca_cli.dsp.grid import Grid
from plca_cli.dsp.smoothing import running_mean
from plca_cli.models.denoise.example import NoiseExample
from plca_cli.models.denoise.inputs import inputs

from . import synthesis
from .corpus import LOW_RATE, Shelf
from .studio import SYNTHETIC, Scene, Studio, amplitude
from .synthesis import levelled

FRAMES = 256
ROOM_TONE_DB = 28  # with no example, a background is kept only if it is this far down
NEAR_FRAMES = 63  # speech counts as present within half a second


class DenoisingStage(Studio):
    def __init__(self, shelves: dict[str, Shelf], grid: Grid, random: np.random.Generator) -> None:
        super().__init__(shelves, grid, random, FRAMES)

    def scenes(self) -> list[Scene]:
        """One mixture with the example of its noise and, if it teaches something that way too, without."""
        random = self.random
        kind = random.choice(["speech", "music", "sounds", "nothing"], p=[0.66, 0.22, 0.1, 0.02])
        wanted, (noise, examples) = self._wanted(kind), self._noise(0.5 if kind == "speech" else 0.25)
        gain = amplitude(-(random.uniform(-6, 12) if self.chance(0.75) else random.uniform(12, 36)))
        if kind != "nothing" and self.chance(0.2):  # a noise that comes and goes, or is not there at all
            noise = noise * self.gate() * self.chance(0.55)
        # A recording's own faint background is not the noise that the user points at.
        depth = random.uniform(14, 42)
        background = self.sound_or_hiss() * amplitude(-depth) if self.chance(0.1 if kind == "music" else 0.35) else 0
        spoken, wanted, noise = wanted, wanted + background, noise * gain
        if self.chance(0.12):
            fader = self._fader()
            spoken, wanted, noise = spoken * fader, wanted * fader, noise * fader
        # An example is usually as loud as the noise. Only speech has pauses that can be relied on to show otherwise.
        if kind == "speech" and self.chance(0.15):
            gain *= amplitude(random.uniform(-23, 23))
        else:
            gain *= amplitude(random.uniform(-8, 20) if self.chance(0.04) else random.normal(0, 2.5))
        known = [NoiseExample.of(self.grid, self.grid.magnitudes(self.spectrum(x * gain)), random) for x in examples]

        mixture, clean = self.spectrum(wanted + noise), self.spectrum(wanted)
        magnitudes, sums = self.grid.magnitudes(mixture), self.band_sums(mixture, clean)
        scenes = [Scene(*inputs(self.grid, magnitudes, sum(known[1:], known[0]))[:2], *sums, np.full(FRAMES, -1, "f4"))]
        if self.chance(0.6 if kind == "speech" else 0.35):
            powers = np.square(spoken.reshape(FRAMES, -1)).mean(1)
            speech = running_mean(powers > 0.02 * powers.mean(), NEAR_FRAMES) > 0.05 if kind == "speech" else 0 * powers
            if kind in ("sounds", "nothing"):  # beside speech, these are noise
                sums = sums[0], 0 * sums[1], 0 * sums[2]
            elif depth < ROOM_TONE_DB and np.ndim(background):
                sums = self.band_sums(mixture, self.spectrum(spoken))
            scenes.append(Scene(*inputs(self.grid, magnitudes, None)[:2], *sums, speech.astype("f4")))
        return scenes

    def _wanted(self, kind: str) -> np.ndarray:
        if kind == "nothing":
            return np.zeros(self.samples, np.float32)
        if kind == "sounds" and self.chance(0.2):
            return self.treated(synthesis.chirps(self.random, self.samples, self.rate), self.rate, self.samples)
        audio = self.excerpt(kind, spread=0.09 if kind == "speech" else 0.15)
        if kind == "speech" and self.chance(0.15):
            audio = levelled(
                audio + synthesis.breath(self.random, audio, self.rate) * amplitude(-self.random.uniform(3, 22))
            )
        if kind == "speech" and self.chance(0.05):  # music is never noise unless the user says so
            audio = levelled(audio + self.excerpt("music") * amplitude(-self.random.uniform(-3, 15)))
        elif kind == "music" and self.chance(0.15):
            audio = levelled(audio + self.excerpt("music") * amplitude(-self.random.uniform(0, 10)))
        elif kind == "music" and self.chance(0.12):  # through an overdriven amplifier
            audio = levelled(np.tanh(audio * self.random.uniform(1, 8)))
        elif kind == "sounds" and self.chance(0.3):
            audio = levelled(audio + self.excerpt("sounds") * amplitude(-self.random.uniform(0, 20)))
        return audio * self.gate() if self.chance(0.15) else audio

    def _noise(self, unlike: float) -> tuple[np.ndarray, list[np.ndarray]]:
        """One noise or two, and their examples: one of both together, or one of each."""
        noise, example = self._one_noise(unlike)
        if self.chance(0.7):
            return noise, [example]
        other, its_example = (x * amplitude(-self.random.uniform(0, 20)) for x in self._one_noise(unlike))
        scale = 1 / (np.std(noise + other) + np.float32(1e-3))
        examples = [example, its_example] if self.chance(0.25) else [example + np.resize(its_example, len(example))]
        return (noise + other) * scale, [x * scale for x in examples]

    def _one_noise(self, unlike: float) -> tuple[np.ndarray, np.ndarray]:
        """A noise, and another stretch of it."""
        random, rate, samples = self.random, self.rate, self.samples
        length = samples // random.choice([1, 1, 1, 1, 2, 4, 10])
        if self.chance(0.17):
            both = SYNTHETIC[random.integers(len(SYNTHETIC))](random, samples + length, rate)
        elif self.chance(0.1):
            both = self.treated(self._babble(samples + length), rate, samples + length, spread=0, reverberant=0.9)
        else:
            both = self._recorded_noise(length, unlike)
        scale = 1 / max(np.std(both[:samples]), np.float32(0.2))
        example = both[samples:] if both[samples:].std() > 0.03 else both[:length] + np.float32(1e-4)
        return both[:samples] * scale, example * scale

    def _recorded_noise(self, length: int, unlike: float) -> np.ndarray:
        """The noise, then its example: from the other half of the clip or, as often as `unlike`, a similar one."""
        random, shelf, own_rate = self.random, self.shelves["sounds"], self.own_rate
        number = shelf.draw(random, self.rate > LOW_RATE)
        whole = shelf.clips[number].audio[own_rate]
        halves = np.array_split(whole, 2)[:: random.choice([1, -1])]
        if self.chance(unlike):
            halves = [whole, shelf.clips[shelf.like(number, random)].audio[own_rate]]
        elif self.chance(0.1):
            halves = [whole, whole]
        size = fft.next_fast_len(
            int((self.samples + length) * own_rate / self.rate * np.exp(random.normal(0, 0.15))), True
        )
        first = size * self.samples // (self.samples + length)
        both = np.concatenate([self.looped(half, n) for half, n in zip(halves, (first, size - first), strict=True)])
        return self.resampled(both, self.samples + length, 4, reverberant=0.2)

    def _babble(self, samples: int) -> np.ndarray:
        shelf, random = self.shelves["speech"], self.random
        size = samples * self.own_rate // self.rate
        clips = (shelf.clips[shelf.draw(random)] for _ in range(random.integers(5, 16)))
        voices = sum(self.looped(clip.audio[self.own_rate], size) * amplitude(random.normal(0, 3)) for clip in clips)
        return self.resampled(voices, samples, 2, 0) if size != samples else voices

    def _fader(self) -> np.ndarray:
        """A drop in level, a fade, or the silence beyond a recording's end."""
        if self.chance(0.3):
            return np.linspace(1, 0, self.samples, dtype=np.float32)[:: self.random.choice([1, -1])] ** 2
        low = np.float32(0) if self.chance(0.5) else amplitude(-self.random.uniform(6, 60))
        return low + (1 - low) * self.gate()
