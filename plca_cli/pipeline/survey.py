"""What the stems are like, gathered from the pieces as they pass."""

from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..analysis.descriptions import active_stretches, character, frequency_range, nearest_note, pan
from ..analysis.piece import Piece
from ..analysis.timeline import Timeline
from ..models.base import Separator
from ..native.masks import stem_energies

COLUMNS = 4096
HOLD_SECONDS = 0.09  # energy is held if the level stays up for this long


class Survey:
    """It always adds up energies. The stems' `traits` cost a little more. Both are of the frames worked on."""

    def __init__(self, separator: Separator, *, traits: bool = True) -> None:
        self.separator, self._has_traits = separator, traits
        self.samples = 0
        self.mixture_energy = 0.0
        grid, stems = separator.grid, len(separator.names)
        self._by_band = np.zeros((stems, grid.bands))
        self._by_channel: np.ndarray = np.zeros((stems, 1))
        self._levels = Timeline(COLUMNS, stems)
        self._held, self._tonal = np.zeros((2, stems))
        # Even a click lasts for one window.
        self._hold = grid.frames_in(max(HOLD_SECONDS, grid.analysis.window_ms / 1000))
        self._latest = np.zeros((self._hold, stems), np.float32)

    def add(self, piece: Piece) -> None:
        self.samples += piece.length
        worked = self.separator.worked(piece.first, len(piece.energies))
        if not worked.any():
            self._levels.add(np.zeros((len(worked), len(self._by_band)), np.float32))
            self._latest = np.zeros_like(self._latest)
            return
        if not worked.all():
            piece = piece._replace(energies=piece.energies * worked[:, None, None])
        self.mixture_energy += float(piece.energies.sum())
        by_frame, by_band, tonal = stem_energies(piece.masks, piece.energies)
        self._by_band += by_band
        if self._has_traits:
            self._add_traits(by_frame, tonal)

    def _add_traits(self, by_frame: np.ndarray, tonal: np.ndarray) -> None:
        self._tonal += tonal
        self._by_channel = self._by_channel + by_frame.sum(0)

        levels = by_frame.sum(2)
        self._levels.add(levels)
        recent = np.concatenate([self._latest, levels])
        self._held += sliding_window_view(recent, len(levels), axis=0).min(0).sum(1)
        self._latest = recent[-self._hold :]

    @property
    def stem_energies(self) -> np.ndarray:
        """As the masks give them, on the scale of `mixture_energy`."""
        return self._by_band.sum(1)

    def descriptions(self) -> list[dict[str, Any]]:
        """For each stem, what the run's record says of it. Whatever does not apply to a stem is None."""
        total = self._by_band.sum() or 1
        return [
            {"energy_share": round(float(self._by_band[stem].sum() / total), 4), **self._traits(stem, levels)}
            for stem, levels in enumerate(self._levels.means().T)
        ]

    def _traits(self, stem: int, levels: np.ndarray) -> dict[str, Any]:
        grid, energies = self.separator.grid, self._by_band[stem]
        if not (levels.any() and energies.any()):
            return {"range_hz": None, "note": None, "character": None, "pan": None, "active": []}
        return {
            "range_hz": frequency_range(energies, grid),
            "note": nearest_note(energies, grid),
            "character": character(self._held[stem] / energies.sum(), self._tonal[stem] / energies.sum()),
            "pan": pan(self._by_channel[stem]),
            "active": active_stretches(levels, self._levels.stride * grid.frame_seconds, self.samples / grid.rate),
        }
