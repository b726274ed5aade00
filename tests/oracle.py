"""The equations of docs/model.md in float64, posterior and all."""

import numpy as np


def em_step(V, spectra, activations):
    joint = spectra[:, :, None] * activations[None]  # f, z, t
    counts = V[:, None] * joint / joint.sum(1, keepdims=True)
    return counts.sum(2) / counts.sum((0, 2)), counts.sum(0) / counts.sum((0, 1))


def log_likelihood(V, spectra, activations):
    return (V * np.log(spectra.astype(float) @ activations)).sum()


def distributions(random, rows, columns):
    values = random.random((rows, columns)) + 0.05
    return values / values.sum(0)
