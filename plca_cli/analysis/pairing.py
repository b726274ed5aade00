"""Which estimate stands for which reference: by name, or else by fit."""

import numpy as np

from .metrics import LIMIT_DB


def match_names(estimates: list[str], references: list[str]) -> dict[int, int]:
    """Reference index -> estimate index, for equal names, less a prefix such as `song-` that all estimates share."""

    def matches(prefix: str) -> dict[int, int]:
        return {
            index: estimates.index(prefix + name)
            for index, name in enumerate(references)
            if prefix + name in estimates and not (prefix and name.isdigit())  # `source-1` need not be `1`
        }

    prefixes = ["", *(estimates[0][: end + 1] for end, letter in enumerate(estimates[0]) if letter == "-")]
    shared = [prefix for prefix in prefixes if all(name.startswith(prefix) for name in estimates)]
    return max(map(matches, shared), key=len)


def unmatched(estimates: int, references: int, matches: dict[int, int]) -> tuple[list[int], list[int]]:
    return sorted(set(range(estimates)) - set(matches.values())), sorted(set(range(references)) - set(matches))


def best_pairs(si_sdr: np.ndarray, silent: np.ndarray) -> list[tuple[int, int]]:
    """Estimates and sounding references, paired for the highest total SI-SDR."""
    sounding = np.flatnonzero(~silent)
    if not len(si_sdr) or not len(sounding):
        return []
    from scipy.optimize import linear_sum_assignment

    merit = np.nan_to_num(si_sdr[:, sounding], nan=-2 * LIMIT_DB)  # a silent estimate comes last
    rows, columns = linear_sum_assignment(merit, maximize=True)
    return list(zip(rows, sounding[columns], strict=True))
