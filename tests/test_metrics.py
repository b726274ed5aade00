"""SI-SDR and BSS Eval, against their definitions and against mir_eval."""

from pathlib import Path

import numpy as np
import pytest
import soundfile
from mir_eval import separation
from numpy.testing import assert_allclose

from plca_cli.analysis.metrics import HOP, LIMIT_DB, TAPS, Comparison, si_sdr

EXAMPLES = Path(__file__).parents[1] / "examples" / "audio"


def compare(estimates, references, cuts=()):
    comparison = Comparison(len(estimates), len(references), references.shape[2])
    for block in zip(np.split(estimates, cuts, axis=1), np.split(references, cuts, axis=1), strict=True):
        comparison.add(*block)
    return comparison


def noise(count, samples=4000, channels=1, seed=0):
    return np.random.default_rng(seed).standard_normal((count, samples, channels))


def spoil(references):
    """Estimates with an echo, late leakage from another source, and clipping."""
    level = references.std()
    mixed = references + 0.5 * np.roll(references, 40, axis=1) + 0.3 * np.roll(references, (1, TAPS - 1), axis=(0, 1))
    return np.clip(mixed, -2 * level, 2 * level)


def project(signals, references):
    """Least squares on an explicit matrix of delayed references, channel by channel."""
    channels = []
    for channel in range(references.shape[2]):
        delayed = [np.pad(one, (lag, TAPS - 1 - lag)) for one in references[..., channel] for lag in range(TAPS)]
        basis = np.transpose(delayed)
        channels.append(basis @ np.linalg.lstsq(basis, signals[..., channel].T)[0])
    return np.transpose(channels)


def direct_bss_eval(estimates, references):
    def ratio(wanted, unwanted):
        return 10 * np.log10(np.sum(wanted**2, axis=(1, 2)) / np.sum(unwanted**2, axis=(1, 2)))

    padded = np.pad(estimates, ((0, 0), (0, TAPS - 1), (0, 0)))
    explained = project(padded, references)
    columns = []
    for reference in references:
        target = project(padded, reference[None])
        interference, artefacts = explained - target, padded - explained
        columns.append(
            [ratio(target, interference + artefacts), ratio(target, interference), ratio(explained, artefacts)]
        )
    return np.transpose(columns, (1, 2, 0))


@pytest.mark.parametrize("gain", [1, -3, 1e-9])
def test_si_sdr_is_the_ratio_to_an_orthogonal_error_at_any_gain(gain):
    phase = 2 * np.pi * np.arange(1000) / 100
    assert si_sdr(gain * (np.sin(phase) + 0.1 * np.cos(phase)), np.sin(phase)) == pytest.approx(20)


def test_si_sdr_counts_a_wrong_stereo_position_as_error():
    sound = noise(1)[0]
    assert si_sdr(sound * [1, 0], sound * [1, 1]) == pytest.approx(0, abs=1e-9)


def test_si_sdr_from_blocks_is_that_of_whole_signals():
    references = noise(3, channels=2)
    estimates = spoil(references)[:2]
    expected = [[si_sdr(estimate, reference) for reference in references] for estimate in estimates]
    assert_allclose(compare(estimates, references, [700]).si_sdr(), expected, atol=1e-8)


@pytest.mark.parametrize("channels", [1, 2])
def test_bss_eval_agrees_with_direct_least_squares(channels, limited):
    references = noise(2, 1700, channels).cumsum(axis=1)
    references[1] += 0.5 * np.roll(references[0], 3, axis=0)
    estimates = spoil(references)
    assert_allclose(compare(estimates, references).bss_eval(), direct_bss_eval(estimates, references), atol=1e-4)


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_bss_eval_agrees_with_mir_eval_on_music():
    stems = [EXAMPLES / "stems" / f"{name}.flac" for name in ("bass", "drums", "flute")]
    references = np.array([soundfile.read(stem, start=280_000, frames=40_000)[0][:, :1] for stem in stems])
    estimates = spoil(references)
    expected = separation.bss_eval_sources(references[..., 0], estimates[..., 0], compute_permutation=False)[:3]
    assert_allclose([np.diag(table) for table in compare(estimates, references).bss_eval()], expected, atol=0.01)


def test_block_boundaries_do_not_matter():
    references = noise(2, 6000, 2)
    estimates = spoil(references)
    cuts = [1, 2, 300, 300 + HOP, 5999]
    assert_allclose(compare(estimates, references, cuts).bss_eval(), compare(estimates, references).bss_eval())


def test_the_longest_forgiven_delay_is_one_less_than_the_taps():
    reference = np.pad(noise(1, 20_000), ((0, 0), (0, TAPS), (0, 0)))
    delayed = np.concatenate([np.roll(reference, lag, axis=1) for lag in (TAPS - 1, TAPS)])
    forgiven, too_late = compare(delayed, reference).bss_eval().sdr[:, 0]
    assert forgiven == LIMIT_DB
    assert too_late < -10


def test_perfect_estimates_reach_the_limit_even_for_pure_tones_of_unlike_levels():
    tones = np.sin(np.outer([0.01, 0.3], np.arange(30_000))) * np.hanning(30_000) * [[1e6], [1e-6]]
    comparison = compare(tones[..., None], tones[..., None])
    for table in (comparison.si_sdr(), *comparison.bss_eval()):
        assert_allclose(np.diag(table), LIMIT_DB)


@pytest.mark.parametrize("gain", [0, 1, -0.3])
def test_a_silent_or_duplicated_reference_changes_nothing_for_the_others(gain):
    references = noise(2).cumsum(axis=1)
    estimates = spoil(references)
    with_extra = compare(estimates, np.concatenate([references, gain * references[:1]])).bss_eval()
    assert_allclose(np.array(with_extra)[..., :2], compare(estimates, references).bss_eval(), atol=1e-3)


def test_silence_has_no_score():
    signals = noise(2) * [[[1]], [[0]]]
    comparison = compare(signals, signals)
    for table in (comparison.si_sdr(), *comparison.bss_eval()):
        assert np.isnan(table).tolist() == [[False, True], [True, True]]
