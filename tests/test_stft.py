import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from plca_cli.dsp.grid import Grid
from plca_cli.dsp.masks import soft_masks
from plca_cli.dsp.smoothing import running_mean, running_median
from plca_cli.dsp.stft import Transform
from plca_cli.settings import DICTIONARY_ANALYSIS, PLAIN_ANALYSIS


def noise(samples, channels):
    return np.random.default_rng(0).standard_normal((samples, channels)).astype(np.float32)


def spectrogram(transform, blocks, frames):
    return np.concatenate([transform.forward(tile) for tile in transform.tiles(blocks, frames)])


def test_agrees_with_librosa():
    import librosa

    audio = noise(10_000, 2)
    ours = spectrogram(Transform(512, 128), [audio], 7) * 512
    np.testing.assert_allclose(ours, librosa.stft(audio.T, n_fft=512).transpose(2, 0, 1), atol=1e-4)


@given(st.lists(st.integers(1, 2999), max_size=12, unique=True), st.integers(1, 40))
def test_ignores_block_boundaries(cuts, frames):
    audio, transform = noise(3000, 2), Transform(240, 80)
    whole = spectrogram(transform, [audio], frames)
    assert np.array_equal(spectrogram(transform, np.split(audio, sorted(cuts)), frames), whole)
    np.testing.assert_allclose(spectrogram(transform, [audio], 100), whole, atol=1e-6)


@given(st.integers(1, 900), st.integers(1, 3), st.sampled_from([2, 3, 5, 7, 12, 25, 32, 49, 63]), st.data())
def test_inverse_restores_every_sample(samples, channels, half_window, data):
    transform = Transform(2 * half_window, data.draw(st.integers(max(1, half_window // 16), half_window)))
    audio = noise(samples, channels)
    tiles = transform.tiles([audio], data.draw(st.integers(1, 50)), transform.reach + data.draw(st.integers(0, 3)))
    restored = [transform.inverse(tile, transform.forward(tile).__getitem__) for tile in tiles]
    np.testing.assert_allclose(np.concatenate(restored), audio, atol=1e-5)


def test_plain_analysis_is_2048_by_512():
    transform = Grid(PLAIN_ANALYSIS, 44100).transform
    assert (transform.window, transform.hop) == (2048, 512)


@pytest.mark.parametrize("rate", [8000, 16000, 22050, 44100, 96000, 384000])
def test_dictionary_bands_lie_at_the_same_frequencies_at_usual_rates(rate):
    np.testing.assert_allclose(Grid(DICTIONARY_ANALYSIS, rate).hz[:100], Grid(DICTIONARY_ANALYSIS, 48000).hz[:100])


def test_band_energies_add_up_to_the_mean_square():
    grid = Grid(DICTIONARY_ANALYSIS, 8000)
    energies = grid.energies(spectrogram(grid.transform, [3 * noise(80_000, 1)], 64))
    assert energies.sum((1, 2)).mean() == pytest.approx(9, rel=0.03)


@given(st.integers(1, 40), st.integers(1, 20), st.sampled_from([1, 3, 17]))
def test_running_filters_agree_with_scipy(rows, columns, width):
    values = np.abs(noise(rows, columns))
    padded = np.pad(values, ((width, width), (0, 0)), "symmetric")
    assert np.array_equal(running_median(values, width), ndimage.median_filter(padded, (width, 1))[width:-width])
    np.testing.assert_allclose(
        running_mean(values, width), ndimage.uniform_filter1d(values, width, 0, mode="nearest"), 1e-4
    )


def test_masks_sum_to_one_at_any_level():
    estimates = np.array([[0, 1e-30, 1e30, 1], [0, 2e-30, 2e30, 0]], np.float32)
    np.testing.assert_allclose(soft_masks(estimates, 2), [[0.5, 0.2, 0.2, 1], [0.5, 0.8, 0.8, 0]], rtol=1e-5)
