import json
import zipfile
from pathlib import Path

import numpy as np
import pytest
import soundfile as sf
from hypothesis import given
from hypothesis import strategies as st

import plca_cli
from plca_cli import Dictionary, PlcaError, UsageError
from plca_cli.io.formats.dictionary import FORMAT_VERSION
from plca_cli.models.named.stretches import split

STORED = Path(__file__).parent / "stored"


@pytest.fixture(scope="module")
def stored(examples, tmp_path_factory):
    path = tmp_path_factory.mktemp("dictionaries") / "bird.npz"
    plca_cli.learn_dictionary(*sf.read(examples / "bird.wav"), 4).save(path)
    return path


def rewritten(stored, path, about=None, **arrays):
    with np.load(stored) as archive:
        held = dict(archive)
    np.savez(path, **held | {"about": json.dumps(json.loads(held["about"].item()) | (about or {}))} | arrays)
    return path


def test_the_command_and_the_api_learn_the_same(plca, tmp_path, examples, stored):
    plca("learn-dict", examples / "bird.wav", "-o", "wren.npz", "-k", 4)
    learned, expected = Dictionary.load(tmp_path / "wren.npz"), Dictionary.load(stored)
    assert (learned.name, expected.name, len(learned.atoms)) == ("wren", "bird", 4)
    assert np.array_equal(learned.atoms, expected.atoms) and np.array_equal(learned.examples, expected.examples)


def test_learn_dict_is_up_to_date_or_refuses_or_replaces(plca, tmp_path, examples):
    line = "learn-dict", examples / "bird.wav", "-o", "x.npz", "--name", "wren"
    plca(*line)
    before = (tmp_path / "x.npz").read_bytes()
    assert "up to date" in plca(*line).stderr
    assert "--force" in plca(*line, "-k", 2, status=1).stderr
    assert (tmp_path / "x.npz").read_bytes() == before
    plca(*line, "-k", 2, "--force")
    assert len(Dictionary.load(tmp_path / "x.npz").atoms) == 2


def test_inspect(plca, tmp_path, stored):
    shown = plca("inspect", stored, "--plot", "atoms.png").stdout
    assert all(fact in shown for fact in ("bird", "120 ms", "16000 Hz"))
    assert (tmp_path / "atoms.png").read_bytes().startswith(b"\x89PNG")
    assert json.loads(plca("inspect", stored, "--json").stdout)["atoms"] == 4


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_a_file_of_each_format_still_finds_its_sound(examples, version):
    """These files are never remade: they stand for what users have stored."""
    dictionary = Dictionary.load(STORED / f"bird-format-{version}.npz")
    assert (dictionary.level is None) == (version == 1) and len(dictionary.call_seconds) == 1
    bird, rate = sf.read(examples / "bird.wav", dtype="float32")
    hum = 0.1 * np.sin(2 * np.pi * 200 * np.arange(len(bird)) / rate)
    found = plca_cli.separate(bird + hum, rate, dictionaries=[dictionary], rest_k=1)["bird"]
    assert np.square(found - bird).sum() < 0.2 * np.square(bird).sum()


def test_format_1_combines_with_a_new_dictionary(examples):
    bird, rate = sf.read(examples / "bird.wav", dtype="float32")
    room = sf.read(examples / "room.wav", dtype="float32")[0]
    noise = room[-len(bird) :] * bird.std() / room.std()
    sounds = [STORED / "bird-format-1.npz", plca_cli.learn_dictionary(room[: -len(bird)], rate)]
    found = plca_cli.separate(bird + noise, rate, dictionaries=sounds, rest=False)["bird"]
    assert np.square(found - bird).sum() < 0.1 * np.square(bird).sum()


def test_format_1_is_saved_as_format_2_without_its_order(tmp_path):
    with np.load(STORED / "bird-format-1.npz") as old:
        atoms, in_order = len(old["atoms"]), old["examples"]
    Dictionary.load(STORED / "bird-format-1.npz").save(tmp_path / "new.npz")
    with np.load(tmp_path / "new.npz") as new:
        assert json.loads(new["about"].item())["format_version"] == 2 and len(new["atoms"]) == atoms
        assert max(map(len, split(new["examples"]))) == 5 < len(split(in_order)[0])
    assert Dictionary.load(tmp_path / "new.npz").level is None


def test_damage_in_an_arrays_header_is_one_line(tmp_path):
    """NumPy parses it before zipfile reaches the checksum."""
    before, _, after = (STORED / "bird-format-2.npz").read_bytes().rpartition(b"), }")
    (tmp_path / "bad.npz").write_bytes(before + b"(, }" + after)
    with pytest.raises(plca_cli.PlcaError, match="damaged"):
        Dictionary.load(tmp_path / "bad.npz")


def test_the_same_clips_give_the_same_bytes(examples, stored, tmp_path):
    plca_cli.learn_dictionary(*sf.read(examples / "bird.wav"), 4, threads=1).save(tmp_path / "bird.npz")
    assert (tmp_path / "bird.npz").read_bytes() == stored.read_bytes()


def test_the_level_takes_the_examples_back_to_the_clips(tmp_path):
    tone = np.sin(2 * np.pi * 500 * np.arange(32000) / 16000)
    plca_cli.learn_dictionary([0.1 * tone, 0.7 * tone, 0 * tone], 16000).save(tmp_path / "tone.npz")
    loaded = Dictionary.load(tmp_path / "tone.npz")
    # Under a Hann window a sine's peak bin reads a quarter of its amplitude, and the RMS of 0.1 and 0.7 is 0.5.
    assert loaded.level * loaded.examples.max() == pytest.approx(0.5 / 4, rel=0.03)


@pytest.mark.parametrize(
    "change, message",
    [
        ({"about": {"format_version": FORMAT_VERSION + 1}}, "upgrade plca"),
        ({"about": {"format": "other"}}, "not a plca dictionary"),
        ({"about": {"name": "../x"}}, "is a path"),
        ({"about": {"window_ms": 1e9}}, "damaged"),
        ({"about": {"hop_ms": 0}}, "damaged"),
        ({"about": {"rate": None}}, "damaged"),
        ({"about": {"level": float("nan")}}, "damaged"),
        ({"about": {"call_seconds": [1e9]}}, "damaged"),
        ({"about": {"format_version": 1}}, "damaged"),
        ({"about": {"window_ms": 2000, "hop_ms": 500, "resolution": 0}}, "damaged"),
        ({"atoms": np.full((4, 244), np.nan)}, "damaged"),
        ({"examples": np.zeros((9, 244))}, "damaged"),
        ({"atoms": np.array([print], object)}, "damaged"),
        ({"examples": np.ones((9, 3))}, "damaged"),
    ],
)
def test_a_bad_dictionary_is_refused(stored, tmp_path, change, message):
    with pytest.raises(PlcaError, match=f"bad.npz.*{message}"):
        Dictionary.load(rewritten(stored, tmp_path / "bad.npz", **change))


def test_other_numpy_files_are_refused(tmp_path):
    np.savez(tmp_path / "other.npz", W=np.ones(3))
    np.save(tmp_path / "array.npy", np.ones(3))
    (tmp_path / "empty.npz").touch()
    for path in tmp_path.iterdir():
        with pytest.raises(PlcaError, match="not a plca dictionary"):
            Dictionary.load(path)


def test_a_file_that_unpacks_too_far_is_refused_unread(tmp_path):
    with zipfile.ZipFile(tmp_path / "big.npz", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("atoms.npy", bytes(300_000_000))
    with pytest.raises(PlcaError, match="unpacks to 300 MB"):
        Dictionary.load(tmp_path / "big.npz")


@given(st.data())
def test_damage_anywhere_is_refused_or_harmless(stored, data):
    content = bytearray(stored.read_bytes())
    content[data.draw(st.integers(0, len(content) - 1) | st.integers(-400, -1))] ^= 0x55
    damaged = stored.with_name("damaged.npz")
    damaged.write_bytes(content)
    try:
        assert np.array_equal(Dictionary.load(damaged).atoms, Dictionary.load(stored).atoms)
    except PlcaError as error:
        assert "damaged.npz" in str(error)


def test_clashing_dictionaries_are_refused_with_the_cause(examples, stored):
    audio, rate = sf.read(examples / "bird.wav")
    usual, other = Dictionary.load(stored), plca_cli.learn_dictionary(audio, rate, name="other", window=60)
    with pytest.raises(UsageError, match=r"other.*--window 60.*--window 120"):
        plca_cli.separate(audio, rate, dictionaries=[usual, other])
    with pytest.raises(UsageError, match="two sources"):
        plca_cli.separate(audio, rate, dictionaries=[usual, usual])
