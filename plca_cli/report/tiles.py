"""The spectrogram at every zoom, cut into tiles as the pieces pass. `assets/tiles.js` reads them back.

Level 0 has a column for each frame. A column of the next level keeps the loudest of four, so that a short call stays
in sight. Small levels go into the page. The others become scripts in a folder beside it: a page on disk may
run a script, but not read a file.
"""

import base64
import json
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from ..analysis.piece import Piece
from ..dsp.blocks import Regrouper
from ..dsp.grid import Grid
from ..settings import TILES_FOLDER

COLUMNS, POOLING = 1024, 4
BYTES_IN_PAGE = 3_000_000  # of one level
LAYERS = 3  # the loudest stems that are kept in each cell
LOWEST_HZ, MOST_ROWS = 30, 768
# A float32's exponent and first binary place count in steps of 1.5 dB, with no logarithm to take.
STEP_SHIFT, STEPS = 22, 63  # a tile keeps this many below its peak


class Tiles:
    def __init__(self, folder: Path, grid: Grid, stems: int) -> None:
        """`folder` is where the page is being written."""
        self._folder, self._grid, self._stems = folder / TILES_FOLDER, grid, stems
        self.low_hz, self.high_hz = min(max(LOWEST_HZ, grid.bin_hz / 2), grid.rate / 8), grid.rate / 2
        # A row is a band, or several where they crowd the logarithmic axis.
        self._rows = np.unique(np.searchsorted(grid.hz, np.geomspace(self.low_hz, grid.hz[-1], MOST_ROWS)))
        self._per_octave = (grid.hz / grid.widths / grid.rate).astype(np.float32)  # pink noise looks even, as it sounds
        self._levels: list[_Level] = []

    def add(self, piece: Piece) -> None:
        energies = np.square(piece.masks, dtype=np.float32)
        energies *= piece.energies.sum(1) * self._per_octave
        if len(self._rows) < self._grid.bands - self._rows[0]:
            self._add(0, np.maximum.reduceat(energies, self._rows, axis=2))
        else:
            self._add(0, energies[:, :, self._rows[0] :])

    def finish(self) -> dict[str, Any]:
        """Write the last tiles. Returns what the page must know, with the tiles that it holds itself."""
        for number, level in enumerate(self._levels):
            level.finish()
            if level.count <= 1:
                del self._levels[number + 1 :]
            elif level.waiting.size:
                self._add(number + 1, level.waiting.max(1, keepdims=True))
        return {
            "folder": TILES_FOLDER,
            "step": self._grid.frame_seconds,
            "pooling": POOLING,
            "columns": COLUMNS,
            "layers": min(LAYERS, self._stems),
            "hz": (np.add.reduceat(self._grid.hz, self._rows) / np.diff([*self._rows, self._grid.bands])).tolist(),
            "levels": [{"columns": level.columns, "tiles": level.held} for level in self._levels],
        }

    def _add(self, number: int, energies: np.ndarray) -> None:
        if number == len(self._levels):
            self._levels.append(_Level(self._folder, number))
        if (pooled := self._levels[number].add(energies)).size:
            self._add(number + 1, pooled)


class _Level:
    def __init__(self, folder: Path, number: int) -> None:
        self._folder, self._number, self._cells = folder, number, Regrouper(COLUMNS)
        self.columns = self.count = self._bytes = 0
        self.held: list[dict[str, Any]] = []  # its tiles, until they are too much for the page
        self.waiting = np.empty(0)  # too few columns to pool

    def add(self, energies: np.ndarray) -> np.ndarray:
        """From stems by columns by rows, to those of the next level."""
        stems, columns, rows = energies.shape
        self.columns, self._has_owners = self.columns + columns, stems > LAYERS
        for cells in self._cells.add(_loudest(energies).swapaxes(0, 1)):
            self._keep(cells)
        energies = np.concatenate([self.waiting, energies], axis=1) if self.waiting.size else energies
        whole = energies.shape[1] // POOLING
        self.waiting = energies[:, whole * POOLING :].copy()
        return energies[:, : whole * POOLING].reshape(stems, whole, POOLING, rows).max(2)

    def finish(self) -> None:
        if len(self._cells.rest):
            self._keep(self._cells.rest)

    def _keep(self, cells: np.ndarray) -> None:
        self.held.append(_tile(cells, self._has_owners))
        self.count, self._bytes = self.count + 1, self._bytes + len(self.held[-1]["bytes"])
        if self.count > 1 and self._bytes > BYTES_IN_PAGE:
            self._folder.mkdir(exist_ok=True)
            for index, tile in enumerate(self.held, self.count - len(self.held)):
                script = f"document.currentScript.tile = {json.dumps(tile)};\n"
                (self._folder / f"{self._number}-{index}.js").write_text(script, encoding="ascii")
            self.held = []


def _loudest(energies: np.ndarray) -> np.ndarray:
    """The bits of each cell's largest energies, which sort as the floats do. The last byte says whose they are."""
    bits = energies.view(np.int32)
    if len(bits) <= LAYERS:
        return bits
    ranked = np.zeros((LAYERS, *bits.shape[1:]), np.int32)
    for stem, own in enumerate(bits):
        rival = own & ~0xFF | stem
        for layer in ranked[:-1]:
            rival, _ = np.minimum(layer, rival), np.maximum(layer, rival, out=layer)
        np.maximum(ranked[-1], rival, out=ranked[-1])
    return ranked


def _tile(cells: np.ndarray, has_owners: bool) -> dict[str, Any]:
    """`cells` is columns by layers by rows. Each column is stored as its change from the last, which deflates well."""
    steps = cells >> STEP_SHIFT
    peak = int(steps.max())
    floor = max(peak - STEPS, 0)
    values = (np.maximum(steps, floor, out=steps) - floor).astype(np.uint8)
    if has_owners:
        values = np.concatenate([values, cells.astype(np.uint8) * (values > 0)], axis=1)
    values[1:] -= values[:-1]
    deflater = zlib.compressobj(strategy=zlib.Z_HUFFMAN_ONLY)
    deflated = deflater.compress(values.tobytes()) + deflater.flush()
    return {"floor": floor, "peak": peak, "bytes": base64.b64encode(deflated).decode()}
