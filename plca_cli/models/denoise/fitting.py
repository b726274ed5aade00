"""What a sample of the recording adds to the examples: the noise in its pauses, and its hum."""

import numpy as np

from ...dsp.grid import Grid
from ...settings import Settings
from ..sample import Sample
from .example import NoiseExample, band_levels
from .hum import Hum, may_hum
from .level import NoiseLevel
from .second_opinion import SecondOpinion
from .separator import NetworkDenoiser

FEWEST_PAUSE_FRAMES = 12


def fit_denoiser(
    grid: Grid,
    settings: Settings,
    noises: list[np.ndarray],
    sample: Sample,
    pauses: np.ndarray | None,
    is_auto: bool,
    opinion: SecondOpinion | None,
) -> NetworkDenoiser:
    """`noises` are the examples' magnitudes. `pauses` marks the sample's rows, unless it has no speech."""
    random, beside_speech = np.random.default_rng(settings.seed), is_auto and pauses is not None
    examples = [NoiseExample.of(grid, noise, random) for noise in noises]
    power = sum((np.square(example.rms) for example in examples), np.zeros(grid.bands, np.float32))

    hum = None
    if beside_speech or any(may_hum(grid, example.median) for example in examples):
        lowest = sample.measures[:, 1] + 1j * sample.measures[:, 2]
        hum = Hum.found(grid, lowest, sample.run_starts, None if beside_speech else np.sqrt(power))
    if pauses is not None and pauses.sum() >= FEWEST_PAUSE_FRAMES:
        power = np.maximum(power, np.square(band_levels(sample.magnitudes[pauses])))
        examples += [NoiseExample.of(grid, sample.magnitudes[pauses], random)] if is_auto else []

    example = sum(examples[1:], examples[0]) if examples else None
    level = NoiseLevel(power, np.square(example.quantiles[-1]) if example and pauses is None else None)
    denoiser = NetworkDenoiser(
        grid, settings, example, level, pointed=bool(noises), beside_speech=beside_speech, hum=hum, opinion=opinion
    )
    denoiser.notes = [f"subtracted hum at {hum.mains_hz:.1f} Hz and its harmonics"] if hum else []
    return denoiser


def measure(grid: Grid, spectrum: np.ndarray) -> np.ndarray:
    """Magnitudes and, for finding hum, as many of the lowest bins as there are bands."""
    lowest = spectrum[..., : grid.bands].mean(1)
    return np.stack([grid.magnitudes(spectrum), lowest.real, lowest.imag], 1)
