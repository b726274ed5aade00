"""What the stems are like, gathered from the pieces as they pass."""

from typing import Any

import numpy as np

from ..model.separator import Separator
from .render import Piece


class Survey:
    def __init__(self, separator: Separator) -> None:
        self.separator = separator
        self.samples = 0
        self._energies = np.zeros(len(separator.names))

    def add(self, piece: Piece) -> None:
        self.samples += piece.length
        self._energies += np.square(piece.masks).reshape(len(piece.masks), -1) @ piece.energies.sum(1).ravel()

    def descriptions(self) -> list[dict[str, Any]]:
        """For each stem, what the run's record says of it."""
        return [{"energy_share": round(float(energy / (self._energies.sum() or 1)), 4)} for energy in self._energies]
