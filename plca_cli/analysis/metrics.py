"""How close estimates are to references: SI-SDR, and BSS Eval (version 3) SDR, SIR and SAR.

Each measure splits an estimate by least-squares projection and compares the energies of the parts. Those energies
follow from correlations alone, and correlations add across blocks, so no signal is ever held whole.

Ratios are in dB, within ±LIMIT_DB, and NaN where the estimate or the reference is silent.
"""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..native.threads import in_shares

TAPS = 512  # BSS Eval forgives any filter of this length
LIMIT_DB = 100.0  # beyond this, a difference of two energies is mostly rounding
FFT_SIZE = 2048
HISTORY = TAPS - 1
HOP = FFT_SIZE - HISTORY
LOADING = 1e-11  # noise at -110 dB, so that pure tones and duplicated references still have one projection


class BssEval(NamedTuple):
    """Ratios in dB, each estimates by references."""

    sdr: np.ndarray
    sir: np.ndarray
    sar: np.ndarray


def si_sdr(estimate: np.ndarray, reference: np.ndarray) -> float:
    """Scale-invariant SDR of two arrays of one shape. All channels share one gain."""
    ours, theirs = (np.asarray(audio, np.float64).ravel() for audio in (estimate, reference))
    return float(_si_sdr(ours @ theirs, ours @ ours, theirs @ theirs))


class Overlaps:
    """SI-SDR of every estimate against every reference, gathered block by block. It keeps one number a pair."""

    def __init__(self, estimates: int, references: int) -> None:
        self._estimate_energy = np.zeros(estimates)
        self._reference_energy = np.zeros(references)
        self._products = np.zeros((estimates, references))

    def add(self, estimates: np.ndarray, references: np.ndarray) -> None:
        """Take the next stretch, of any length. Both arrays are signals by samples by channels."""
        ours, theirs = (signals.reshape(len(signals), -1).astype(float) for signals in (estimates, references))
        self._estimate_energy += np.vecdot(ours, ours)
        self._reference_energy += np.vecdot(theirs, theirs)
        self._products += ours @ theirs.T

    @property
    def silent_references(self) -> np.ndarray:
        return self._reference_energy == 0

    def si_sdr(self) -> np.ndarray:
        """Estimates by references. All channels share one gain."""
        return _si_sdr(self._products, self._estimate_energy[:, None], self._reference_energy)


class Comparison(Overlaps):
    """BSS Eval too. For each channel it keeps 16 kB a pair, and its time grows with the cube of the references."""

    def __init__(self, estimates: int, references: int, channels: int) -> None:
        super().__init__(estimates, references)
        self._history = np.zeros((channels, references, HISTORY))
        self._cross_spectra = np.zeros((channels, FFT_SIZE // 2 + 1, estimates + references, references), complex)

    def add(self, estimates: np.ndarray, references: np.ndarray) -> None:
        super().add(estimates, references)
        count, samples, channels = estimates.shape
        frames = -(-samples // HOP)

        def correlate(channel: int) -> None:
            signals = np.zeros((count + len(references), frames * HOP))
            signals[:count, :samples] = estimates[..., channel]
            signals[count:, :samples] = references[..., channel]

            # Overlap-save: each frame meets the references over the same stretch and the HISTORY samples before it.
            with_past = np.concatenate([self._history[channel], signals[count:]], axis=1)
            self._history[channel] = with_past[:, samples : samples + HISTORY]
            present = np.fft.rfft(signals.reshape(len(signals), frames, HOP), FFT_SIZE)
            past = np.fft.rfft(sliding_window_view(with_past, FFT_SIZE, axis=1)[:, ::HOP])
            # Bins first, so that one matrix product a bin sums over the frames.
            self._cross_spectra[channel] += present.transpose(2, 0, 1).copy() @ past.conj().T.copy()

        in_shares(correlate, range(channels))

    def bss_eval(self) -> BssEval:
        """Each channel is projected on the same channel of the references, and the channels' energies are added."""
        count, references = len(self._estimate_energy), len(self._reference_energy)
        target = np.zeros((count, references))  # what filtering one reference can explain
        explained = np.zeros((count, 1))  # what filtering all of them can
        for cross_spectra in self._cross_spectra:
            with_estimates, with_references = np.split(_correlations(cross_spectra), [count])
            explained[:, 0] += _projected_energy(with_estimates, with_references)
            for one in range(references) if references > 1 else ():
                target[:, one] += _projected_energy(with_estimates[..., [one]], with_references[[one]][..., [one]])
        target = target if references > 1 else explained
        total = self._estimate_energy[:, None]
        defined = (total > 0) & ~self.silent_references
        return BssEval(
            sdr=_decibels(target, total - target, defined),
            sir=_decibels(target, explained - target, defined),
            sar=_decibels(explained, total - explained, defined),
        )


def _correlations(cross_spectra: np.ndarray) -> np.ndarray:
    """Σ_t signal(t) reference(t − lag), as signals by lags by references."""
    circular = np.fft.irfft(cross_spectra, axis=0)
    return np.roll(circular, HISTORY, axis=0)[:TAPS].transpose(1, 0, 2)  # the references' frames began HISTORY early


def _projected_energy(with_estimates: np.ndarray, with_references: np.ndarray) -> np.ndarray:
    """The energy of each estimate's projection on all delays of the references, given `_correlations` of both.

    The normal equations are block Toeplitz, so the Schur recursion takes them one delay at a time, without the
    matrix (134 MB for eight references). `backward` is the part of the references at this delay that shorter delays
    do not predict. Such parts are orthogonal from one delay to the next, so the energies projected on them add up.
    Each array holds its signals' correlations with the references at the delays still to come, side by side.
    """
    count = len(with_references)
    norms = np.sqrt(np.diag(with_references[:, 0]))
    norms[norms == 0] = 1
    residual = (with_estimates / norms).reshape(len(with_estimates), -1)
    forward = (with_references / norms / norms[:, None, None]).reshape(count, -1)
    forward[:, :count] += LOADING * np.eye(count)
    backward, forward_power = forward, forward[:, :count]
    energy = np.zeros(len(residual))
    for _ in range(TAPS):
        backward_power = backward[:, :count]
        gains = np.linalg.solve(backward_power.T, residual[:, :count].T).T
        energy += np.vecdot(gains, residual[:, :count])
        residual = (residual - gains @ backward)[:, count:]

        forward, backward = forward[:, count:], backward[:, :-count]
        if forward.size:
            overlap = forward[:, :count]
            forward_gains = np.linalg.solve(backward_power.T, overlap.T).T
            backward_gains = np.linalg.solve(forward_power.T, overlap).T
            forward_power = forward_power - forward_gains @ overlap.T
            forward, backward = forward - forward_gains @ backward, backward - backward_gains @ forward
    return energy


def _si_sdr(product: np.ndarray, estimate_energy: np.ndarray, reference_energy: np.ndarray) -> np.ndarray:
    target = product**2 / np.where(reference_energy > 0, reference_energy, 1)
    return _decibels(target, estimate_energy - target, (estimate_energy > 0) & (reference_energy > 0))


def _decibels(wanted: np.ndarray, unwanted: np.ndarray, defined: np.ndarray) -> np.ndarray:
    tiny = np.finfo(float).tiny  # rounding can leave an energy just below zero
    ratio = 10 * (np.log10(np.maximum(wanted, tiny)) - np.log10(np.maximum(unwanted, tiny)))
    return np.where(defined, np.clip(ratio, -LIMIT_DB, LIMIT_DB), np.nan)
