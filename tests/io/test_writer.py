import io
import os
import resource
import wave
from contextlib import contextmanager
from dataclasses import replace

import av
import numpy as np
import pytest
import soundfile
from scipy.io import wavfile

from plca_cli.errors import PlcaError
from plca_cli.io.audio import pcm, wav_header
from plca_cli.io.audio.finishing import fullness, quantise
from plca_cli.io.audio.reader import AudioFile, AudioInfo, AudioStream
from plca_cli.io.audio.writer import StemWriter, StreamWriter, check_format

STEREO = AudioInfo(44_100, 2)
INTEGER_FORMATS = [("wav", "24"), ("wav", "16"), ("flac", "24"), ("flac", "16")]
FORMATS = [("wav", "float"), *INTEGER_FORMATS]


def noise(frames=5001, channels=2):
    return np.random.default_rng(0).uniform(-0.9, 0.9, (frames, channels)).astype("f4")


def write(path, audio, info=STEREO, format="wav", bits="float", blocks=3):
    with StemWriter(path, info, format, bits) as writer:
        for block in np.array_split(audio, blocks):
            writer.write(block)
    return path


@pytest.mark.parametrize(("format", "bits"), FORMATS)
@pytest.mark.parametrize(("frames", "channels"), [(1, 1), (5001, 1), (5001, 2), (5001, 8)])
def test_samples_are_rounded_to_the_nearest(tmp_path, format, bits, frames, channels):
    audio = np.asfortranarray(noise(frames, channels))
    path = write(tmp_path / "stem", audio, AudioInfo(44_100, channels), format, bits)
    step = None if bits == "float" else 2.0 ** (1 - int(bits))
    written, rate = soundfile.read(path, always_2d=True)
    assert rate == 44_100
    np.testing.assert_array_equal(written, np.round(audio / step) * step if step else audio)


@pytest.mark.parametrize(("format", "bits"), FORMATS)
def test_bytes_depend_on_the_samples_alone(tmp_path, format, bits):
    first = write(tmp_path / "a", noise(), STEREO, format, bits).read_bytes()
    assert write(tmp_path / "b", noise(), replace(STEREO, frames_hint=7), format, bits, 11).read_bytes() == first
    assert b"PEAK" not in first


def test_small_files_are_plain_wav(tmp_path):
    with wave.open(str(write(tmp_path / "a.wav", noise(), bits="16"))) as file:
        assert file.getparams()[:4] == (2, 2, 44_100, 5001)
    np.testing.assert_array_equal(wavfile.read(write(tmp_path / "b.wav", noise()))[1], noise())


def test_a_file_that_outgrows_wav_becomes_rf64(tmp_path, monkeypatch):
    monkeypatch.setattr(wav_header, "MAX_RIFF_SIZE", 10_000)
    path = write(tmp_path / "a.wav", noise())
    assert soundfile.info(path).format == "RF64"
    np.testing.assert_array_equal(soundfile.read(path, dtype="float32")[0], noise())


@pytest.mark.parametrize(("frames", "format"), [(2**29 - 100, "WAV"), (2**29 - 1, "RF64"), (2**29 + 100, "RF64")])
def test_lengths_around_4_gib_read_back(tmp_path, frames, format):
    path = tmp_path / "sparse.wav"
    header = wav_header.build_header(STEREO, pcm.ENCODING_OF_BITS["float"], frames)
    path.write_bytes(header)
    os.truncate(path, len(header) + 8 * frames)
    assert (soundfile.info(path).format, soundfile.info(path).frames) == (format, frames)
    assert AudioFile(path).info.frames_hint == frames
    path.unlink()


@pytest.mark.parametrize(("format", "bits"), FORMATS)
def test_layout_and_time_reference_reach_other_tools(tmp_path, format, bits):
    info = AudioInfo(48_000, 4, channel_map=(0, 1, 2, 8), time_reference=2**32 + 5)
    with av.open(str(write(tmp_path / f"a.{format}", noise(channels=4), info, format, bits))) as container:
        assert container.streams.audio[0].codec_context.layout.name == "4.0"
        assert container.metadata["time_reference"] == str(2**32 + 5)


@pytest.mark.parametrize(
    "info",
    [
        AudioInfo(48_000, 4, 5001, b_format=True, time_reference=0),
        AudioInfo(48_000, 16, 5001),
        AudioInfo(1_000, 1, 5001, channel_map=(3,)),
        AudioInfo(384_000, 8, 5001, channel_map=(0, 1), time_reference=123),
    ],
)
def test_wav_keeps_what_is_known_about_the_input(tmp_path, info):
    assert AudioFile(write(tmp_path / "a.wav", noise(channels=info.channels), info)).info == info


def test_b_format_is_marked_as_libsndfile_expects(tmp_path):
    path = write(tmp_path / "a.amb", noise(channels=4), AudioInfo(48_000, 4, b_format=True))
    assert "Ambisonic B" in soundfile.info(path).extra_info


@pytest.mark.parametrize(
    ("info", "bits", "cause"),
    [(STEREO, "float", "integers"), (AudioInfo(48_000, 9), "24", "8 channels"), (AudioInfo(768_000, 2), "24", "rates")],
)
def test_flac_refuses_what_it_cannot_hold(info, bits, cause):
    check_format(info, "wav", bits)
    with pytest.raises(PlcaError, match=cause):
        check_format(info, "flac", bits)


@pytest.mark.parametrize("rate", [1_000, 1_234, 88_201, 384_000, 655_350])
def test_flac_holds_odd_rates(tmp_path, rate):
    file = AudioFile(write(tmp_path / "a.flac", noise(), AudioInfo(rate, 2), "flac", "24"))
    assert (file.info.rate, sum(map(len, file.blocks()))) == (rate, 5001)


@pytest.mark.skipif(not os.access("/dev/full", os.W_OK), reason="needs a device that is always full")
@pytest.mark.parametrize(("format", "bits"), FORMATS)
@pytest.mark.parametrize("frames", [10, 200_000])
def test_a_full_disk_is_named(tmp_path, format, bits, frames):
    (tmp_path / "stem").symlink_to("/dev/full")
    with pytest.raises(PlcaError, match="stem: the disk is full"):
        write(tmp_path / "stem", noise(frames), STEREO, format, bits)


@contextmanager
def file_size_limit(size):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@pytest.mark.parametrize(("format", "bits"), FORMATS)
def test_losing_only_the_last_byte_is_an_error(tmp_path, format, bits):
    size = write(tmp_path / "a", noise(100_000), STEREO, format, bits).stat().st_size
    with pytest.raises(PlcaError, match="too large for this disk"), file_size_limit(size - 1):
        write(tmp_path / "b", noise(100_000), STEREO, format, bits)


@pytest.mark.parametrize(("format", "bits"), INTEGER_FORMATS)
@pytest.mark.parametrize("level", [1, 3])
def test_quantise_applies_one_gain_and_only_to_avoid_clipping(tmp_path, format, bits, level):
    stems = {"loud": noise() * level, "quiet": noise() / 100}
    paths = [write(tmp_path / f"{name}.{format}", stem) for name, stem in stems.items()]
    peak = fullness(stems["loud"], bits)
    gain = quantise(paths, STEREO, format, bits, peak)
    assert gain == (1 if level == 1 else pytest.approx(1 / peak, rel=1e-4))
    assert sorted(tmp_path.iterdir()) == paths
    for stem, target in zip(stems.values(), paths, strict=True):
        assert np.abs(soundfile.read(target)[0] - stem * gain).max() <= 0.501 * 2.0 ** (1 - int(bits))


@pytest.mark.parametrize("bits", ["float", "24", "16"])
def test_a_stream_is_flushed_and_open_ended(bits):
    sink = io.BytesIO()
    buffered = io.BufferedWriter(sink, 1 << 20)
    StreamWriter(buffered, STEREO, bits).write(noise())
    data = sink.getvalue()
    np.testing.assert_allclose(soundfile.read(io.BytesIO(data))[0], noise(), atol=2e-5)
    np.testing.assert_allclose(np.concatenate(list(AudioStream(io.BytesIO(data)).blocks())), noise(), atol=2e-5)


def test_a_closed_pipe_is_left_to_the_caller():
    reading_end, writing_end = os.pipe()
    os.close(reading_end)
    with os.fdopen(writing_end, "wb", buffering=0) as pipe, pytest.raises(BrokenPipeError):
        StreamWriter(pipe, STEREO)
