"""The E step on stacks of frames. Spectra are laid out once for the kernels, in whole vectors."""

from typing import NamedTuple

import numpy as np

from .arrays import aligned_empty, aligned_zeros
from .loader import call
from .signatures import check_indices

TILE_ROWS, TILE_COLUMNS = 128, 336  # bands are split only where the spectra would not stay in the cache
TILE_VALUES = 1 << 15  # a tile of ratios this large stays in the second-level cache
GATED_TILE_ROWS = 32  # fewer, because a tile works on every source that is open in any of its rows


class Stacks(NamedTuple):
    """Stack `t` is the rows of `features` from `starts[t]` on, times `taper`, times `scales[t]`."""

    features: np.ndarray
    starts: np.ndarray
    taper: np.ndarray
    scales: np.ndarray
    weights: np.ndarray  # how much each counts towards the spectra


class Gating(NamedTuple):
    open_bands: np.ndarray  # gates by bands, boolean. Gate 0 is taken to be shut.
    gate_of_stack: np.ndarray  # stacks by sources


class Sums(NamedTuple):
    activations: np.ndarray  # stacks by k
    spectra: np.ndarray  # laid out for `PackedSpectra.unpacked`, and not yet multiplied by the spectra
    likelihoods: np.ndarray  # of a quantum of each stack, in bits


class PackedSpectra:
    """`spectra` are k by (span × bands). For counting under gates, `sizes` says how many in turn are each source's."""

    def __init__(self, spectra: np.ndarray, span: int, sizes: list[int] | None = None) -> None:
        self._k, self._bands = len(spectra), spectra.shape[1] // span
        sizes = sizes or [self._k]
        self._firsts = np.cumsum([0, *map(padded, sizes)], dtype=np.int64)
        self._own: slice | np.ndarray = slice(self._k)  # where the components lie among the padding
        if any(size % 8 for size in sizes[:-1]):
            self._own = np.arange(self._k) + np.repeat(self._firsts[:-1] - np.cumsum([0, *sizes[:-1]]), sizes)
        rows, width = int(self._firsts[-1]), padded(self._bands)
        self._packed, self._transposed = aligned_zeros(span, rows, width), aligned_zeros(span, width, rows)
        self._packed[:, self._own, : self._bands] = spectra.reshape(self._k, span, self._bands).swapaxes(0, 1)
        self._transposed[...] = self._packed.swapaxes(1, 2)
        self.size = self._packed.size

    def count(
        self, stacks: Stacks, activations: np.ndarray, gating: Gating | None, *, learn: bool, measure: bool
    ) -> Sums:
        """Activations come as shares of each stack. Under `gating` they leave out what no source may explain."""
        (span, rows, width), n = self._packed.shape, len(stacks.starts)
        if stacks.features.shape[1] != self._bands or activations.shape != (n, self._k):
            raise ValueError(f"counting needs {self._bands} bands, and activations of {n} by {self._k}")
        check_indices("starts", stacks.starts, max(len(stacks.features) - span + 1, 0))
        current, weighted, sums = aligned_zeros(3, padded(n), rows)
        current[:n, self._own] = activations
        if learn:
            np.multiply(current[:n], stacks.weights[:, None], out=weighted[:n])
        spectrum_sums, likelihoods = aligned_zeros(span if learn else 0, rows, width), np.zeros(n if measure else 0)
        operands = *stacks[:4], self._packed, self._transposed, current, weighted, sums, spectrum_sums, likelihoods
        if gating:
            check_indices("gate_of_stack", gating.gate_of_stack, len(gating.open_bands))
            if gating.gate_of_stack.shape[-1] != len(self._firsts) - 1:
                raise ValueError("each source needs a gate")
            gates = gating.open_bands.view(np.uint8), gating.gate_of_stack, self._firsts
            call("gating.count_gated", *operands, *gates, aligned_zeros(2, GATED_TILE_ROWS, width))
            return Sums((current[:n] * sums[:n])[:, self._own], spectrum_sums, likelihoods)
        columns = width if rows * width <= 2 * TILE_VALUES else min(width, TILE_COLUMNS)
        tile_rows = min(padded(n), padded(max(TILE_VALUES // columns, min(rows, TILE_ROWS)) + 1))
        call("counting.count", *operands, aligned_zeros(tile_rows, columns))
        shares = np.empty((n, self._k), np.float32)
        call("arrays.normalise", current[:n], sums[:n], shares)
        return Sums(shares, spectrum_sums, likelihoods)

    def unpacked(self, spectrum_sums: np.ndarray) -> np.ndarray:
        return spectrum_sums[:, self._own, : self._bands].swapaxes(0, 1).reshape(self._k, -1)


def product(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """`left @ right`. Unlike with BLAS, a row of it has the same bytes whatever rows lie round it."""
    (rows, depth), columns = left.shape, right.shape[1]
    tall, wide = aligned_zeros(padded(rows), depth), aligned_zeros(len(right), padded(columns))
    tall[:rows], wide[:, :columns], out = left, right, aligned_empty(len(tall), wide.shape[1])
    call("counting.multiply", tall, wide, out)
    return out[:rows, :columns]


def row_sums(values: np.ndarray) -> np.ndarray:
    """Rows by 2, in float64: the sum of v, and the sum of v log2 v."""
    out = np.empty((len(values), 2))
    call("counting.row_sums", values, out)
    return out


def padded(size: int) -> int:
    return -(-size // 8) * 8
