"""The curves beside each stem, gathered in bounded memory and packed a byte a value."""

import base64
from typing import Any

import numpy as np

from ..analysis.piece import Piece
from ..analysis.timeline import Timeline
from ..dsp.grid import Grid
from ..models.base import Separator

ROWS = 192  # of the logarithmic frequency axis
SPECTRUM_DB = 48
CURVE_POINTS = 640
ATOMS_SHOWN = 5
TINY = np.finfo(np.float32).tiny


class Curves:
    def __init__(self, separator: Separator, low_hz: float, high_hz: float) -> None:
        self._separator = separator
        self._to_rows = _resampling(separator.grid, np.geomspace(low_hz, high_hz, ROWS))
        self._quanta = Timeline(CURVE_POINTS, len(separator.names))

    def add(self, piece: Piece) -> None:
        magnitudes = np.sqrt(piece.energies.sum(1) * self._separator.grid.widths)
        self._quanta.add(np.einsum("sfb,fb->fs", piece.masks, magnitudes))

    def activations(self) -> dict[str, Any]:
        """Each stem's share of each moment, P_t(z), and how strong the moments are."""
        quanta = self._quanta.means()
        totals, hop = quanta.sum(1), self._separator.grid.frame_seconds
        return {
            "start": -hop / 2,  # of the first point, in seconds: frame 0 is centred on time 0
            "step": hop * self._quanta.stride,
            "shares": [_packed(255 * (stem / np.maximum(totals, TINY))) for stem in quanta.T],
            "totals": _packed(255 * (totals / totals.max(initial=TINY))),
        }

    def spectra(self) -> list[dict[str, Any]]:
        """For each stem, the mean of its atoms, and a few of them from its lowest to its highest."""
        return [self._spectrum(atoms @ self._to_rows) for atoms in self._separator.spectra()]

    def _spectrum(self, atoms: np.ndarray) -> dict[str, Any]:
        atoms = atoms / np.maximum(atoms.sum(1, keepdims=True), TINY)
        by_height = np.argsort(atoms @ np.arange(ROWS))
        shown = np.array_split(by_height, min(ATOMS_SHOWN, len(atoms))) if len(atoms) > 1 else []
        mean, *others = (
            _packed(255 * _decibels(np.square(curve / curve.max(initial=TINY)), SPECTRUM_DB))
            for curve in (atoms.sum(0), *(atoms[part[len(part) // 2]] for part in shown))
        )
        return {"count": len(atoms), "mean": mean, "atoms": others}


def _resampling(grid: Grid, rows_hz: np.ndarray) -> np.ndarray:
    """Bands by rows: weights that interpolate where bands are the wider, and average where rows are."""
    reach = np.maximum(np.gradient(rows_hz), np.interp(rows_hz, grid.hz, np.gradient(grid.hz)))
    weights = np.maximum(1 - np.abs(grid.hz[:, None] - rows_hz) / reach, 0)
    return (weights / np.maximum(weights.sum(0), TINY)).astype(np.float32)


def _decibels(energies: np.ndarray, depth: float) -> np.ndarray:
    """From 0, for `depth` decibels below an energy of 1 or less still, up to 1."""
    return 1 + np.log10(np.maximum(energies, 10 ** (-depth / 10))) * (10 / depth)


def _packed(values: np.ndarray) -> str:
    return base64.b64encode(values.round().clip(0, 255).astype(np.uint8).tobytes()).decode()
