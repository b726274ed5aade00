import json
import os
import pty
import re
import shlex
import shutil
import subprocess
import sys

import click
import numpy as np
import pytest
import soundfile as sf

import plca_cli
from plca_cli import cli
from plca_cli.cli.commands import COMMANDS


@pytest.fixture
def loop(tmp_path, examples):
    shutil.copy(examples / "loop.wav", tmp_path)
    return sf.read(tmp_path / "loop.wav", dtype="float32")


def stems(folder):
    return {path.stem: sf.read(path, dtype="float32")[0] for path in sorted(folder.iterdir()) if path.suffix != ".json"}


def test_components_add_up_and_match_the_api(plca, tmp_path, examples):
    result = plca("separate", examples / "song.wav")
    song, rate = sf.read(examples / "song.wav", dtype="float32")
    folder = tmp_path / "separated" / "song"
    written = stems(folder)
    assert list(written) == [f"component-0{n}" for n in range(1, 9)]
    assert (sf.info(folder / "component-01.wav").subtype, sf.info(folder / "component-01.wav").samplerate) == (
        "FLOAT",
        rate,
    )
    assert np.abs(sum(written.values()) - song).max() < 1e-6
    for name, stem in plca_cli.separate(song, rate).items():
        assert np.array_equal(stem, written[name])
        assert name in result.stdout

    record = json.loads((folder / "run.json").read_text())
    assert record["input"]["samples"] == len(song)
    assert record["log_likelihood"][-1] > record["log_likelihood"][0]
    assert sum(stem["energy_share"] for stem in record["stems"]) == pytest.approx(1, abs=1e-3)


def test_components_run_from_low_to_high():
    time = np.arange(48000) / 8000
    tones = [np.sin(2 * np.pi * hz * time) * (np.sin(time * pace) > 0) for hz, pace in [(100, 5), (700, 7), (3000, 11)]]
    for solver in "fast", "em":
        found = plca_cli.separate(sum(tones), 8000, 3, solver=solver).values()
        assert [np.argmax([stem @ tone for tone in tones]) for stem in found] == [0, 1, 2]


def test_the_printed_command_regroups_the_components_just_heard(plca, tmp_path, loop):
    hint = plca("separate", "loop.wav", "-k", 5, "--seed", 3).stderr.splitlines()[-1]
    plca(*shlex.split(hint)[1:])
    heard = list(stems(tmp_path / "separated" / "loop").values())
    grouped = stems(tmp_path / shlex.split(hint)[-1] / "loop")
    np.testing.assert_allclose(grouped["low"], sum(heard[:2]), atol=1e-6)
    np.testing.assert_allclose(grouped["high"], sum(heard[2:]), atol=1e-6)


def test_ungrouped_components_are_the_rest(plca, tmp_path, loop):
    plca("separate", "loop.wav", "-k", 4, "--group", "thump=1,3-4")
    grouped = stems(tmp_path / "separated" / "loop")
    assert list(grouped) == ["rest", "thump"]
    assert np.array_equal(grouped["rest"], plca_cli.separate(*loop, 4)["component-02"])


def test_only_prefix_and_a_single_file(plca, tmp_path, loop):
    plca("separate", "loop.wav", "--percussive", "--only", "Harmonic", "--prefix", "-o", "out")
    plca("separate", "loop.wav", "--percussive", "--only", "harmonic", "-o", "one.WAV")
    assert list(stems(tmp_path / "out" / "loop")) == ["loop-harmonic"]
    assert (tmp_path / "one.WAV").read_bytes() == (tmp_path / "out" / "loop" / "loop-harmonic.wav").read_bytes()


@pytest.mark.parametrize("options, suffix, bits", [(["--format", "flac"], "flac", 24), (["--bits", 16], "wav", 16)])
def test_integer_stems_share_one_gain_and_never_clip(plca, tmp_path, loop, options, suffix, bits):
    sf.write(tmp_path / "hot.wav", 4 * loop[0], loop[1], subtype="FLOAT")
    result = plca("separate", "hot.wav", "-k", 2, *options)
    folder = tmp_path / "separated" / "hot"
    gain = json.loads((folder / "run.json").read_text())["output"]["gain"]
    assert gain < 1 and f"{-20 * np.log10(gain):.2f} dB" in result.stderr
    assert sf.info(folder / f"component-01.{suffix}").subtype == f"PCM_{bits}"
    for name, exact in plca_cli.separate(4 * loop[0], loop[1], 2).items():
        np.testing.assert_allclose(stems(folder)[name], gain * exact, atol=2.0**-bits + 2e-7)


@pytest.mark.parametrize("name", ["my take.v2.wav", "-dash.wav", "space .wav", "歌 ünï.WAV", "$(x)'\".wav"])
def test_any_name_works_in_the_c_locale(plca, tmp_path, loop, name):
    (tmp_path / "loop.wav").rename(tmp_path / name)
    environment = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    plca("separate", "-k", 2, "--group", "鼓=1", "--", name, env=environment)
    (folder,) = (tmp_path / "separated").iterdir()
    assert folder.name.strip() == name[:-4].strip() and set(stems(folder)) == {"鼓", "rest"}


def test_examples_from_ranges_files_and_folders(plca, tmp_path, loop):
    audio, rate = loop
    (tmp_path / "clips").mkdir()
    sf.write(tmp_path / "clips" / "a@b.wav", audio[: rate // 2], rate, subtype="FLOAT")
    expected = plca_cli.separate(audio, rate, examples={"x": [audio[: rate // 2], audio[3 * rate :]]})["x"]
    for sounds in ["0-0.5,3-"], ["loop.wav@0:00-0:00.5", "0:00:03-"], ["clips", "3-99"], ["clips/a@b.wav", "3-"]:
        plca("separate", "loop.wav", *(f"--example=x={sound}" for sound in sounds), "-f")
        assert np.array_equal(stems(tmp_path / "separated" / "loop")["x"], expected)


def test_a_cut_off_file_says_how_much_it_held(plca, tmp_path, loop):
    whole = (tmp_path / "loop.wav").read_bytes()
    (tmp_path / "cut.wav").write_bytes(whole[: 44 + 2 * loop[1]])
    assert "1.000 s" in plca("separate", "cut.wav", "-q").stderr
    assert "1.000 s" in plca("separate", "loop.wav", "--example", "x=cut.wav", "-q").stderr
    assert "1.000 s" in plca("learn-dict", "cut.wav", "-o", "x.npz", "-q").stderr
    (tmp_path / "loop.wav").unlink()
    assert "1.000 s" in plca("evaluate", ".", ".").stderr


@pytest.mark.parametrize(
    "line, message",
    [
        ("separate loop.wav --group a=1", "without -k"),
        ("separate loop.wav -k 4 --group a=5", "1 to 4"),
        ("separate loop.wav -k 4 --group a=1-2 --group b=2", "taken twice"),
        ("separate loop.wav -k 4 --group a=1 --group A=2", "have this name"),
        ("separate loop.wav -k 4 --group a=x", "NAME=NUMBERS"),
        ("separate loop.wav -k 4 --group rest=1", "left over"),
        ("separate loop.wav -k 4 -k 5", "given twice"),
        ("separate loop.wav -k 0", "from 1 to"),
        ("separate loop.wav -k 201", "200 stems"),
        ("separate loop.wav -k 4 --example a=0-1", "do not go together"),
        ("separate loop.wav --percussive --sources 2", "do not go together"),
        ("separate loop.wav -k 2 --sources 3", "too few"),
        ("separate loop.wav --no-rest", "named sources"),
        ("separate loop.wav --example ../a=0-1", "is a path"),
        ("separate loop.wav --example loop.wav", "NAME=SOUND"),
        ("separate loop.wav --example a=2-1", "ends before"),
        ("separate loop.wav --only drums", "component-01"),
        ("separate loop.wav -o one.wav", "--only"),
        ("separate loop.wav --window nan", "out of range"),
        ("separate loop.wav --window 50 --hop 40", "does not suit"),
        ("separate loop.wav --threads 0", "out of range"),
        ("separate loop.wav --format flac --bits float", "integers"),
        ("denoise loop.wav --max-reduction -3", "out of range"),
        ("denoise loop.wav -o clean.wav --report", "give -o a folder"),
        ("denoise loop.wav -o clean.ogg", "does not write this format"),
        ("denoise loop.wav -o - --json", "-o -"),
        ("denoise loop.wav -o clean.mp3 --format wav", "contradicts"),
        ("denoise loop.wav --threshold 0", "add --events"),
        ("debleed loop.wav -", "the only input"),
        ("debleed loop.wav other.wav -o clean.wav", "give -o a folder"),
        ("learn-dict loop.wav -o -", "stdout"),
        ("learn-dict 0-1 -o x.npz", "FILE@RANGE"),
        ("learn-dict loop.wav -o rest.npz", "left over"),
    ],
)
def test_wrong_usage_is_refused_and_writes_nothing(typed, tmp_path, loop, line, message):
    with pytest.raises(plca_cli.UsageError, match=re.escape(message)):
        typed(line)
    assert [path.name for path in tmp_path.iterdir()] == ["loop.wav"]


@pytest.mark.parametrize("k, message", [("many", "integer"), ("0", "from 1 to")])
def test_wrong_usage_is_one_line_whether_click_finds_it_or_plca(plca, k, message):
    result = plca("separate", "loop.wav", "-k", k, status=2)
    assert message in result.stderr and result.stderr.count("\n") == 1


@pytest.mark.parametrize(
    "line, message",
    [
        ("separate missing.wav", "missing.wav: no such file"),
        ("separate notes.wav", "notes.wav: it is not audio"),
        ("denoise broken.wav", "broken.wav: the sample at 0.500 s"),
        ("separate loop.wav --example a=60-70", "loop.wav: it ends at"),
        ("separate loop.wav -d notes.wav", "notes.wav: it is not a plca dictionary"),
        ("separate loop.wav --guide late.txt", "before the first label of bird"),
        ("denoise loop.wav --noise silent.wav", "silent.wav: the sound to learn from is all silence"),
        ("learn-dict silent.wav -o x.npz", "silent.wav: the sound to learn from is all silence"),
    ],
)
def test_bad_input_is_one_line_and_writes_nothing(plca, tmp_path, loop, line, message):
    (tmp_path / "notes.wav").write_text("not a recording\n" * 99)
    (tmp_path / "late.txt").write_text("44100000\t48000000\tbird\n")
    sf.write(tmp_path / "silent.wav", np.zeros(8000), 8000)
    sf.write(tmp_path / "broken.wav", np.r_[np.zeros(4000), np.nan], 8000, subtype="FLOAT")
    before = set(tmp_path.iterdir())
    result = plca(*line.split(), status=1)
    assert message in result.stderr and result.stderr.count("\n") == 1
    assert set(tmp_path.iterdir()) == before


def test_quiet_prints_nothing_and_json_prints_the_record(plca, loop):
    result = plca("separate", "loop.wav", "-q")
    assert result.stdout + result.stderr == ""
    assert len(json.loads(plca("separate", "loop.wav", "--json").stdout)["stems"]) == 8


def test_a_terminal_gets_a_bar(tmp_path, loop):
    import termios

    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, 80))
    subprocess.run([sys.executable, "-m", "plca_cli", "separate", "loop.wav"], cwd=tmp_path, stderr=theirs, check=True)
    assert b"%|" in os.read(ours, 1 << 16)


def test_help_leads_with_examples_and_imports_nothing_heavy(plca):
    result = plca("separate", "--help", env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert result.stdout.splitlines()[2].strip().startswith("plca separate ")
    assert "click" in result.stderr and "numpy" not in result.stderr


@pytest.mark.parametrize("command", [cli.plca, *COMMANDS], ids=lambda command: command.name)
def test_help_has_a_line_for_each_option_in_80_columns(command):
    lines = command.get_help(click.Context(command, terminal_width=78)).splitlines()
    assert max(map(len, lines)) <= 78 and not any(line.startswith(" " * 8) for line in lines)


def test_a_folder_that_is_named_like_audio_is_a_folder(typed, tmp_path, loop):
    (tmp_path / "album.mp3").mkdir()
    typed("separate loop.wav -k 2 -o album.mp3")
    assert list(stems(tmp_path / "album.mp3" / "loop")) == ["component-01", "component-02"]


def test_shell_completion(plca):
    asking = {"_PLCA_COMPLETE": "bash_complete", "COMP_WORDS": "plca separate --perc", "COMP_CWORD": "2"}
    assert plca(env=asking).stdout.strip() == "plain,--percussive"
