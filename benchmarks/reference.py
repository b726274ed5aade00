"""`debleed` against ILRMA, and what `debleed` and `--known` cost on large inputs.

python -m benchmarks.reference AUDIO [PART...]

AUDIO is speech, such as examples/audio/train/low.ogg. `speed` takes under two minutes: ILRMA costs the same for each
second and holds it all in memory, so its time is drawn as a line through two shorter runs. It needs pyroomacoustics.
"""

import os
import sys

import numpy as np
import soundfile as sf
from scipy.signal import fftconvolve

from .timing import PLCA, measure, workshop

RATE, CYCLE = 48_000, 48  # seconds, after which the talk repeats

ILRMA = """
import sys, librosa, numpy as np, soundfile as sf
from pyroomacoustics.bss import ilrma
heard = np.array([sf.read(name)[0] for name in sys.argv[1:]])
sources = ilrma(librosa.stft(heard, n_fft=4096).T, n_iter=30).T
for number, source in enumerate(librosa.istft(sources, length=heard.shape[1])):
    sf.write(f"out/{number}.wav", source, 48000, "FLOAT")
"""


def in_room(sound, metres, random, sway=0.0):
    """At this distance in a room that rings for 0.3 s. With `sway`, the way there changes by so many metres."""
    seconds, times = np.arange(int(0.3 * RATE)) / RATE, np.arange(len(sound))
    tail = random.standard_normal(len(seconds)) * 1000 ** (-seconds / 0.3) * (seconds > metres / 343)
    direct = np.interp(times - (metres + sway * np.sin(times * (2 * np.pi / 6 / RATE))) / 343 * RATE, times, sound)
    return direct / metres + 0.7 * fftconvolve(sound, tail / np.linalg.norm(tail))[: len(sound)]


def write(name, cycle, seconds):
    with sf.SoundFile(name, "w", RATE, cycle[0].size, "PCM_24") as file:
        for done in range(0, seconds * RATE, len(cycle)):
            file.write(cycle[: seconds * RATE - done])
    return name


def talk(material, people, seconds, sway=0.0):
    """A file for each microphone. The people take turns, which overlap."""
    random, speech = np.random.default_rng(0), material.samples(RATE, 1)[:, 0]
    times, voices = np.arange(CYCLE * RATE), []
    for person in range(people):
        pitched = np.interp(
            times * (1 + 0.03 * person) + 200_000 * person, np.arange(len(speech)), speech, period=len(speech)
        )
        voices.append(pitched * ((times / RATE / 3 - person) % people < 1.2))
    names = []
    for person, own in enumerate(voices):
        heard = in_room(own, 0.2, random, sway) + 1e-3 * random.standard_normal(len(own))
        heard += sum(in_room(voices[n], 1.2, random, -sway) for n in {(person + k) % people for k in (-1, 1)})
        names.append(write(f"{seconds}-{person}.wav", 0.1 * heard, seconds))
    return names


def speed(material):
    brief = talk(material, 2, 10)
    measure(*PLCA, "debleed", *brief, "-o", "out")  # both compile in their first run
    short = measure(sys.executable, "-c", ILRMA, *brief, repeats=2)
    long = measure(sys.executable, "-c", ILRMA, *talk(material, 2, 70))
    theirs = long.seconds + (long.seconds - short.seconds) / (70 - 10) * (600 - 70)
    print(f"ILRMA: {short.seconds:.1f} s for 10 s, {long.seconds:.1f} s for 70 s, so {theirs:.0f} s for 10 minutes")
    for people, sway in ("still", 0), ("swaying", 0.02):
        ours = measure(*PLCA, "debleed", *talk(material, 2, 600, sway), "-o", "out")
        print(f"debleed, 10 minutes, {people}: {ours.seconds:.1f} s, {ours.megabytes:.0f} MB,", end=" ")
        print(f"{theirs / ours.seconds:.1f} times as fast", flush=True)


def report(what, *arguments):
    before = sum(os.times()[2:4])
    cost = measure(*PLCA, *arguments, "-o", "out")
    print(f"{what}: {sum(os.times()[2:4]) - before:.0f} s of processor time, {cost.megabytes:.0f} MB", flush=True)


def hour(material):
    report("debleed, two microphones, an hour, still", "debleed", *talk(material, 2, 3600))


def many(material):
    report("debleed, 16 microphones, 48 s, swaying", "debleed", *talk(material, 16, CYCLE, 0.02))


def known(material):
    """Noise stands for the song: it never repeats, and it fills every band."""
    random, speech = np.random.default_rng(0), material.samples(RATE, 2)
    song = 0.03 * random.standard_normal((90 * RATE, 2))
    heard = np.stack([in_room(channel, 1.2, random, 0.02) for channel in song.T], 1)
    files = write("song.wav", song, 90), write("take.wav", heard + 0.5 * np.resize(speech, song.shape), 90)
    report("--known, throughout 90 s of stereo, moving", "separate", files[1], "--known", f"song={files[0]}")

    write("hour.wav", 0.5 * speech[:, 0], 3600)
    with sf.SoundFile("hour.wav", "r+") as file:
        file.seek(1800 * RATE)
        file.write(0.5 * np.resize(speech[:, 0], 30 * RATE) + in_room(song[: 30 * RATE].mean(1), 1.2, random))
    report("--known, 30 s of it in an hour of mono", "separate", "hour.wav", "--known", f"song={files[0]}")


PARTS = {part.__name__: part for part in (speed, hour, many, known)}

if __name__ == "__main__":
    with workshop(__doc__, PARTS) as (material, parts):
        for part in parts:
            PARTS[part](material)
