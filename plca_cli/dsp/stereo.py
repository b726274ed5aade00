"""The stereo Wiener filter. Sources that stand apart can be told apart within one bin, which no mask can do.

Source s has a 2 by 2 spatial covariance R(s, f) in each band and a share v(s, f, t) of each frame, and gets

    W(s) x,    where W(s) = v(s) R(s) (Σ_s' v(s') R(s'))⁻¹,

of the mixture x. This is the local Gaussian model, as in the multichannel Wiener filter of norbert
(Liutkus and Stöter). Below, X = x xᴴ summed over a band's bins, X̂ = X / tr X, and M is a mask.

A Hermitian matrix is four numbers on the axis before the bands, as `Grid.covariances` has them.
"""

from itertools import pairwise

import numpy as np

from ..native.arrays import dense, power
from ..native.stereo import passed, wiener_filters
from .grid import Grid
from .masks import soft_masks
from .smoothing import blurred

IDENTITY = np.array([[1], [1], [0], [0]], np.float32)
DIFFUSE = 0.001  # the part of every source that has no direction, which keeps the filter stable
SMOOTHING_BANDS = 3
LOUDNESS_POWER = 0.25  # how much more a loud moment says about where a source stands
POSTERIOR_POWER, MASK_POWER = 0.27, 0.47  # the weights of the two estimates of a share, in their geometric mean
EAGER_STEPS, LATER_STEPS = 40, 8  # a stream is observed in each of its first steps, and then in one of this many


class StereoImage:
    """Where each source stands, gathered from masks (sources by frames by bands) and `Grid.covariances`."""

    def __init__(self, sources: int, bands: int) -> None:
        self._masked, self._filtered = np.zeros((2, sources, 4, bands))

    def observe(self, masks: np.ndarray, covariances: np.ndarray) -> None:
        """A rough image from what the masks let through, then a finer one from what its filter lets through:

            R₀(s) ∝ Σ_t M(s)⁴ (tr X)^¼ X̂
            R(s)  ∝ Σ_t M(s) (tr X)^¼ W₀(s) X̂ W₀(s)ᴴ,    with W₀ from v = M and R₀

        Each is blurred over bands and scaled to a trace of one, and has `DIFFUSE` added to its diagonal.
        """
        observed, energy = _directions(covariances)
        weights = masks * energy**LOUDNESS_POWER
        self._masked += np.einsum("stb,tmb->smb", weights * masks * np.square(masks), observed)
        self._filtered += np.einsum("stb,stmb->smb", weights, passed(masks, _positions(self._masked), observed))

    def gains(self, masks: np.ndarray, covariances: np.ndarray) -> np.ndarray:
        """W(s), sources by 2 by 2 by frames by bands. They sum to the identity.

        v(s) ∝ tr(W₁(s) X̂ W₁(s)ᴴ) ^ `POSTERIOR_POWER` × M(s) ^ `MASK_POWER`, with W₁ from v = M and R.
        """
        positions = _positions(self._filtered)
        posterior = _trace(passed(masks, positions, _directions(covariances)[0]))
        shares = soft_masks(power(np.maximum(posterior, 1e-9), POSTERIOR_POWER) * power(masks, MASK_POWER), 1)
        return wiener_filters(shares, positions)


class LiveImage:
    """One that is learned from a stream, in steps that do not depend on how the stream is cut into tiles."""

    def __init__(self, sources: int, grid: Grid, context: int) -> None:
        self._image, self._context = StereoImage(sources, grid.bands), context
        self._step, self._overlap, self._steps = grid.live_frames, 2 * grid.transform.reach, 0
        self._last: np.ndarray | None = None  # the gains of the frames that two tiles share

    def gains(self, masks: np.ndarray, covariances: np.ndarray) -> np.ndarray:
        """For each tile in turn, which is a whole number of steps. They are zero in its context."""
        out = np.zeros((len(masks), 2, 2, *masks.shape[1:]), np.complex64)
        first, stop = self._context + self._overlap, len(covariances) - self._context
        shared = slice(self._context, first)
        if self._last is None:
            self._last = self._image.gains(masks[:, shared], covariances[shared])
        out[..., shared, :] = self._last

        starts = range(first, stop, self._step)
        due = [start for n, start in enumerate(starts, self._steps) if n < EAGER_STEPS or n % LATER_STEPS == 0]
        for start, end in pairwise(sorted({first, *due, stop})):
            if start in due:
                step = slice(start, min(start + self._step, stop))
                self._image.observe(masks[:, step], covariances[step])
            out[..., start:end, :] = self._image.gains(masks[:, start:end], covariances[start:end])
        self._steps, self._last = self._steps + len(starts), out[..., stop - self._overlap : stop, :]
        return out


def _directions(covariances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mixture's covariances scaled to a trace of one, and their traces."""
    energy = _trace(covariances) + np.float32(1e-36)
    return covariances / energy[:, None], energy


def _positions(sums: np.ndarray) -> np.ndarray:
    smooth = blurred(dense(sums).reshape(-1, sums.shape[-1]), SMOOTHING_BANDS).reshape(sums.shape)
    # Any fainter, and float32 has lost the diagonal of a source that is all but silent, but not the rest of its matrix.
    return smooth / (_trace(smooth)[:, None] + 1e-30) + DIFFUSE * IDENTITY


def _trace(matrices: np.ndarray) -> np.ndarray:
    return matrices[..., 0, :] + matrices[..., 1, :]
