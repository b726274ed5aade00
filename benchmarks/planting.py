"""Surveys with a known answer: calls planted in a corpus's real noises. Nothing here was used to fit the detector."""

from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.signal import butter, resample_poly, sosfilt

from .corpus import read

RATE, SNRS, EXAMPLE_SNR = 16_000, (5, 0, -5, -10), 10
SONGS = {  # syllables: from Hz, to Hz, seconds, and the gap after it
    "warble": [(2200, 3100, 0.15, 0.04), (3400, 2500, 0.2, 0.05), *4 * [(4200, 3500, 0.05, 0.03)]],
    "chip": [(5200, 3200, 0.12, 0)],
    "whistle": [(1500, 1900, 0.25, 0.08), (1900, 1300, 0.35, 0)],
    "hoot": [(620, 700, 0.18, 0.1), (700, 560, 0.4, 0)],
}
ROLLS = {  # bursts of noise: from Hz, to Hz, how many, how many a second, and the seconds in which each decays
    "woodpecker": (500, 2500, 18, 17, 0.006),
    "fast drum": (800, 4000, 14, 24, 0.003),
    "magpie": (1200, 6000, 7, 10, 0.025),
    "croak": (300, 1800, 14, 40, 0.005),
}
CUTS = {  # real calls: the noise they are cut from, and each one's part, start and end
    "bark": ("dog", [("train", *span) for span in [(0.19, 0.42), (1.25, 1.48), (2.6, 2.85), (2.93, 3.2), (3.44, 3.7)]]),
    "yap": ("dog", [("test", start, start + 0.19) for start in (1.46, 2.18, 2.47, 2.74, 3.04, 3.92, 4.26)]),
    "song": ("birds", [("test", 4.95, 5.9), ("test", 11.0, 11.95), ("train", 3.3, 4.0)]),
}
KINDS = {"tonal": [*SONGS], "broadband": [*ROLLS], "real": [*CUTS]}


class Trial(NamedTuple):
    example: np.ndarray
    audio: np.ndarray
    calls: np.ndarray  # a row each: start, end and SNR


def song(syllables, random):
    """No two calls share their pitch, their pace or the balance of their syllables."""
    pitch, pace, parts = random.uniform(0.95, 1.05), random.uniform(0.85, 1.15), []
    for from_hz, to_hz, seconds, gap in syllables:
        length = int(seconds * pace * RATE)
        phase = 2 * np.pi / RATE * np.cumsum(pitch * random.uniform(0.99, 1.01) * np.geomspace(from_hz, to_hz, length))
        tone = np.sin(phase) + 0.2 * np.sin(2 * phase) * (max(from_hz, to_hz) < RATE / 4.4)
        parts += [random.uniform(0.6, 1) * tone * np.hanning(length) ** 0.5, np.zeros(int(gap * pace * RATE))]
    return np.concatenate(parts[:-1])


def roll(low_hz, high_hz, bursts, rate, decay, random):
    """No two share their pitch, their pace or their number of bursts."""
    period = int(RATE / rate * random.uniform(0.88, 1.12))
    levels = np.linspace(1, 0.5, round(bursts * random.uniform(0.8, 1.2)))
    envelope = np.outer(levels * random.uniform(0.7, 1, len(levels)), np.exp(-np.arange(period) / (decay * RATE)))
    band = butter(2, np.multiply([low_hz, high_hz], random.uniform(0.9, 1.1)), "bandpass", fs=RATE, output="sos")
    return sosfilt(band, envelope.ravel() * random.standard_normal(envelope.size))


@cache
def noise(corpus, name, part):
    return read(corpus / "noise" / name, part, RATE)[0][:, 0]


def calls_of(corpus, species, random):
    """An example, and then calls that are not it."""
    if species in CUTS:
        name, cuts = CUTS[species]
        calls = [noise(corpus, name, part)[int(start * RATE) : int(end * RATE)] for part, start, end in cuts]
        first, *others = (
            calls[n] * np.minimum(1, 10 * np.hanning(len(calls[n]))) for n in random.permutation(len(cuts))
        )
        yield first
    while True:
        if species in CUTS:
            yield from others
        else:
            yield song(SONGS[species], random) if species in SONGS else roll(*ROLLS[species], random)


def ambience(corpus, random, without=""):
    """Every noise in turn at an RMS of one, each at some other speed, so that no two trials meet the same sounds."""
    names = sorted(path.name for path in (corpus / "noise").iterdir() if path.name != without)
    parts = (noise(corpus, name, part) for name in random.permutation(names) for part in ("test", "train"))
    parts = [resample_poly(part / part.std(), random.integers(17, 24), 20) for part in parts]
    return np.concatenate(
        [part * np.minimum(1, np.r_[: len(part)].clip(max=np.r_[len(part) : 0 : -1]) / 80) for part in parts]
    ).astype(np.float32)


def in_noise(corpus, call, random, snr):
    example = noise(corpus, random.choice(["rain", "city", "waves"]), "train")[: len(call) + RATE // 2]
    return (example / example.std() + np.pad(call / call.std(), RATE // 4) * 10 ** (snr / 20)).astype(np.float32)


def wind(length, random):
    """Gusts on a bare microphone, at an RMS of one."""
    rumble = sosfilt(butter(2, 40, fs=RATE, output="sos"), random.standard_normal(length))
    gusts = random.lognormal(0, 0.7, 2 + 2 * length // RATE)
    rumble *= np.interp(np.arange(length), np.linspace(0, length, len(gusts)), gusts)
    return rumble / rumble.std()


def trial(corpus, species, seed, example_snr=EXAMPLE_SNR, example_size=1, example_wind=0):
    """About four minutes, with a call every 7 s. SNR is its power while it sounds, over the whole noise's.

    An example of another size is from a larger animal, whose call is that much lower and slower, or from a smaller one.
    """
    random = np.random.default_rng([seed, *species.encode()])
    calls, audio = calls_of(corpus, species, random), ambience(corpus, random, CUTS.get(species, [""])[0])
    example, planted = (
        in_noise(corpus, resample_poly(next(calls), round(10 * example_size), 10), random, example_snr),
        [],
    )
    if example_wind:
        example += example_wind * wind(len(example), np.random.default_rng([*species.encode()]))
    for number, (start, call) in enumerate(zip(np.arange(1, len(audio) / RATE - 6, 7), calls, strict=False)):
        start, snr = start + random.uniform(0, 3), SNRS[number % len(SNRS)]
        audio[int(start * RATE) :][: len(call)] += call / call.std() * 10 ** (snr / 20)
        planted.append((start, start + len(call) / RATE, snr))
    return Trial(example, audio, np.array(planted))
