"""What the page holds, and when it is written. The other tests here open it in a browser."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
import soundfile
from result_data import FOREST, RATE, TONES, data_of, tile_values, unpacked, write_long_page

from plca_cli.cli.commands import debleed, denoise, separate
from plca_cli.io.formats.labels import read_labels
from plca_cli.report.regrouping import regrouping
from plca_cli.report.shell import FLAGS


def blind_record(path="song.wav", **changes):
    return {
        "task": "components",
        "input": {"path": path},
        "stems": [{"components": [1]}, {"components": [2, 3]}],
        "command": ["separate", "--seed", "4"],
        "output": {"format": "wav", "bits": "float"},
    } | changes


def test_the_pictures_put_each_sound_in_its_place(made):
    data = data_of(made(TONES) / "separated/tones")
    picture = data["spectrogram"]
    levels = tile_values(picture["levels"][0]["tiles"][0], picture)
    for stem, hz, second in (0, 300, 1), (1, 3000, 3):
        column = levels[int(second / picture["step"])]
        loudest, row = np.unravel_index(column.argmax(), column.shape)
        assert (loudest, picture["hz"][row]) == (stem, pytest.approx(hz, rel=0.04))
        mean = unpacked(data["spectra"][stem]["mean"])
        assert np.geomspace(30, RATE / 2, len(mean))[mean.argmax()] == pytest.approx(hz, rel=0.04)
        shares = [unpacked(text)[int(second / data["activations"]["step"])] for text in data["activations"]["shares"]]
        assert shares[stem] > 250 and shares[1 - stem] < 5


def test_many_stems_give_a_small_page(made, tmp_path):
    write_long_page(tmp_path, json.loads((made(TONES) / "separated/tones/run.json").read_text()), 200, 200)
    assert (tmp_path / "report.html").stat().st_size < 5e6


def test_tiles_belong_to_the_result(plca, tmp_path):
    soundfile.write(tmp_path / "long.wav", np.random.default_rng(0).normal(0, 0.1, 60 * RATE), RATE)
    line = ["separate", "long.wav", "-k", 4, "--window", 32, "--hop", 4, "--iterations", 1, "--no-audio"]
    tile = tmp_path / "separated/long/report-tiles/0-1.js"
    plca(*line, "--report")
    written = tile.read_bytes()
    tile.unlink()
    plca(*line, "--report")
    assert tile.read_bytes() == written
    plca(*line, "--force")
    assert not tile.parent.exists()


def test_a_page_follows_new_events(plca, made, tmp_path):
    shutil.copytree(made(FOREST), tmp_path, dirs_exist_ok=True)
    scores = sorted(event[3] for event in data_of(tmp_path / "separated/forest")["events"])
    plca(*FOREST.split(), "--threshold", scores[-1])
    assert {event[3] for event in data_of(tmp_path / "separated/forest")["events"]} == {scores[-1]} != {scores[0]}


@pytest.mark.parametrize("command", [separate, denoise, debleed])
def test_every_option_that_shapes_the_sound_is_repeated(command):
    options = [option for option in command.options if option.shapes_sound]
    assert {option.heading for option in command.options if option not in options} == {"Output", "Also write", "Cores"}
    assert {option.opts[0] for option in options if option.is_flag} <= {*FLAGS}


@pytest.mark.parametrize("name", ["x,start,end", "x;from;to", "a --> b", "0.9", '"q"', "#1"])
def test_any_name_of_a_box_reads_back_from_the_form_that_the_page_saves(tmp_path, name):
    (tmp_path / "labels.txt").write_text(f"1.000000\t2.000000\t{name}\n\\\t-1.000000\t900.000000\n")
    assert read_labels(tmp_path / "labels.txt") == [(name, 1, 2, 0, 900)]


def test_the_command_repeats_what_matters_in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("my stems/regrouped").mkdir(parents=True)
    assert regrouping(blind_record("-a.wav", output={"format": "flac", "bits": "16"}), Path("my stems")) == (
        "plca separate ./-a.wav -k 3 --seed 4 --format flac --bits 16",
        "-o 'my stems/regrouped-2'",
    )


@pytest.mark.parametrize(
    "name", ["~/a b", "=ls", "$(id) `id` *!", 'it\'s "ナ"', "two\nlines\\'!7", os.fsdecode(b"caf\xe9")]
)
def test_a_shell_reads_the_name_back(name):
    start = regrouping(blind_record(name), Path()).start
    shell = subprocess.run(["bash", "-c", f'plca() {{ printf %s "$2"; }}; {start}'], capture_output=True, check=True)
    assert start.isprintable() and shell.stdout == os.fsencode(name)


@pytest.mark.parametrize("changes", [{"path": "stdin"}, {"stems": [{}, {}]}, {"stems": [{"components": [1]}]}])
def test_no_command_where_it_could_not_work(changes):
    assert regrouping(blind_record(**changes), Path()) is None


def test_the_terminal_shows_the_command(plca, inputs, tmp_path):
    shutil.copy(inputs / "tones.wav", tmp_path)
    shown = plca("separate", "tones.wav", "-k", 3, "--window", 64).stderr.splitlines()[-1].strip()
    assert shown == "plca separate tones.wav -k 3 --window 64.0 --group low=1 --group high=2-3 -o separated/regrouped"


@pytest.mark.parametrize("options, has_curve", [([], True), (["--no-rest"], False)])
def test_a_curve_only_where_spectra_were_learned_from_the_input(plca, tmp_path, examples, options, has_curve):
    hits = [f"--example={name}={examples / 'hits' / name}.wav" for name in ("kick", "snare")]
    plca("separate", examples / "loop.wav", *hits, *options, "--report")
    assert ("<polyline" in (tmp_path / "separated/loop/report.html").read_text("utf-8")) == has_curve
