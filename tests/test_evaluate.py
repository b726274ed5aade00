"""Scoring folders of stems: matching, and the rules for files that differ."""

import json
import tracemalloc
from dataclasses import asdict, astuple

import numpy as np
import pytest
import scipy.optimize  # noqa: F401 (its import must not count as memory)
import soundfile

from plca_cli.analysis.metrics import LIMIT_DB, si_sdr
from plca_cli.errors import PlcaError
from plca_cli.pipeline.evaluate import MAX_JOINT_REFERENCES, Metrics, evaluate

RATE = 8000
A, B, C = 0.1 * np.random.default_rng(0).standard_normal((3, 2 * RATE))
SILENCE = np.zeros_like(A)


def write(path, audio, rate=RATE):
    path.parent.mkdir(exist_ok=True)
    soundfile.write(path, audio, rate, "FLOAT" if path.suffix.lower() == ".wav" else "PCM_24")
    return path


@pytest.fixture
def score(tmp_path):
    def run(estimates, references, mix=None):
        for folder, stems in {"estimates": estimates, "references": references}.items():
            for name, audio in stems.items():
                write(tmp_path / folder / (name if "." in name else f"{name}.wav"), audio)
        mix_path = None if mix is None else write(tmp_path / "mix.wav", mix)
        scores = evaluate(tmp_path / "estimates", tmp_path / "references", mix_path)
        json.dumps([asdict(one) for one in scores], allow_nan=False)
        return scores

    return run


def pairs(scores):
    return {one.reference: one.estimate for one in scores}


def test_known_leakage_and_artefacts_give_known_ratios(score):
    first, _ = score({"a": A + 0.1 * B + 0.01 * C, "b": B}, {"a": A, "b": B}, mix=A + B)
    measured = (first.si_sdr, first.si_sdr_improvement, first.sdr, first.sir, first.sar)
    assert measured == pytest.approx((20, 20, 20, 20, 40), abs=0.4)
    assert first.si_sdr_improvement == pytest.approx(first.si_sdr - si_sdr(A + B, A))


def test_without_a_mix_there_is_no_improvement(score):
    assert score({"a": A}, {"a": A}) == [Metrics("a", "a", LIMIT_DB, None, LIMIT_DB, LIMIT_DB, LIMIT_DB)]


@pytest.mark.parametrize("prefix", ["", "song-", "my-song-"])
def test_names_win_over_sound_whatever_the_case_suffix_or_prefix(score, prefix):
    scores = score({f"{prefix}HAT.flac": B, f"{prefix}hi-hat.WAV": A}, {"hat": A, "Hi-Hat": B})
    assert pairs(scores) == {"hat": f"{prefix}HAT", "Hi-Hat": f"{prefix}hi-hat"}
    assert all(one.si_sdr < -20 for one in scores)


def test_the_numbers_of_blind_stems_are_not_names(score):
    assert pairs(score({"source-1": B, "source-2": A}, {"1": A, "2": B})) == {"1": "source-2", "2": "source-1"}


def test_assignment_maximises_the_total_and_is_not_greedy(score):
    scores = score({"x": A + 0.9 * B, "y": A + 1.5 * C}, {"a": A, "b": B})
    assert pairs(scores) == {"a": "y", "b": "x"}


def test_spare_estimates_are_left_out_and_the_mix_is_never_one(score):
    scores = score({"a": A, "x": C, "y": B + 2 * C}, {"a": A, "b": B}, mix=A + B)
    assert pairs(scores) == {"a": "a", "b": "y"}


def test_a_spare_reference_has_no_score_but_counts_as_interference(score):
    unmatched, matched = score({"x": B + 0.1 * A}, {"a": A, "b": B})
    assert unmatched == Metrics("a")
    assert (matched.sir, matched.sar) == pytest.approx((20, LIMIT_DB), abs=0.4)


def test_silent_stems_have_no_numbers(score):
    scores = score({"a": SILENCE, "b": B, "x": C}, {"a": A, "b": SILENCE, "c": SILENCE}, mix=A)
    assert scores == [Metrics("a", "a"), Metrics("b", "b"), Metrics("c")]


def test_a_silent_estimate_is_the_last_choice(score):
    assert pairs(score({"x": SILENCE, "y": B}, {"a": A})) == {"a": "y"}


def test_swapped_channels_are_an_error_in_stereo(score):
    [swapped] = score({"a": np.c_[B, A]}, {"a": np.c_[A, B]})
    assert max(swapped.si_sdr, swapped.sdr) < -10


def test_unlike_channel_counts_are_compared_in_mono(score):
    [mono] = score({"a": A + B}, {"a": np.c_[A, B]})
    assert mono.si_sdr == LIMIT_DB


@pytest.mark.parametrize("short_side", [0, 1])
def test_a_slightly_short_file_is_padded_with_silence(score, short_side):
    stems = [{"a": A}, {"a": A}]
    stems[short_side] = {"a": A[: -RATE // 2]}
    [padded] = score(*stems)
    assert padded.si_sdr == pytest.approx(10 * np.log10(3), abs=0.2)


def test_long_files_stay_aligned_across_blocks_and_formats(score):
    reference, error = 0.1 * np.random.default_rng(1).standard_normal((2, 600_001, 2))
    estimate = reference + 0.1 * error
    [long] = score({"a.flac": estimate}, {"a": reference})
    assert long.si_sdr == pytest.approx(si_sdr(estimate, reference), abs=1e-4)


def test_only_stems_are_read_from_a_folder(tmp_path):
    for name, audio in {"a.wav": A, "mixture.wav": A + B, ".hidden.wav": B, "old.wav/b.wav": B}.items():
        write(tmp_path / name, audio)
    (tmp_path / "notes.txt").write_text("take two")
    assert pairs(evaluate(tmp_path, tmp_path, tmp_path / "mixture.wav")) == {"a": "a"}


def test_a_much_shorter_file_is_refused(score):
    with pytest.raises(PlcaError, match=r"estimates.a\.wav: it ends at 1\.00 s, more than 0\.5 s before"):
        score({"a": A[:RATE]}, {"a": A})


def test_another_sample_rate_is_refused(score, tmp_path):
    write(tmp_path / "estimates" / "a.wav", A, 2 * RATE)
    with pytest.raises(PlcaError, match=r"16000 Hz, but .* 8000 Hz"):
        score({}, {"a": A})


def test_two_files_for_one_stem_are_refused(score):
    with pytest.raises(PlcaError, match=r"same stem as A\.flac"):
        score({"A.flac": A, "a.wav": A}, {"a": A})


@pytest.mark.parametrize(("name", "cause"), [(".", "no stems"), ("missing", "missing: "), ("stems/a.wav", "a file")])
def test_what_is_not_a_folder_of_stems_is_refused(tmp_path, name, cause):
    write(tmp_path / "stems" / "a.wav", A)
    with pytest.raises(PlcaError, match=cause):
        evaluate(tmp_path / name, tmp_path / "stems")


def test_arrays_by_name_score_as_their_files_do(score, tmp_path):
    estimates, references = {"a": A + 0.1 * B, "x": B + 0.2 * C}, {"a": A, "b": B}
    from_files = score(estimates, references, A + B)
    assert evaluate(estimates, references, A + B) == from_files
    assert evaluate(estimates, str(tmp_path / "references"), str(tmp_path / "mix.wav")) == from_files


def test_lists_are_paired_by_sound():
    assert pairs(evaluate([B, A], (A, B))) == {"reference-1": "estimate-2", "reference-2": "estimate-1"}


@pytest.mark.parametrize(
    ("estimates", "cause"), [([], "not stems"), (np.c_[A, B], "not stems"), ([A[:-1]], "ends at sample 15999")]
)
def test_arrays_that_are_not_stems_of_one_length_are_refused(estimates, cause):
    with pytest.raises(PlcaError, match=cause):
        evaluate(estimates, [A])


def test_many_references_keep_all_but_sir_and_sar_in_little_memory(caplog):
    count = MAX_JOINT_REFERENCES + 1
    references = {f"r{n}": one for n, one in enumerate(np.random.default_rng(2).standard_normal((count, 2000)))}
    mix = sum(references.values())
    estimates = {name: references[true] + 0.01 * mix for name, true in {"r0": "r0", "x": "r9", "y": "r5"}.items()}
    tracemalloc.start()
    scores = [one for one in evaluate(estimates, references, mix) if one.estimate]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 40e6  # every cross-spectrum would take 75 MB
    assert caplog.messages == ["SIR and SAR are left out: they take at most 64 references"]
    for one, few in zip(scores, evaluate(estimates, {n: references[n] for n in ("r0", "r5", "r9")}, mix), strict=True):
        assert astuple(one) == pytest.approx((*astuple(few)[:5], None, None))
