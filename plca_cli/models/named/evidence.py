"""What the mask network is shown of one source against the others, in training and in use. Every level is a ratio."""

from typing import NamedTuple

import numpy as np

from ...dsp.grid import Grid
from ...dsp.smoothing import running_mean, running_opening
from ..masknet.design import PATCH, REFINING

LEVEL_FRAMES, NOTE_FRAMES, HELD_FRAMES = 15, 5, 7
CONTEXT = LEVEL_FRAMES // 2
DEPTH = np.float32(2e-5)  # of the local level: whatever is fainter counts as this
SILENCE = np.float32(1e-18)
SURE = 8  # log ratios are cut off here, at about 70 dB
ROUGHEST = 10  # beside a pure tone it would be thousands, which the network has never seen


class Evidence(NamedTuple):
    """About some frames. All are natural logarithms of ratios of magnitudes; the first two are for each source."""

    plca: np.ndarray  # the source's estimate over the sum of the others'
    discriminator: np.ndarray  # the same from the discriminator; zero where it has no opinion
    misfit: np.ndarray  # the mixture over the sum of all estimates


class Traits(NamedTuple):
    """What holds for one source throughout."""

    atoms: np.ndarray  # by bands, as compressed magnitudes
    example_seconds: float  # zero if its atoms were learned from the mixture
    is_discriminated: bool


def log_odds(estimates: np.ndarray) -> np.ndarray:
    """log(S(s) / Σ S(s' ≠ s)), sources first."""
    total = estimates.sum(0)
    least = np.float32(np.exp(-SURE)) * total + np.float32(1e-30)
    return np.log((estimates + least) / (np.maximum(total - estimates, 0) + least))


def maps(grid: Grid, magnitudes: np.ndarray, evidence: Evidence, source: int, noise: np.ndarray | None) -> np.ndarray:
    """Maps by frames by bands. `noise` is the RMS in each band of a noise whose level is known.

    0, 1  the mixture against its local level, as a logarithm and as a root
    2, 3  PLCA's log-odds for the source, and the discriminator's
    4, 5  the same two as probabilities
    6     PLCA's misfit
    7-9   the mixture's rise over its own RMS in a fifth of a second, over what is held that long, and over the noise
    """
    out = np.zeros((REFINING.maps, *magnitudes.shape), np.float32)
    power = (np.square(magnitudes) * grid.widths[: magnitudes.shape[1]]).sum(1)  # BLAS would round by tile
    floored = magnitudes + DEPTH * np.sqrt(power)[:, None] + SILENCE
    logs, level = np.log(floored), np.sqrt(running_mean(power, LEVEL_FRAMES))[:, None] + SILENCE / DEPTH
    relative = floored / level + DEPTH
    out[0], out[1] = (np.log(relative) + 5) / 2, 4 * np.sqrt(relative) - 0.5
    out[2], out[3] = evidence.plca[source], evidence.discriminator[source]
    out[4:6], out[6] = 1.5 * np.tanh(out[2:4]), np.clip(evidence.misfit, -3, 3) * 1.5
    out[2:4] /= 2
    out[7] = np.maximum(logs - np.log(running_mean(np.square(floored), NOTE_FRAMES)) / 2 + 0.3, -3)
    out[8] = np.minimum(logs - running_opening(logs, HELD_FRAMES), SURE) / 2
    if noise is not None:
        out[9] = np.clip(logs - np.log(noise), -SURE, SURE) / 2
    return out


def profiles(hz: np.ndarray, sources: list[Traits], rest_gain: float, has_noise_level: bool) -> np.ndarray:
    """Sources by profiles by bands: the pitch of each band, the source's timbre, the others', and a row of facts.

    `rest_gain` is what the free atoms added to the log-likelihood of a quantum, which is little if nothing else sounds.
    """
    timbres = np.array([_timbre(source.atoms) for source in sources])
    seconds = np.array([source.example_seconds for source in sources])
    own = np.c_[seconds == 0, np.log1p(seconds) / 2]
    others_timbres, others = ((x.sum(0) - x) / max(len(sources) - 1, 1) for x in (timbres, own))
    shared = [np.log1p(100 * max(rest_gain, 0)), has_noise_level, min(len(sources) - 2, 3)]
    facts = np.c_[own, others, [source.is_discriminated for source in sources], np.tile(shared, (len(sources), 1))]
    rows = np.tile(facts, len(hz) // PATCH + 1)[:, None, : len(hz)]  # so that each token has all eight
    pitch = np.broadcast_to(np.log(hz / 1000 + 0.05) / 2, rows.shape)
    return np.hstack([pitch, timbres, others_timbres, rows], dtype=np.float32)


def _timbre(atoms: np.ndarray) -> np.ndarray:
    """The mean atom; how far below it the usual one lies; how far each band stands from its neighbour."""
    atoms = atoms / atoms.mean() + np.float32(1e-3)
    mean, steps = atoms.mean(0), np.abs(np.diff(atoms, append=atoms[:, -1:])).mean(0)
    roughness = np.minimum(3 * steps / mean - 1, ROUGHEST)
    return np.array([np.log(mean) / 2 + 0.3, 2 * (np.log(atoms).mean(0) - np.log(mean)) + 1, roughness])
