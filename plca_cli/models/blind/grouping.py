"""From the network's verdict on the pieces to components. A membership is components by atoms by registers."""

import numpy as np

from .clustering import cluster, shared
from .network import Verdict, sigmoid
from .pieces import Pieces
from .traits import place

AXES = 16  # that are kept of an embedding
TIMBRE, HEIGHT, WIDTH, PAN = 0.7, 0.2, 1.5, 6.0  # how much each counts beside the network's verdict
KIT_POWER = 0.3  # of a piece's quanta, for its weight among drums
LEAST_SIDE = 0.1  # of the energy, for the drums or the rest to be a source


def drums_and_rest(pieces: Pieces, verdict: Verdict) -> np.ndarray:
    """Sharing a doubtful piece costs less than guessing wrong."""
    drums = sigmoid(verdict.drum)
    return _by_atom(np.array([drums, 1 - drums]), pieces)


def has_drums_and_rest(pieces: Pieces, verdict: Verdict) -> bool:
    return LEAST_SIDE < _drum_share(pieces, verdict) < 1 - LEAST_SIDE


def by_source(pieces: Pieces, verdict: Verdict, count: int) -> np.ndarray:
    """k-means, among points whose distances say how unlikely two pieces are to be of one source.

    A few components should follow the stereo image. The more there are, the more they can spare for what the network
    may have missed, by keeping unlike atoms and far registers apart.
    """
    atom, register = np.divmod(pieces.order, len(pieces.registers))
    masses, spare = pieces.quanta[pieces.order], max(1 - 2 / count, 0)
    timbres, places = TIMBRE * _timbres(pieces)[atom], np.transpose(place(pieces)[:2])[pieces.order] * [WIDTH, PAN]
    if _drum_share(pieces, verdict) > 1 - LEAST_SIDE:  # a kit alone: each drum is broad, and some are 30 dB down
        masses, hedges = masses**KIT_POWER, [timbres]
    else:
        hedges = [spare * timbres, spare * HEIGHT * register]
    masses = masses / masses.sum()
    points = np.column_stack([_embedded(sigmoid(verdict.same), masses), (1 - spare) * places, *hedges])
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
