"""Every way of separating, on every awkward recording: finite stems of the right shape that add up to it."""

import numpy as np
import pytest
import soundfile as sf

import plca_cli
from plca_cli import Label, UsageError
from plca_cli.analysis.metrics import si_sdr


def tune(seconds, rate, seed=0):
    """Two notes that come and go, over a little hiss."""
    time = np.arange(round(seconds * rate)) / rate
    notes = np.sin(2 * np.pi * 110 * time) * (time % 0.6 < 0.3) + np.sin(2 * np.pi * 370 * time) * (time % 0.5 < 0.2)
    return (0.3 * notes + 0.01 * np.random.default_rng(seed).standard_normal(len(time))).astype(np.float32)


BASE = tune(2, 8000)
RECORDINGS = {
    "mono": (BASE, 8000),
    "stereo": (np.c_[BASE, tune(2, 8000, 1)[::-1]], 8000),
    "7.1": (np.outer(BASE, np.arange(1, 9) / 8), 8000),
    "one dead channel": (np.c_[BASE, 0 * BASE], 8000),
    "opposite phase": (np.c_[BASE, -BASE], 8000),
    "DC offset": (BASE + 0.5, 8000),
    "DC alone": (np.ones((9000, 2)), 8000),
    "loud": (np.c_[BASE, BASE[::-1]] * 1e9, 8000),
    "quiet": (np.c_[BASE, BASE[::-1]] * 1e-9, 8000),
    "vanishing": (np.c_[BASE, BASE[::-1]] * 1e-22, 8000),
    "one sample": (np.array([[0.5, -0.2]]), 44100),
    "shorter than a window": (BASE[:100], 44100),
    "silence": (np.zeros((9000, 2)), 8000),
    "partly silent": (np.c_[BASE, BASE[::-1]] * (np.c_[:16000] < 5000), 8000),
    "1 kHz": (tune(3, 1000), 1000),
    "odd rate": (tune(2, 1234), 1234),
    "384 kHz": (tune(0.6, 384_000), 384_000),
}


@pytest.fixture(scope="module")
def ways():
    hum, hiss = tune(1, 16000), np.random.default_rng(0).standard_normal(16000)
    one = plca_cli.learn_dictionary(hum, 16000, name="hum")
    labels = [Label("a", 0, 0.7, 50, 200), Label("b", 0, 9)]
    return {
        "blind": lambda x, rate: plca_cli.separate(x, rate),
        "more components than frames": lambda x, rate: plca_cli.separate(x[:3000], rate, 70),
        "em": lambda x, rate: plca_cli.separate(x, rate, 3, solver="em", iterations=5),
        "percussive": lambda x, rate: plca_cli.separate(x, rate, percussive=True),
        "sources": lambda x, rate: plca_cli.separate(x, rate, sources=3),
        "dictionary": lambda x, rate: plca_cli.separate(x, rate, dictionaries=[one]),
        "guide": lambda x, rate: plca_cli.separate(x, rate, guide=labels),
        "auto": lambda x, rate: plca_cli.denoise(x, rate),
        "noise": lambda x, rate: plca_cli.denoise(x, rate, [hiss, one, "auto"]),
        "wiener": lambda x, rate: plca_cli.denoise(x, rate, [one, "auto"], mask="wiener"),
    }


@pytest.mark.parametrize("name", RECORDINGS)
def test_stems_add_up(ways, name):
    audio, rate = RECORDINGS[name]
    for way, separate in ways.items():
        stems = np.array(list(separate(audio, rate).values()))
        whole = audio[:3000] if way == "more components than frames" else audio
        assert stems.shape[1:] == whole.shape and stems.dtype == np.float32, way
        error = stems.sum(0, dtype=float) - whole
        assert np.abs(error).max() <= 1e-5 * np.abs(whole).max(), way
        if name == "one dead channel":
            assert not stems[..., 1].any(), way
        if name == "partly silent":
            assert not stems[:, 7000:].any(), way


def test_level_changes_nothing(ways):
    audio = RECORDINGS["stereo"][0]
    of_its_own = {"noise": lambda x, rate: plca_cli.denoise(x, rate, x[2500:4000])}  # an example's level is evidence
    for way, separate in (ways | of_its_own).items():
        usual, quiet = (next(iter(separate(audio * gain, 8000).values())) for gain in (1, 2.0**-30))
        np.testing.assert_allclose(quiet * 2.0**30, usual, atol=1e-2, err_msg=way)


def test_opposite_phase_separates_as_well_as_mono(examples):
    audio, rate = sf.read(examples / "loop.wav", dtype="float32")
    mono, opposed = (plca_cli.separate(x, rate, sources=2)["source-1"] for x in (audio, np.c_[audio, -audio]))
    assert si_sdr(opposed[:, 0], mono) > 20


def test_same_bytes_at_any_thread_count(examples):
    song, rate = sf.read(examples / "song.wav", dtype="float32")
    talk = sf.read(examples / "interview.wav", dtype="float32")[0]
    clips = {"flute": song[: 4 * rate], "band": song[9 * rate : 11 * rate]}
    for separate in (
        lambda threads: plca_cli.separate(song, rate, threads=threads),
        lambda threads: plca_cli.separate(song, rate, examples=clips, threads=threads),
        lambda threads: plca_cli.denoise(song, rate, "0-1", threads=threads),
        lambda threads: plca_cli.denoise(np.tile(talk, 2), 16000, threads=threads),
    ):
        one, three = separate(1), separate(3)
        assert all(one[name].tobytes() == three[name].tobytes() for name in one)


@pytest.mark.parametrize(
    "audio, rate, message",
    [
        (np.zeros((2, 5000)), 8000, "channels-first"),
        (np.zeros((2, 40)), 8000, "channels-first"),
        (np.zeros(0), 8000, "not audio"),
        (np.zeros((9, 2, 2)), 8000, "not audio"),
        (np.r_[np.zeros(77), np.nan], 8000, "sample 77"),
        (np.zeros(99), 0, "rate 0"),
        (np.zeros(99), 44.1, "rate 44.1"),
    ],
)
def test_bad_arrays_are_refused(audio, rate, message):
    for call in plca_cli.separate, plca_cli.denoise, plca_cli.learn_dictionary:
        with pytest.raises(UsageError, match=message):
            call(audio, rate)


@pytest.mark.parametrize(
    "options, message",
    [
        ({"guide": [Label("a", 0.8, 0.2)]}, "label a"),
        ({"guide": [Label("a", 0, 1, 200, -1)]}, "label a"),
        ({"groups": {"a": [1.0]}, "k": 2}, "1 to 2"),
        ({"max_reduction": 3}, "no such setting"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(UsageError, match=message):
        plca_cli.separate(BASE, 8000, **options)


def test_a_label_names_its_example_in_any_spelling(tmp_path):
    plca_cli.learn_dictionary(BASE, 8000, name="cafe\u0301", seed=np.int64(3)).save(tmp_path / "x.npz")
    stems = plca_cli.separate(BASE, 8000, dictionaries=[tmp_path / "x.npz"], guide=[Label("CAF\xc9", 0, 1)])
    assert list(stems) == ["cafe\u0301", "rest"] and not stems["cafe\u0301"][10_000:].any()
