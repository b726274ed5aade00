"""The vectorised Fourier transform, against NumPy's in double precision."""

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

from plca_cli.native.fourier import Fourier
from plca_cli.native.spectra import Bands, Masked


def noise(*shape):
    return np.random.default_rng(0).standard_normal(shape, np.float32)


def inverse(size, source):
    """Frames by channels by samples."""
    frames, channels, _ = getattr(source, "spectrum", source).shape
    out = np.zeros((frames * size, channels), np.float32)
    Fourier(size).add_inverse(source, None, np.ones(size), size, 0, out)
    return out.reshape(frames, size, channels).swapaxes(1, 2)


@pytest.mark.parametrize("size", [2, 4, 6, 14, 16, 30, 64, 98, 1024, 1500, 4096, 5292, 9000, 1 << 15])
def test_agrees_with_numpy(size):
    samples, window, hop = noise(3, 4 * size), noise(size)[::-1], size // 2
    frames = sliding_window_view(samples, size, axis=1)[:, ::hop].swapaxes(0, 1) * window.astype(float)
    expected = np.fft.rfft(frames, norm="forward")
    np.testing.assert_allclose(Fourier(size).forward(samples, window, hop), expected, atol=3e-6 / size**0.5)

    spectra = noise(19, 3, size + 2).view(np.complex64)  # with imaginary parts at the ends, as a stereo filter leaves
    expected = np.fft.irfft(spectra.astype(complex), norm="forward")
    np.testing.assert_allclose(inverse(size, spectra), expected, atol=3e-6 * size**0.5)


@pytest.mark.parametrize("channels", [1, 2, 6, 17])
@pytest.mark.parametrize("edges", [[0, 31], [0, 1, 2, 15, 16, 31], range(32)])
def test_masking_on_the_way_is_masking_first(channels, edges):
    bands, spectrum = Bands(np.array(edges)), noise(21, channels, 62).view(np.complex64)
    mask = noise(21, len(edges) - 1)
    expected = inverse(60, spectrum * mask[:, None, bands.of_bin])
    np.testing.assert_allclose(inverse(60, Masked(spectrum, mask, bands)), expected, atol=1e-4)


def test_a_row_does_not_depend_on_its_neighbours():
    spectra = 1e6 * noise(21, 1, 62).view(np.complex64)
    spectra[5] = 0
    together = inverse(60, spectra)
    assert not together[5].any()
    assert np.array_equal(together, [inverse(60, row[None])[0] for row in spectra])


def test_too_few_samples_make_no_frames():
    assert Fourier(8).forward(noise(2, 7), noise(8), 4).shape == (0, 2, 5)


@pytest.mark.parametrize("size", [0, 15, 22])
def test_refuses_a_size_that_it_has_no_steps_for(size):
    with pytest.raises(ValueError, match="even size"):
        Fourier(size)


def test_refuses_rows_of_another_size():
    with pytest.raises(ValueError, match="5 bins"):
        inverse(8, np.zeros((2, 1, 4), np.complex64))
    with pytest.raises(ValueError, match="window of 8"):
        Fourier(8).forward(noise(1, 32), noise(9), 4)
