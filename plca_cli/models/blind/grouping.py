"""From the network's verdict on the pieces to components. A membership is components by atoms by registers."""

import numpy as np

from .clustering import cluster, shared
from .network import Verdict, sigmoid
from .pieces import Pieces

AXES = 16  # that are kept of an embedding
TIMBRE, HEIGHT = 0.7, 0.2  # how much each counts beside the network's verdict
LEAST_SIDE = 0.1  # of the energy, for the drums or the rest to be a source


def drums_and_rest(pieces: Pieces, verdict: Verdict) -> np.ndarray:
    """Sharing a doubtful piece costs less than guessing wrong."""
    drums = sigmoid(verdict.drum)
    return _by_atom(np.array([drums, 1 - drums]), pieces)


def has_drums_and_rest(pieces: Pieces, verdict: Verdict) -> bool:
    return LEAST_SIDE < _drum_share(pieces, verdict) < 1 - LEAST_SIDE


def by_source(pieces: Pieces, verdict: Verdict, count: int) -> np.ndarray:
    """k-means, among points whose distances say how unlikely two pieces are to be of one source.

    The more components there are, the more they can spare for what the network may have missed, by keeping unlike
    atoms and far registers apart.
    """
    atom, register = np.divmod(pieces.order, len(pieces.registers))
    # The drums of one kit lie tens of decibels apart, so the more there is of them, the less weight counts.
    masses = pieces.quanta[pieces.order] ** (1 - _drum_share(pieces, verdict) / 2)
    masses, spare = masses / masses.sum(), max(1 - 2 / count, 0)
    hedges = np.column_stack([TIMBRE * _timbres(pieces)[atom], HEIGHT * register])
    points = np.hstack([_embedded(sigmoid(verdict.same), masses), spare * hedges])
    return _by_atom(shared(points, masses, cluster(points, masses, count)), pieces)


def _drum_share(pieces: Pieces, verdict: Verdict) -> float:
    return float(pieces.energies[pieces.order] @ (verdict.drum > 0))


def _embedded(kernel: np.ndarray, masses: np.ndarray) -> np.ndarray:
    """Points whose inner products are about `kernel`, which is pieces by leaders: Nyström's method."""
    roots = np.sqrt(masses[: kernel.shape[1]])
    values, vectors = np.linalg.eigh(kernel[: len(roots)] * np.outer(roots, roots))
    return kernel * roots @ (vectors[:, -AXES:] / np.sqrt(values[-AXES:].clip(1e-4)))


def _timbres(pieces: Pieces) -> np.ndarray:
    """A point for each atom, at about their Hellinger distances."""
    roots = np.sqrt(pieces.spectra.sum(1))
    roots -= roots.mean(0)
    values, vectors = np.linalg.eigh(roots @ roots.T)
    return vectors[:, -AXES:] * np.sqrt(values[-AXES:].clip(0))


def _by_atom(shares: np.ndarray, pieces: Pieces) -> np.ndarray:
    return shares[:, np.argsort(pieces.order)].reshape(len(shares), pieces.atoms, -1).astype(np.float32)
