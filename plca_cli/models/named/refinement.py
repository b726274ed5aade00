"""From the evidence about every source to masks, by the trained network."""

import numpy as np

from ...dsp.masks import logistic
from ...dsp.smoothing import running_mean
from ..masknet.design import REFINING
from ..masknet.network import trained_network
from . import evidence as shown
from .evidence import Evidence
from .sources import SourceModels

SURE, SURE_FRAMES = 0.7, 9
REACH = shown.CONTEXT + REFINING.reach
CONTEXT = REACH + SURE_FRAMES // 2


def refined_shares(
    sources: SourceModels, magnitudes: np.ndarray, evidence: Evidence, contested: np.ndarray
) -> np.ndarray:
    """M(s) ∝ N(s) / Σ N + (P(s) D(s))², sources by frames by bands, from the network's, PLCA's and the discriminator's.

    The network alone sometimes takes a quiet source for an absent one; the second term keeps what both the others
    are sure of. It is asked only about the frames in which a source is `contested`, which is sources by frames.
    """
    shares = np.ones(evidence.plca.shape, np.float32)
    for source in range(len(shares)):
        if len(rows := np.flatnonzero(contested[source, REACH:-REACH])):
            around = slice(rows[0], rows[-1] + 1 + 2 * REACH)
            near = Evidence(*(values[..., around, :] for values in evidence))
            maps = shown.maps(sources.grid, magnitudes[around], near, source, sources.noise)
            odds = trained_network(REFINING)(maps[:, shown.CONTEXT : -shown.CONTEXT], sources.profiles[source]).mask
            shares[source, around][REACH:-REACH] = logistic(np.clip(odds, -15, 15))
    shares = np.where(contested[..., None], shares, np.float32(1e-9))
    return shares / shares.sum(0) + np.square(logistic(evidence.plca) * logistic(evidence.discriminator))


def without_traces(shares: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The last source is the rest, which gets what a named one holds only faintly everywhere: that one is silent.

    c = Σ M³ w / Σ M² w, over the bands of `SURE_FRAMES` frames, is a source's mask where its own sound is. Below
    `SURE`, its masks are multiplied by (c / `SURE`)³.
    """
    masks = shares[:-1] / shares.sum(0)
    own = np.square(masks) * weights
    above, below = (running_mean(values.sum(2).T, SURE_FRAMES).T for values in (own * masks, own))
    masks *= np.minimum(above / (SURE * below + np.float32(1e-30)), 1)[..., None] ** 3
    return np.concatenate([masks, np.maximum(1 - masks.sum(0, keepdims=True), 0)])
