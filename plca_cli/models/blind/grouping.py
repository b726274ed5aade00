"""From the network's verdict on the pieces to components."""

from typing import NamedTuple

import numpy as np

from ...dsp.masks import logistic
from .clustering import memberships
from .network import Verdict
from .pieces import Pieces

AXES = 16  # that are kept of an embedding
TIMBRE, PAN = 0.7, 2.0  # how much each counts beside the network's verdict
KIT_POWER = 0.3  # of a piece's quanta, for its weight in a drum loop
DRUM_WEIGHT = 0.3  # in a band, so that most components go to the players
LEAST_SIDE = 0.1  # of the energy, for the drums or the rest to be one of two components
FAR = 1e3  # between the drums and the rest, so that no group spans both


class Grouping(NamedTuple):
    membership: np.ndarray  # components by atoms by registers
    is_drum: np.ndarray  # for each component; all False unless the drums were set apart


def drums_and_rest(pieces: Pieces, verdict: Verdict) -> Grouping:
    """Sharing a doubtful piece costs less than guessing wrong."""
    return Grouping(_by_atom(_sides(verdict), pieces), np.array([True, False]))


def by_source(pieces: Pieces, verdict: Verdict, count: int) -> Grouping:
    """k-means, among points whose distances say how unlikely two pieces are to be of one source.

    If drums are set apart, each piece has a point among them and one among the rest, and its weight is split.
    """
    energies, sides = pieces.energies[pieces.order], _sides(verdict)
    likely, expected = energies @ (verdict.drum > 0), energies @ sides[0]
    is_loop = likely > 1 - LEAST_SIDE  # each drum is broad, and some are 30 dB down
    masses = pieces.quanta[pieces.order].astype(np.float64) ** (KIT_POWER if is_loop else 1)
    masses /= masses.sum()
    # A few components should follow the stereo image. Many can be spared for what the network may have missed.
    spare = max(1 - 2 / count, 0)
    timbres = (1 if is_loop else TIMBRE * spare) * _timbres(pieces)[pieces.order // len(pieces.registers)]
    pans = PAN * (1 - spare) * pieces.place.pan[pieces.order]
    points = np.column_stack([_embedded(logistic(verdict.same), masses), timbres, pans])

    # Likewise, the more components there are, the fainter and more doubtful the drums may be.
    has_drums = (1 - spare) * likely + spare * expected > LEAST_SIDE * (1 - spare) ** 2
    if is_loop or count == 1 or not has_drums:
        return Grouping(_by_atom(memberships(points, masses, count), pieces), np.zeros(count, bool))
    points = np.vstack([np.insert(points, 0, side, 1) for side in (FAR, 0)])
    shares = memberships(points, (sides * masses * [[DRUM_WEIGHT], [1]]).ravel(), count).reshape(count, *sides.shape)
    return Grouping(_by_atom((shares * sides).sum(1), pieces), shares[:, 0].sum(1) > 0)


def _sides(verdict: Verdict) -> np.ndarray:
    """Each piece's chance of being a drum, and of not being one."""
    return logistic(np.array([verdict.drum, -verdict.drum]))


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
