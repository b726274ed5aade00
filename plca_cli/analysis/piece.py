"""What rendering yields, and all that descriptions, events and pictures get to see of a recording."""

from typing import NamedTuple

import numpy as np


class Piece(NamedTuple):
    """A few seconds of a separated recording."""

    first: int  # the number of its first frame
    length: int  # in samples
    audio: list[np.ndarray]  # of the wanted stems, samples by channels
    masks: np.ndarray  # all stems by frames by bands
    energies: np.ndarray  # of the mixture, frames by channels by bands
    activations: np.ndarray  # frames by atoms
    heard: np.ndarray = np.empty((0, 1), np.float32)  # the mixture, samples by channels
