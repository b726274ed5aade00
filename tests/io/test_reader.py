import io
import os
import pickle
import struct
import subprocess
import sys
from pathlib import Path

import av
import numpy as np
import pytest
import soundfile
from audio_files import RATE, Pipe, chunk, encode, noise, piped, pitches, read, sndfile_bytes, tones, with_data_size

from plca_cli.errors import PlcaError
from plca_cli.io.audio.info import SPEAKERS
from plca_cli.io.audio.reader import AudioFile, AudioInfo, AudioStream, find_audio
from plca_cli.io.audio.writer import StreamWriter


@pytest.fixture
def saved(tmp_path):
    def save(data, name="sound"):
        (tmp_path / name).write_bytes(data)
        return AudioFile(tmp_path / name)

    return save


@pytest.mark.parametrize(
    ("format", "subtype", "endian"),
    [
        *[("WAV", subtype, "FILE") for subtype in ("PCM_U8", "ULAW", "ALAW", "IMA_ADPCM", "MS_ADPCM")],
        *[("WAV", s, e) for s in ("PCM_16", "PCM_24", "PCM_32", "FLOAT", "DOUBLE") for e in ("LITTLE", "BIG")],
        *[(format, "PCM_24", "FILE") for format in ("WAVEX", "RF64", "W64", "AIFF", "CAF", "FLAC", "AU")],
        ("OGG", "VORBIS", "FILE"),
        ("OGG", "OPUS", "FILE"),
    ],
)
def test_formats_read_as_libsndfile_reads_them_whatever_the_suffix(saved, format, subtype, endian):
    data = sndfile_bytes(tones(70_001), format, subtype, endian=endian)
    file = saved(data, "sound.RAW")
    assert (file.info.rate, file.info.channels) == (RATE, 2)
    np.testing.assert_array_equal(read(file), soundfile.read(io.BytesIO(data), dtype="float32")[0])
    assert file.warnings == []


@pytest.mark.parametrize(
    ("name", "codec", "video"),
    [("a.m4a", "aac", False), ("a.m4a", "alac", False), ("a.mp3", "mp3", False), ("a.mp4", "aac", True)],
)
def test_compressed_audio_lines_up_and_has_no_padding(tmp_path, name, codec, video):
    audio = tones(72_000)
    file = AudioFile(encode(tmp_path / name, audio, codec, video=video))
    decoded = read(file)
    assert decoded.shape == audio.shape
    assert np.std(decoded - audio) < 0.02
    assert file.warnings == []
    np.testing.assert_array_equal(read(pickle.loads(pickle.dumps(file))), decoded)


def test_variable_rate_mp3_without_a_header_is_read_whole(tmp_path):
    audio = np.concatenate([noise(RATE // 2), np.zeros((3 * RATE, 2), "f4")])
    path = encode(tmp_path / "a.mp3", audio, "mp3", options={"write_xing": "0"}, quality={"abr": "1", "b": "128k"})
    file = AudioFile(path)
    assert file.info.frames_hint < len(audio) <= len(read(file)) < len(audio) + 3000
    assert file.warnings == []


@pytest.mark.parametrize(
    ("name", "codec"),
    [("a.opus", "libopus"), ("a.m4a", "aac"), ("a.flac", "flac"), ("a.wav", "pcm_s16le")],
)
def test_surround_comes_out_in_wav_order(tmp_path, name, codec):
    audio = tones(channels=6)[:, [1, 2, 3, 0, 4, 5]].copy()
    file = AudioFile(encode(tmp_path / name, audio, codec, layout="5.1"))
    assert file.info.channel_map == (0, 1, 2, 3, 4, 5)
    assert pitches(read(file)) == [2, 3, 4, 1, 5, 6]


@pytest.mark.parametrize("layout", ["3.0", "4.0", "5.0", "5.1", "6.1(back)", "7.1(wide)"])
def test_surround_alac_is_on_its_speakers(tmp_path, layout):
    channels = av.AudioLayout(layout).nb_channels
    file = AudioFile(encode(tmp_path / "a.caf", tones(12 * 4096, channels), "alac", layout=layout))
    assert [SPEAKERS[n] for n in file.info.channel_map] == [channel.name for channel in av.AudioLayout(layout).channels]
    assert pitches(read(file)) == list(range(1, channels + 1))


def test_vorbis_surround_is_reordered(saved):
    file = saved(sndfile_bytes(tones(channels=6), "OGG", "VORBIS"))  # FL FC FR BL BR LFE
    assert file.info.channel_map == (0, 1, 2, 3, 4, 5)
    assert pitches(read(file))[:3] == [1, 3, 2]


@pytest.mark.parametrize("size", [0xFFFFFFFF, 0x7FFFF000, 0x7FFFFFFF, 0x80000000])
def test_wav_saved_from_a_pipe(saved, size):
    file = saved(with_data_size(sndfile_bytes(noise()), size, min(size + 36, 0xFFFFFFFF)))
    np.testing.assert_array_equal(read(file), noise())
    assert (file.info.frames_hint, file.warnings) == (RATE, [])


@pytest.mark.parametrize("size", [0, 4000])
def test_wav_whose_header_was_never_finished(saved, size):
    data = with_data_size(sndfile_bytes(noise()), size, size + 36)
    file = saved(data)
    np.testing.assert_array_equal(read(file), noise())
    np.testing.assert_array_equal(read(piped(data)), noise())
    assert file.info.frames_hint == RATE
    assert "never finished; using the 1.000 s" in file.warnings[0]


@pytest.mark.parametrize(
    "trailer",
    [
        b"LIST\4\0\0\0INFO",
        b"TAG" + bytes(125),
        b"ID3\3" + bytes(900),
        bytes(100),
        chunk(b"guan", b"GUANO|Version: 1.0"),
        chunk(b"Xy_1", b"odd") + chunk(b"more", b"\1" * 3000),
        chunk(b"big ", b"\1" * 100_001) + b"TAG" + bytes(125),
    ],
    ids=len,
)
def test_what_follows_the_audio_is_not_audio(saved, trailer):
    data = sndfile_bytes(noise()) + trailer
    for recording in saved(data), piped(data):
        np.testing.assert_array_equal(read(recording), noise())
        assert recording.warnings == []


@pytest.mark.parametrize(("subtype", "frames"), [("PCM_16", 4800), ("PCM_24", 4801)])
def test_a_chunk_that_ends_wave64_is_not_audio(saved, subtype, frames):
    data = sndfile_bytes(noise(frames, 1), "W64", subtype)
    data += (
        bytes(-len(data) % 8) + b"guan" + data[28:40] + struct.pack("<Q", 24 + 400) + b"GUANO|Version: 1.0".ljust(400)
    )
    file = saved(data[:16] + struct.pack("<Q", len(data)) + data[24:])
    np.testing.assert_array_equal(read(file), noise(frames, 1))
    assert (list(file.blocks(frames)), list(dict(file.info.metadata.chunks))) == ([], [b"guan"])


@pytest.mark.parametrize("size", [0, 4000, 0x7FFF0000])
def test_chunks_end_a_file_that_states_no_true_length(saved, size):
    data = with_data_size(sndfile_bytes(noise()), size, size + 36)
    file = saved(data + chunk(b"LIST", b"INFO" + chunk(b"INAM", b"Dawn\0")) + chunk(b"note", b"odd"))
    np.testing.assert_array_equal(read(file), noise())
    assert file.info.metadata.tags == {"title": "Dawn"}


@pytest.mark.parametrize(("format", "subtype"), [("WAV", "PCM_24"), ("WAV", "MS_ADPCM"), ("FLAC", "PCM_16")])
def test_audio_behind_an_id3_tag(saved, format, subtype):
    data, tag = sndfile_bytes(tones(), format, subtype), b"ID3\3\0\0\0\0\4\1" + bytes(513)
    expected = read(saved(data))
    for recording in saved(tag + data), *([piped(tag + data)] if subtype == "PCM_24" else []):
        np.testing.assert_array_equal(read(recording), expected)
        assert recording.warnings == []


def test_audio_that_happens_to_spell_a_word_is_audio(saved):
    audio = noise()
    audio[0] = np.frombuffer(b"word", "<i2") / 32768
    np.testing.assert_array_equal(read(saved(with_data_size(sndfile_bytes(audio), 0, 36))), audio)


def test_a_tag_after_flac_is_not_damage(saved):
    file = saved(sndfile_bytes(noise(), "FLAC") + b"TAG" + bytes(125))
    np.testing.assert_array_equal(read(file), noise())
    assert file.warnings == []


@pytest.mark.parametrize(
    ("name", "codec"),
    [("a.ac3", "ac3"), ("a.wv", "wavpack"), ("a.m4a", "aac"), ("a.mka", "flac"), ("a.caf", "pcm_s16le")],
)
def test_id3_tags_round_a_format_that_has_none_change_nothing(saved, tmp_path, name, codec):
    plain = encode(tmp_path / name, tones(9600), codec)
    first, last = b"ID3\3\0\0\0\0\4\1" + bytes(513), b"TAG" + b"song".ljust(125, b"\0")
    for before, after in (first, b""), (b"", last), (first, last):
        file = saved(before + plain.read_bytes() + after)
        np.testing.assert_array_equal(read(file), read(AudioFile(plain)))
        assert file.warnings == []


def test_flac_saved_from_a_pipe(saved):
    data = bytearray(sndfile_bytes(noise(), "FLAC"))
    data[22:42] = bytes(20)  # the length and the checksum
    file = saved(data)
    np.testing.assert_array_equal(read(file), noise())
    assert (file.info.frames_hint, file.warnings) == (None, [])


@pytest.mark.parametrize("format", ["WAV", "RF64", "AIFF", "CAF", "AU", "FLAC"])
def test_a_cut_off_file_gives_what_it_holds(saved, format):
    audio = noise(2 * RATE)
    data = sndfile_bytes(audio, format)
    file = saved(data[: len(data) // 2 + 1])
    held = read(file)
    assert RATE - 4096 < len(held) <= RATE
    np.testing.assert_array_equal(held, audio[: len(held)])
    assert f"cut off or damaged; using the {len(held) / RATE:.3f} s" in file.warnings[0]


@pytest.mark.parametrize(
    ("name", "codec"), [("a.m4a", "aac"), ("a.mp3", "mp3"), ("a.opus", "libopus"), ("a.mka", "flac")]
)
def test_cut_off_compressed_audio_gives_what_it_holds(tmp_path, saved, name, codec):
    options = {"movflags": "faststart"} if codec == "aac" else {}
    data = encode(tmp_path / name, noise(4 * RATE), codec, options=options).read_bytes()
    file = saved(data[: len(data) * 6 // 10])
    assert 1.9 * RATE < len(read(file)) < 2.6 * RATE
    assert "cut off" in file.warnings[0]


@pytest.mark.parametrize(("value", "kind"), [(np.nan, "NaN"), (-np.inf, "infinite"), (1e20, "far too large")])
def test_bad_samples_are_located(saved, value, kind):
    audio = noise(2 * RATE)
    audio[72_000, 1] = value
    with pytest.raises(PlcaError, match=f"sample at 1.500 s in channel 2 is {kind}"):
        read(saved(sndfile_bytes(audio, subtype="FLOAT")))


@pytest.mark.parametrize("level", [1e-9, 32768])
def test_float_levels_pass_unchanged(saved, level):
    np.testing.assert_array_equal(read(saved(sndfile_bytes(noise() * level, subtype="FLOAT"))), noise() * level)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "is empty"),
        (b"Dear diary,\n" * 500, "not audio"),
        (np.random.default_rng(1).bytes(50_000), "not audio"),
        (sndfile_bytes(noise())[:30], "not audio"),
        (sndfile_bytes(noise(0)), "no samples"),
        (sndfile_bytes(noise(10, 65)), "65 channels"),
        (sndfile_bytes(noise(10)).replace(struct.pack("<I", RATE), struct.pack("<I", 0)), "rate of 0 Hz"),
        (b"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nreal.mp3\n#EXT-X-ENDLIST\n", "playlist"),
        (b"ffconcat version 1.0\nfile real.mp3\n", "playlist"),
        (b"ID3\3\0\0\0\0\0\0ffconcat version 1.0\nfile real.mp3\n", "not audio"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_is_refused_with_its_cause(tmp_path, saved, data, cause):
    encode(tmp_path / "real.mp3", tones(), "mp3")
    with pytest.raises(PlcaError, match=f"x.m4a: .*{cause}"):
        read(saved(data, "x.m4a"))
    with pytest.raises(PlcaError, match=f"stdin: .*{cause}"):
        read(piped(data))


def test_what_is_not_a_file_is_refused(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    for name, cause in [("missing", "no such file"), (".", "folder"), ("pipe", "is a pipe")]:
        with pytest.raises(PlcaError, match=cause):
            AudioFile(tmp_path / name)


def overwrite(path, data):
    """As `cp -p` would, of a file with the same size and date."""
    status = path.stat()
    with path.open("r+b") as file:
        file.write(data)
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


def rename_over(path, data):
    path.with_name("new").write_bytes(data)
    path.with_name("new").replace(path)


@pytest.mark.parametrize("change", [overwrite, rename_over, lambda path, _: path.unlink()])
@pytest.mark.parametrize("moment", ["before the pass", "within it", "after its last block"])
@pytest.mark.parametrize("format", ["WAV", "AIFF"])
def test_a_file_that_changes_is_refused(saved, change, moment, format):
    file = saved(sndfile_bytes(noise(100_000), format))
    blocks = file.blocks()
    for _ in range({"before the pass": 0, "within it": 1, "after its last block": 2}[moment]):
        next(blocks)
    change(file.path, sndfile_bytes(-noise(100_000), format))
    with pytest.raises(PlcaError, match="changed while"):
        next(blocks)


def test_a_new_link_or_permission_is_no_change(saved):
    file = saved(sndfile_bytes(noise()))
    file.path.with_name("backup").hardlink_to(file.path)
    file.path.chmod(0o640)
    np.testing.assert_array_equal(read(file), noise())
    overwrite(file.path, sndfile_bytes(-noise()))
    with pytest.raises(PlcaError, match="changed while"):
        read(file)


@pytest.mark.parametrize(
    ("format", "subtype"),
    [
        *[("WAV", "PCM_24"), ("RF64", "FLOAT"), ("WAV", "IMA_ADPCM"), ("WAV", "MS_ADPCM"), ("AIFF", "PCM_16")],
        *[("FLAC", "PCM_16"), ("CAF", "ALAC_16"), ("OGG", "VORBIS"), ("OGG", "OPUS"), ("MP3", "MPEG_LAYER_III")],
    ],
)
def test_a_seek_gives_the_samples_of_a_full_read(saved, format, subtype):
    file = saved(sndfile_bytes(noise(70_001), format, subtype))
    whole = read(file)
    for start in 1, 4096, 65_537, len(whole) - 1:
        np.testing.assert_array_equal(np.concatenate(list(file.blocks(start))), whole[start:])
    assert list(file.blocks(len(whole))) == list(file.blocks(10**12)) == file.warnings == []


def test_a_seek_in_vorbis_of_many_pages(saved):
    file = saved(sndfile_bytes(tones(1_200_000, 1), "OGG", "VORBIS"))
    whole = read(file)
    for start in 1, 100_001, 1_190_000:
        block = next(file.blocks(start))
        np.testing.assert_array_equal(block, whole[start : start + len(block)])


@pytest.mark.parametrize("format", ["WAV", "AIFF"])
def test_a_bad_sample_matters_only_after_the_start_of_a_seek(saved, format):
    audio = noise(100_000)
    audio[50_000] = audio[90_000] = np.nan
    file = saved(sndfile_bytes(audio, format, "FLOAT"))
    np.testing.assert_array_equal(next(file.blocks(90_001)), audio[90_001:])
    with pytest.raises(PlcaError, match=r"sample at 1\.875 s"):
        next(file.blocks(50_001))


def test_awkward_names_in_an_ascii_locale(tmp_path):
    mp3 = encode(tmp_path / "a.mp3", tones(), "mp3").read_bytes()
    (tmp_path / "in").mkdir()
    for name in ["-a b.c ", "concat:x", "100%d", "鳥の声", os.fsdecode(b"caf\xe9")]:
        for kind, data in enumerate([mp3, sndfile_bytes(tones(), "FLAC"), sndfile_bytes(tones())]):
            (tmp_path / "in" / f"{name}{kind} ").write_bytes(data)
    script = """
from pathlib import Path
from plca_cli.io.audio.reader import AudioFile, find_audio
from plca_cli.io.audio.writer import StemWriter
for file in map(AudioFile, find_audio(Path())):
    with StemWriter(Path(file.name + ".flac"), file.info, "flac", "16") as writer:
        for block in file.blocks():
            writer.write(block)
    print(sum(map(len, AudioFile(writer.path).blocks())))
"""
    environment = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    output = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path / "in", env=environment)
    assert output.split() == [b"48000"] * 15


def test_wav_needs_no_decoding_library(saved):
    script = "import sys; from plca_cli.io.audio import reader, writer; list(reader.AudioFile(sys.argv[1]).blocks());"
    script += "print({'av', 'soundfile'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script, saved(sndfile_bytes(noise())).path]) == b"set()\n"


def test_a_stream_yields_each_block_before_reading_further():
    source = io.BytesIO()
    StreamWriter(source, AudioInfo(RATE, 2)).write(noise())
    header_size = source.tell() - noise().nbytes
    source.seek(0)
    stream = AudioStream(source)
    assert (source.tell(), stream.info.frames_hint) == (header_size, None)
    block = next(stream.blocks())
    assert len(block) <= RATE / 10
    assert source.tell() == header_size + block.nbytes


def test_a_stream_goes_on_past_its_false_length():
    class Endless(io.BytesIO):
        def readinto(self, buffer):
            np.frombuffer(buffer, np.uint8)[:] = 0
            return len(buffer)

    header = io.BytesIO()
    soundfile.write(header, noise(0, 8), 192_000, "FLOAT", format="WAV")
    blocks = AudioStream(Endless(with_data_size(header.getvalue(), 0x7FFFF000, 0x7FFFF024))).blocks()
    size = 0
    while size < 1.01 * 2**32:
        size += next(blocks).nbytes
    assert next(blocks).shape == (15_360, 8)


@pytest.mark.parametrize(
    ("name", "codec"), [("a.flac", "flac"), ("a.mp3", "mp3"), ("a.opus", "libopus"), ("a.au", "pcm_s16be")]
)
def test_other_formats_stream_too(tmp_path, name, codec):
    decoded = read(piped(encode(tmp_path / name, tones(), codec).read_bytes()))
    assert len(decoded) == pytest.approx(RATE, abs=1200)
    assert np.std(decoded[:RATE] - tones()) < 0.02


@pytest.mark.parametrize("format", ["WAV", "FLAC"])
@pytest.mark.parametrize("position", [100, 150_000])
def test_ctrl_c_is_not_taken_for_the_end_of_a_stream(format, position):
    class InterruptedPipe(Pipe):
        def readinto(self, buffer):
            if self.source.tell() > position:
                raise KeyboardInterrupt
            return super().readinto(buffer)

    with pytest.raises(KeyboardInterrupt):
        read(AudioStream(io.BufferedReader(InterruptedPipe(sndfile_bytes(noise(), format)))))


def test_find_audio(tmp_path):
    wav = sndfile_bytes(noise(10))
    files = {
        "b/take.WAV": wav,
        "b/no suffix": wav,
        "a/damaged.mp3": b"",
        "a/notes.txt": b"notes",
        "a/utf-16.txt": "notes".encode("utf-16"),
        "a/._damaged.mp3": wav,
        ".hidden/x.wav": wav,
        "result/run.json": b'{"format": "plca-run", "files": ["stem.wav"]}',
        "result/stem.wav": wav,
        "result/mine.wav": wav,
        "other/run.json": b'{"files": ["x.wav"]}',
        "other/x.wav": wav,
    }
    for name, data in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(data)
    (tmp_path / "a" / "loop").symlink_to(tmp_path)
    (tmp_path / "a" / "knot").symlink_to("knot")
    os.mkfifo(tmp_path / "a" / "pipe")
    expected = ["a/damaged.mp3", "b/no suffix", "b/take.WAV", "other/x.wav", "result/mine.wav"]
    assert [path.relative_to(tmp_path) for path in find_audio(tmp_path)] == list(map(Path, expected))
