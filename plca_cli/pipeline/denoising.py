"""The task of denoising. Its sources are the noises."""

import math

import numpy as np

from ..dsp.blocks import regrouped
from ..dsp.grid import Grid
from ..io.formats.run import Record
from ..models.base import Separator
from ..models.denoise.example import RecordedNoise
from ..models.denoise.fitting import fit_denoiser, measure
from ..models.denoise.pauses import find_pauses
from ..models.denoise.second_opinion import SecondOpinion
from ..models.denoise.separator import Untouched
from ..models.denoise.wiener import WienerDenoiser, quietest_frames
from ..models.named.dictionary import LearnedSound
from ..models.sample import Sample, draw_sample
from ..settings import DENOISE_ANALYSIS, DICTIONARY_ANALYSIS, Analysis
from .learning import ClipReader
from .named import SAMPLE_SECONDS
from .recordings import Recording
from .request import Request
from .sampling import magnitudes_only, measured_runs, run_length, sample_of
from .sources import AUTO_NOISE, Source
from .survey import Survey

SAMPLE_RUNS, RUN_SECONDS = 12, 4  # how much of a long recording stands for all of it
NOTHING = 1e-6  # of the input's energy


def learn(request: Request, source: Source, clips: list[Recording]) -> RecordedNoise:
    return _recorded(clips, request.analysis)


def fit(recording: Recording, grid: Grid, request: Request) -> Separator:
    settings, is_auto = request.settings, AUTO_NOISE in request.sources
    sample = _sample(recording, grid)
    noises = [_frames(source, recording, grid, request, sample) for source in request.sources if source.learned]
    if settings.mask == "wiener":
        quiet = [sample.magnitudes[quietest_frames(sample.magnitudes)]] if is_auto else []
        return WienerDenoiser(grid, settings, noises + quiet, sample.magnitudes)

    pauses = find_pauses(grid, sample.magnitudes)
    denoiser: Separator = Untouched(grid, settings)
    if noises or pauses is not None:
        opinion = _second_opinion(recording, grid, request) if pauses is None else None
        denoiser = fit_denoiser(grid, settings, noises, sample, pauses, is_auto, opinion)
    if is_auto:
        denoiser.facts = {"speech": pauses is not None, "pauses": _seconds(sample, pauses, grid)}
    return denoiser


def tell_what_was_removed(record: Record, request: Request, survey: Survey) -> None:
    if record.get("speech") is False and len(request.sources) == 1:
        record["warnings"].append(
            f"{record['input']['path']}: with no speech in it, nothing tells its noise from what is wanted, so it is"
            " left as it is; point at the noise with --noise, as in --noise 0-2 or --noise fan.wav"
        )
    share = float(survey.stem_energies[1] / (survey.mixture_energy or 1))
    record["removed_db"] = level = round(10 * math.log10(share), 1) if share > NOTHING else None
    record["notes"].append(
        "removed nothing" if level is None else f"removed noise that lay {abs(level)} dB below the input"
    )


def _second_opinion(recording: Recording, grid: Grid, request: Request) -> SecondOpinion | None:
    """None at another window than the usual: its own would be too long for the calls of bats."""
    if grid.analysis != DENOISE_ANALYSIS:
        return None
    own = Grid(DICTIONARY_ANALYSIS, grid.rate)
    sample = sample_of(recording, own, magnitudes_only, SAMPLE_SECONDS)
    noises = [_frames(source, recording, own, request, sample) for source in request.sources if source.learned]
    return SecondOpinion(own, request.settings, noises, sample)


def _recorded(clips: list[Recording], analysis: Analysis) -> RecordedNoise:
    reader = ClipReader(clips, analysis)
    magnitudes, level = reader.sample()
    return RecordedNoise(magnitudes * np.float32(level), reader.grid)


def _frames(source: Source, recording: Recording, grid: Grid, request: Request, sample: Sample) -> np.ndarray:
    """A noise's magnitudes on this grid, as loud as it was recorded."""
    noise = source.learned
    if isinstance(noise, LearnedSound):
        own = Grid(noise.analysis, noise.rate)
        frames = RecordedNoise(noise.magnitudes(own.hz) * np.float32(noise.level or 1), own).on(grid)
        return frames if noise.level else _as_loud_as_the_floor(frames, sample.magnitudes)
    if grid.analysis != request.analysis:
        noise = _recorded([sound.within(recording) for sound in source.examples], grid.analysis)
    return noise.on(grid)


def _as_loud_as_the_floor(noise: np.ndarray, recording: np.ndarray) -> np.ndarray:
    """For a dictionary that does not tell its level: the noise cannot lie above the recording's quiet moments."""
    own, others = (np.quantile(x[x.any(1)] if x.any() else x, 0.15, axis=0) + 1e-30 for x in (noise, recording))
    heard = own > 1e-3 * own.max()
    return noise * np.float32(np.quantile(others[heard] / own[heard], 0.3))


def _sample(recording: Recording, grid: Grid) -> Sample:
    return draw_sample(regrouped(measured_runs(recording, grid, measure), RUN_SECONDS * run_length(grid)), SAMPLE_RUNS)


def _seconds(sample: Sample, pauses: np.ndarray | None, grid: Grid) -> list[list[float]]:
    frames = sample.frame_of_row[:0] if pauses is None else sample.frame_of_row[pauses]
    runs = np.split(frames, np.flatnonzero(np.diff(frames) > 1) + 1)
    return [
        [round(float(frame * grid.frame_seconds), 2) for frame in (run[0], run[-1] + 1)] for run in runs if len(run)
    ]
