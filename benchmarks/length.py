"""Length must cost only time. The three-hour run needs 33 GB of temporary space.

python -m benchmarks.length AUDIO [PART...]
"""

import shutil
from pathlib import Path

import numpy as np
import soundfile as sf

from .corpus import Case
from .timing import PLCA, measure, workshop

RATE = 16000


def hours(material):
    short, long = (material.write(f"{minutes}.wav", 60 * minutes) for minutes in (18, 180))
    tenth, whole = (measure(*PLCA, "separate", name, "-o", "out") for name in (short, long))
    print(f"separate, 3 hours of stereo: {whole.megabytes:.0f} MB, {whole.seconds:.0f} s,", end=" ")
    print(f"{whole.seconds / tenth.seconds:.1f} times as long as 18 minutes")
    clip = material.write("clip.wav", 30)
    for line in ("denoise", long), ("separate", long, "--example", f"a={clip}", "--example", "b=60-90"):
        cost = measure(*PLCA, *line, "-o", "out")
        print(f"{' '.join(line)}: {cost.megabytes:.0f} MB, {cost.seconds:.0f} s", flush=True)


def clips(material):
    clip = material.write("clip.wav", 120)
    Path("clips").mkdir()
    for number in range(300):
        Path(f"clips/{number}.wav").hardlink_to(clip)
    cost = measure(*PLCA, "learn-dict", "clips", "-o", "out/x.npz")
    print(f"learn-dict, 10 hours of stereo clips: {cost.megabytes:.0f} MB, {cost.seconds:.0f} s")


def newcomer(material):
    """A loud sound in only the last minute: how well the best grouping of 8 components finds it, over 3 seeds."""
    music, time = material.samples(RATE, 1), np.arange(60 * RATE)[:, None] / RATE
    sounds = {
        "siren": np.sin(2 * np.pi * 1200 * time + 600 * np.sin(np.pi * time)),
        "alarm": np.sign(np.sin(2 * np.pi * 730 * time)) * (time % 0.8 < 0.4),
        "hammer": np.random.default_rng(0).standard_normal(time.shape) * np.exp(-25 * (time % 0.45)),
    }
    for name, sound in sounds.items():
        sound, scores = (sound * 2 * music.std() / sound.std()).astype(np.float32), []
        for minutes in 5, 60:
            audio = np.resize(music[::-1], (minutes * 60 * RATE, 1))[::-1].copy()  # both end with the same music
            case = Case("blind", name, RATE, [sound, audio[-len(sound) :].copy()], [])
            audio[-len(sound) :] += sound
            sf.write("mix.wav", audio, RATE, "FLOAT")
            scores.append(np.mean([last_minutes_score(case, seed) for seed in range(3)]))
        print(f"{name} in the last minute: {scores[0]:.1f} dB of 5 minutes, {scores[1]:.1f} dB of an hour", flush=True)


def last_minutes_score(case, seed):
    measure(*PLCA, "separate", "mix.wav", "--seed", seed, "-o", "out", keep=True)
    stems = [sf.read(path, start=-len(case.mix), always_2d=True)[0] for path in Path("out/mix").glob("*.wav")]
    shutil.rmtree("out")
    return case.improvement(stems)


PARTS = {part.__name__: part for part in (hours, clips, newcomer)}

if __name__ == "__main__":
    with workshop(__doc__, PARTS) as (material, parts):
        for part in parts:
            PARTS[part](material)
