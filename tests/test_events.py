import csv
import json
import os
from functools import partial

import numpy as np
import pytest
import soundfile as sf

from plca_cli import fit, learn_dictionary
from plca_cli.analysis.events.calls import stretches
from plca_cli.analysis.events.finder import best_odds
from plca_cli.analysis.events.repertoire import Repertoire
from plca_cli.io.formats.events import Event, write_events, write_levels, write_selections
from plca_cli.io.formats.labels import read_labels
from plca_cli.pipeline import call_search
from plca_cli.pipeline import render as rendering
from plca_cli.pipeline.events import Events
from plca_cli.pipeline.recordings import ArrayRecording
from plca_cli.pipeline.request import Request
from plca_cli.pipeline.run import run
from plca_cli.pipeline.sources import Sound, Source
from plca_cli.pipeline.tasks import NAMED
from plca_cli.settings import EVENT_THRESHOLD, Settings

pytestmark = pytest.mark.usefixtures("limited")

RATE = 16_000
both_ways = pytest.mark.parametrize("stored", [False, True], ids=["example", "dictionary"])


def table(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def times(events):
    return np.array([(event.start, event.end) for event in events])


def found(audio, example, rate=RATE, stored=False, **settings):
    recording = ArrayRecording(audio, rate)
    dictionary = learn_dictionary(example, rate, **settings) if stored else None
    source = Source("sound", dictionary, (Sound(ArrayRecording(example, rate)),))
    request = Request(NAMED, Settings(**settings), (source,))
    _, (events,) = run(recording, request, [], lambda _: None, [partial(Events, request, recording)])
    return events.found(EVENT_THRESHOLD)


def hiss(seconds, seed=0):
    return 0.02 * np.random.default_rng(seed).standard_normal(int(seconds * RATE))


def hum(seconds):
    return sum(0.05 * np.sin(2 * np.pi * hz * np.arange(int(seconds * RATE)) / RATE) for hz in (310, 620, 1240))


@pytest.fixture(scope="module")
def forest(examples):
    return sf.read(examples / "forest.flac")[0]


@pytest.fixture(scope="module")
def bird(examples):
    return sf.read(examples / "bird.wav")[0]


@pytest.fixture(scope="module")
def calls(examples):
    return times(read_labels(examples / "forest-calls.txt"))


def test_one_example_finds_every_call_and_the_labels_guide_another_run(plca, tmp_path, examples, calls):
    bird = f"bird={examples / 'bird.wav'}"
    table_of_stems = plca("separate", examples / "forest.flac", "--example", bird, "--events", "--no-audio").stdout
    assert "8 times from 0:02.6" in table_of_stems
    result = tmp_path / "separated/forest"
    header, *rows = table(result / "events.csv")
    assert header == ["file", "source", "start", "end", "score", "low_hz", "high_hz"]
    assert {tuple(row[:2]) for row in rows} == {(str(examples / "forest.flac"), "bird")}
    numbers = np.array([row[2:] for row in rows], float)
    assert numbers[:, :2] == pytest.approx(calls, abs=0.07)
    assert times(read_labels(result / "labels.txt")) == pytest.approx(numbers[:, :2], abs=1e-3)
    boxes = np.array([label[1:] for label in read_labels(result / "selections.txt")])
    assert boxes.tolist() == numbers[:, [0, 1, 3, 4]].tolist()
    recorded = json.loads((result / "run.json").read_text())["events"]
    assert (recorded["threshold"], recorded["counts"]) == (0.5, {"bird": 8})
    assert not list(result.glob("*.wav"))

    plca("separate", examples / "forest.flac", "--guide", result / "selections.txt", "--events", "-o", "guided")
    errors = np.abs(times(read_labels(tmp_path / "guided/forest/labels.txt")) - calls)
    assert errors[:, 0].max() < 0.1 and errors[1:, 1].max() < 0.15  # the first call's trill is under the wind


def test_a_higher_threshold_keeps_the_better_events(plca, tmp_path, examples):
    def scores(*options):
        plca("separate", examples / "forest.flac", "--example", f"bird={examples / 'bird.wav'}", "--events", *options)
        return [float(row[4]) for row in table(tmp_path / "separated/forest/events.csv")[1:]]

    every = scores()
    threshold = sorted(every)[4]
    assert scores("--threshold", threshold) == [score for score in every if score >= threshold] != every


@pytest.mark.parametrize("around", [0, 0.3, 2])
@both_ways
def test_an_example_may_be_cut_from_the_rain(forest, calls, around, stored):
    start, end = calls[3] + (-around, around)
    events = found(forest, forest[int(start * RATE) : int(end * RATE)], stored=stored)
    assert times(events) == pytest.approx(calls, abs=0.15)


@pytest.mark.parametrize("window", [10, 400])
@both_ways
def test_a_call_is_found_with_any_window(forest, bird, calls, window, stored):
    events = found(forest[: 12 * RATE], bird, stored=stored, window=window)
    assert times(events) == pytest.approx(calls[:3], abs=0.3 + window / 1000 if stored else 0.1)  # it lacks some frames


@both_ways
def test_rain_and_frogs_alone_give_no_events(forest, bird, calls, stored):
    between = np.split(forest, (RATE * (calls + np.array([-0.1, 0.1]))).astype(int).ravel())[::2]
    assert found(np.concatenate(between), bird, stored=stored) == []


def test_scores_depend_on_neither_the_level_nor_the_peak(forest, bird):
    scores = [event.score for event in found(forest, bird)]
    with_bang = np.concatenate([1e-4 * forest, np.zeros(15 * RATE), 10 * hiss(0.1)])
    assert [event.score for event in found(with_bang, bird)] == pytest.approx(scores, abs=0.03)


def test_events_do_not_depend_on_where_pieces_end(forest, bird, monkeypatch):
    whole = found(forest, bird)
    monkeypatch.setattr(rendering, "MOST_FRAMES", 37)
    assert found(forest, bird) == whole


@both_ways
def test_a_steady_sound_is_one_long_event(stored):
    audio = hiss(30)
    audio[4 * RATE : 27 * RATE] += hum(23)
    assert times(found(audio, hum(2) + 0.1 * hiss(2, seed=1), stored=stored)) == pytest.approx(
        np.array([[4, 27]]), abs=0.07
    )


def test_an_instrument_has_events_only_while_it_plays(plca, tmp_path, examples):
    names = "flute", "piano", "bass", "drums"
    for name in names:
        learn_dictionary(*sf.read(examples / f"train/{name}.ogg")).save(tmp_path / f"{name}.npz")
    plca("separate", examples / "song.wav", "--events", *(f"-d{name}.npz" for name in names))
    labels = read_labels(tmp_path / "separated/song/labels.txt")

    def sounding(name):
        return [s for s in (2, 5, 9, 13) if any(one.start < s < one.end for one in labels if one.name == name)]

    assert [sounding(name) for name in names[:3]] == [[2, 5, 13], [9, 13], [5, 9, 13]]


def test_denoise_reports_the_voice_and_not_the_noise(plca, tmp_path, examples):
    plca("denoise", examples / "interview.wav", "--noise", "0-2", "--events")
    labels = read_labels(tmp_path / "separated/interview/labels.txt")
    assert {label.name for label in labels} == {"clean"}
    assert labels[0].start == pytest.approx(2.1, abs=0.15)
    assert sum(label.end - label.start for label in labels) > 6


def test_blind_components_have_events_and_levels_in_dbfs(plca, tmp_path):
    clock = np.arange(2 * RATE) / RATE
    fade = np.minimum(1, 30 * np.sin(np.pi * clock / 2))
    low, high = (peak * fade * np.sin(2 * np.pi * hz * clock) for peak, hz in [(0.5, 300), (0.05, 3000)])
    audio = np.concatenate([low, np.zeros(RATE), high])
    sf.write(tmp_path / "tones.wav", np.column_stack([audio, audio]), RATE, "FLOAT")
    plca("separate", "tones.wav", "-k", 2, "--events")
    labels = read_labels(tmp_path / "separated/tones/labels.txt")
    assert [label.name for label in labels] == ["component-01", "component-02"]
    assert times(labels) == pytest.approx(np.array([[0, 2], [3, 5]]), abs=0.08)
    header, *rows = table(tmp_path / "separated/tones/levels.csv")
    assert header == ["time", "component-01", "component-02"]
    time, first, second = np.array(rows, float).T
    assert np.diff(time) == pytest.approx(0.1, abs=0.01)
    assert time[-1] == pytest.approx(5, abs=0.1)
    assert np.interp([1, 2.5], time, first) == pytest.approx([-9.0, -120], abs=0.1)
    assert np.interp([2.5, 4], time, second) == pytest.approx([-120, -29.0], abs=0.1)


@pytest.mark.parametrize("audio", [np.zeros(RATE), hiss(0.01), hiss(3)], ids=["silence", "a blink", "hiss"])
def test_no_events_leave_a_header_and_no_labels(plca, tmp_path, examples, audio):
    sf.write(tmp_path / "none.wav", audio, RATE)
    plca("separate", "none.wav", "--example", f"bird={examples / 'bird.wav'}", "--events")
    result = tmp_path / "separated/none"
    assert len(table(result / "events.csv")) == 1
    assert table(result / "levels.csv")[0] == ["time", "bird", "rest"]
    assert "no labels" in plca("separate", "none.wav", "--guide", result / "labels.txt", "-o", "again", status=1).stderr


def test_short_gaps_merge():
    is_on = np.array([1, 1, 0, 0, 1, 0, 0, 0, 1], bool)
    assert stretches(is_on, 2).tolist() == [[0, 5], [8, 9]]
    assert stretches(is_on, 1).tolist() == [[0, 2], [4, 5], [8, 9]]


@pytest.mark.parametrize("name", ["=1+1", "+1", "-a", "@home", "\tx", "\r=1"])
def test_names_stay_text_in_a_spreadsheet(tmp_path, name):
    write_events(tmp_path / "events.csv", name, [Event(name, 1, 2, 0.75, 0, 50)])
    write_levels(tmp_path / "levels.csv", [name], [(0, [-20])])
    assert table(tmp_path / "events.csv")[1] == [f"'{name}", f"'{name}", "1.000", "2.000", "0.75", "0", "50"]
    assert table(tmp_path / "levels.csv") == [["time", f"'{name}"], ["0.000", "-20.0"]]


@pytest.mark.parametrize("name", ["=1+1", '"great" tit', "mésange; bleue, 2"])
def test_a_raven_table_reads_back(tmp_path, name):
    write_selections(tmp_path / "raven.txt", [Event(name, 1.00025, 1.0045, 0.75, 40_000, 80_000)])
    assert read_labels(tmp_path / "raven.txt") == [(name, 1.00025, 1.0045, 40_000, 80_000)]
    assert (tmp_path / "raven.txt").read_bytes().startswith(b"Selection\tView\tChannel\tBegin Time (s)\tEnd Time (s)\t")


def test_any_path_is_written_as_utf8(tmp_path):
    write_events(tmp_path / "events.csv", os.fsdecode(b'\xff, "a".wav'), [Event("mésange", 1, 2, 1, 0, 50)])
    assert (tmp_path / "events.csv").read_bytes().startswith(b"\xef\xbb\xbffile,")
    assert table(tmp_path / "events.csv")[1][:2] == ['\\udcff, "a".wav', "mésange"]


def chirp(from_hz, to_hz, seconds, rate=RATE):
    length = round(seconds * rate)
    return np.sin(2 * np.pi / rate * np.cumsum(np.geomspace(from_hz, to_hz, length))) * np.hanning(length) ** 0.5


def drumming(strikes, period, seed):
    envelope = np.tile(np.exp(-np.arange(int(period * RATE)) / 80), strikes)
    return np.convolve(envelope * np.random.default_rng(seed).standard_normal(len(envelope)), np.hanning(8), "same")


def among(audio, calls, starts, level, rate=RATE):
    audio = audio.copy()
    for call, start in zip(calls, starts, strict=True):
        audio[round(start * rate) :][: len(call)] += level * call / call.std()
    return audio


@pytest.mark.parametrize(("rate", "hz"), [(250_000, 80_000), (48_000, 12_000)], ids=["bat", "audible"])
def test_calls_of_4_ms_are_found_one_by_one(rate, hz):
    starts, noise = 0.3 + 0.1 * np.arange(10), 0.01 * np.random.default_rng(0).standard_normal(int(1.5 * rate))
    audio = among(noise, [chirp(hz, hz / 2, 0.004, rate)] * 10, starts, 0.05, rate)
    events = found(audio, audio[int(0.29 * rate) : int(0.32 * rate)], rate)
    assert times(events) == pytest.approx(np.c_[starts, starts + 0.004], abs=0.001)
    assert all(0.3 < event.low_hz / hz < 0.6 and 0.9 < event.high_hz / hz < 1.2 for event in events)


def test_drumming_is_found_at_any_pace_and_other_broadband_sounds_are_not(forest):
    rolls = [drumming(*shape, seed) for seed, shape in enumerate([(14, 0.054), (18, 0.06), (21, 0.066), (17, 0.056)])]
    others = [drumming(1, 0.06, 5), np.convolve(hiss(1), np.hanning(8), "same") * np.hanning(RATE)]
    starts = np.array([0.5, 8.5, 13, 19])
    audio = among(forest[: 28 * RATE], rolls + others, [*starts, 23.5, 25], forest.std())
    example = among(hiss(1.6), [drumming(18, 0.06, 9)], [0.25], 0.05)
    ends = starts + [len(roll) / RATE for roll in rolls]
    assert times(found(audio, example)) == pytest.approx(np.c_[starts, ends], abs=0.15)


def test_another_example_claims_the_calls_that_are_more_like_it():
    def call(last_hz):
        return np.r_[chirp(2000, 3000, 0.25), chirp(3000, 2400, 0.2), chirp(2400, last_hz, 0.12)]

    wren, mimic = call(2200), call(3300)
    audio = among(hiss(12), [wren, mimic] * 2, [1, 4, 7, 10], 0.03)
    examples = {"wren": np.pad(wren, 2000), "mimic": np.pad(mimic, 2000)}
    assert len(fit(audio, RATE, examples={"wren": examples["wren"]}).events()) == 4
    events = fit(audio, RATE, examples=examples).events()
    assert [(event.source, round(event.start)) for event in events] == [
        *zip([*examples] * 2, [1, 4, 7, 10], strict=True)
    ]


def test_a_background_that_holds_a_lookalike_raises_the_bar():
    repertoire = Repertoire.of_clips([(np.pad(chirp(2000, 3000, 0.3), 2000)[:, None].astype("f4"), RATE)])
    plain, busy = hiss(3), among(hiss(3), [chirp(2100, 2900, 0.3)], [1], 0.05)
    assert [best_odds(repertoire, [(audio[:, None].astype("f4"), RATE)]) for audio in (plain, busy)] == [0, 2]


def test_calls_of_very_different_lengths_are_one_sound():
    chip, song = chirp(6000, 4000, 0.05), np.r_[chirp(1000, 1500, 0.6), chirp(1500, 900, 0.7)]
    audio = among(hiss(12), [chip, song] * 2, [1, 3, 7, 9], 0.05)
    events = fit(audio, RATE, examples={"owl": [np.pad(call, 2000) for call in (chip, song)]}).events()
    assert times(events) == pytest.approx(np.array([[1, 1.05], [3, 4.3], [7, 7.05], [9, 10.3]]), abs=0.1)


def test_a_faint_squeak_beside_a_call_is_no_part_of_it():
    rumble = np.convolve(hiss(1), np.hanning(16), "same")
    example = among(among(rumble, [chirp(600, 900, 0.12)], [0.3], 0.5), [chirp(7000, 7100, 0.06)], [0.55], 0.02)
    (call,) = Repertoire.of_clips([(example[:, None].astype("f4"), RATE)]).calls
    assert call.seconds == pytest.approx(0.12, abs=0.03)


def test_an_offset_is_no_call_at_the_ends_of_an_example_or_a_recording(forest, calls):
    audio = forest[: 12 * RATE] + 30 * forest.std()
    assert times(found(audio, audio[int(2.3 * RATE) : int(3.8 * RATE)])) == pytest.approx(calls[:3], abs=0.1)


@pytest.mark.parametrize("first", [0.2, 1.2], ids=["in the part that is kept", "beyond it"])
def test_an_example_may_be_too_long_to_keep(monkeypatch, first):
    monkeypatch.setattr(call_search, "MOST_VALUES", RATE)
    seconds, starts = (0.01, [0.5, 0.6, 0.7]) if first < 1 else (0.3, [0.5, 1.5, 2.5])
    call = chirp(6000, 3000, seconds)
    events = found(among(hiss(3.5), [call] * 3, starts, 0.1), among(hiss(2, seed=1), [call], [first], 0.2))
    assert times(events)[:, 0] == pytest.approx(starts, abs=seconds / 3)


def test_a_call_above_the_recording_is_not_found():
    example = np.pad(chirp(15_000, 12_000, 0.1, 48_000), 4000), 48_000
    assert fit(hiss(2), RATE, examples={"cricket": example}).events() == []


@pytest.mark.parametrize("seed", range(6))
def test_steady_noise_holds_no_call(seed):
    noise = np.convolve(hiss(0.5 + seed / 2, seed), np.hanning(3 + seed), "same")
    assert not Repertoire.of_clips([(noise[:, None].astype("f4"), RATE)]).is_whole
