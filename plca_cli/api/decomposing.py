"""`decompose`: plain PLCA of any matrix."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ..em.frames import Frames
from ..em.starts import random_spectra
from ..errors import UsageError
from ..models.textbook import fit_plain
from ..native.arrays import normalised, transposed
from ..native.threads import limited
from ..settings import Settings


class Decomposition(NamedTuple):
    spectra: np.ndarray  # P(f|z), bins by k
    activations: np.ndarray  # P_t(z), k by frames
    log_likelihood: np.ndarray  # of the factors that each pass started from


def decompose(
    V: np.ndarray,
    k: int,
    *,
    solver: str = Settings.solver,
    iterations: int | None = None,
    seed: int = Settings.seed,
    spectra: np.ndarray | None = None,
    activations: np.ndarray | None = None,
    frozen: bool | Sequence[int] | np.ndarray = False,
    threads: int | None = None,
) -> Decomposition:
    """Plain PLCA of a magnitude spectrogram `V`, bins by frames. The columns of both factors sum to 1.

    `spectra` and `activations` are starting values. With `solver="em"`, `iterations` counts textbook EM steps.
    `frozen` keeps given spectra as they are: all of them, those flagged, or those in a list of columns. With it,
    `spectra` may have fewer than `k` columns, and the others are learned.

    >>> spectra, activations, _ = decompose(V, 8)
    >>> model = spectra @ activations * V.sum(0)
    >>> decompose(other, 12, spectra=spectra, frozen=True)  # the same eight, and four more
    """
    settings = Settings(k=k or 0, solver=solver, iterations=iterations, seed=seed)
    with limited(threads):
        rows, scale = _rows("V", V)
        frames = Frames.of(rows)
        given = 0 if spectra is None else min([k, *np.shape(spectra)[1:2]])
        flags = _frozen(frozen, given, k)
        if spectra is not None:
            spectra = normalised(_rows("spectra", spectra, (frames.bands, given if flags.any() else k))[0])
            if given < k:
                spectra = np.vstack([spectra, random_spectra(frames, k - given, np.random.default_rng(settings.seed))])
        if activations is not None:
            activations = normalised(_rows("activations", activations, (k, len(frames)))[0])
        solution = fit_plain(frames, k, settings, spectra, activations, flags)
    return Decomposition(solution.spectra.T, solution.activations.T, np.array(solution.log_likelihood) * scale)


def _frozen(frozen: Any, given: int, k: int) -> np.ndarray:
    """A flag for each of `k` components, of which the first `given` have spectra."""
    choice, flags = np.asarray(frozen), np.zeros(k, bool)
    if choice.dtype == bool and choice.shape in ((), (given,)):
        flags[:given] = choice
    elif choice.dtype == bool and choice.shape == (k,):
        flags[:] = choice
    elif choice.ndim == 1 and (choice.dtype.kind in "iu" or not choice.size) and np.isin(choice, range(k)).all():
        flags[choice.astype(int)] = True
    else:
        remedy = f"pass True, a flag for each component, or a list of columns from 0 to {k - 1}"
        raise UsageError("frozen", "this does not choose components", remedy)
    if flags[given:].any() or (not given and choice.any()):
        raise UsageError("frozen", "only spectra that are given can be frozen", "pass them as spectra")
    return flags


def _rows(name: str, matrix: np.ndarray, shape: tuple[int, int] | None = None) -> tuple[np.ndarray, float]:
    """The columns of a non-negative matrix as float32 rows, and what they were divided by to stay within its range."""
    matrix = np.asarray(matrix)
    if matrix.dtype.kind not in "fiub" or matrix.ndim != 2 or not matrix.size or shape not in (None, matrix.shape):
        remedy = f"pass real numbers with shape {shape}" if shape else "pass magnitudes, bins by frames"
        raise UsageError(name, f"an array of {matrix.dtype} with shape {matrix.shape} does not fit", remedy)
    low, high = float(matrix.min()), float(matrix.max())
    if not 0 <= low <= high < np.inf:
        raise UsageError(name, "it holds negative, infinite or NaN values", "pass magnitudes, not decibels")
    scale = 1.0 if high == 0 or 1e-15 < high < 1e15 else high
    return transposed(matrix if scale == 1 else matrix.astype(float) / scale), scale
