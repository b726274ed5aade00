"""Fit the perceptron that judges a sighting of a call, and show what each kind of measure earns.

    python -m training.events CORPUS [--ablation]

A scene is 30 s of a corpus's sounds, with the calls of one species planted in it. The product's own search measures
whatever may be a call, from one example. The offset is then set for a number of false alarms an hour.
"""

import json
import sys
import warnings
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile as sf
from scipy.signal import lfilter, resample_poly
from sklearn.neural_network import MLPClassifier

from plca_cli.analysis.events import verdict
from plca_cli.analysis.events.calls import Example, stretches
from plca_cli.analysis.events.finder import Sightings
from plca_cli.analysis.events.repertoire import Repertoire
from plca_cli.analysis.events.spectrogram import spectrogram, with_window
from plca_cli.dsp.grid import Grid
from plca_cli.models.named.stretches import unordered_stretches
from plca_cli.native.threads import limited
from plca_cli.settings import DICTIONARY_ANALYSIS, Analysis

from . import calls as made_up
from .calls import RATE

SCENES, SECONDS, VOICES = 1400, 30, 40
KINDS = {"whistler": 0.27, "drummer": 0.2, "rasper": 0.06, "barker": 0.17, "striker": 0.08, "real": 0.22}
NETWORKS, HIDDEN, DECAY, EPOCHS = 4, 24, 0.3, 50
FALSE_ALARMS = 20  # an hour, in these scenes, which are far busier than most places
DICTIONARY_ANALYSES = DICTIONARY_ANALYSIS, with_window(0.02)  # each has a seventh of the scenes


class Scene(NamedTuple):
    kind: str
    planted: int
    measures: list[dict[str, list[float]]]  # of each sighting
    found: list[int]  # the number of the call that each is, or -1


def load(corpus: Path) -> dict[str, np.ndarray]:
    voices = sorted((corpus / "speech").iterdir())
    sounds = {}
    for path in [*sorted((corpus / "sounds").iterdir()), *voices[:: len(voices) // VOICES + 1]]:
        with sf.SoundFile(path) as file:
            audio = file.read(SECONDS * file.samplerate, "float32", always_2d=True).mean(1)
            audio = np.trim_zeros(resample_poly(audio, RATE, file.samplerate))
        if len(audio) > 2 * RATE:
            sounds[path.stem] = audio / audio.std()
    return sounds


def repeated_sounds(audio: np.ndarray) -> list[np.ndarray]:
    """A clip's barks, knocks or cries, if it has several that are about as long, as loud and as high as each other."""
    frames = audio[: len(audio) // 160 * 160].reshape(-1, 160)
    levels = frames.std(1)
    runs = stretches(levels > max(0.08 * levels.max(), 4 * np.quantile(levels, 0.2)), 10)
    runs = [run for run in runs if 6 <= run[1] - run[0] <= 150 and levels[slice(*run)].max() > 0.3 * levels.max()]
    if len(runs) < 3:
        return []
    spectra = np.array([np.abs(np.fft.rfft(frames[slice(*run)] * np.hanning(160))).mean(0) for run in runs])
    spectra /= np.linalg.norm(spectra, axis=1, keepdims=True)
    lengths = np.diff(runs)[:, 0]
    alike = (spectra @ spectra.T > 0.9) & (np.abs(np.log(lengths / lengths[:, None])) < 0.3)
    kept = [frames[slice(*runs[n])].ravel() for n in np.flatnonzero(alike[alike.sum(1).argmax()])]
    return kept if len(kept) >= 3 else []


class Stage:
    def __init__(self, sounds: dict[str, np.ndarray]) -> None:
        self._sounds, self._names = sounds, list(sounds)
        self._real = {name: calls for name, audio in sounds.items() if (calls := repeated_sounds(audio))}
        weights = np.array([len(audio) ** 0.5 * _favour(name) for name, audio in sounds.items()])
        self._weights = weights / weights.sum()
        self._hiss = np.random.default_rng(0).standard_normal(4 * SECONDS * RATE, np.float32)

    def scene(self, random: np.random.Generator) -> tuple[str, np.ndarray, np.ndarray, np.ndarray]:
        """The kind of call, an example, the recording, and each call's start and end in seconds."""
        kind, name = random.choice(list(KINDS), p=list(KINDS.values())), ""
        if kind == "real":
            name = random.choice([name for name in self._real for _ in range(_favour(name))])
            first, *others = (self._real[name][n] for n in random.permutation(len(self._real[name])))
            species = made_up.mimic(others)
        else:
            species = getattr(made_up, kind)(random)
            first = species(random)
        example = self._example(first, name, random)
        audio = self._ambience(SECONDS * RATE, name, random, layers=random.choice([1, 1, 2]))
        audio *= random.choice([1, 0.1, 0.003], p=[0.8, 0.15, 0.05])
        at, spans, is_bout = int(random.uniform(0, 3) * RATE), [], random.random() < 0.25
        while len(spans) < 8 and at + len(call := species(random)) < len(audio):
            spans.append((at, at + len(call)))
            _plant(audio, call, at, random)
            at += len(call) + int(len(call) * random.uniform(0.3, 2) if is_bout else random.uniform(1, 4) * RATE)
        if random.random() < 0.3:  # another species, which sometimes calls with this one
            other = getattr(made_up, random.choice([one for one in KINDS if one not in (kind, "real")]))(random)
            for at in [*(start for start, _ in spans[::3]), *random.integers(len(audio), size=5)]:
                _plant(audio, other(random), at, random)
        return str(kind), example[:, None], audio[:, None], np.array(spans) / RATE

    def _example(self, call: np.ndarray, name: str, random: np.random.Generator) -> np.ndarray:
        heard = made_up.at_a_distance(call, random) if random.random() < 0.25 else call
        audio = np.pad(heard / call.std(), (random.uniform(0, 0.5, 2) * RATE).astype(int))
        if random.random() < 0.7:
            audio += self._ambience(len(audio), name, random, steady=True) * 10 ** (-random.uniform(0, 25) / 20)
        return audio.astype(np.float32)

    def _ambience(
        self, length: int, without: str, random: np.random.Generator, layers: int = 1, steady: bool = False
    ) -> np.ndarray:
        """At an RMS of one. Someone who cuts an example avoids other sounds, so its ambience is `steady`."""
        hiss = self._hiss[random.integers(len(self._hiss) - length) :][:length]
        audio = lfilter([1], [1, -random.choice([0, 0.8, 0.95, 0.99])], hiss).astype(np.float32)
        audio *= 10 ** random.uniform(-2.5, -0.3) / audio.std()
        for _ in range(layers):
            clips: list[np.ndarray] = []
            while sum(map(len, clips)) < length:
                clip = self._sounds[name := random.choice(self._names, p=self._weights)]
                clip = clip[random.integers(max(1, len(clip) - (length if steady else 10 * RATE))) :][: 10 * RATE]
                if name != without and not (steady and not _is_steady(clip[:length])):
                    clips.append(clip)
            audio += np.concatenate(clips)[:length] * random.uniform(0.3, 1)
        return audio / audio.std()


def _favour(name: str) -> int:
    """Places and animals are what a survey meets, and a corpus has fewer of those than of objects."""
    return 1 if name.startswith("berklee") else 3


def _plant(audio: np.ndarray, call: np.ndarray, at: int, random: np.random.Generator) -> None:
    heard = made_up.at_a_distance(call, random) if random.random() < 0.4 else call
    audio[at:][: len(heard)] += heard[: len(audio) - at] / call.std() * 10 ** (random.uniform(-10, 8) / 20)


def _is_steady(audio: np.ndarray) -> bool:
    levels = np.diff(audio)[: (len(audio) - 1) // 400 * 400].reshape(-1, 400).std(1)
    return len(levels) < 2 or levels.max() < 3 * np.quantile(levels, 0.2)


def as_dictionary(example: np.ndarray, analysis: Analysis) -> Repertoire:
    grid = Grid(analysis, RATE)
    magnitudes = np.sqrt(spectrogram(example, grid) / grid.widths)
    seconds = tuple(call.seconds for call in Example.of_magnitudes(magnitudes, grid).calls())
    return Repertoire.of_frames(unordered_stretches(magnitudes, grid.analysis), grid, seconds)


def measured(stage: Stage, number: int) -> Scene:
    kind, example, audio, spans = stage.scene(np.random.default_rng(number))
    analysis = dict(enumerate(DICTIONARY_ANALYSES)).get(number % 7)
    repertoire = as_dictionary(example, analysis) if analysis else Repertoire.of_clips([(example, RATE)])
    scene = Scene(kind, len(spans), [], [])
    if repertoire.calls:
        search = Sightings(repertoire, RATE, 1)
        for start, end, *_, measures in search.add(audio) + search.rest():
            common = np.minimum(end, spans[:, 1]) - np.maximum(start, spans[:, 0])
            shared = common / (end - start)
            if not 0 < shared.max() <= 1 / 2:  # or it is neither right nor wrong
                scene.measures.append(measures)
                scene.found.append(int(shared.argmax()) if shared.max() > 0 else -1)
    return scene


def table(scenes: list[Scene], without: str = "") -> tuple[np.ndarray, np.ndarray]:
    rows = (verdict.in_order({k: v for k, v in one.items() if k != without}) for s in scenes for one in s.measures)
    return np.array(list(rows)), np.array([number >= 0 for scene in scenes for number in scene.found])


def fitted(rows: np.ndarray, is_call: np.ndarray) -> list[np.ndarray]:
    """The mean of several small perceptrons, as one. A single one of that size would fit the scenes too closely."""
    hidden, bias, output, offset = zip(*(_fitted_once(rows, is_call, seed) for seed in range(NETWORKS)), strict=True)
    return [np.vstack(hidden), np.hstack(bias), np.hstack(output) / NETWORKS, np.mean(offset)]


def _fitted_once(rows: np.ndarray, is_call: np.ndarray, seed: int) -> list[np.ndarray]:
    mean, spread = rows.mean(0), rows.std(0)
    network = MLPClassifier(
        [HIDDEN], alpha=DECAY, batch_size=256, learning_rate_init=0.005, max_iter=EPOCHS, random_state=seed
    )
    with warnings.catch_warnings(action="ignore"):  # that it has not converged
        network.fit(((rows - mean) / spread).astype(np.float32), is_call)
    (hidden, output), (bias, offset) = network.coefs_, network.intercepts_
    return [hidden.T / spread, bias - mean / spread @ hidden, output[:, 0], offset[0]]


def odds_of(rows: np.ndarray, weights: list[np.ndarray]) -> np.ndarray:
    hidden, bias, output, offset = weights
    return np.maximum(rows @ hidden.T + bias, 0) @ output + offset


def held_out(scenes: list[Scene], without: str = "") -> tuple[float, np.ndarray]:
    """Each half is judged by a fit to the other. Returns the odds that give `FALSE_ALARMS`, and each scene's hits."""
    halves = [table(scenes[half::2], without) for half in (0, 1)]
    odds = [odds_of(halves[half][0], fitted(*halves[1 - half])) for half in (0, 1)]
    false = np.sort(np.concatenate([own[~is_call] for own, (_, is_call) in zip(odds, halves, strict=True)]))
    bar, hits = false[-1 - round(FALSE_ALARMS * len(scenes) * SECONDS / 3600)], np.zeros(len(scenes))
    for half in 0, 1:
        each = iter(odds[half])
        hits[half::2] = [len({number for number in s.found if next(each) > bar} - {-1}) for s in scenes[half::2]]
    return float(bar), hits


def main() -> None:
    stage = Stage(load(Path(sys.argv[1])))
    scenes = [measured(stage, number) for number in range(SCENES)]
    planted = sum(scene.planted for scene in scenes)
    bar, hits = held_out(scenes)
    hidden, bias, output, offset = fitted(*table(scenes))
    named = {"hidden": hidden, "bias": bias, "output": output, "offset": offset - bar}
    verdict.WEIGHTS.write_text(
        json.dumps({name: np.round(np.float64(values), 4).tolist() for name, values in named.items()}) + "\n"
    )
    print(f"found at {FALSE_ALARMS} false alarms an hour: {hits.sum() / planted:.1%}")
    for name in next(scene.measures[0] for scene in scenes if scene.measures) if "--ablation" in sys.argv else ():
        print(f"  without {name}: {held_out(scenes, name)[1].sum() / planted:.1%}")


if __name__ == "__main__":
    with limited(1):
        main()
