"""What `Separator` promises, held for every model. A new model adds a line to `MODELS`."""

import functools
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest
import soundfile as sf
from scipy.signal import resample_poly

from plca_cli import Label, learn_dictionary
from plca_cli.analysis.metrics import si_sdr
from plca_cli.models.pitch.score import NOTE, Part, Score, in_order
from plca_cli.pipeline import known, tasks
from plca_cli.pipeline import render as rendering
from plca_cli.pipeline.fit import fit
from plca_cli.pipeline.recordings import ArrayRecording
from plca_cli.pipeline.request import Request, Task
from plca_cli.pipeline.sources import AUTO_NOISE, Sound, Source
from plca_cli.settings import Settings

pytestmark = pytest.mark.usefixtures("limited")

AUDIO = Path(__file__).parents[1] / "examples" / "audio"
RATE, SECONDS = 11_025, 6
LABELS = Label("drums", 0, 4), Label("flute", 2, SECONDS)  # when each sound is in the mixture
NOISY_SPEECH = "interview-stems/noise.flac", "train/low.ogg"


class Model(NamedTuple):
    task: Task
    settings: Settings
    dictionaries: tuple[str, ...] = ()
    labels: tuple[Label, ...] = ()
    channels: int = 1
    sounds: tuple[str, str] = ("stems/drums.flac", "stems/flute.flac")
    score: Score | None = None
    known: bool = False  # whether the first sound is given as a recording
    crosstalk: float = 0  # each sound has a microphone, and this much of it reaches the other


def duet():
    """What the bass and the flute play in the mixture: keys, and the eighths of a bar between which they sound."""
    bass = (31, 31, 38, 43, 35, 41, 41, 40, 40, 32), (0, 3, 4, 6, 7, 8, 11, 12, 14, 15, 16)
    flute = (71, 74, 79, 81, 77, 74, 76, 80), (12, 13, 14, 16, 18, 19, 20, 22, 24)
    notes = [
        (start / 4, end / 4, key, 80, part)
        for part, (keys, times) in enumerate((bass, flute))
        for key, start, end in zip(keys, times, times[1:], strict=False)
    ]
    score = Score("duet", (Part("bass"), Part("flute")), in_order(np.array(notes, NOTE)))
    return {"sounds": ("stems/bass.flac", "stems/flute.flac"), "score": score}


MODELS = {
    "blind": Model(tasks.COMPONENTS, Settings(k=4)),
    "blind in stereo": Model(tasks.COMPONENTS, Settings(k=4), channels=2),
    "groups": Model(tasks.COMPONENTS, Settings(k=4, groups=(("low", (1, 2)),))),
    "textbook": Model(tasks.TEXTBOOK, Settings(k=4, solver="em", iterations=30)),
    "percussive": Model(tasks.PERCUSSIVE, Settings(percussive=True)),
    "sources": Model(tasks.SOURCES, Settings(sources=2)),
    "named": Model(tasks.NAMED, Settings(rest=False), ("drums", "flute")),
    "named by Wiener masks": Model(tasks.NAMED, Settings(rest=False, mask="wiener"), ("drums", "flute")),
    "named in stereo": Model(tasks.NAMED, Settings(rest=False), ("drums", "flute"), channels=2),
    "rest": Model(tasks.NAMED, Settings(), ("drums",)),
    "guided": Model(tasks.NAMED, Settings(), labels=LABELS),
    "guided dictionaries": Model(tasks.NAMED, Settings(), ("drums", "flute"), LABELS),
    "score": Model(tasks.SCORE, Settings(rest=False), **duet()),
    "score in stereo, taught": Model(tasks.SCORE, Settings(), ("flute",), channels=2, **duet()),
    "denoise": Model(tasks.DENOISE, Settings(), ("opening",), sounds=NOISY_SPEECH),
    "denoise with no speech": Model(tasks.DENOISE, Settings(), ("opening",)),
    "denoise by Wiener masks": Model(tasks.DENOISE, Settings(mask="wiener"), ("opening",)),
    "denoise with no example": Model(tasks.DENOISE, Settings(), ("auto",), sounds=NOISY_SPEECH),
    "repair": Model(tasks.DENOISE, Settings(during=((1, 4.5),)), ("opening",), sounds=NOISY_SPEECH),
    "blind in two ranges": Model(tasks.COMPONENTS, Settings(k=4, during=((0.5, 1), (1.8, 5)))),
    "known": Model(known.known_task(None), Settings(), known=True),
    "known and named in stereo": Model(known.known_task(tasks.NAMED), Settings(), ("flute",), channels=2, known=True),
    "debleed": Model(tasks.DEBLEED, Settings(), crosstalk=0.3),
}


@functools.cache
def read(name):
    audio, rate = sf.read(AUDIO / name, always_2d=True)
    return resample_poly(audio, RATE, rate).astype(np.float32)


@functools.cache
def source(name):
    if name == AUTO_NOISE.name:
        return AUTO_NOISE
    if name == "opening":
        return Source(name, examples=(Sound(None, 0, LABELS[1].start),))
    return Source(name, learn_dictionary(read(f"train/{name}.ogg"), RATE, name=name))


class Case:
    """A model, fitted to two equally loud sounds that overlap in the middle, with digital silence after them."""

    def __init__(self, model):
        self.truths = np.zeros((2, (SECONDS + 1) * RATE, model.channels), np.float32)
        for truth, name, (_, start, end, *_) in zip(self.truths, model.sounds, LABELS, strict=True):
            sound = read(name)[-(end - start + 2) * RATE : -2 * RATE, : model.channels]
            truth[start * RATE : end * RATE] = 0.1 * sound / sound.std()
        if model.crosstalk:
            own = np.hstack(self.truths)
            self.truths = np.array([own, model.crosstalk * np.roll(own[:, ::-1], 40, 0)])
        self.mix = self.truths.sum(0)
        self.recording = ArrayRecording(self.mix, RATE)
        sources = tuple(map(source, model.dictionaries))
        songs = (Source("song", examples=(Sound(ArrayRecording(read(model.sounds[0]), RATE)),)),) * model.known
        request = Request(model.task, model.settings, sources, model.labels, score=model.score, known=songs)
        self.separator = fit(self.recording, request)
        transform = self.separator.grid.transform
        self.spectrum = transform.forward(next(transform.tiles([self.mix], frames=100_000)))
        self.estimate = self.separator.estimate(self.spectrum, 0)

    def stems(self):
        pieces = rendering.render(self.recording, self.separator, range(len(self.separator.names)))
        return np.hstack([piece.audio for piece in pieces])


@pytest.fixture(scope="module", params=MODELS)
def case(request):
    return Case(MODELS[request.param])


def assert_distributions(values, axis):
    assert values.min() >= 0
    np.testing.assert_allclose(values.sum(axis), 1, atol=1e-4)


def test_masks_sum_to_one_and_stems_to_the_mixture(case):
    assert case.estimate.masks.shape == (len(case.separator.names), len(case.spectrum), case.separator.grid.bands)
    assert_distributions(case.estimate.masks, 0)
    np.testing.assert_allclose(case.stems().sum(0), case.mix, atol=1e-5)


def test_an_estimate_depends_on_its_context_alone(case):
    context, whole = case.separator.context, case.estimate
    for frames in np.array_split(np.arange(context, len(case.spectrum) - context), 7):
        first, own = frames[0] - context, slice(context, context + len(frames))
        part = case.separator.estimate(case.spectrum[first : frames[-1] + 1 + context], first)
        np.testing.assert_allclose(part.masks[:, own], whole.masks[:, frames], atol=1e-4)
        np.testing.assert_allclose(part.activations[own], whole.activations[frames], atol=1e-4)


def test_stems_do_not_depend_on_the_tiles(case, monkeypatch):
    usual = case.stems()
    monkeypatch.setattr(rendering, "MOST_FRAMES", 13)
    monkeypatch.setattr(rendering, "MARGINS", 0)
    np.testing.assert_allclose(case.stems(), usual, atol=3e-5)  # the networks round to 16 bits


def test_it_separates(case):
    """Where the sounds overlap. A stem counts for the sound that it is nearest to; equal masks would gain 0 dB."""
    overlap = np.s_[:, LABELS[1].start * RATE : LABELS[0].end * RATE]
    stems, truths = case.stems()[overlap], case.truths[overlap]
    nearest = np.einsum("stc,rtc->sr", stems, truths).argmax(1)
    for number, truth in enumerate(truths):
        assert si_sdr(stems[nearest == number].sum(0), truth) - si_sdr(truths.sum(0), truth) > 3


def test_atoms_and_activations_are_distributions_that_agree(case):
    (spectra, stem), activations = case.separator.atoms(), case.estimate.activations
    assert spectra.shape[::2] == (len(stem), case.separator.grid.bands)
    assert activations.shape == (len(case.spectrum), len(stem))
    assert set(stem) == set(range(len(case.separator.names))) == set(range(len(case.separator.spectra())))
    assert_distributions(spectra, (1, 2))
    assert_distributions(activations, 1)
