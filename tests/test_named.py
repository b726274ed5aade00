"""Named sources, on the example audio. Each bound lies about 1 dB under what the product scores."""

import copy
import functools
import itertools
from pathlib import Path

import numpy as np
import pytest
import soundfile as sf
from scipy.signal import resample_poly

from plca_cli import Dictionary, Label, learn_dictionary, separate
from plca_cli.analysis.metrics import si_sdr
from plca_cli.dsp import stereo
from plca_cli.models.masknet.network import LogOdds
from plca_cli.models.named import refinement
from plca_cli.models.named.discriminator import training
from plca_cli.pipeline.fit import fit
from plca_cli.pipeline.live import Arrivals, render_live
from plca_cli.pipeline.recordings import ArrayRecording
from plca_cli.pipeline.request import Request
from plca_cli.pipeline.sources import Source
from plca_cli.pipeline.tasks import NAMED
from plca_cli.settings import Settings

pytestmark = pytest.mark.usefixtures("limited")

AUDIO = Path(__file__).parents[1] / "examples" / "audio"
SPEECH, MUSIC = 16_000, 44_100
VOICES, RIVALS = ("low", "high"), ("low", "rival")


@functools.cache
def read(name):
    return sf.read(AUDIO / name, dtype="float32")[0]


def stems_of(folder, *names):
    return {name: read(f"{folder}/{name}.flac") for name in names}


def at_rate(audio, rate, wanted):
    return resample_poly(audio, wanted, rate).astype(np.float32)


@functools.cache
def dictionary(name, rate=None):
    own = SPEECH if name in VOICES + RIVALS else MUSIC
    return learn_dictionary(at_rate(read(f"train/{name}.ogg"), own, rate or own), rate or own, name=name)


def improvements(stems, truths, mix):
    return {name: si_sdr(stems[name], truth) - si_sdr(mix, truth) for name, truth in truths.items()}


def assert_improved(stems, truths, mix, **least):
    found = improvements(stems, truths | {"rest": mix - sum(truths.values())} if "rest" in least else truths, mix)
    assert {name: found[name] for name in least if not found[name] >= least[name]} == {}
    np.testing.assert_allclose(sum(stems.values()), mix, atol=1e-5)


def mean_improvement(stems, truths):
    return np.mean(list(improvements(stems, truths, sum(truths.values())).values()))


def during(audio, rate, start, end):
    seconds = np.arange(len(audio)) / rate
    return (audio.T * ((start <= seconds) & (seconds < end))).T


def energy_above(audio, rate, hz):
    powers = np.abs(np.fft.rfft(audio.T * np.hanning(len(audio)))) ** 2
    return powers[..., np.fft.rfftfreq(len(audio), 1 / rate) > hz].sum()


def score_on_talk(*voices, rest=False):
    stems = separate(read("talk.wav"), SPEECH, dictionaries=voices, rest=rest)
    return mean_improvement(stems, stems_of("talk-stems", *VOICES))


@functools.cache
def native_score():
    return score_on_talk(*map(dictionary, VOICES))


def test_two_voices():
    assert native_score() > 9.5
    assert score_on_talk(*map(dictionary, VOICES), rest=True) > native_score() - 1.5


def score_on_quarrel(**options):
    stems = separate(read("quarrel.flac"), SPEECH, dictionaries=map(dictionary, RIVALS), rest=False, **options)
    return mean_improvement(stems, stems_of("quarrel-stems", *RIVALS))


def no_opinion(maps, profiles):
    return LogOdds(0 * maps[0, refinement.REFINING.reach : -refinement.REFINING.reach], None)


@pytest.mark.parametrize(
    "switch",
    [(training, "MOST_SOURCES", 0), (refinement, "trained_network", lambda _: no_opinion)],
    ids=["the discriminator", "the mask network"],
)
def test_two_like_voices_in_another_room_need_each_network(switch, monkeypatch):
    assert score_on_quarrel() > 4.5
    monkeypatch.setattr(*switch)
    assert score_on_quarrel() < 4.5


def test_wiener_masks_are_plain_plca():
    assert 1.5 < score_on_quarrel(mask="wiener") < 4


def test_a_voice_over_weather_leaves_the_weather_to_the_rest():
    voice, forest = read("talk-stems/low.flac"), read("forest.flac")
    mix = voice + forest[: len(voice)] * (voice.std() / forest.std())
    assert_improved(separate(mix, SPEECH, dictionaries=[dictionary("low")]), {"low": voice}, mix, low=5, rest=5.5)


def leak_of_bird(mix, moment=slice(None)):
    bird = separate(mix, SPEECH, examples={"bird": read("bird.wav")})["bird"]
    return 20 * np.log10(bird[moment].std() / mix[moment].std())


def test_a_source_is_silent_between_its_calls():
    assert leak_of_bird(read("forest.flac")[: 13 * SPEECH], slice(int(8.4 * SPEECH), 10 * SPEECH)) < -25


def test_the_rest_takes_the_last_traces_of_an_absent_source(monkeypatch):
    assert leak_of_bird(read("room.wav")) < -42
    monkeypatch.setattr(refinement, "SURE", 1e-6)
    assert leak_of_bird(read("room.wav")) > -42


def test_a_dictionary_whose_sound_is_absent_gets_nothing():
    voice = read("talk-stems/high.flac")
    assert separate(voice, SPEECH, dictionaries=map(dictionary, VOICES), rest=False)["low"].std() < 0.056 * voice.std()


def test_examples_never_spoil_a_guide():
    labels, overlap = [Label("low", 0, 5), Label("high", 3, 8)], slice(3 * SPEECH, 5 * SPEECH)
    truths = {name: during(read(f"talk-stems/{name}.flac"), SPEECH, *times[:2]) for name, *times in labels}

    def score(*names):
        stems = separate(sum(truths.values()), SPEECH, guide=labels, dictionaries=map(dictionary, names))
        return mean_improvement(*({k: v[overlap] for k, v in sounds.items()} for sounds in (stems, truths)))

    assert score() <= score("low") + 0.01 < score("low", "high")


@pytest.mark.parametrize("rest", [False, True])
def test_four_instruments(rest):
    truths = stems_of("stems", "drums", "bass", "piano", "flute")
    stems = separate(read("song.wav"), MUSIC, dictionaries=map(dictionary, truths), rest=rest)
    assert_improved(stems, truths, read("song.wav"), drums=13.5, bass=11.5, piano=14.5, flute=20.5)


def test_the_rest_takes_the_source_that_was_not_named():
    truths = stems_of("stems", "piano", "flute")
    mix = sum(truths.values()) + read("stems/drums.flac")
    stems = separate(mix, MUSIC, dictionaries=map(dictionary, truths))
    assert_improved(stems, truths, mix, piano=16.5, flute=19, rest=17.5)


def test_live_stereo_is_nearly_as_good_as_a_file():
    truths = stems_of("stems", "piano", "flute")
    mix, sounds = sum(truths.values()), [dictionary(name) for name in truths]
    recording = ArrayRecording(mix, MUSIC)
    request = Request(NAMED, Settings(rest=False), tuple(Source(sound.name, sound) for sound in sounds), live=True)
    pieces = render_live(recording, fit(recording, request), range(2))
    live = dict(zip(truths, np.hstack([piece.audio for piece in pieces]), strict=True))
    whole = separate(mix, MUSIC, dictionaries=sounds, rest=False)
    assert mean_improvement(live, truths) > mean_improvement(whole, truths) - 0.5


@pytest.mark.parametrize(("mask", "channels"), [(Settings().mask, 2), ("wiener", 1)])
def test_a_live_stem_does_not_depend_on_how_the_audio_arrives(monkeypatch, mask, channels):
    truths = stems_of("stems", "piano", "flute")
    recording = ArrayRecording(sum(truths.values())[: 5 * MUSIC + 99, :channels], MUSIC)
    sources = tuple(Source(name, dictionary(name)) for name in truths)
    separator = fit(recording, Request(NAMED, Settings(rest=False, mask=mask), sources, live=True))
    monkeypatch.setattr(stereo, "EAGER_STEPS", 2)

    def stem(*is_waiting):
        answers = itertools.cycle(is_waiting)
        monkeypatch.setattr(Arrivals, "hold", lambda *_: next(answers))
        pieces = [piece.audio[0] for piece in render_live(recording, copy.deepcopy(separator), [0])]
        return len(pieces), np.concatenate(pieces).tobytes()

    counts, stems = zip(stem(False), stem(True, True, False, False), stem(True), strict=True)
    assert counts[0] > counts[1] > counts[2] and len(set(stems)) == 1


def test_a_source_whose_covariance_has_underflowed_stands_nowhere():
    """A rest that is all but silent leaves such sums: the diagonal has rounded to zero, and the rest has not."""
    sums = np.full((1, 4, 40), 1e-45) * (1 - stereo.IDENTITY)
    assert np.allclose(stereo._positions(sums), stereo.DIFFUSE * stereo.IDENTITY)


def test_one_example_from_a_stretch():
    song = read("song.wav")
    stems = separate(song, MUSIC, examples={"flute": song[: 4 * MUSIC]})
    assert_improved(stems, stems_of("stems", "flute"), song, flute=12, rest=7.5)


def test_one_drum_hit():
    stems = separate(read("loop.wav"), MUSIC, examples={"snare": read("hits/snare.wav")})
    assert_improved(stems, stems_of("loop-stems", "snare"), read("loop.wav"), snare=18.5, rest=16)


@pytest.mark.parametrize("first, last", [(0, 8), (1, 7)], ids=["throughout", "between silences"])
def test_a_guide_separates_sounds_that_overlap(first, last):
    labels = [Label("low", first, 5), Label("high", 3, last)]
    truths = {name: during(read(f"talk-stems/{name}.flac"), SPEECH, *times[:2]) for name, *times in labels}
    mix = sum(truths.values())
    stems = separate(mix, SPEECH, guide=labels)
    # Only the overlap is scored, since the labels alone would settle all else.
    stems, truths = ({k: v[3 * SPEECH : 5 * SPEECH] for k, v in sounds.items()} for sounds in (stems, truths))
    assert_improved(stems, truths, mix[3 * SPEECH : 5 * SPEECH], low=8, high=8)


def test_a_guided_source_is_silent_outside_its_labels():
    talk = read("talk.wav")
    low = separate(talk, SPEECH, guide=[Label("low", 2, 5, 0, 1000)])["low"]
    assert not (low - during(low, SPEECH, 1.85, 5.15)).any()
    assert low.std() > 0.1 * talk.std()
    assert energy_above(low, SPEECH, 1100) < 1e-4 * energy_above(talk, SPEECH, 1100)


def test_one_brief_label_in_a_long_recording_keeps_its_sound():
    mix, moment = np.resize(read("room.wav"), 200 * SPEECH), slice(151 * SPEECH, 152 * SPEECH)
    voice = read("talk-stems/low.flac")[SPEECH : 2 * SPEECH]
    mix[moment] += voice
    found = separate(mix, SPEECH, guide=[Label("low", 151, 152)])["low"][moment]
    assert np.square(found - voice).sum() < 0.5 * np.square(mix[moment] - voice).sum()


def test_dictionaries_travel_between_rates():
    assert score_on_talk(dictionary("low", 48_000), dictionary("high", 22_050)) > native_score() - 0.5


def test_training_clips_may_differ_in_rate_channels_and_level(plca, tmp_path):
    first, second = np.array_split(read("train/low.ogg"), 2)
    sf.write(tmp_path / "loud.wav", first, SPEECH, "FLOAT")
    sf.write(tmp_path / "quiet.wav", at_rate(second, SPEECH, 48_000)[:, None] * [1e-3, -1e-3], 48_000, "FLOAT")
    plca("learn-dict", "loud.wav", "quiet.wav", "-o", "low.npz")
    assert score_on_talk(Dictionary.load(tmp_path / "low.npz"), dictionary("high")) > native_score() - 0.5


def test_sound_above_the_dictionaries_band_follows_its_source():
    truths = stems_of("stems", "drums", "bass")
    sounds = [dictionary(name, SPEECH) for name in truths]
    stems = separate(sum(truths.values()), MUSIC, dictionaries=sounds, rest=False)
    lost = energy_above(stems["drums"] - truths["drums"], MUSIC, 8000)
    assert lost < 0.01 * energy_above(truths["drums"], MUSIC, 8000)


@pytest.mark.parametrize("start, end", [(1.998, 3.96), (2.04, 3.93), (2.2, 3.8)])
def test_pure_tones_go_to_their_sources(start, end):
    times = np.arange(4 * SPEECH) / SPEECH
    tones = np.round(16384 * np.sin(2 * np.pi * np.where(times < 2, 300, 3000) * times)) / 32768
    stems = separate(tones, SPEECH, examples={"low": "0.4-1.6"}, guide=[Label("high", start, end, 1500, 4600)])
    assert stems["rest"].reshape(8, -1)[[2, 6]].std(1).max() < 0.03 * tones.std()
