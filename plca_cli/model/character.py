"""What each atom of a blind fit is like, in the terms that tell instruments apart."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..dsp.grid import Grid
from ..dsp.smoothing import running_median
from ..native.arrays import normalised
from .features import Features
from .frames import Frames
from .problem import Solution
from .sample import Sample

TIMBRE, ROUGHNESS, DRUM, WIDTH, PAN = 4.0, 2.5, 1.8, 6.0, 14.0  # how much each counts towards telling atoms apart
OVERLAP, SMOOTHNESS, KICK, DRUM_THRESHOLD = 6.2, 1.6, 4.7, 4.5  # and towards being a drum
KICK_HZ = 40, 150
MEDIAN = 17  # frames (0.8 s), or bands


@dataclass
class Atoms:
    """A fit, with the sample that it was made on."""

    grid: Grid
    sample: Sample
    features: Features
    frames: Frames
    solution: Solution

    @cached_property
    def quanta(self) -> np.ndarray:
        """Stacks by atoms."""
        return self.solution.activations * self.frames.weights[:, None] + np.float32(1e-12)

    @cached_property
    def profiles(self) -> np.ndarray:
        """Atoms by bands, summed over each atom's frames."""
        return self.solution.spectra.reshape(-1, self.frames.span, self.frames.bands).sum(1)

    def mean_of(self, values: np.ndarray) -> np.ndarray:
        """For each atom, the mean of a map (the sample's rows by bands) over the quanta that the atom predicts."""
        spectra = self.solution.spectra.reshape(-1, self.frames.span, self.frames.bands).swapaxes(0, 1)
        rows = np.minimum(self.frames.starts + np.arange(self.frames.span)[:, None], len(values) - 1)
        sums = sum((self.quanta.T @ values[row] * part).sum(1) for row, part in zip(rows, spectra, strict=True))
        return sums / self.quanta.sum(0)


def measure(grid: Grid, spectrum: np.ndarray) -> np.ndarray:
    """What a blind fit keeps of each frame: magnitude and, in stereo, how wide and how far left each band is."""
    magnitudes = grid.magnitudes(spectrum)
    if spectrum.shape[1] == 1:
        return magnitudes[:, None]
    left, right, together, _ = grid.covariances(spectrum).swapaxes(0, 1)
    total = left + right + np.finfo(np.float32).tiny
    return np.stack([magnitudes, np.sqrt(np.maximum(0.5 - together / total, 0)), left / total], 1)


def describe(atoms: Atoms, drum_odds: np.ndarray) -> np.ndarray:
    """One point for each atom, such that the atoms of one instrument lie close together."""
    consecutive = np.diff(atoms.frames.starts) == 1
    roughness = np.abs(np.diff(atoms.quanta, axis=0))[consecutive].sum(0) / atoms.quanta.sum(0)
    stereo = zip((WIDTH, PAN), atoms.sample.measures.swapaxes(0, 1)[1:], strict=False)
    return np.column_stack(
        [
            TIMBRE * np.sqrt(atoms.profiles),
            ROUGHNESS * roughness,
            DRUM * np.tanh(drum_odds),
            *(weight * atoms.mean_of(values) for weight, values in stereo),
        ]
    )


def percussiveness(atoms: Atoms) -> np.ndarray:
    """For each atom, the log-odds that it belongs to a drum."""
    levels = atoms.sample.magnitudes / np.float32(atoms.features.level)
    lasting, broad = np.square(running_median(levels, MEDIAN)), np.square(running_median(levels.T, MEDIAN).T)
    overlap = atoms.mean_of(broad / (lasting + broad + np.float32(1e-18)))

    weights = atoms.features.band_weights
    densities = atoms.profiles / weights
    smoothness = np.minimum(running_median(densities.T, MEDIAN).T, densities) @ weights

    # A kick drum is narrow and rings, so median filters take it for a note.
    magnitudes = normalised(atoms.features.magnitudes(atoms.solution.spectra), atoms.grid.widths)
    kick = magnitudes @ ((KICK_HZ[0] < atoms.grid.hz) & (atoms.grid.hz < KICK_HZ[1]))
    return OVERLAP * overlap + SMOOTHNESS * smoothness + KICK * kick - DRUM_THRESHOLD
