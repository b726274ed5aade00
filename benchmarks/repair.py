"""Repairs: how much of a noise goes, and whether the room tone stays.

python -m benchmarks.repair CORPUS [ROW...]

Speech has one ambience 25 dB under it. For 4 s a noise is as loud as the speech, which pauses in the middle of that.
The level in that pause is the repair's less the true one, averaged over octaves: below zero it is a hole, and
above zero it is noise that was left.
"""

import itertools
import logging
import sys
from pathlib import Path

import numpy as np
from scipy.signal import welch
from scipy.signal.windows import tukey

from plca_cli import Label, denoise, separate
from plca_cli.analysis.metrics import si_sdr

from .corpus import read

RATE = 16_000
AMBIENCES = ("boat", "rain", "city", "summer-night")
NOISES = ("dog", "baby", "chainsaw", "helicopter", "dishes", "clock", "birds", "waves")
SECONDS, START, END = 11, 4, 8
RANGE, PAUSE = slice(START * RATE, END * RATE), slice(round(5.3 * RATE), round(6.7 * RATE))
OCTAVES = 125 * 2 ** np.arange(7)
DURING, GUIDE = (START, END), Label("noise", START, END)

ROWS = {  # from a take and a clip of its noise to the repair
    "example": lambda take, clip: denoise(take, RATE, clip, during=DURING)["clean"],
    "guide": lambda take, _: denoise(take, RATE, guide=GUIDE)["clean"],
    "auto": lambda take, _: denoise(take, RATE, during=DURING)["clean"],
    "separate-example": lambda take, clip: separate(take, RATE, examples={"noise": clip}, during=DURING)["rest"],
    "separate-guide": lambda take, _: separate(take, RATE, guide=GUIDE)["rest"],
}


def takes(corpus):
    """Each take, its truth, and another clip of its noise."""
    voices = sorted(corpus.glob("speech/*/"))
    for noise, ambience, voice in zip(NOISES, itertools.cycle(AMBIENCES), voices, strict=False):
        folders = voice, corpus / "noise" / ambience, corpus / "noise" / noise
        speech, tone, burst = (np.resize(read(folder, "test", RATE)[0], SECONDS * RATE) for folder in folders)
        speech *= 0.05 / speech.std()
        speech[PAUSE.start - RATE // 10 : PAUSE.stop + RATE // 10] = 0
        truth = speech + tone * (0.05 * 10 ** (-25 / 20) / tone.std())
        take, gain = truth.copy(), 0.05 / burst[RANGE].std()
        take[RANGE] += gain * burst[RANGE] * tukey((END - START) * RATE, 0.05)
        yield take, truth, gain * read(folders[2], "train", RATE)[0][:, 0]


def octave_levels(audio):
    hz, power = welch(audio, RATE, nperseg=1024)
    return 10 * np.log10(np.histogram(hz, OCTAVES, weights=power)[0] + 1e-30)


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    corpus, *rows = sys.argv[1:]
    print("| Row | Improvement | Worst | Level in the pause | Lowest |\n|---|--:|--:|--:|--:|")
    for row in rows or ROWS:
        gains, holes = [], []
        for take, truth, clip in takes(Path(corpus)):
            fixed = ROWS[row](take, clip)
            gains.append(si_sdr(fixed[RANGE], truth[RANGE]) - si_sdr(take[RANGE], truth[RANGE]))
            holes.append(np.mean(octave_levels(fixed[PAUSE]) - octave_levels(truth[PAUSE])))
        print(
            f"| {row} | {np.mean(gains):.1f} | {min(gains):.1f} | {np.median(holes):+.1f} | {min(holes):+.1f} |",
            flush=True,
        )
