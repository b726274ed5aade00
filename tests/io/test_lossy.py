"""MP3, M4A and Opus out: on time, as long as the input, with its tags, and never over full scale."""

import math

import numpy as np
import pytest
from audio_files import RATE, noise, pitches, read, tones
from scipy.signal import correlate

from plca_cli.errors import PlcaError
from plca_cli.io.audio.metadata.tags import Marker, Metadata
from plca_cli.io.audio.reader import AudioFile, AudioInfo
from plca_cli.io.audio.writer import check_format
from plca_cli.pipeline.stem_files import StemFiles
from plca_cli.settings import LOSSY_FORMATS, Output

every_format = pytest.mark.parametrize("format", LOSSY_FORMATS)


def written(folder, format, info, *stems):
    """Each stem's file, and their gain."""
    paths = [folder / f"{number}.{format}" for number in range(len(stems))]
    with StemFiles(paths, info, Output(format=format, bits=None)) as files:
        files.write(list(stems))
    assert sorted(folder.iterdir()) == paths
    return *map(AudioFile, paths), files.facts["gain"]


def chirp(samples, rate):
    time = np.arange(samples)[:, None] / rate
    return (0.2 * np.sin(2 * np.pi * (500 + 2000 * time) * time)).astype("f4")


@every_format
@pytest.mark.parametrize(
    ("rate", "channels", "samples"),
    [(8000, 1, 2304), (16_000, 1, 2881), (22_050, 2, 4079), (37_800, 1, 7000), (44_100, 2, 9263), (192_000, 2, 30_000)],
)
def test_no_sound_is_shifted_or_added(tmp_path, format, rate, channels, samples):
    file, gain = written(tmp_path, format, AudioInfo(rate, channels), chirp(samples, rate).repeat(channels, 1))
    audio, own = read(file), file.info.rate
    assert (gain, file.warnings, audio.shape[1]) == (1, [], channels)
    assert len(audio) == math.ceil(samples * own / rate)
    truth = chirp(len(audio), own)
    assert correlate(audio[:, 0], truth[:, 0]).argmax() == len(truth) - 1
    assert audio.std() == pytest.approx(truth.std(), rel=0.03)


@every_format
@pytest.mark.parametrize(("rate", "samples"), [(7000, 1), (44_100, 17), (768_000, 100)])
def test_a_few_samples_can_be_read_back(tmp_path, format, rate, samples):
    file, _ = written(tmp_path, format, AudioInfo(rate, 1), np.full((samples, 1), 0.5, "f4"))
    assert len(read(file)) == math.ceil(samples * file.info.rate / rate)


@every_format
def test_what_the_codec_overshoots_is_lowered_in_all_stems(tmp_path, format):
    square = np.sign(tones(9600, 1)) * np.float32(0.999)
    loud, quiet, gain = written(tmp_path, format, AudioInfo(RATE, 1), square, square / 10)
    assert gain < 1 and 0.85 < np.abs(read(loud)).max() <= 1
    assert read(quiet).std() == pytest.approx(read(loud).std() / 10, rel=0.05)


@pytest.mark.parametrize("format", ["m4a", "opus"])
@pytest.mark.parametrize("speakers", [(0, 1, 2, 4, 5), (0, 1, 2, 3, 4, 5), (0, 1, 2, 3, 9, 10)])
def test_surround_channels_keep_their_speakers(tmp_path, format, speakers):
    count, order = len(speakers), [3, 1, 2, 0, 4, 5]  # the lowest tone goes to the LFE
    audio = tones(9600, count)[:, order[:count]] / 2
    file, _ = written(tmp_path, format, AudioInfo(RATE, count, channel_map=speakers), audio)
    assert pitches(read(file)) == pitches(audio)


@every_format
def test_tags_and_markers_are_kept(tmp_path, format):
    tags = {"title": "Tüne", "artist": "Band", "album": "鳥", "comment": "two\nlines", "track": "2"}
    marks = [Marker(0, "start"), Marker(0.1, "wren")]
    file, _ = written(tmp_path, format, AudioInfo(RATE, 2, metadata=Metadata.of(tags.items(), marks)), noise(9600) / 4)
    assert file.info.metadata.tags == tags
    assert [(round(mark.seconds, 3), mark.name) for mark in file.info.metadata.markers] == [(0, "start"), (0.1, "wren")]


@pytest.mark.parametrize(
    ("format", "info", "cause"),
    [
        ("mp3", AudioInfo(RATE, 6), "up to 2 channels"),
        ("opus", AudioInfo(RATE, 9), "up to 8 channels"),
        ("m4a", AudioInfo(RATE, 4, b_format=True), "B-format"),
        ("opus", AudioInfo(RATE, 3, channel_map=(0, 1, 3)), "FL FR LFE"),
    ],
)
def test_channels_that_the_format_cannot_name_are_refused(format, info, cause):
    with pytest.raises(PlcaError, match=f"{cause}.*use --format wav"):
        check_format(info, format, None)
