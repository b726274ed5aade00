"""The frequencies that a stem spans during any stretch, from a few bytes a frame."""

import numpy as np

from ...dsp.grid import Grid
from ..descriptions import edges_hz

TAIL = 0.01  # the part of the energy that lies below a range, and the part above it
FRAME = np.dtype([("energy", np.float32), ("first", np.uint32), ("stop", np.uint32)])  # the last two are bands


class Ranges:
    def __init__(self, grid: Grid) -> None:
        self._grid, self._kept = grid, bytearray()

    def add(self, energies: np.ndarray) -> None:
        """Frames by bands."""
        frames = np.empty(len(energies), FRAME)
        frames["energy"] = energies.sum(1)
        frames["first"], frames["stop"] = spanned(energies)
        self._kept += frames.tobytes()

    def between(self, start: float, end: float) -> tuple[int, int]:
        """From seconds to hertz. A stem that is silent then has every frequency."""
        first, last = (round(time / self._grid.frame_seconds) for time in (start, end))
        frames, edges = np.frombuffer(self._kept, FRAME)[first : last + 1], edges_hz(self._grid)
        if not frames["energy"].any():
            return 0, round(edges[-1])
        low, _ = spanned(np.bincount(frames["first"], frames["energy"]), 10 * TAIL)
        _, high = spanned(np.bincount(frames["stop"] - 1, frames["energy"]), 10 * TAIL)
        return round(edges[low]), round(edges[high])


def spanned(energies: np.ndarray, tail: float = TAIL) -> tuple[np.ndarray, np.ndarray]:
    """Along the last axis, the start and stop of the run that leaves at most `tail` of the energy on each side."""
    below = energies.cumsum(-1)
    return (below > tail * below[..., -1:]).argmax(-1), (below >= (1 - tail) * below[..., -1:]).argmax(-1) + 1
