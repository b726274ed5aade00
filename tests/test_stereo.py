"""The stereo kernels, against the same algebra on whole matrices in double precision."""

import numpy as np

from plca_cli.native.stereo import passed, wiener_filters


def hermitian(random, *shape):
    """Nearly singular, as a source that stands in one place is."""
    x = random.standard_normal((*shape, 2, 2)).view(complex)
    whole = x @ x.conj().swapaxes(-1, -2)
    return whole / np.einsum("...ii", whole)[..., None, None] + 0.001 * np.eye(2)


def in_rows(m):
    return np.stack([m[..., 0, 0].real, m[..., 1, 1].real, m[..., 0, 1].real, m[..., 0, 1].imag], -2)


def test_filters_and_what_they_pass():
    random = np.random.default_rng(0)
    positions, observed = hermitian(random, 3, 37), hermitian(random, 5, 37)
    shares = np.moveaxis(random.dirichlet([0.3] * 3, (5, 37)), -1, 0)
    parts = shares[..., None, None] * positions[:, None]
    filters = parts @ np.linalg.inv(parts.sum(0))

    found = wiener_filters(shares, in_rows(positions)).transpose(0, 3, 4, 1, 2)
    np.testing.assert_allclose(found, filters, atol=1e-3)
    np.testing.assert_allclose(found.sum(0) - np.eye(2), 0, atol=2e-6)
    expected = in_rows(filters @ observed @ filters.conj().swapaxes(-1, -2))
    np.testing.assert_allclose(passed(shares, in_rows(positions), in_rows(observed)), expected, rtol=1e-3, atol=1e-3)
