import json
import shutil

import numpy as np
import pytest
import soundfile as sf

from plca_cli.errors import PlcaError
from plca_cli.io.audio.info import AudioInfo
from plca_cli.io.audio.metadata.tags import Marker, Metadata
from plca_cli.io.audio.reader import AudioFile, find_audio
from plca_cli.io.audio.writer import StemWriter
from plca_cli.io.formats.events import Event, read_events, write_events
from plca_cli.pipeline.clips import write_clips
from plca_cli.settings import Output

RATE = 8_000
AUDIO = np.random.default_rng(0).uniform(-0.5, 0.5, (40 * RATE, 2)).astype(np.float32)


def cut(folder, spans, output=None, **info):
    with StemWriter(folder / "take.wav", AudioInfo(RATE, 2, **info)) as file:
        file.write(AUDIO)
    write_events(folder / "events.csv", "take.wav", [Event(*span, 1, 0, 4000) for span in spans])
    write_clips(folder / "events.csv", AudioFile(folder / "take.wav"), folder / "clips", "", output or Output())
    return {path.name: path for path in (folder / "clips").iterdir()}


def test_clips_are_the_input_round_each_event(tmp_path):
    clips = cut(tmp_path, [("owl", 0.125, 1), ("=car", 0.5, 30), ("owl", 8.125, 8.25), ("owl", 39, 40)])
    spans = {"owl-0001": (0, 1.25), "=car-0001": (0.25, 30.25), "owl-0002": (8, 8.375), "owl-0003": (38.75, 40)}
    assert len(clips) == len(spans)
    for name, (start, end) in spans.items():
        assert np.array_equal(sf.read(clips[f"{name}.wav"])[0], AUDIO[int(start * RATE) : int(end * RATE)])


@pytest.mark.parametrize("output", [Output(), Output(format="flac", bits="24")], ids=["wav", "flac"])
def test_a_clip_has_its_own_start_and_no_markers(tmp_path, output):
    guano = "GUANO|Version: 1.0\nLength: 40\nTimestamp: 2026-05-01T23:59:55+02:00\nMake: Owl"
    ixml = "<BWFXML><SCENE>7</SCENE><SYNC_POINT_LIST><SYNC_POINT>1</SYNC_POINT></SYNC_POINT_LIST></BWFXML>"
    metadata = Metadata({"title": "Dawn", "guano": guano, "ixml": ixml}, (Marker(1, "slate"),))
    (clip,) = cut(tmp_path, [("owl", 10.25, 11)], output, time_reference=1000, metadata=metadata).values()
    info = AudioFile(clip).info
    assert (info.time_reference, info.metadata.markers, info.metadata.tags["title"]) == (1000 + 10 * RATE, (), "Dawn")
    assert b"1.0\nTimestamp: 2026-05-02T00:00:05+02:00\nMake: Owl" in clip.read_bytes()
    assert b"<BWFXML><SCENE>7</SCENE></BWFXML>" in clip.read_bytes()


@pytest.mark.parametrize("span", [(2, 1), (50, 51), (1, np.nan)])
def test_a_row_that_is_no_stretch_of_the_recording_is_refused(tmp_path, span):
    with pytest.raises(PlcaError, match="the row of owl-0001"):
        cut(tmp_path, [("owl", *span)])


@pytest.mark.parametrize(
    "text",
    [
        "sep=;\r\nFile;Source;Start;End;Score;Low Hz;High Hz\r\na.wav;owl;1,500;2;0,9;389;8.000\r\n",
        'Dawn survey\n\nfile, source, start, end, score, low_hz, high_hz\na.wav, owl, 1.500, 2, 0.9, 389, "8,000"\n',
    ],
)
def test_a_table_may_come_back_from_a_spreadsheet(tmp_path, text):
    (tmp_path / "events.csv").write_text(text)
    assert read_events(tmp_path / "events.csv") == [Event("owl", 1.5, 2, 0.9, 389, 8000)]


def test_an_emptied_table_is_not_one_of_no_events(tmp_path):
    (tmp_path / "events.csv").touch()
    with pytest.raises(PlcaError, match="no longer a table"):
        read_events(tmp_path / "events.csv")


def test_clips_follow_the_table_through_later_runs(plca, tmp_path, examples):
    shutil.copy(examples / "forest.flac", tmp_path)
    result = tmp_path / "separated/forest"

    def run(*options):
        bird = f"bird={examples / 'bird.wav'}"
        record = json.loads(plca("separate", "forest.flac", "--example", bird, "--events", "--json", *options).stdout)
        clips = sorted(f"clips/{path.name}" for path in result.glob("clips/*"))
        assert clips == [f"clips/bird-{n + 1:04}.wav" for n in range(len(read_events(result / "events.csv")))]
        assert set(clips) <= record["xxh3"].keys()
        return len(clips), record["up_to_date"]

    assert run("--clips") == (8, False)
    assert [path.name for path in find_audio(tmp_path)] == ["forest.flac"]
    (result / "clips/bird-0002.wav").unlink()
    assert [run("--clips"), run("--clips")] == [(8, False), (8, True)]
    threshold = max(event.score for event in read_events(result / "events.csv"))
    assert run("--threshold", threshold)[0] < 8
    write_events(result / "events.csv", "forest.flac", [Event("bird", 1, 2, 1, 0, 1)] * 9)
    assert run("--clips", "--threshold", threshold) == (9, False)


def test_clips_that_cannot_hold_a_bat_say_so(plca, tmp_path):
    audio = 0.01 * np.random.default_rng(0).standard_normal(50_000)
    audio[20_000:21_000] += 0.2 * np.hanning(1000) * np.sin(np.cumsum(np.linspace(2, 1, 1000)))
    sf.write(tmp_path / "bat.wav", audio, 250_000)
    command = "separate", "bat.wav", "--example", "bat=0.07-0.1", "--events", "--no-audio", "--mask", "wiener"
    assert "resampled" not in plca(*command, "--clips").stderr
    assert "mp3 cannot hold 250000 Hz" in plca(*command, "--clips", "--format", "mp3").stderr
    assert [path.name for path in (tmp_path / "separated/bat/clips").iterdir()] == ["bat-0001.mp3"]
