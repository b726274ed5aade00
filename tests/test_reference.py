"""`debleed` and `separate --known`, on the example voices and song in made-up rooms."""

import functools
import json
from pathlib import Path

import numpy as np
import pytest
import soundfile as sf
from scipy.signal import fftconvolve, resample_poly

import plca_cli
from plca_cli import PlcaError, UsageError, debleed, separate
from plca_cli.analysis.metrics import si_sdr
from plca_cli.models.reference import blocks, listener, masking

AUDIO = Path(__file__).parents[1] / "examples" / "audio"
RATE, SECONDS = 8_000, 14
TIMES = np.arange(SECONDS * RATE) / RATE


@functools.cache
def read(name):
    audio, rate = sf.read(AUDIO / name, always_2d=True)
    return resample_poly(audio, RATE, rate)


def during(*stretches):
    return sum(np.clip(50 * np.minimum(TIMES - start, end - TIMES), 0, 1) for start, end in stretches)


def voice(name, *stretches, skip=0):
    return read(f"train/{name}.ogg")[skip * RATE :, 0][: len(TIMES)] * during(*stretches)


def heard(sound, metres, seed):
    """In a room that is as loud as the direct sound at 1.4 m."""
    lags = np.arange(RATE // 4) / RATE
    response = np.random.default_rng(seed).standard_normal(len(lags)) * 1e-12**lags * (lags > metres / 343 + 0.002)
    response *= 0.7 / np.linalg.norm(response)
    response[round(metres / 343 * RATE)] = 1 / metres
    return 0.2 * fftconvolve(sound, response)[: len(sound)]


def hiss(seed, level=1e-4):
    return level * np.random.default_rng(seed).standard_normal(len(TIMES))


def retimed(sound, times):
    return np.interp(times, np.arange(32 * len(sound)) / (32 * RATE), resample_poly(sound, 32, 1), 0, 0)


def gain(estimate, mix, truth):
    return si_sdr(estimate, truth) - si_sdr(mix, truth)


def decibels(part, whole):
    return 10 * np.log10(np.var(part) / np.var(whole))


HOST, GUEST = voice("low", (1, 5.5), (10, 14)), voice("high", (4.5, 11.5))
OWN = np.stack([heard(HOST, 0.2, 0) + hiss(0), heard(GUEST, 0.2, 1) + hiss(1)], 1)
TALK = OWN + np.stack([heard(GUEST, 1.2, 2), heard(HOST, 1.2, 3)], 1)
SONG = read("song.wav")


def test_each_owner_keeps_voice_and_room_tone_whatever_the_gains():
    mix, own = TALK * [30, 0.1], OWN * [30, 0.1]
    stems = debleed(mix, RATE)
    np.testing.assert_allclose(stems["clean"] + stems["bleed"], mix, atol=1e-5)
    for clean, before, truth, pause in zip(stems["clean"].T, mix.T, own.T, [(6.5, 9.5), (1.5, 4)], strict=True):
        assert gain(clean, before, truth) > 20 and abs(decibels(clean, truth)) < 0.05
        for start, end in pause, (0.2, 0.8):  # while the other talks, and while nobody does
            part = slice(int(start * RATE), int(end * RATE))
            assert -3 < decibels(clean[part], truth[part]) < 4


def test_short_blocks_carry_the_room_over_and_threads_change_no_byte(monkeypatch):
    monkeypatch.setattr(blocks, "LONGEST_SECONDS", 4)
    one, three = (debleed(TALK, RATE, threads=threads)["clean"] for threads in (1, 3))
    assert one.tobytes() == three.tobytes() and gain(one, TALK, OWN) > 18


def test_a_swaying_voice_is_followed(monkeypatch):
    swing = 0.03 / 343 * np.sin(1.5 * TIMES)
    bleed = 0.2 / 1.2 * retimed(GUEST, TIMES - 0.0035 + swing) + 0.1 * retimed(GUEST, TIMES - 0.009 - swing)
    mix = np.stack([OWN[:, 0] + bleed, TALK[:, 1]], 1)
    followed = gain(debleed(mix, RATE)["clean"][:, 0], mix[:, 0], OWN[:, 0])
    monkeypatch.setattr(listener, "MOVING", np.inf)
    assert followed > max(15, gain(debleed(mix, RATE)["clean"][:, 0], mix[:, 0], OWN[:, 0]) + 2)


def test_dead_stereo_unused_and_twin_microphones():
    def stereo(sound):
        return np.stack([sound, 0.7 * np.roll(sound, 2)], 1)

    twin = 4 * (heard(HOST, 0.35, 4) + hiss(4))
    unused = 5 * (heard(HOST, 1.5, 5) + heard(GUEST, 1.5, 6) + hiss(5))
    microphones = [0 * HOST, TALK[:, 0], stereo(TALK[:, 1]), twin + 4 * heard(GUEST, 1.3, 7), unused, hiss(6)]
    clean = [stems["clean"] for stems in debleed(microphones, RATE)]
    for number, truth in (1, OWN[:, 0]), (2, stereo(OWN[:, 1])), (3, twin):
        assert gain(clean[number], microphones[number], truth) > 15
    assert decibels(clean[4], unused) < -30
    assert not clean[0].any() and np.array_equal(clean[5], np.float32(microphones[5]))


def test_a_lone_voice_stays_in_the_nearer_microphone_though_the_other_is_louder():
    near, far = OWN[:, 0], 20 * (heard(HOST, 1.2, 3) + hiss(1))
    unused, owned = debleed([far, near], RATE)
    assert np.array_equal(owned["clean"], np.float32(near)) and decibels(unused["clean"], far) < -25


def test_a_microphone_that_is_clean_already_gets_no_worse():
    mix = np.stack([OWN[:, 0] + 0.03 * (TALK - OWN)[:, 0], TALK[:, 1]], 1)
    assert gain(debleed(mix, RATE)["clean"][:, 0], mix[:, 0], OWN[:, 0]) > 0


def test_steady_players_are_left_alone_rather_than_taken_for_each_others_bleed():
    low, high = (np.sin(2 * np.pi * hz * TIMES) * (1 + 0.1 * np.sin(n * TIMES)) for n, hz in ((3, 220), (4, 1310)))
    own = np.stack([low, high], 1) * during((1, 14))[:, None] + 1e-4 * hiss(0, 1)[:, None]
    mix = own + 0.2 * np.roll(own[:, ::-1], 30, 0)
    assert all(gain(*three) > -0.1 for three in zip(debleed(mix, RATE)["clean"].T, mix.T, own.T, strict=True))


def test_a_muted_stretch_stays_silent():
    mix = TALK.copy()
    mix[6 * RATE : 8 * RATE, 0] = 0
    assert not debleed(mix, RATE)["clean"][6 * RATE : 8 * RATE, 0].any()


@pytest.mark.parametrize(
    ("microphones", "error", "message"),
    [
        (lambda: HOST, UsageError, "two microphones or more"),
        (lambda: [], UsageError, "two microphones or more"),
        (lambda: [HOST[:99]] * 17, UsageError, "the limit is 16"),
        (lambda: [OWN[:, 0], voice("high", (0, 14), skip=15)], PlcaError, "shares no sound"),
    ],
)
def test_what_is_no_set_of_microphones_is_refused(microphones, error, message):
    with pytest.raises(error, match=message):
        debleed(microphones(), RATE)


def test_separate_recorders_are_aligned_and_each_result_depends_on_both(plca, tmp_path):
    times = 1.5 + np.arange(12 * 11_025) / 11_025 / (1 - 100e-6)
    guest = retimed(TALK[:, 1], times)
    sf.write(tmp_path / "host.wav", TALK[:, 0], RATE, "FLOAT")
    sf.write(tmp_path / "guest.wav", guest, 11_025, "FLOAT")

    def records(*options, status=0):
        result = plca("debleed", "host.wav", "guest.wav", "--json", *options, status=status)
        return [json.loads(line) for line in result.stdout.splitlines()]

    _, second = records("--report")
    timing = second["microphones"][1]
    assert timing["start"] == pytest.approx(1.5, abs=0.005) and timing["drift_ppm"] == pytest.approx(-100, abs=5)
    assert "after host.wav" in second["notes"][0] and "ppm slow" in second["notes"][0]
    (clean, rate), (bleed, _) = (sf.read(tmp_path / f"separated/guest/{name}.wav") for name in ("clean", "bleed"))
    np.testing.assert_allclose(clean + bleed, guest, atol=1e-6)
    assert rate == 11_025 and gain(clean, guest, retimed(OWN[:, 1], times)) > 15
    assert (tmp_path / "separated/guest/report.html").exists()

    assert [record["up_to_date"] for record in records()] == [True, True]
    sf.write(tmp_path / "guest.wav", guest / 2, 11_025, "FLOAT")
    assert not records(status=1)  # not even the host's result stands


SPEECH = heard(voice("low", (0, 14)), 0.2, 0) + hiss(0)


def test_a_song_is_taken_out_through_drift_ducking_an_overdriven_loudspeaker_and_a_room():
    played = retimed(SONG.mean(1), 1.3 + TIMES * (1 + 90e-6)) * np.interp(TIMES, [4, 5, 9, 10], [1, 0.3, 0.3, 1])
    mix = SPEECH + heard(np.tanh(10 * played), 1, 1)
    fitted = plca_cli.fit(mix, RATE, known={"song": AUDIO / "song.wav"})
    stems = fitted.stems()
    assert list(stems) == ["song", "rest"] and gain(stems["rest"], mix, SPEECH) > 19
    np.testing.assert_array_equal(fitted.stems(start=3, end=4)["song"], stems["song"][3 * RATE : 4 * RATE])
    with pytest.raises(UsageError, match="fitted recording alone"):
        fitted.stems(SPEECH, RATE)


def test_a_song_plays_twice_in_part_and_elsewhere_the_input_is_untouched(plca, tmp_path):
    speech = np.stack([np.tile(SPEECH, 2)] * 2, 1)
    mix = speech.astype(np.float32)
    mix[2 * RATE : 8 * RATE] += SONG[9 * RATE : 15 * RATE]
    mix[18 * RATE : 25 * RATE] -= 0.5 * SONG[5 * RATE : 12 * RATE]
    sf.write(tmp_path / "take.wav", mix, RATE, "FLOAT")
    record = json.loads(plca("separate", "take.wav", "--known", f"song={AUDIO}/song.wav@3-", "--json").stdout)
    found = [[one[key] for key in ("start", "end", "from")] for one in record["known"]]
    np.testing.assert_allclose(found, [[2, 8, 9], [18, 25, 5]], atol=0.3)
    rest = sf.read(tmp_path / "separated/take/rest.wav", dtype="float32")[0]
    assert gain(rest, mix, speech) > 18
    for start, end in (0, 1.5), (9.5, 17.5), (26.5, 28):
        np.testing.assert_array_equal(*(one[int(start * RATE) : int(end * RATE)] for one in (rest, mix)))


def test_a_song_combines_with_named_sources():
    low, high = voice("low", (0, 14)), voice("high", (0, 14))
    mix = low + high + 2 * SONG[: len(low), 0]
    examples = {name: read(f"train/{name}.ogg")[15 * RATE :] for name in ("low", "high")}
    stems = separate(mix, RATE, known={"song": SONG}, examples=examples, rest=False)
    assert list(stems) == ["song", "low", "high"]
    np.testing.assert_allclose(sum(stems.values()), mix, atol=1e-5)
    assert si_sdr(stems["low"] + stems["high"], low + high) > 20 and gain(stems["low"], low + high, low) > 4


def test_with_no_rest_known_recordings_share_what_they_leave():
    song, jingle = SONG[: 6 * RATE, 0], GUEST[5 * RATE : 11 * RATE]
    mix = song + jingle + hiss(0, 1e-3)[: len(song)]
    stems = separate(mix, RATE, known={"song": song, "jingle": jingle}, rest=False)
    assert list(stems) == ["song", "jingle"] and si_sdr(stems["song"], song) > 20 < si_sdr(stems["jingle"], jingle)
    np.testing.assert_allclose(sum(stems.values()), mix, atol=1e-5)


def test_wiener_masks_need_no_network(monkeypatch, typed):
    monkeypatch.delattr(masking, "_weights")
    sf.write("talk.wav", TALK, RATE, "FLOAT")
    typed("debleed talk.wav --mask wiener -o clean.wav")
    clean = debleed(TALK, RATE, mask="wiener")["clean"]
    assert np.array_equal(sf.read("clean.wav", dtype="float32")[0], clean) and gain(clean, TALK, OWN) > 18
    mix = SPEECH + heard(SONG[: len(SPEECH), 0], 1, 1)
    assert gain(separate(mix, RATE, known={"song": SONG[:, 0]}, mask="wiener")["rest"], mix, SPEECH) > 18


def test_a_song_that_is_not_there_fails_and_writes_nothing(plca, tmp_path):
    result = plca("separate", AUDIO / "talk.wav", "--known", f"song={AUDIO}/song.wav", status=1)
    assert "song.wav is not found in it" in result.stderr and not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"known": {"song": "0-4"}}, "bare range"),
        ({"known": {"rest": SONG}}, "rest"),
        ({"known": {"song": SONG}, "rest_k": 4}, "--rest-k"),
        ({"known": {"song": SONG}, "k": 4}, "do not go together"),
        ({"known": {"song": SONG}, "examples": {"Song": SONG}}, "two sources"),
    ],
)
def test_a_wrong_request_for_a_song_is_refused(keywords, message):
    with pytest.raises(UsageError, match=message):
        separate(SPEECH, RATE, **keywords)
