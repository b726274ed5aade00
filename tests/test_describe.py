"""Descriptions of sounds whose right description is known."""

import json
from types import SimpleNamespace

import numpy as np
import pytest
import soundfile
from scipy.signal import resample_poly

from plca_cli.analysis.piece import Piece
from plca_cli.analysis.timeline import Timeline
from plca_cli.dsp.grid import Grid
from plca_cli.pipeline.survey import Survey
from plca_cli.report.wording import clock, stem_words
from plca_cli.settings import BLIND_ANALYSIS, DENOISE_ANALYSIS, DICTIONARY_ANALYSIS, PLAIN_ANALYSIS

RATE, SECONDS = 22050, 6
TIME = np.arange(RATE * SECONDS) / RATE
NOISE = np.random.default_rng(0).standard_normal(len(TIME))
CLICKS = (np.arange(len(TIME)) % (RATE // 3) == 1000).astype(float)
ANALYSES = pytest.mark.parametrize("analysis", [BLIND_ANALYSIS, DENOISE_ANALYSIS, DICTIONARY_ANALYSIS, PLAIN_ANALYSIS])


def tone(hz, partials=(1, 1 / 2, 1 / 3, 1 / 4, 1 / 5)):
    return sum(level * np.sin(2 * np.pi * n * hz * TIME) for n, level in enumerate(partials, 1))


def described(*channels, analysis=BLIND_ANALYSIS, frames=50):
    """The description of a stem that is the whole sound."""
    grid = Grid(analysis, RATE)
    survey = Survey(SimpleNamespace(grid=grid, names=["all"], worked=lambda first, frames: np.ones(frames, bool)))
    for tile in grid.transform.tiles([np.stack(channels, 1).astype(np.float32)], frames):
        energies = grid.energies(grid.transform.forward(tile))
        survey.add(
            Piece(tile.first, tile.length, [], np.ones((1, len(energies), grid.bands), np.float32), energies, None)
        )
    return survey.descriptions()[0]


@ANALYSES
@pytest.mark.parametrize("hz, note", [(440, "A4"), (449, "A4"), (466.2, "A#4"), (130.8, "C3"), (1975.5, "B6")])
def test_a_tone_has_its_note(hz, note, analysis):
    assert described(tone(hz), analysis=analysis)["note"] == note


def test_every_key_from_a_low_bass_up():
    names = ["C", "C#", "D", "D#", "E", "F", "F#", "G", "G#", "A", "A#", "B"]
    notes = [described(tone(55 * 2 ** (key / 12), (1, 0.5)))["note"] for key in range(3, 75)]
    assert notes == [f"{name}{octave}" for octave in range(2, 8) for name in names]


def test_a_weak_fundamental_still_names_the_note():
    assert described(tone(220, (0.3, 1, 0.6, 0.3)))["note"] == "A3"


@pytest.mark.parametrize(
    "sound",
    [NOISE, NOISE.cumsum(), CLICKS, tone(261.6) + tone(329.6) + tone(392), np.where(TIME < 3, tone(440), tone(494))],
    ids=["noise", "rumble", "clicks", "chord", "melody"],
)
def test_what_is_not_one_note_has_none(sound):
    assert described(sound)["note"] is None


@ANALYSES
def test_character(analysis):
    hits, syllables = NOISE * np.exp(-(TIME % 0.5) / 0.05), tone(220) * (TIME % 0.5 < 0.2)
    found = [described(sound, analysis=analysis)["character"] for sound in (CLICKS, hits, tone(440), NOISE, syllables)]
    assert found == ["percussive"] * 2 + ["sustained"] * 3


@ANALYSES
def test_real_speech_is_not_percussive(examples, analysis):
    voice, rate = soundfile.read(examples / "talk-stems/low.flac")
    assert described(resample_poly(voice, RATE, rate), analysis=analysis)["character"] == "sustained"


def test_range_leaves_out_a_twentieth_at_each_end():
    hz = np.fft.rfftfreq(len(TIME), 1 / RATE)
    band = np.fft.irfft(np.fft.rfft(NOISE) * ((hz > 1000) & (hz < 3000)))
    assert described(band)["range_hz"] == pytest.approx([1100, 2900], rel=0.02)


@pytest.mark.parametrize(
    "gains, pan, word",
    [
        ((1, 0), -1, "hard left"),
        ((1, -1), 0, "centre"),
        ((np.cos(3 * np.pi / 8), np.sin(3 * np.pi / 8)), 0.5, "50% right"),
        ((1,), None, ""),
        ((1, 0, 0), None, ""),
    ],
)
def test_pan(gains, pan, word):
    stem = described(*(gain * NOISE for gain in gains))
    assert (stem["pan"], stem_words(stem, SECONDS)["stereo"]) == (pan, word)


@pytest.mark.parametrize(
    "gate, stretches, word",
    [
        (TIME > 3, [[3, 6]], "0:03-0:06"),
        (abs(TIME - 3) > 1, [[0, 2], [4, 6]], "0:00-0:02,0:04-0:06"),
        (abs(TIME - 3) > 0.2, [[0, 6]], "throughout"),
    ],
)
def test_when_it_is_active(gate, stretches, word):
    stem = described(tone(440) * gate + 1e-3 * NOISE)
    np.testing.assert_allclose(stem["active"], stretches, atol=0.1)
    assert stem_words(stem, SECONDS)["active"] == word


def test_silence():
    nothing = dict.fromkeys(["range_hz", "note", "character", "pan"])
    assert described(0 * TIME, 0 * TIME) == {"energy_share": 0, "active": [], **nothing}


def test_neither_level_nor_piece_size_matters():
    sound = tone(330) * np.exp(-(TIME % 2) / 0.1)
    assert described(sound) == described(sound * 1e-6, frames=1) == described(sound * 1e9, frames=999)


@pytest.mark.parametrize("piece", [1, 7, 1001])
def test_a_timeline_pools_frames_to_stay_within_its_columns(piece):
    timeline, values = Timeline(20, 1), np.arange(1001, dtype=np.float32)[:, None]
    for start in range(0, len(values), piece):
        timeline.add(values[start : start + piece])
    assert timeline.stride == 64
    assert timeline.means()[:, 0].tolist() == [values[start : start + 64].mean() for start in range(0, 1001, 64)]


def test_clock_carries():
    assert [clock(59.6), clock(62.54, 1), clock(3599.96, 1), clock(36061)] == [
        "1:00",
        "1:02.5",
        "1:00:00.0",
        "10:01:01",
    ]


def test_a_run_records_and_prints_each_stem(plca, tmp_path):
    left, right = tone(220) * (TIME > 3), np.sin(2 * np.pi * 2093 * TIME) * (TIME < 2)
    soundfile.write(tmp_path / "mix.wav", 0.3 * np.stack([left, right], 1), RATE)
    table = plca("separate", "mix.wav", "-k", 2, "--solver", "em", "--group", "low=1").stdout.splitlines()
    stems = json.loads((tmp_path / "separated/mix/run.json").read_text())["stems"]
    assert [stem["note"] for stem in stems] == ["A3", "C7"]
    assert [stem["energy_share"] for stem in stems] == pytest.approx([0.687, 0.313], abs=0.01)
    assert table[0].split() == ["stem", "energy", "range", "note", "character", "stereo", "active", "path"]
    assert table[1].split()[-6:] == ["A3", "sustained", "hard", "left", "0:03-0:06", "separated/mix/low.wav"]
    assert table[2].split()[-6:] == ["C7", "sustained", "hard", "right", "0:00-0:02", "separated/mix/rest.wav"]
