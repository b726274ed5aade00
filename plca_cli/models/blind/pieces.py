"""An atom often holds a bass note and the cymbal that falls on it. So what is grouped is its piece in each register."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...dsp.grid import Grid
from ...em.frames import Frames
from ...em.problem import Solution
from ..features import typical_level
from ..sample import Sample

REGISTER_HZ = 55, 100, 180, 340, 700, 1600, 4000, 10_000
MOST_ROWS = 1000  # that means are taken over
TINY = np.float32(1e-9)  # beside quanta, which are of the order of one


def registers(hz: np.ndarray) -> np.ndarray:
    """R(r|f), registers by bands: triangles over log frequency that sum to one."""
    corners = np.eye(len(REGISTER_HZ))
    return np.array([np.interp(np.log(hz + 1), np.log(REGISTER_HZ), corner) for corner in corners], np.float32)


class Place(NamedTuple):
    """Where each piece lies in the stereo image. Mono has zeros."""

    width: np.ndarray
    pan: np.ndarray  # from the mixture's own
    off_centre: np.ndarray
    width_spread: np.ndarray
    pan_spread: np.ndarray
    mixture_width: np.ndarray


@dataclass
class Pieces:
    """A fit's quanta, shared among its atoms by their posterior, and among registers. Pieces run atom by atom."""

    grid: Grid
    sample: Sample
    frames: Frames
    solution: Solution

    def __post_init__(self) -> None:
        self.registers, self.atoms = registers(self.grid.hz), len(self.solution.spectra)
        self.spectra = self.solution.spectra.reshape(self.atoms, self.frames.span, -1)
        self.rows = np.arange(0, len(self.sample.measures), len(self.sample.measures) // MOST_ROWS + 1)
        self._lagged = self.frames.lagged(self.solution.activations)
        self._flat = self.spectra.reshape(-1, self.frames.bands)
        self._ratio = self.frames.features / (self._lagged @ self._flat + TINY)

    def sums(self, values: np.ndarray | float = 1) -> np.ndarray:
        """For each piece, the sum of `values` (`rows` by bands) over its quanta."""
        counts = self._lagged[self.rows].T @ (self._ratio[self.rows] * values) * self._flat
        return (counts.reshape(self.spectra.shape).sum(1) @ self.registers.T).ravel()

    def shared(self, values: np.ndarray) -> np.ndarray:
        """Each piece's part of the sum of `values`, when they are shared out as the quanta are."""
        return self.sums(values / (self.frames.features[self.rows] + TINY))

    @cached_property
    def quanta(self) -> np.ndarray:
        return self.sums() + TINY

    @cached_property
    def energies(self) -> np.ndarray:
        """Shares of the whole."""
        magnitudes = self.sample.magnitudes[self.rows]
        energies = self.shared(np.square(magnitudes / np.float32(typical_level(magnitudes))) * self.grid.widths) + TINY
        return energies / energies.sum()

    @cached_property
    def order(self) -> np.ndarray:
        """From the heaviest down, but with an allowance for a faint register, which may hold a sound of its own."""
        table = self.quanta.reshape(self.atoms, -1)
        return np.argsort(-(table / np.sqrt(table.sum(0))).ravel(), kind="stable")

    @cached_property
    def timelines(self) -> np.ndarray:
        """The quanta of each piece, in every row of the sample: rows by pieces."""
        out = np.empty((len(self._lagged), self.atoms, len(self.registers)), np.float32)
        for number, register in enumerate(self.registers):
            inside = register > 0
            shares = self._ratio[:, inside] @ (self._flat * register)[:, inside].T * self._lagged
            out[..., number] = sum(shares[:, slot :: self.frames.span] for slot in range(self.frames.span))
        return out.reshape(len(out), -1)

    @cached_property
    def place(self) -> Place:
        shares = self.quanta / self.quanta.sum()
        if self.sample.measures.shape[1] == 1:
            return Place(*[np.zeros_like(shares)] * len(Place._fields))
        cues = self.sample.measures[self.rows, 1:].swapaxes(0, 1)
        if self.sums(cues[0] ** 2).sum() > 0.6 * self.quanta.sum():  # a channel's polarity is reversed
            cues[0] = np.sqrt(np.maximum(1 - cues[0] ** 2, 0))
        width, pan = means = [self.sums(cue) / self.quanta for cue in cues]
        variances = [self.sums(cue**2) / self.quanta - mean**2 for cue, mean in zip(cues, means, strict=True)]
        pan, (width_spread, pan_spread) = pan - pan @ shares, np.sqrt(np.maximum(variances, 0))
        return Place(width, pan, np.abs(pan), width_spread, pan_spread, np.full_like(width, width @ shares))
