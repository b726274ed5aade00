"""Calls found and false alarms an hour, for --events and for plain spectrogram cross-correlation.

python -m benchmarks.events CORPUS [--dictionary WINDOW | --ablation]

Each kind of call has about an hour of noise, and each trial one noisy example. The peer has no default threshold, so
both are also shown at the one that gives 10 false alarms an hour, which only hindsight could choose.
"""

import argparse
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np
from scipy.signal import fftconvolve, find_peaks

from plca_cli import learn_dictionary
from plca_cli.analysis.events.finder import CallFinder
from plca_cli.analysis.events.ranges import spanned
from plca_cli.analysis.events.repertoire import Repertoire
from plca_cli.analysis.events.spectrogram import with_window
from plca_cli.analysis.events.verdict import score_of
from plca_cli.dsp.grid import Grid
from plca_cli.native import threads
from plca_cli.settings import EVENT_THRESHOLD

from .planting import KINDS, RATE, SNRS, trial

SEEDS, FALSE_ALARMS = 4, 10
ABLATIONS = {
    "other pitches": {"search.PITCHES": (1.0,)},
    "compressing the first search": {"templates.COMPRESSION": 1},
    "a window that suits the call": {"repertoire.suited_analysis": lambda *_: with_window(0.12)},
    "sliding parts": {"parts.STIFFNESS": 1e6},
    "cleaning the example": {"calls.REACH": 0},
    "fading out rumble": {"calls.RUMBLE_HZ": 1e-3},
}
EXAMPLES = {  # the ablation's trials, by the number of the species
    "the usual example": lambda _: {},
    "one from an animal a tenth larger or smaller": lambda number: {"example_size": (1.1, 0.9)[number % 2]},
    "one as faint as its noise": lambda _: {"example_snr": 0},
    "one in wind, 26 dB over its noise": lambda _: {"example_wind": 20},
}


def plca(example, audio, dictionary_window=None):
    """The rows of events.csv at any threshold: start, end and score. Stems play no part in them, so none is made."""
    repertoire = Repertoire.of_clips([(example[:, None], RATE)])
    if dictionary_window:
        sound = learn_dictionary(example, RATE, window=dictionary_window)
        repertoire = Repertoire.of_frames(sound.examples, Grid(sound.analysis, RATE), sound.call_seconds)
    if not repertoire.calls:
        return []
    finder = CallFinder(repertoire, RATE, 1)
    finder.add(audio[:, None])
    return [(box["start"], box["end"], score_of(box["odds"])) for box in finder.finish()]


def cross_correlation(example, audio):
    """Pearson's correlation of spectrograms in dB, within a box drawn round the call."""
    window, hop = np.hanning(256).astype(np.float32), 128
    clip, powers = (
        np.square(np.abs(np.fft.rfft(np.lib.stride_tricks.sliding_window_view(one, 256)[::hop] * window))) + 1e-6
        for one in (example, audio)
    )
    margin = RATE // 4 // hop  # the call lies between these
    bands = slice(*spanned((clip[margin:-margin].mean(0) - clip[: margin - 2].mean(0)).clip(0), 0.025))
    template, levels = np.log(clip[margin:-margin, bands]), np.log(powers[:, bands])
    template -= template.mean()
    products = fftconvolve(levels, template[::-1], "valid", axes=0).sum(1)
    sums, squares = (np.convolve(one.sum(1, float), np.ones(len(template)), "valid") for one in (levels, levels**2))
    scores = products / np.sqrt((squares - sums**2 / template.size).clip(1) * np.square(template).sum())
    starts, _ = find_peaks(scores, distance=len(template))
    return [(start * hop / RATE, (start + len(template)) * hop / RATE, scores[start]) for start in starts]


class Tally:
    """A call is found by the best event that overlaps it. Every other event is a false alarm, even a second one."""

    def __init__(self, detector, trials):
        calls, self.false, self.hours = [], [], sum(len(one.audio) for one in trials) / RATE / 3600
        for example, audio, planted in trials:
            events = sorted(detector(example, audio), key=lambda event: -event[2])
            for start, end, snr in planted:
                if best := next((event for event in events if event[0] < end and start < event[1]), None):
                    events.remove(best)
                first, last, score = best or (0, 0, -1)
                calls.append((score, snr, abs(first - start), abs(last - end)))
            self.false += [score for _, _, score in events]
        self.scores, self.snrs, *self.errors = np.array(calls).T

    def at(self, threshold):
        found = self.scores >= threshold
        by_snr = " ".join(f"{found[self.snrs == snr].mean():4.0%}" for snr in SNRS)
        edges = " and ".join(f"{1000 * np.median(errors[found]):.0f}" for errors in self.errors)
        alarms = sum(score >= threshold for score in self.false) / self.hours
        return f"{found.mean():4.0%} ({by_snr}), {alarms:5.1f} false an hour, ends off by {edges} ms"

    @property
    def fair(self):
        """The lowest threshold that keeps within `FALSE_ALARMS`."""
        return sorted([*self.false, *[0] * 100])[-1 - int(FALSE_ALARMS * self.hours)] + 1e-9


def ablation(corpus):
    """The perceptron is not fitted again, which favours what it was fitted with."""
    names = [species for kind in KINDS.values() for species in kind]
    for example, options in EXAMPLES.items():
        print(f"{example}:")
        trials = [trial(corpus, species, SEEDS, **options(number)) for number, species in enumerate(names)]
        for idea, values in {"nothing": {}, **ABLATIONS}.items():
            with ExitStack() as stack:
                for name, value in values.items():
                    stack.enter_context(patch(f"plca_cli.analysis.events.{name}", value))
                tally = Tally(plca, trials)
            print(f"  without {idea:30}{tally.at(tally.fair)}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--dictionary", type=float, metavar="WINDOW", help="learn a dictionary, with this --window")
    parser.add_argument("--ablation", action="store_true", help="turn each idea off in turn")
    arguments = parser.parse_args()
    print(f"found (at SNRs of {SNRS} dB)")
    if arguments.ablation:
        return ablation(arguments.corpus)
    for kind, names in KINDS.items():
        trials = [trial(arguments.corpus, species, seed) for species in names for seed in range(SEEDS)]
        ours, peer = (
            Tally(partial(plca, dictionary_window=arguments.dictionary), trials),
            Tally(cross_correlation, trials),
        )
        print(f"{kind}: {len(ours.scores)} calls in {ours.hours:.2f} hours")
        for threshold in EVENT_THRESHOLD, 0.35, ours.fair:
            print(f"  plca at {threshold:.2f}: {ours.at(threshold)}")
        print(f"  peer at {peer.fair:.2f}: {peer.at(peer.fair)}", flush=True)


if __name__ == "__main__":
    with threads.limited(None):
        main()
