"""--gain writes the input with some of its stems turned up or down, in every task and by every route."""

import json
from pathlib import Path

import numpy as np
import pytest
import soundfile as sf

import plca_cli
from plca_cli import Label, PlcaError, UsageError

RATE = 8000
TIME = np.arange(2 * RATE) / RATE
LOW, HIGH = 0.3 * np.sin(2 * np.pi * 300 * TIME) * (TIME < 1.3), 0.3 * np.sin(2 * np.pi * 2000 * TIME) * (TIME > 0.7)
HISS = 0.01 * np.random.default_rng(0).standard_normal(len(TIME))
MIX = (LOW + HIGH + HISS).astype("f4")

TASKS = {
    "components": lambda **more: plca_cli.separate(MIX, RATE, 3, **more),
    "groups": lambda **more: plca_cli.separate(MIX, RATE, 3, groups={"low": 1}, **more),
    "percussive": lambda **more: plca_cli.separate(MIX, RATE, percussive=True, **more),
    "sources": lambda **more: plca_cli.separate(MIX, RATE, sources=2, **more),
    "named": lambda **more: plca_cli.separate(MIX, RATE, guide=Label("low", 0, 1.3), mask="wiener", **more),
    "known": lambda **more: plca_cli.separate(MIX, RATE, known={"hiss": HISS}, **more),
    "denoise": lambda **more: plca_cli.denoise(MIX, RATE, HISS, **more),
    "debleed": lambda **more: plca_cli.debleed(np.c_[LOW + HIGH / 4, HIGH + LOW / 4], RATE, **more),
}


@pytest.fixture(autouse=True)
def mix(tmp_path):
    sf.write(tmp_path / "mix.wav", MIX, RATE, "FLOAT")


@pytest.mark.parametrize("during", [None, (0.5, 1.5)])
@pytest.mark.parametrize("task", TASKS)
def test_a_remix_is_the_sum_of_the_stems_at_their_gains(task, during):
    stems = TASKS[task](during=during)
    first, second, *others = stems
    ((name, remix),) = TASKS[task](during=during, gain={first: -12, second: "off"}).items()
    assert name == "remix" and stems[first].any()
    np.testing.assert_allclose(remix, 10 ** (-12 / 20) * stems[first] + sum(stems[one] for one in others), atol=1e-5)


def test_a_fitted_model_remixes_any_stretch():
    fitted = plca_cli.fit(MIX, RATE, 2)
    remix = fitted.stems(start=1, gain={"component-01": "off"})["remix"]
    np.testing.assert_allclose(remix, fitted.stems()["component-02"][RATE:], atol=1e-5)


@pytest.mark.parametrize(
    ("text", "gain"), [("-12", -12), ("−12 dB", -12), ("+1.5", 1.5), ("OFF", "off"), ("-inf", "off"), ("0", 0)]
)
def test_gains_as_people_type_them(typed, text, gain):
    record = json.loads(typed(f"separate mix.wav -k 2 --gain 'Component-01={text}' -o out.wav --json").stdout)
    assert record["remix"]["gains"] == {"component-01": gain}
    expected = plca_cli.separate(MIX, RATE, 2, gain={"component-01": gain})["remix"] if gain else MIX
    assert np.array_equal(sf.read("out.wav")[0], expected)


def test_a_remix_and_the_stems_join_each_other_in_a_result(typed):
    stems, remix = "separate mix.wav -k 2 --json", "separate mix.wav -k 2 --json --gain component-01=-6 --format mp3"
    records = [json.loads(typed(line).stdout) for line in (remix, remix, stems, remix, stems)]
    assert [record["up_to_date"] for record in records] == [False, True, False, True, True]
    record = json.loads(Path("separated/mix/run.json").read_text())
    assert record["files"] == ["component-01.wav", "component-02.wav", "remix.mp3"]
    assert record["output"]["format"] == "wav" and record["stems"][0]["file"] == "component-01.wav"
    assert record["remix"].items() >= {"file": "remix.mp3", "gains": {"component-01": -6}, "bits": None}.items()
    with pytest.raises(PlcaError, match="another run"):
        typed(remix.replace("-6", "-3"))


def test_a_batch_gets_a_remix_each(typed):
    sf.write("other.wav", MIX[::-1], RATE)
    typed("separate mix.wav other.wav -k 2 --during 1- --gain component-01=off --format m4a --prefix -j 1")
    assert sorted(path.name for path in Path("separated").glob("*/*.m4a")) == ["mix-remix.m4a", "other-remix.m4a"]


def test_a_lossy_remix_goes_through_pipes(plca, tmp_path):
    line = "separate - -k 2 --gain component-01=off --format mp3 -o -"
    piped = plca(*line.split(), input=(tmp_path / "mix.wav").read_bytes(), text=False).stdout
    (tmp_path / "out.mp3").write_bytes(piped)
    audio, rate = sf.read(tmp_path / "out.mp3")
    assert (len(audio), rate) == (len(MIX), RATE) and (audio - HIGH).std() < 0.2 * HIGH.std()


def test_a_remix_over_full_scale_is_kept_in_float_and_lowered_in_integers(typed):
    line = "separate mix.wav -k 2 --gain component-01=12"
    assert "over full scale" in typed(f"{line} -o float.wav").stderr
    assert "the remix was lowered" in typed(f"{line} -o lowered.flac").stderr
    whole, lowered = sf.read("float.wav")[0], sf.read("lowered.flac")[0]
    np.testing.assert_allclose(lowered, whole / np.abs(whole).max(), atol=1e-5)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        *[(f"--gain {text}", "not a stem and its gain") for text in ("noise", "=3", "noise=", "noise=nan", "noise=5%")],
        ("--gain nose=off", "no such stem; choose from clean, noise"),
        ("--gain noise=500", "from -120 to 120"),
        ("--gain noise=1 --gain Noise=2", "two gains"),
        ("--gain noise=off --only clean", "writes the remix alone"),
        ("--gain noise=off --no-audio", "contradict"),
        ("-o out.mp3 --bits 16", "no bit depth"),
        ("-o out.mp3 --format opus", "contradicts"),
        ("-o out.ogg", "does not write this format"),
    ],
)
def test_bad_options_are_refused(typed, options, message):
    with pytest.raises(UsageError, match=message):
        typed(f"denoise mix.wav {options}")
    assert list(Path().iterdir()) == [Path("mix.wav")]


@pytest.mark.parametrize("gain", [-12, {"noise": "-12"}, {"noise": None}, {"noise": np.nan}, {"noise": False}, {1: 0}])
def test_the_api_refuses_what_is_no_gain(gain):
    with pytest.raises(UsageError, match="gain"):
        plca_cli.denoise(MIX, RATE, gain=gain)
