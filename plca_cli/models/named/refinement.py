"""From the evidence about every source to masks, by the trained network."""

from itertools import accumulate

import numpy as np

from ...dsp.smoothing import running_mean
from ..masknet.design import REFINING
from ..masknet.network import trained_network
from . import evidence as shown
from .evidence import Evidence
from .sources import SourceModels

HEDGE = 0.2  # the network is too sure of itself on sounds that are unlike its training
SURE, SURE_FRAMES = 0.55, 9
REACH = shown.CONTEXT + REFINING.reach
CONTEXT = REACH + SURE_FRAMES // 2


def refined_shares(
    sources: SourceModels, magnitudes: np.ndarray, evidence: Evidence, contested: np.ndarray
) -> np.ndarray:
    """Each source's share of the power, sources by frames by bands.

    A source's log-odds against the others are the network's, moved by `HEDGE` toward the sum of PLCA's and the
    discriminator's. It has none outside the frames in which it is `contested`, which is sources by frames.
    """
    odds = np.zeros_like(evidence.plca)
    for source in range(len(odds)):
        if len(rows := np.flatnonzero(contested[source, REACH:-REACH])):
            around = slice(rows[0], rows[-1] + 1 + 2 * REACH)
            near = Evidence(*(values[..., around, :] for values in evidence))
            maps = shown.maps(sources.grid, magnitudes[around], near, source, sources.noise)
            heard = trained_network(REFINING)(maps[:, shown.CONTEXT : -shown.CONTEXT], sources.profiles[source])
            odds[source, around][REACH:-REACH] = heard.mask
    odds += np.float32(HEDGE) * (evidence.plca + evidence.discriminator - odds)
    odds[~contested] = -np.inf
    return reconciled(odds)


def reconciled(log_odds: np.ndarray) -> np.ndarray:
    """Shares that sum to one, from each source's odds o against the others: M(s) ∝ o(s) / (o(s) + λ).

    λ² = Σ o(r) o(s) over all pairs. For two sources that is the mean of their log-odds, whose errors differ.
    """
    odds = np.exp(np.clip(log_odds, -30, 15))
    pairs = sum(map(np.multiply, odds[1:], accumulate(odds[:-1])), np.zeros_like(odds[0]))
    shares = odds / (odds + np.sqrt(pairs))
    return shares / shares.sum(0)


def without_traces(shares: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The last source is the rest, which gets what a named one holds only faintly everywhere: that one is silent.

    c = Σ M³ w / Σ M² w, over the bands of `SURE_FRAMES` frames, is a source's mask where its own sound is. Below
    `SURE`, its masks are multiplied by (c / `SURE`)³.
    """
    masks = shares[:-1]
    own = np.square(masks) * weights
    above, below = (running_mean(values.sum(2).T, SURE_FRAMES).T for values in (own * masks, own))
    masks = masks * np.minimum(above / (SURE * below + np.float32(1e-30)), 1)[..., None] ** 3
    return np.concatenate([masks, np.maximum(1 - masks.sum(0, keepdims=True), 0)])
