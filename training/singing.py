"""Singing, of which no free collection is at hand: a speaker's vowels, drawn out and set to a random tune."""

import numpy as np
from scipy import fft, ndimage, signal

from .synthesis import Random, levelled, wandering

WINDOW_SECONDS, HOP_SECONDS, ENVELOPE_SECONDS = 0.032, 0.008, 0.0025  # the last is the cepstrum's cut-off
SCALE = np.cumsum(np.tile([2, 2, 1, 2, 2, 2, 1], 2))


def sung(random: Random, speech: np.ndarray, rate: int, seconds: float) -> np.ndarray:
    """A source and a filter: pulses at the tune's pitch, or breath for consonants, through the speech's envelope."""
    window, hop, samples = round(WINDOW_SECONDS * rate), round(HOP_SECONDS * rate), round(seconds * rate)
    transform = signal.ShortTimeFFT(signal.windows.hann(window, False), hop, rate)
    spoken = np.abs(transform.stft(speech)).T + 1e-5 * speech.std()
    cepstrum, kept = fft.irfft(np.log(spoken)), round(ENVELOPE_SECONDS * rate)
    cepstrum[:, kept:-kept] = 0
    envelopes, powers = np.exp(fft.rfft(cepstrum).real), np.square(spoken)
    low = powers[:, (transform.f > 100) & (transform.f < 1500)].sum(1)
    is_vowel = ndimage.uniform_filter1d(1.0 * ((low > 0.6 * powers.sum(1)) & (low > 0.03 * low.mean())), 3)

    pulses = transform.stft(_pulses(_tune(random, samples, rate), rate)).T
    breath = transform.stft(random.standard_normal(samples)).T
    lingering = np.cumsum(
        1 + is_vowel * random.uniform(1, 5) * np.exp(0.5 * wandering(random, len(low), len(low) / 30))
    )
    frames = np.searchsorted(lingering, np.arange(len(pulses)) % lingering[-1])
    envelopes = ndimage.uniform_filter1d(envelopes[frames], 3, axis=0)
    loudness = np.linalg.norm(envelopes, axis=1, keepdims=True)
    envelopes /= np.sqrt(loudness + 0.2 * loudness.mean())  # singers keep their level
    voiced = is_vowel[frames, None] / np.hypot(1, transform.f / random.uniform(3000, 9000))
    source = voiced * pulses + (1.04 - voiced) * breath
    return levelled(transform.istft((source * envelopes).T, k1=samples))


def _tune(random: Random, samples: int, rate: int) -> np.ndarray:
    """The pitch of each sample in Hz, with slides, drift and vibrato."""
    step = rate // 200
    lengths = (200 * random.uniform(0.15, 0.4) * random.choice([1, 1, 2, 2, 4], samples // step // 20)).astype(int)
    degrees = np.abs((np.cumsum(random.integers(-2, 3, len(lengths))) + 4) % 18 - 9)
    semitones = np.repeat(SCALE[degrees], lengths)[: samples // step + 1].astype(float)
    semitones = ndimage.gaussian_filter1d(semitones, random.uniform(3, 10))
    count = len(semitones)
    depth = random.uniform(0, 0.6) * np.abs(wandering(random, count, count / 200))
    semitones += depth * np.sin(np.arange(count) * 2 * np.pi * random.uniform(4.5, 6.5) / 200)
    semitones += 0.15 * wandering(random, count, count / 40) + 0.04 * wandering(random, count, count / 3)
    lowest = np.exp(random.uniform(np.log(95), np.log(290)))
    return np.interp(np.arange(samples) / step, np.arange(count), lowest * 2 ** (semitones / 12))


def _pulses(pitch: np.ndarray, rate: int) -> np.ndarray:
    """All harmonics below half the rate, equally strong, as the Dirichlet kernel sums them."""
    phase, count = np.pi * np.cumsum(pitch / rate) + 1e-3, int(rate / 2 / pitch.max())
    return levelled(np.sin((2 * count + 1) * phase) / np.sin(phase) - 1)
