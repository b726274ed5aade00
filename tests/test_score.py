"""Separating by a score, on music that is synthesised here."""

import csv
import functools
import json
from dataclasses import replace

import numpy as np
import pytest
import soundfile as sf
from scipy.signal import resample_poly

import plca_cli
from plca_cli import Label, PlcaError
from plca_cli.analysis.metrics import si_sdr
from plca_cli.io.formats.midi import read_score, write_score
from plca_cli.models.pitch import continuity, stiffness
from plca_cli.models.pitch.partials import partial_hz
from plca_cli.models.pitch.score import NOTE, Part, Score, in_order
from plca_cli.native.threads import limited
from plca_cli.pipeline import fit, tasks
from plca_cli.pipeline.recordings import ArrayRecording
from plca_cli.pipeline.request import Request

RATE, BEAT, BEATS = 8000, 0.4, 36
PARTS, LOWEST = (Part("high"), Part("middle"), Part("low")), (67, 57, 43)
HARMONICS = np.arange(1, 13)
TIMBRES = HARMONICS**-1.5, (HARMONICS % 2 + 0.05) / HARMONICS, np.exp(-abs(HARMONICS - 3) / 2)


@functools.cache
def composed(seed=0, parts=3):
    random = np.random.default_rng(seed)
    notes = [
        (beat * BEAT, (beat + 1) * BEAT, LOWEST[part] + random.choice([0, 2, 3, 5, 7, 9, 10]), 80, part)
        for part in range(parts)
        for beat in range(BEATS)
    ]
    return Score("made up", PARTS[:parts], in_order(np.array(notes, NOTE)))


def with_notes(score, change):
    notes = score.notes.copy()
    change(notes)
    return replace(score, notes=in_order(notes))


def rubato(notes):
    """Slower, wavering, with a fermata and a second of silence before."""
    for edge in "start", "end":
        notes[edge] = 1 + 1.2 * notes[edge] + 0.25 * np.sin(notes[edge]) + 1.5 * (notes[edge] > 12.5 * BEAT)


def played(score, cents=0, vibrato=0, stiff=0, decay=0):
    """Each part's audio."""
    random = np.random.default_rng(1)
    stems = np.zeros((len(score.parts), round((score.notes["end"].max() + 0.5) * RATE)), np.float32)
    for start, end, key, _, part in score.notes.tolist():
        t = np.arange(round((end - start) * RATE)) / RATE
        hz = partial_hz(np.array([key + (cents + random.normal(0, 6)) / 100]), np.array([stiff]), len(HARMONICS))[0]
        clock = np.cumsum(np.exp2(vibrato / 1200 * np.sin(2 * np.pi * 5 * t + part))) / RATE
        waves = np.sin(2 * np.pi * (hz[:, None] * clock + random.random((len(hz), 1))), dtype=np.float32)
        sound = (TIMBRES[part] * (hz < 0.45 * RATE)) @ waves * np.minimum(np.minimum(t, t[::-1]) / 0.02, 1)
        stems[part, round(start * RATE) :][: len(t)] += 0.1 * sound * np.exp(-decay * t)
    return stems


@functools.cache
def performance():
    timed = with_notes(composed(), rubato)
    return timed, played(timed)


def aligned(audio, score=None):
    with limited(1):
        separator = fit.fit(ArrayRecording(audio, RATE), Request(tasks.SCORE, score=score or composed()))
    return separator.score, separator.facts["score"]


def assert_on_time(found, truth):
    errors = abs(found.notes["start"] - truth.notes["start"])
    assert np.median(errors) < 0.03 and errors.max() < 0.15


def passages(facts):
    return [[one[key] for key in ("start", "end", "score_start", "score_end")] for one in facts["passages"]]


@pytest.fixture
def separate(tmp_path):
    def run(audio, score=None, **options):
        write_score(tmp_path / "score.mid", score or composed())
        return plca_cli.separate(audio, RATE, score=tmp_path / "score.mid", **options)

    return run


def gains(stems, truths):
    mix = np.sum(truths, 0)
    return np.array(
        [si_sdr(stem, truth) - si_sdr(mix, truth) for stem, truth in zip(stems.values(), truths, strict=False)]
    )


def applause(seconds):
    return np.random.default_rng(2).normal(0, 0.1, round(seconds * RATE)).astype(np.float32)


def test_notes_are_found_through_rubato_and_a_fermata():
    timed, stems = performance()
    found, facts = aligned(stems.sum(0))
    assert np.array_equal(found.notes["key"], timed.notes["key"])
    assert_on_time(found, timed)
    assert facts["transposition"] == 0 and abs(facts["tuning_hz"] - 440) < 1


@pytest.mark.parametrize(("cents", "semitones", "hz"), [(-101.3, -1, 439.7), (530, 5, 447.7), (-1240, -12, 430)])
def test_transposition_and_tuning(cents, semitones, hz):
    _, facts = aligned(played(composed(), cents).sum(0))
    assert facts["transposition"] == semitones and abs(facts["tuning_hz"] - hz) < 1.5


@pytest.mark.parametrize("pace", [0.5, 2.5])
def test_any_tempo(pace):
    def paced(notes):
        notes["start"] *= pace
        notes["end"] *= pace

    score = with_notes(composed(), paced)
    found, _ = aligned(played(composed()).sum(0), score)
    assert_on_time(found, composed())


@pytest.mark.parametrize(
    ("cuts", "expected"),
    [
        ([(4, 10.4)], [(0, 6.4, 4, 10.4)]),
        ([(0, 6.4), (0, 14.4)], [(0, 6.4, 0, 6.4), (6.4, 20.8, 0, 14.4)]),
        ([(0, 4.8), (8.8, 14.4)], [(0, 4.8, 0, 4.8), (4.8, 10.4, 8.8, 14.4)]),
        ([None, (0, 14.4), None], [(4, 18.4, 0, 14.4)]),
    ],
    ids=["a part of the piece", "a repeat that is not written out", "a cut", "applause"],
)
def test_what_is_played_of_the_score(cuts, expected):
    mix = played(composed()).sum(0)
    audio = np.concatenate([mix[round(cut[0] * RATE) : round(cut[1] * RATE)] if cut else applause(4) for cut in cuts])
    np.testing.assert_allclose(passages(aligned(audio)[1]), expected, atol=0.45)


def test_a_short_piece_in_a_long_recording_is_what_gets_sampled(separate, monkeypatch):
    monkeypatch.setattr("plca_cli.pipeline.scoring.SAMPLE_SECONDS", 15)
    truths = np.pad(played(composed()), ((0, 0), (50 * RATE, 0)))
    stems = separate(truths.sum(0) + np.pad(applause(50), (0, truths.shape[1] - 50 * RATE)))
    assert gains({name: stem[50 * RATE :] for name, stem in stems.items()}, truths[:, 50 * RATE :]).min() > 12
    assert stems["rest"][: 49 * RATE].std() > 0.099


@pytest.mark.parametrize(
    ("audio", "cause"),
    [
        (lambda: played(composed(seed=5)).sum(0), "its notes, in any key"),
        (lambda: applause(10), "does not match"),
        (lambda: np.zeros(RATE), "none of its notes can be heard"),
        (lambda: np.ones(3), "does not match"),
    ],
    ids=["another piece", "noise", "silence", "three samples"],
)
def test_a_score_that_does_not_match_is_refused(separate, audio, cause):
    with pytest.raises(PlcaError, match=cause):
        separate(audio())


@pytest.mark.parametrize(("vibrato", "least"), [(0, 14), (35, 12)])
def test_it_separates_and_follows_vibrato(separate, vibrato, least):
    truths = played(performance()[0], cents=-30, vibrato=vibrato)
    stems = separate(truths.sum(0), rest=False)
    assert list(stems) == ["high", "middle", "low"] and gains(stems, truths).min() > least


def test_phase_parts_what_masks_cannot(separate, monkeypatch):
    truths = performance()[1]
    usual = gains(separate(truths.sum(0)), truths).mean()
    monkeypatch.setattr(continuity, "COHERENCE", 0)
    assert usual > gains(separate(truths.sum(0)), truths).mean() + 0.7


def test_stretched_partials_are_found(separate, monkeypatch):
    truths = played(composed(), stiff=2, decay=3)
    usual = gains(separate(truths.sum(0)), truths).mean()
    monkeypatch.setattr(stiffness, "EVIDENCE", np.inf)
    assert usual > gains(separate(truths.sum(0)), truths).mean() + 1


def test_stereo_position_helps(separate):
    truths, angles = performance()[1], np.array([0.2, 0.8, 1.4])
    panned = (truths[..., None] * np.stack([np.cos(angles), np.sin(angles)], 1)[:, None]).astype(np.float32)
    assert gains(separate(panned.sum(0)), panned).mean() > gains(separate(truths.sum(0)), truths).mean() + 3


def test_an_example_parts_a_unison_and_a_wrong_one_does_no_harm(separate):
    def doubled(notes):
        notes["key"][notes["part"] == 1] = notes["key"][notes["part"] == 0]

    score, (high, _, low) = with_notes(composed(), doubled), played(composed(seed=3))
    truths = played(score)
    alone, taught = (gains(separate(truths.sum(0), score, examples=given), truths) for given in ({}, {"HIGH": high}))
    assert alone.min() > 1 and (taught - alone > [1, 1, -0.1]).all()
    truths = performance()[1]
    alone, misled = (gains(separate(truths.sum(0), examples=given), truths) for given in ({}, {"middle": low}))
    assert (misled > alone - 0.1).all()


@pytest.mark.parametrize("way", ["rest", "example", "guide"])
def test_a_source_that_the_score_lacks(separate, way):
    truths, examples = played(composed()), {"low": played(composed(seed=3))[2]}
    options = {"rest": {}, "example": {"examples": examples}, "guide": {"guide": Label("low", 0, 20), "rest": False}}
    stems = separate(truths.sum(0), composed(parts=2), **options[way])
    assert list(stems)[2] == ("rest" if way == "rest" else "low") and gains(stems, truths).min() > 7


def test_drums_and_a_part_that_never_plays(separate):
    hits = np.array([(2 * BEAT * n, 2 * BEAT * n, 38, 80, 3) for n in range(BEATS // 2)], NOTE)
    late = np.array([(40, 41, 60, 80, 4)], NOTE)
    parts = *PARTS, Part("kit", is_drums=True), Part("coda")
    truths, t = played(composed()), np.arange(round(14.9 * RATE)) / RATE
    truths = np.vstack([truths, 4 * applause(14.9) * np.exp(-25 * (t % (2 * BEAT))) * (t < 14.4)]).astype(np.float32)
    stems = separate(truths.sum(0), Score("band", parts, in_order(np.r_[composed().notes, hits, late])))
    assert gains(stems, truths).min() > 9 and abs(stems["coda"]).max() < 1e-6


def test_the_same_bytes_on_any_threads_and_at_any_level(separate):
    mix = performance()[1].sum(0)
    one, several, faint = separate(mix, threads=1), separate(mix, threads=3), separate(mix / 2**20)
    assert all(np.array_equal(one[name], several[name]) for name in one)
    np.testing.assert_allclose(faint["low"] * 2**20, one["low"], atol=1e-3)


def test_a_fitted_score_serves_its_own_recording_alone(examples):
    fitted = plca_cli.fit(examples / "trio.flac", score=examples / "trio.mid")
    assert fitted.events()[0].pitch == "F5" and fitted.activations.shape[0] == fitted.spectra.shape[1]
    with pytest.raises(PlcaError, match="fitted recording alone"):
        fitted.stems(examples / "trio.flac")
    with pytest.raises(PlcaError, match="path of a MIDI file"):
        plca_cli.separate(examples / "trio.flac", score=[60, 62])


def test_the_command(plca, examples, tmp_path):
    line, folder = ("separate", examples / "trio.flac", "--score", examples / "trio.mid"), tmp_path / "separated/trio"
    told = plca(*line, "--events", "--report").stderr
    assert "transposed down 1 semitone (or as written, at A = 415 Hz)" in told and "of the score's 0:14" in told
    for name in "flute", "clarinet", "bassoon":
        assert si_sdr(sf.read(folder / f"{name}.wav")[0], sf.read(examples / f"trio-stems/{name}.flac")[0]) > 12
    written, found = read_score(examples / "trio.mid"), read_score(folder / "aligned.mid")
    assert found.parts == written.parts and np.array_equal(found.notes["key"], written.notes["key"])
    with (folder / "events.csv").open(encoding="utf-8-sig") as table:
        rows = list(csv.DictReader(table))
    assert [row["pitch"] for row in rows[:3]] == ["F5", "G5", "A5"]
    np.testing.assert_allclose([float(row["start"]) for row in rows], found.notes["start"], atol=0.002)
    assert (folder / "report.html").read_text(encoding="utf-8").count('<path stroke="#') == 3
    assert {"rest.wav", "aligned.mid"} <= set(json.loads((folder / "run.json").read_text())["files"])

    (folder / "aligned.mid").unlink()
    plca(*line)
    assert (folder / "aligned.mid").exists() and "up to date" in plca(*line).stderr
    write_score(tmp_path / "other.mid", replace(written, notes=written.notes[1:]))
    assert "another run" in plca(*line[:3], "other.mid", status=1).stderr


def test_with_a_known_recording(plca, examples, tmp_path):
    (trio, rate), (talk, own_rate) = sf.read(examples / "trio.flac"), sf.read(examples / "talk.wav")
    talk = resample_poly(talk, rate, own_rate)
    sf.write(tmp_path / "mix.wav", trio + np.pad(talk, (rate, len(trio) - len(talk) - rate)), rate, "FLOAT")
    plca("separate", "mix.wav", "--score", examples / "trio.mid", "--known", f"talk={examples}/talk.wav", "--report")
    folder = tmp_path / "separated/mix"
    assert si_sdr(sf.read(folder / "flute.wav")[0], sf.read(examples / "trio-stems/flute.flac")[0]) > 10
    assert len(read_score(folder / "aligned.mid").notes) == 72
    assert (folder / "report.html").read_text(encoding="utf-8").count('<path stroke="#') == 3


@pytest.mark.parametrize(
    "options",
    [{"window": 2}, {"window": 2000}, {"window": 100, "hop": 50}, {"solver": "em", "iterations": 3}, {"rest_k": 1}],
)
def test_any_setting_gives_stems_that_add_up_or_a_refusal(separate, options):
    mix = played(composed()).sum(0)[: 8 * RATE]
    try:
        stems = separate(mix, **options)
    except PlcaError as error:
        assert "window" in options and "--window" in str(error)
    else:
        np.testing.assert_allclose(sum(stems.values()), mix, atol=1e-5)


def test_several_takes_of_one_score(plca, examples, tmp_path):
    audio, _ = sf.read(examples / "trio.flac")
    sf.write(tmp_path / "a.wav", resample_poly(audio, 1, 2), 11025)
    sf.write(tmp_path / "b.wav", resample_poly(audio, 1, 2), 12375)  # faster, and a tone higher
    plca("separate", "a.wav", "b.wav", "--score", examples / "trio.mid", "--events", "--no-audio", "-j", "2")
    records = [json.loads((tmp_path / "separated" / name / "run.json").read_text()) for name in "ab"]
    assert [record["score"]["transposition"] for record in records] == [-1, 1]
    assert (tmp_path / "separated/events.csv").read_text(encoding="utf-8-sig").splitlines()[1].endswith(",F5")
