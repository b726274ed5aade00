"""Denoising removes the noise, and nothing else. Floors lie a little under what the example audio gives."""

import functools
import json
from pathlib import Path

import numpy as np
import pytest
import soundfile as sf
from scipy.signal import butter, resample_poly, sosfilt

import plca_cli
from plca_cli.analysis.metrics import si_sdr

AUDIO, RATE = Path(__file__).parents[1] / "examples" / "audio", 16_000
PAUSE = slice(4000, 24_000)  # of the interview


@functools.cache
def read(name):
    audio, rate = sf.read(AUDIO / name, dtype="float32", always_2d=True)
    return resample_poly(audio.mean(1), RATE, rate)


NOISY, CLEAN, ROOM = map(read, ("interview.wav", "interview-stems/clean.flac", "room.wav"))


def cleaned(audio, noise="auto", rate=RATE, **options):
    return plca_cli.denoise(audio, rate, noise, **options)["clean"]


def gain(estimate, mixture, truth):
    return si_sdr(estimate, truth) - si_sdr(mixture, truth)


def decibels(audio, reference):
    return 20 * np.log10((audio.std() + 1e-12) / reference.std())


def hiss(samples, seed=0):
    return np.random.default_rng(seed).standard_normal(samples, np.float32)


@pytest.mark.parametrize("level, floor", [(0.1, 5), (1, 7), (10, 6)])
def test_an_example_works_on_speech_at_the_wrong_level_too(level, floor):
    assert gain(cleaned(NOISY, level * ROOM), NOISY, CLEAN) > floor


def test_a_dictionary_serves_as_the_noise_even_if_it_tells_no_level():
    stored = plca_cli.learn_dictionary(ROOM, RATE)
    unlevelled = plca_cli.learn_dictionary(1000 * ROOM, RATE)
    object.__setattr__(unlevelled, "level", None)  # as format 1 loads
    for dictionary in stored, unlevelled:
        assert gain(cleaned(NOISY, dictionary), NOISY, CLEAN) > 7


def test_an_example_at_another_rate_keeps_its_level():
    assert gain(cleaned(NOISY, (resample_poly(ROOM, 441, 160), 44_100)), NOISY, CLEAN) > 7


def test_auto_cleans_speech_and_says_how_much(plca, tmp_path, examples):
    said = plca("denoise", examples / "interview.wav").stderr
    folder = tmp_path / "separated" / "interview"
    clean, record = sf.read(folder / "clean.wav")[0], json.loads((folder / "run.json").read_text())
    assert gain(clean, NOISY, CLEAN) > 6.5
    assert record["removed_db"] == pytest.approx(decibels(NOISY - clean, NOISY), abs=1)
    assert f"{-record['removed_db']} dB below the input" in said and "warning" not in said
    paused = np.concatenate([CLEAN[round(start * RATE) : round(end * RATE)] for start, end in record["pauses"]])
    assert len(paused) > RATE / 4 and paused.std() < 0.15 * CLEAN.std()


@pytest.mark.parametrize("name", ["song.wav", "stems/flute.flac", "loop.wav", "forest.flac", "room.wav"])
def test_auto_leaves_alone_what_has_no_speech(name, caplog):
    audio = read(name) + 1e-3 * hiss(len(read(name)))
    assert np.array_equal(cleaned(audio), audio)
    assert "--noise" in caplog.text


@pytest.mark.parametrize("name", ["song.wav", "stems/flute.flac", "loop.wav", "forest.flac", "train/low.ogg"])
def test_faint_noise_is_no_excuse_for_harm(name):
    wanted = read(name)[: 12 * RATE]
    noise = hiss(len(wanted) + RATE) * wanted.std() * 10 ** (-25 / 20)
    noisy = wanted + noise[RATE:]
    assert gain(cleaned(noisy, noise[:RATE]), noisy, wanted) > 0


def test_a_recording_with_no_noise_comes_through():
    for noise in "auto", ROOM:
        assert si_sdr(cleaned(CLEAN, noise), CLEAN) > 30


@pytest.mark.parametrize("noise", ["auto", "0-2"])
@pytest.mark.parametrize(
    "after",
    [3e-5 * hiss(3 * RATE), 0.03 * NOISY, NOISY * np.linspace(1, 0, len(NOISY)) ** 2],
    ids=["dithered silence", "a quieter half", "a fade"],
)
def test_other_parts_of_the_file_do_not_switch_it_off(noise, after):
    assert decibels(cleaned(np.r_[NOISY, after], noise)[PAUSE], NOISY[PAUSE]) < -20


def test_auto_keeps_the_noise_down_through_a_long_pause_and_leaves_music_in_it():
    pause, music = np.tile(ROOM, 3), read("song.wav")[6 * RATE : 12 * RATE]
    clean = cleaned(np.r_[NOISY, pause, music, NOISY])[len(NOISY) :]
    assert decibels(clean[2 * RATE : 7 * RATE], pause) < -15
    assert si_sdr(clean[len(pause) :][RATE : 5 * RATE], music[RATE : 5 * RATE]) > 20


@pytest.mark.parametrize("seconds", [10, 90])
def test_a_noise_is_removed_where_it_sounds_and_nowhere_else(seconds):
    voice, at = np.resize(read("train/low.ogg"), seconds * RATE), slice(7 * RATE, 8 * RATE)
    gust, noisy = 2 * voice.std() / ROOM.std() * ROOM, voice.copy()
    noisy[at] += gust[:RATE]
    clean = cleaned(noisy, gust[RATE:])
    assert gain(clean[at], noisy[at], voice[at]) > 3.5
    assert si_sdr(clean[: 6 * RATE], voice[: 6 * RATE]) > 35


def test_a_voice_comes_through_where_the_bird_that_is_pointed_at_is_silent():
    voice, bird = read("train/low.ogg")[: 20 * RATE], read("bird.wav")
    assert si_sdr(cleaned(voice, bird * voice.std() / bird.std()), voice) > 27


def test_music_gains_from_the_second_opinion(monkeypatch):
    music = read("song.wav")[4 * RATE :]
    noise = ROOM * music.std() / ROOM.std()
    noisy = music + np.resize(NOISY - CLEAN, len(music)) * (music.std() / ROOM.std())
    both = gain(cleaned(noisy, noise), noisy, music)
    monkeypatch.setattr("plca_cli.pipeline.denoising._second_opinion", lambda *_: None)
    assert both > max(4, gain(cleaned(noisy, noise), noisy, music))


@pytest.mark.parametrize("hz", [220, 440])
def test_auto_keeps_a_sung_note_between_words(hz):
    voice, times = read("train/high.ogg")[: 10 * RATE], np.arange(int(1.2 * RATE)) / RATE
    phase = 2 * np.pi * np.cumsum(hz * (1 + 0.004 * np.sin(30 * times))) / RATE
    note = sum(np.sin(number * phase) / number for number in range(1, 16)) * np.hanning(len(times)) ** 0.2
    song = np.r_[voice[: 5 * RATE], 2 * voice.std() * note, voice[5 * RATE :]]
    noisy = song + 0.02 * voice.std() * hiss(len(song))
    assert gain(cleaned(noisy), noisy, song) > -1


def test_auto_follows_a_noise_that_changes():
    voice = read("train/low.ogg")[: 24 * RATE]
    low, high = (sosfilt(butter(2, 1000, kind, fs=RATE, output="sos"), hiss(12 * RATE)) for kind in ("low", "high"))
    noisy = voice + voice.std() * np.r_[0.3 * low / low.std(), high / high.std()]
    for halves in zip(*(np.split(x, 2) for x in (cleaned(noisy), noisy, voice)), strict=True):
        assert gain(*halves) > 3


def test_each_noise_gets_atoms_of_its_own():
    bird = read("bird.wav") * CLEAN.std() / read("bird.wav").std()
    fitted = [plca_cli.fit(NOISY, RATE, noise=noise) for noise in (ROOM, [ROOM, bird])]
    one, both = ((model.stem == "noise").sum() for model in fitted)
    noisy = NOISY + np.resize(np.r_[bird, np.zeros(9000)], len(NOISY))
    assert both == 2 * one and gain(fitted[1].stems(noisy)["clean"], noisy, CLEAN) > 8


@pytest.mark.parametrize("mains, example", [(50, True), (60.1, False)])
def test_hum_goes_from_under_the_speech(mains, example):
    voice = read("train/low.ogg")[: 10 * RATE]
    times = np.arange(len(voice) + 2 * RATE) / RATE
    phase = 2 * np.pi * np.cumsum(mains + 0.03 * np.sin(times / 3)) / RATE
    hum = sum(np.cos(number * phase + number**2) / number for number in range(1, 13))
    hum *= 0.5 * voice.std() / hum.std()
    noisy = voice + hum[: len(voice)]
    speaking = np.convolve(voice**2, np.ones(800) / 800, "same") > 0.1 * voice.var()
    clean = cleaned(noisy, hum[len(voice) :] if example else "auto")
    assert decibels((clean - voice)[speaking], hum) < -18


def test_speech_above_8_khz_is_kept_and_the_noise_there_goes():
    """The example voices stop at 8 kHz, so the low one is played half as fast again."""
    voice = resample_poly(read("train/low.ogg")[: 12 * RATE], 2, 1)
    above = functools.partial(sosfilt, butter(8, 8000, "high", fs=48_000, output="sos"))
    noise = hiss(len(voice) + 96_000) * 0.1 * voice.std()
    noisy = voice + noise[: len(voice)]
    for example in "auto", noise[len(voice) :]:
        clean = cleaned(noisy, example, 48_000)
        assert gain(above(clean), above(noisy), above(voice)) > 5
        assert decibels(above(clean), above(voice)) > -3


@pytest.mark.parametrize("example, level, loss", [("auto", 0.2, 1), ("0-0.09", 0.2, 1), ("0-0.09", 0.06, 3)])
def test_calls_above_the_range_of_hearing_are_kept(example, level, loss):
    rate, times = 250_000, np.arange(1000) / 250_000
    call = np.sin(2 * np.pi * (70_000 * times - 4e6 * times**2)) * np.hanning(len(times))
    calls = np.r_[np.zeros(25_000), np.tile(np.r_[level * call, np.zeros(24_000)], 10)]
    noisy = calls + 0.01 * hiss(len(calls))
    clean = cleaned(noisy, example, rate)
    assert decibels(clean[calls != 0], calls[calls != 0]) > -loss
    assert example == "auto" or gain(clean, noisy, calls) > 10


def test_max_reduction_limits_it():
    for limit in 0, 6:
        kept = cleaned(NOISY, ROOM, max_reduction=limit)
        assert decibels(kept[PAUSE], NOISY[PAUSE]) == pytest.approx(-limit, abs=0.3)


def test_a_higher_mask_power_removes_more():
    soft, hard = (cleaned(NOISY, ROOM, mask_power=power)[PAUSE] for power in (0.5, 2))
    assert decibels(hard, soft) < -6


def test_wiener_masks_come_straight_from_the_factors():
    fitted = plca_cli.fit(NOISY, RATE, noise=ROOM, mask="wiener")
    assert 1 < gain(fitted.stems()["clean"], NOISY, CLEAN) < gain(cleaned(NOISY, ROOM), NOISY, CLEAN)
    with pytest.raises(plca_cli.UsageError, match="no such mask"):
        cleaned(NOISY, mask="ideal")
