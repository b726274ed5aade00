"""--during and --guide change their ranges and no other sample, and leave no seam and no hole."""

import json
from pathlib import Path

import numpy as np
import pytest
import soundfile as sf
from scipy.signal import butter, sosfilt, welch

import plca_cli
from plca_cli import Label, PlcaError, UsageError
from plca_cli.dsp.stft import Transform

RATE = 8000
RANDOM = np.random.default_rng(0)
ROOM = 0.01 * sosfilt(butter(1, 500, fs=RATE, output="sos"), RANDOM.standard_normal(6 * RATE))
HISS = 0.05 * sosfilt(butter(4, [600, 2400], "band", fs=RATE, output="sos"), RANDOM.standard_normal(4 * RATE))
INSIDE, CLIP, LABEL = slice(2 * RATE, 4 * RATE), HISS[2 * RATE :], Label("hiss", 2, 4)
TIME = np.arange(len(ROOM)) / RATE
TAKE = (ROOM + np.pad(HISS[: 2 * RATE], 2 * RATE)).astype("f4")

REPAIRS = {
    "denoise": lambda take: plca_cli.denoise(take, RATE, CLIP, during="0:02-0:04")["clean"],
    "denoise in labels": lambda take: plca_cli.denoise(take, RATE, CLIP, guide=LABEL)["clean"],
    "denoise by labels": lambda take: plca_cli.denoise(take, RATE, guide=LABEL)["clean"],
    "separate": lambda take: plca_cli.separate(take, RATE, examples={"hiss": CLIP}, during=(2, 4))["rest"],
    "separate by labels": lambda take: plca_cli.separate(take, RATE, guide=LABEL)["rest"],
}


def outside(audio, inside=INSIDE):
    return np.delete(audio, inside, 0)


def octaves(audio):
    """In dB, in the middle of the range."""
    hz, power = welch(audio[round(2.2 * RATE) : round(3.8 * RATE)], RATE)
    return 10 * np.log10(np.histogram(hz, 125 * 2 ** np.arange(6), weights=power)[0])


@pytest.mark.parametrize("how", REPAIRS)
def test_a_repair_takes_the_noise_and_leaves_the_room_tone_and_all_else(how):
    fixed = REPAIRS[how](TAKE)
    assert outside(fixed).tobytes() == outside(TAKE).tobytes()
    assert (octaves(fixed) - octaves(ROOM)).min() > -1.5
    assert (octaves(TAKE) - octaves(fixed)).max() > 10


def test_joins_lie_inside_the_range_and_do_not_click():
    """A cut in a low tone would be heard far above it."""
    tone = (0.5 * np.cos(2 * np.pi * 100 * np.arange(RATE) / RATE)).astype("f4")
    inside = slice(2400, 5600)
    rest = plca_cli.separate(tone, RATE, 2, during=(0.3, 0.7))["rest"]
    assert np.array_equal(outside(rest, inside), outside(tone, inside)) and not rest[2500:5500].any()
    above = sosfilt(butter(8, 1000, "high", fs=RATE, output="sos"), rest)[1000:]
    assert np.abs(above).max() < 0.5 * 10 ** (-60 / 20)


@pytest.mark.parametrize(
    ("name", "subtype", "options"),
    [
        *[("a.wav", subtype, "") for subtype in ("PCM_U8", "ULAW", "PCM_16", "PCM_24", "PCM_32", "FLOAT", "DOUBLE")],
        *[("a.aiff", "PCM_32", ""), ("a.caf", "DOUBLE", ""), ("a.ogg", "VORBIS", "")],
        *[("a.wav", "PCM_16", "--bits 16"), ("a.flac", "PCM_24", "--format flac")],
    ],
)
@pytest.mark.parametrize("stem", ["--only rest", "--gain component-01=12"])
def test_every_sample_format_is_kept_bit_for_bit(typed, name, subtype, options, stem):
    """At full scale, too, where what is changed would clip."""
    audio = np.random.default_rng(1).uniform(-1, 1, (RATE, 2))
    audio[:2] = [[-1], [1]]
    sf.write(name, audio, RATE, subtype)
    typed(f"separate {name} -k 2 --during 0.5-0.75 {stem} {options}")
    (path,) = (path for path in Path("separated/a").iterdir() if path.suffix != ".json")
    before, after, inside = sf.read(name)[0], sf.read(path)[0], slice(4000, 6000)
    assert np.array_equal(outside(after, inside), outside(before, inside))
    assert np.abs(after - before)[inside].max() > 0.1


def test_stems_add_up_over_several_ranges_and_a_rest_is_added():
    stems = plca_cli.separate(TAKE, RATE, percussive=True, during=["0-0.5,0.4-1", (5, None)])
    assert list(stems) == ["percussive", "harmonic", "rest"]
    np.testing.assert_allclose(sum(stems.values()), TAKE, atol=1e-6)
    between = slice(RATE, 5 * RATE)
    assert np.array_equal(stems["rest"][between], TAKE[between]) and not stems["harmonic"][between].any()
    assert not stems["rest"][: RATE - 100].any() and not stems["rest"][5 * RATE + 100 :].any()


def test_a_box_confines_denoising_in_frequency():
    fixed = plca_cli.denoise(TAKE, RATE, CLIP, guide=Label("hiss", 2, 4, 0, 1000))["clean"]
    *_, boxed, _, above = octaves(TAKE) - octaves(fixed)
    assert boxed > 5 and abs(above) < 0.01


def test_pointing_at_the_room_tone_itself_removes_it(typed):
    sf.write("room.wav", ROOM, RATE)
    assert "the noise is the room tone" in typed("denoise room.wav --noise 0-2 --during 2-4 -o fixed.wav").stderr
    assert (octaves(ROOM) - octaves(sf.read("fixed.wav")[0])).min() > 10


def test_a_room_tone_that_swells_is_removed_as_well():
    swelling = ROOM * (1 + 0.35 * np.sin(2 * np.pi * TIME))
    fixed = plca_cli.denoise(swelling, RATE, "0-2", during=(2, 4))["clean"]
    assert (octaves(swelling) - octaves(fixed)).min() > 10


def test_a_faint_hum_goes_if_it_is_pointed_at_and_the_rest_of_the_room_tone_stays(typed):
    hum = 0.35 * ROOM.std() * np.sin(2 * np.pi * 150 * TIME)  # 12 dB under
    sf.write("take.wav", ROOM + hum, RATE, "FLOAT")
    sf.write("hum.wav", hum, RATE, "FLOAT")
    assert "subtracted hum" in typed("denoise take.wav --noise hum.wav --during 2-4 -o fixed.wav").stderr
    fixed = sf.read("fixed.wav")[0]
    assert abs(fixed[INSIDE] @ hum[INSIDE]) < 0.3 * hum[INSIDE] @ hum[INSIDE]
    assert np.abs(octaves(fixed) - octaves(ROOM)).max() < 1.5


def test_hum_that_stays_as_room_tone_is_not_said_to_be_subtracted(typed):
    hum = 0.01 * np.sin(2 * np.pi * 150 * TIME)
    sf.write("take.wav", TAKE + hum, RATE, "FLOAT")
    assert "hum" in typed("denoise take.wav --noise 2-4 -o all.wav").stderr
    assert "hum" not in typed("denoise take.wav --noise 2-4 --during 2-4 -o fixed.wav").stderr
    assert sf.read("fixed.wav")[0][INSIDE] @ hum[INSIDE] > 0.8 * hum[INSIDE] @ hum[INSIDE]


def test_a_noise_fainter_than_the_room_tone_is_not_taken_for_it():
    whistle = 0.35 * ROOM.std() * np.sin(2 * np.pi * 1500 * TIME[INSIDE])  # 12 dB under
    take = ROOM + np.pad(whistle, 2 * RATE)
    fixed = plca_cli.denoise(take, RATE, "2-4", during=(2, 4))["clean"]
    assert np.abs(octaves(fixed) - octaves(ROOM)).max() < 1.5


def test_the_work_follows_the_range_and_not_the_recording(monkeypatch):
    forward, frames, work, repairs = Transform.forward, [], [], []
    monkeypatch.setattr(Transform, "forward", lambda *given: frames.append(len(out := forward(*given))) or out)
    for repeats in 5, 100:
        frames.clear()
        repairs.append(REPAIRS["denoise"](np.concatenate([TAKE, np.tile(ROOM, repeats)]))[INSIDE])
        work.append(sum(frames))
    assert work[0] == work[1] > 0 and np.array_equal(*repairs)


def test_the_range_is_part_of_a_result(typed):
    sf.write("take.wav", TAKE, RATE, "FLOAT")
    record = json.loads(typed("separate take.wav -k 2 --during 5- --during 2-4 --json").stdout)
    assert record["settings"]["during"] == [[2, 4], [5, None]]
    expected = plca_cli.separate(TAKE, RATE, 2, during=[(2, 4), (5, None)])["component-01"]
    assert np.array_equal(sf.read("separated/take/component-01.wav")[0], expected)
    assert "up to date" in typed("separate take.wav -k 2 --during 2-4,0:05-").stderr
    with pytest.raises(PlcaError, match="another run"):
        typed("separate take.wav -k 2 --during 2-4")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--during 3", "--during 3: this is not a range"),
        ("--during ''", "--during: this is not a range"),
        ("--during 4-2", "--during 4-2: this range ends before it starts"),
        ("--during 1-2,2:00-2:06", "take.wav: it ends at 6.00 s, before the range that starts at 120 s"),
        ("--during 0-1 --guide near.txt", "no label of --guide lies within it"),
        ("--guide far.txt", "before the first label of dog"),
    ],
)
def test_a_bad_range_is_refused_and_nothing_is_written(typed, options, message):
    sf.write("take.wav", TAKE, RATE)
    Path("near.txt").write_text("2\t4\tdog\n")
    Path("far.txt").write_text("20\t24\tdog\n")
    with pytest.raises(PlcaError, match=message):
        typed(f"denoise take.wav {options} -o fixed.wav")
    assert {path.name for path in Path().iterdir()} == {"take.wav", "near.txt", "far.txt"}


@pytest.mark.parametrize("during", [3, [], (4, 2), (-1, 2), (0, np.nan), (1, 2, 3), [(1, "2")], "soon"])
def test_the_api_refuses_what_is_no_range(during):
    with pytest.raises(UsageError, match="during"):
        plca_cli.denoise(TAKE, RATE, during=during)
