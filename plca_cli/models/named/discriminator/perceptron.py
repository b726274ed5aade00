"""A multilayer perceptron with a softmax over sources in each band, and its gradient."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from ....native.arrays import aligned_empty, aligned_zeros
from ....native.learning import product, softmax, softmax_slopes


class Perceptron:
    """h₀ = x,  hₗ = max(hₗ₋₁ Wₗ, 0),  P(s|f) = softmax over s of (h W)(s, f), which for the last source is zero.

    A constant input serves for biases. All of W lie in one vector, `weights`. The last layer starts at zero, so every
    source starts level. Rows, bands and the sizes of layers come in whole strips.
    """

    def __init__(self, sizes: Sequence[int], sources: int, bands: int, random: np.random.Generator) -> None:
        """`sizes` are those of the input and the hidden layers."""
        self._outputs = sources - 1, bands
        self._shapes = list(pairwise([*sizes, (sources - 1) * bands]))
        self._ends = np.cumsum([rows * columns for rows, columns in self._shapes]).tolist()
        self.weights = aligned_zeros(self._ends[-1])
        self._layers = self._as_layers(self.weights)
        for layer in self._layers[:-1]:
            layer[:] = random.standard_normal(layer.shape, np.float32) / len(layer) ** 0.5

    def __call__(self, inputs: np.ndarray) -> np.ndarray:
        """P(s|f), sources by rows by bands."""
        others = softmax(self._forward(inputs)[1]).swapaxes(0, 1)
        return np.concatenate([others, np.maximum(1 - others.sum(0, keepdims=True), 0)])

    def gradient(self, inputs: np.ndarray, parts: np.ndarray, importance: np.ndarray, out: np.ndarray) -> None:
        """Of -Σ importance(f) √S(f) (Sₛ(f) / S(f)) log P(s|f), laid out in `out` as `weights` is.

        The `parts` Sₛ are rows by sources by bands, and S is their sum.
        """
        hidden, odds = self._forward(inputs)
        error = softmax_slopes(odds, parts, importance).reshape(len(inputs), -1)
        for depth, gradient in reversed(list(enumerate(self._as_layers(out)))):
            product(hidden[depth].T, error, gradient)
            if depth:
                error = product(error, self._layers[depth].T, aligned_empty(*hidden[depth].shape), hidden[depth])

    def _forward(self, inputs: np.ndarray) -> tuple[list[np.ndarray], np.ndarray]:
        """The input of each layer, and the log-odds."""
        hidden = [inputs]
        for layer in self._layers:
            out = aligned_empty(len(inputs), layer.shape[1])
            hidden.append(product(hidden[-1], layer, out, None if layer is self._layers[-1] else out))
        return hidden[:-1], hidden[-1].reshape(len(inputs), *self._outputs)

    def _as_layers(self, flat: np.ndarray) -> list[np.ndarray]:
        """Views of `flat`."""
        bounds = pairwise([0, *self._ends])
        return [flat[first:stop].reshape(shape) for (first, stop), shape in zip(bounds, self._shapes, strict=True)]
