"""The networks' layers, their stored weights, and the scenes that they are trained on."""

import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from plca_cli.dsp.grid import Grid
from plca_cli.dsp.smoothing import running_opening
from plca_cli.models.masknet.design import DENOISING, REFINING
from plca_cli.models.masknet.network import trained_network
from plca_cli.models.masknet.weights import load_weights, save_weights
from plca_cli.models.named.discriminator.perceptron import Perceptron
from plca_cli.native.layers import activate, convolved
from plca_cli.settings import DENOISE_ANALYSIS, DICTIONARY_ANALYSIS
from training import corpus
from training.denoising import FRAMES, DenoisingStage
from training.refining import RefiningStage

pytestmark = pytest.mark.usefixtures("limited")


@given(st.integers(1, 4), st.integers(8, 70), st.integers(1, 20), st.sampled_from([8, 24, 64]))
def test_a_layer_is_its_formula(tokens, frames, inputs, outputs):
    random, lags = np.random.default_rng(frames), np.array([0, 3, 6])
    values, weights = random.normal(size=(tokens, frames + 6, inputs)), random.normal(size=(2, 3, inputs, outputs))
    bias, residual = random.normal(size=(1, outputs)), random.normal(size=(tokens, frames + 4, outputs))
    sources = random.integers(-1, tokens, (tokens, 3))
    expected = residual[:, 2:-2] + bias
    for (token, tap), source in np.ndenumerate(sources):
        expected[token] += values[source, lags[tap] :][:frames] @ weights[min(token, 1), tap] * (source >= 0)
    found = convolved(values, weights, bias, sources, lags, residual=residual)
    np.testing.assert_allclose(found, expected, atol=1e-4)


@pytest.mark.parametrize("frames, outputs, source", [(7, 8, 0), (8, 9, 0), (8, 8, 1)])
def test_a_layer_that_would_reach_past_its_arrays_is_refused(frames, outputs, source):
    arrays = np.ones((1, frames, 4)), np.ones((1, 1, 4, outputs)), np.ones((1, outputs))
    with pytest.raises((ValueError, IndexError)):
        convolved(*arrays, np.array([[source]]), np.array([0]))


def test_activation_standardises_and_rectifies():
    values = np.random.default_rng(0).normal(2, 3, (2, 5, 64))
    expected = (values - values.mean(2, keepdims=True)) / values.std(2, keepdims=True)
    np.testing.assert_allclose(activate(values.astype(np.float32)), np.maximum(expected, 0), atol=1e-4)


def test_the_floor_follows_a_step_and_ignores_a_burst():
    steps = np.repeat([1.0, 5, 2], 20)[:, None]
    assert np.array_equal(running_opening(steps + 9 * np.isin(np.c_[:60], [5, 6, 30]), 11), steps)


@pytest.mark.parametrize("frames, bands", [(1, 3), (9, 152), (40, 300)])
@pytest.mark.parametrize("design", [DENOISING, REFINING], ids=lambda design: design.name)
def test_any_number_of_frames_and_bands(design, frames, bands):
    maps = np.zeros((design.maps, frames + 2 * design.reach, bands), "f4")
    odds = trained_network(design)(maps, np.zeros((design.profiles, bands), "f4"))
    assert odds.mask.shape == (frames, bands) and odds.speech.shape == (frames,)
    np.testing.assert_allclose(odds.mask, np.tile(odds.mask[0], (frames, 1)), atol=1e-4)


def test_weights_are_stored_small_and_nearly_whole(tmp_path):
    weights = {"layer": np.random.default_rng(0).normal(size=(50, 8)) * np.logspace(-3, 3, 8), "layer_bias": np.ones(8)}
    save_weights(tmp_path / "w.npz", weights)
    loaded = load_weights(tmp_path / "w.npz")
    assert loaded.keys() == weights.keys()
    assert sum(design.weights.stat().st_size for design in (DENOISING, REFINING)) < 2_000_000
    assert (np.abs(loaded["layer"] - weights["layer"]) < 0.005 * np.abs(weights["layer"]).max(0)).all()


def test_the_discriminators_gradient_is_that_of_its_loss():
    random = np.random.default_rng(0)
    perceptron = Perceptron([5, 7, 6], 3, 4, random)
    weights = perceptron.weights
    weights[:] = random.normal(0, 0.5, len(weights))
    inputs, importance = random.normal(size=(9, 5)), random.random((9, 1, 4))
    targets, found = random.dirichlet(np.ones(3), (9, 4)).swapaxes(1, 2), np.zeros(len(weights))
    perceptron.gradient(inputs, targets, importance, found)

    def loss(number, step):
        old = weights[number]
        weights[number] += step
        value = -(importance * targets * np.log(perceptron(inputs))).sum()
        weights[number] = old
        return value

    slopes = [(loss(number, 2**-12) - loss(number, -(2**-12))) * 2**11 for number in range(len(weights))]
    np.testing.assert_allclose(found, slopes, rtol=2e-3, atol=1e-4)


@pytest.fixture
def shelves(tmp_path, examples):
    names = {
        "speech": ("talk.wav", "interview.wav"),
        "music": ("loop.wav",),
        "sounds": ("room.wav", "bird.wav"),
        "parts": ("loop-stems/kick.flac", "loop-stems/hat.flac"),
    }
    for kind, files in names.items():
        (tmp_path / kind).mkdir()
        for number, file in enumerate(files):
            shutil.copy(examples / file, tmp_path / kind / f"example-{number}{(examples / file).suffix}")
    return corpus.load(tmp_path)[0]


def assert_seeded_and_sound(scenes, again):
    for scene, twin in zip(scenes, again, strict=True):
        assert np.array_equal(scene.maps, twin.maps) and np.abs(scene.maps).max() < 20
        assert (scene.shared**2 <= 1.001 * scene.mixed * scene.wanted + 1e-6 * scene.mixed.max() ** 2).all()


def test_scenes_for_denoising(shelves):
    stages = (DenoisingStage(shelves, Grid(DENOISE_ANALYSIS, 16_000), np.random.default_rng(1)) for _ in range(2))
    scenes, again = ([scene for _ in range(12) for scene in stage.scenes()] for stage in stages)
    assert {scene.speech[0] < 0 for scene in scenes} == {True, False}
    assert {scene.maps.shape[:2] for scene in scenes} == {(DENOISING.maps, FRAMES)}
    assert_seeded_and_sound(scenes, again)


def test_scenes_for_refining(shelves):
    stages = (RefiningStage(shelves, Grid(DICTIONARY_ANALYSIS, 16_000), np.random.default_rng(1)) for _ in range(2))
    scenes, again = ([take.scene(one.random) for _ in range(3) for take in one.takes()] for one in stages)
    assert {(len(scene.maps), len(scene.profiles)) for scene in scenes} == {(REFINING.maps, REFINING.profiles)}
    assert_seeded_and_sound(scenes, again)
