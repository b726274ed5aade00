"""The networks' layers, their stored weights, and the scenes that they are trained on."""

import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax

from plca_cli.dsp.grid import Grid
from plca_cli.dsp.smoothing import running_opening
from plca_cli.models.masknet.design import DENOISING, REFINING
from plca_cli.models.masknet.network import trained_network
from plca_cli.models.masknet.weights import load_weights, save_weights
from plca_cli.models.named.discriminator.perceptron import Perceptron
from plca_cli.native.layers import Layer, Tokens, gated_sums
from plca_cli.native.learning import compressed, mixed, product
from plca_cli.settings import DENOISE_ANALYSIS, DICTIONARY_ANALYSIS
from training import corpus
from training.denoising import FRAMES, DenoisingStage
from training.refining import RefiningStage

pytestmark = pytest.mark.usefixtures("limited")


def by_token(maps):
    """Tokens by frames by channels."""
    count, frames, bands = maps.shape
    patches = np.pad(maps, ((0, 0), (0, 0), (0, -bands % 8))).reshape(count, frames, -1, 8)
    return patches.transpose(2, 1, 0, 3).reshape(-1, frames, 8 * count)


def result(layer, x, *arguments, **options):
    floats = x.room(layer.bias.shape[1])
    return floats[..., : layer(x, *arguments, floats=floats, **options).frames].swapaxes(1, 2)


def in_bytes(random, *shape):
    weights = random.integers(-127, 128, shape).astype("f4")
    weights[:, 0, 0] = 127
    return weights * random.random(shape[-1], "f4") / 127


@given(st.integers(1, 30), st.integers(1, 70), st.integers(1, 3), st.sampled_from([8, 24, 64]))
def test_a_layer_is_its_formula(bands, frames, count, outputs):
    random, lags = np.random.default_rng(frames), np.array([0, 3, 6])
    maps, weights = random.normal(size=(count, frames + 6, bands)), in_bytes(random, 2, 3, 8 * count, outputs)
    x, values, bias = Tokens.of(maps), by_token(maps), random.normal(size=(1, outputs))
    sources, stream = random.integers(-1, len(values), (len(values), 3)), x.room(outputs)
    stream[:] = random.normal(size=stream.shape)
    expected = stream[..., 2 : 2 + frames].swapaxes(1, 2) + bias
    for (token, tap), source in np.ndenumerate(sources):
        expected[token] += values[source, lags[tap] :][:frames] @ weights[min(token, 1), tap] * (source >= 0)
    y = Layer.of(weights, bias)(x, sources, lags, floats=stream, residual_lag=2)
    np.testing.assert_allclose(stream[..., :frames].swapaxes(1, 2), expected, atol=1e-3)
    unpacked = result(Layer.of(np.eye(outputs)[None, None], 0 * bias), y)
    np.testing.assert_allclose(unpacked, expected, atol=1e-3)


def test_the_largest_sum_of_a_layer_does_not_overflow():
    layer = Layer.of(np.ones((1, 1, 512, 8)), np.zeros(8))
    np.testing.assert_allclose(result(layer, Tokens.of(np.full((64, 1, 8), -3))), -1536, rtol=1e-5)
    with pytest.raises(ValueError):
        Layer.of(np.ones((1, 1, 520, 8)), np.zeros(8))


@pytest.mark.parametrize(
    "wrong",
    [
        {"sources": np.array([[2]])},
        {"lags": np.array([5])},
        {"residual_lag": 0},
        {"floats": np.zeros((1, 8, 96), "f4")},
        {"floats": np.zeros((2, 8, 96), "f4"), "residual_lag": 65},
    ],
)
def test_a_layer_that_would_reach_past_its_arrays_is_refused(wrong):
    with pytest.raises((ValueError, IndexError)):
        Layer.of(np.ones((1, 1, 8, 8)), np.ones(8))(Tokens.of(np.ones((1, 5, 16))), **wrong)


def test_activation_standardises_and_rectifies():
    maps = np.random.default_rng(0).normal(2, 3, (8, 5, 16))
    values, layer = by_token(maps), Layer.of(np.eye(64)[None, None], np.zeros(64))
    expected = (values - values.mean(2, keepdims=True)) / values.std(2, keepdims=True)
    np.testing.assert_allclose(result(layer, Tokens.of(maps), activated=True), np.maximum(expected, 0), atol=1e-4)


def test_log_odds_are_offsets_and_slopes_of_maps():
    random = np.random.default_rng(0)
    maps, terms = random.normal(size=(4, 9, 13)), random.standard_normal((2, 24, 32), "f4")
    offset, first, second = terms.reshape(2, 3, 8, 32).transpose(1, 3, 0, 2).reshape(3, 32, 16)[:, :5, :13]
    expected = offset + first * maps[3, 2:7] + second * maps[1, 2:7]
    np.testing.assert_allclose(gated_sums(terms, maps, (3, 1), 5), expected, atol=1e-5)


def test_a_processor_that_keeps_to_floats_agrees():
    script = """
import numpy as np
from plca_cli.models.masknet import design, network
maps = np.random.default_rng(0).normal(size=(design.DENOISING.maps, 130, 20))
odds = network.trained_network(design.DENOISING)(maps, maps[: design.DENOISING.profiles, 0]).mask
"""
    command, here = [sys.executable, "-c", script + "print(*odds.flat)"], {}
    there = subprocess.check_output(command, env=os.environ | {"NUMBA_CPU_NAME": "generic"})
    exec(script, here)
    np.testing.assert_allclose(np.array(there.split(), float), here["odds"].flat, atol=3e-3)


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


@pytest.mark.parametrize("orders", ["CC", "CF", "FC", "FF"])
def test_a_product_has_three_digits_in_rows_and_columns_of_any_size(orders):
    random, sizes = (
        np.random.default_rng(0),
        np.logspace(-6, 6, 64),
    )
    left, right = random.normal(size=(64, 96)), random.normal(size=(96, 64))
    sides = np.array(left * sizes[:, None], "f4", order=orders[0]), np.array(right * sizes, "f4", order=orders[1])
    found = product(*sides, np.empty((64, 64), "f4"))
    np.testing.assert_allclose(found / np.outer(sizes, sizes), left @ right, atol=0.02)


def test_the_largest_product_does_not_overflow():
    ones = np.ones((32, 960), "f4")
    np.testing.assert_allclose(product(ones, ones.T, np.empty((32, 32), "f4")), 960, rtol=1e-5)


def test_a_mixture_and_its_features_are_their_formulas():
    random = np.random.default_rng(0)
    pool, picks, gains = random.random((9, 6), "f4"), random.integers(9, size=(5, 2, 3)), random.random((5, 2), "f4")
    frames, (stacks, parts) = pool[picks] * gains[..., None, None], mixed(pool, picks, gains)
    np.testing.assert_allclose(parts, frames[:, :, 1])
    np.testing.assert_allclose(stacks, frames.sum(1).reshape(5, 18), rtol=1e-6)
    roots, (shares, offsets, scales) = stacks**0.25, random.random((3, 18), "f4")
    expected = np.log2(roots / (roots @ shares)[:, None] + 0.3) * scales + offsets
    np.testing.assert_allclose(compressed(stacks, shares, offsets, scales), expected, atol=1e-5)


def test_the_discriminators_gradient_is_that_of_its_loss():
    random = np.random.default_rng(0)
    perceptron = Perceptron([32, 64, 32], 3, 32, random)
    perceptron.weights[:] = random.normal(0, 0.2, len(perceptron.weights))
    weights, found = perceptron.weights.astype(float), np.zeros_like(perceptron.weights)
    inputs, parts, importance = (random.random(shape, "f4") for shape in [(32, 32), (32, 3, 32), 32])
    perceptron.gradient(inputs, parts, importance, found)

    def shares(weights):
        first, second, last = np.split(weights, 3)
        hidden = np.maximum(np.maximum(inputs @ first.reshape(32, 64), 0) @ second.reshape(64, 32), 0)
        return softmax(np.pad((hidden @ last.reshape(32, 64)).reshape(32, 2, 32), ((0, 0), (0, 1), (0, 0))), 1)

    def loss(weights):
        return -(importance * parts / np.sqrt(parts.sum(1, keepdims=True)) * np.log(shares(weights))).sum()

    np.testing.assert_allclose(perceptron(inputs).swapaxes(0, 1), shares(weights), atol=1e-3)
    steps = (1e-6 * (np.arange(len(weights)) == number) for number in range(0, len(weights), 17))
    slopes = [(loss(weights + step) - loss(weights - step)) / 2e-6 for step in steps]
    np.testing.assert_allclose(found[::17], slopes, rtol=2e-3, atol=0.01)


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
