"""Stems keep the recording's metadata, less what would be false of them."""

import io
import struct
from dataclasses import replace
from fractions import Fraction

import av
import pytest
import soundfile
from audio_files import RATE, chunk, encode, noise, opened, piped, read, sndfile_bytes

from plca_cli.io.audio import wav_header
from plca_cli.io.audio.finishing import quantise
from plca_cli.io.audio.metadata.tags import MAX_BYTES, Marker
from plca_cli.io.audio.reader import AudioFile
from plca_cli.io.audio.writer import StemWriter, StreamWriter

AUDIO = noise(4800)
TAGS = {"title": "Tüne", "artist": "Band", "album": "鳥", "composer": "Trad.", "comment": "two\nlines", "track": "2"}
FALSE_TAGS = {"replaygain_track_peak": "0.987", "R128_TRACK_GAIN": "-987", "iTunNORM": " 00000987", "MD5": "987"}
FORMATS = [("wav", "float"), ("wav", "16"), ("flac", "24")]


def bext(loudness):
    fields = (b"scene 1", b"recorder", b"ref", b"2020-01-02", b"03:04:05", 2**32 + 5, 2, b"\6" * 64, *[loudness] * 5)
    return chunk(b"bext", struct.pack("<256s32s32s10s8sQH64s5h180x", *fields) + b"A=PCM,F=48000\r\n")


def ixml(loudness):
    return chunk(b"iXML", b"<BWFXML><SCENE>1 & 2</SCENE>%b<TAKE>2</TAKE></BWFXML>" % loudness)


KEPT = [
    chunk(b"guan", b"GUANO|Version: 1.0\nTimestamp: 2020-01-02T03:04:05"),
    chunk(b"cue ", struct.pack("<III4sIII", 1, 7, 2400, b"data", 0, 0, 2400)),
    chunk(b"LIST", b"adtl" + chunk(b"labl", b"\7\0\0\0wren\0")),
    chunk(b"LIST", b"INFO" + chunk(b"INAM", b"Caf\xe9\0") + chunk(b"ICRP", b"no\0")),
]
FALSE = [chunk(name, b"\1" * 16) for name in (b"PEAK", b"levl", b"MD5 ", b"minf")]
RECORDERS = b"".join([bext(-2300), ixml(b"<LOUDNESS><LOUDNESS_VALUE>-23</LOUDNESS_VALUE></LOUDNESS>"), *KEPT, *FALSE])


def wav(before=b"", after=b"", subtype="PCM_16", counted=True):
    data = sndfile_bytes(AUDIO, subtype=subtype)
    at = data.index(b"data")
    body = data[8:at] + before + data[at:]
    return b"RIFF" + struct.pack("<I", len(body) + len(after) * counted) + body + after


def stem_of(recording, folder, format="wav", bits="float"):
    """As the pipeline writes one."""
    path = folder / f"stem.{format}"
    with StemWriter(path, recording.info) as writer:
        writer.write(read(recording))
    if bits != "float":
        quantise([path], recording.info, format, bits, 1)
    return path


def tags_by_ffmpeg(path):
    with av.open(str(path)) as container:
        return {name.lower(): value for name, value in container.metadata.items()}


def assert_keeps_recorders_chunks(stem):
    for kept in bext(0x7FFF), ixml(b""), *KEPT:
        assert stem.count(kept) == 1
    assert not any(false in stem for false in FALSE)


@pytest.mark.parametrize("bits", ["float", "24"])
@pytest.mark.parametrize(
    "data",
    [
        wav(RECORDERS),
        wav(after=RECORDERS),
        wav(after=RECORDERS, counted=False),
        wav(after=RECORDERS, subtype="IMA_ADPCM"),
    ],
    ids=["before", "after", "uncounted", "compressed"],
)
def test_a_recorders_chunks_are_kept_wherever_they_stand(tmp_path, data, bits):
    file = opened(tmp_path, data)
    path = stem_of(file, tmp_path, bits=bits)
    assert_keeps_recorders_chunks(first := path.read_bytes())
    assert file.info.time_reference == 2**32 + 5
    assert soundfile.info(path).frames == len(read(file))
    assert stem_of(opened(tmp_path, data), tmp_path, bits=bits).read_bytes() == first


def test_rf64_and_pipes_keep_them_too(tmp_path, monkeypatch):
    StreamWriter(stdout := io.BytesIO(), piped(wav(RECORDERS)).info)
    assert_keeps_recorders_chunks(stdout.getvalue())
    monkeypatch.setattr(wav_header, "MAX_RIFF_SIZE", 1000)
    path = stem_of(opened(tmp_path, wav(RECORDERS)), tmp_path)
    assert soundfile.info(path).format == "RF64"
    assert all(kept[8:].rstrip(b"\0") in path.read_bytes() for kept in (bext(0x7FFF), ixml(b""), *KEPT))


def test_flac_holds_them_as_tags_and_gives_them_back(tmp_path):
    flac = AudioFile(stem_of(opened(tmp_path, wav(after=RECORDERS.replace(b"\xe9", b"e"))), tmp_path, "flac", "24"))
    with av.open(str(flac.path)) as container:
        (chapter,) = container.chapters()
        assert (chapter["start"] * chapter["time_base"], chapter["metadata"]) == (Fraction(1, 20), {"title": "wren"})
        assert container.metadata["originator"] == "recorder"
    assert (flac.info.time_reference, flac.info.metadata.markers) == (2**32 + 5, (Marker(0.05, "wren"),))
    stem = stem_of(flac, tmp_path)
    version_1 = bext(0).replace(b"\2\0\6", b"\1\0\6")
    assert all(kept in stem.read_bytes() for kept in (version_1, ixml(b""), KEPT[0]))
    assert AudioFile(stem).info.metadata.markers == (Marker(0.05, "wren"),)


def test_the_time_reference_can_be_moved(tmp_path):
    file = opened(tmp_path, wav(RECORDERS))
    file.info = replace(file.info, time_reference=7)
    assert AudioFile(stem_of(file, tmp_path)).info.time_reference == 7


@pytest.mark.parametrize(("format", "bits"), FORMATS)
@pytest.mark.parametrize(
    ("name", "codec", "options"),
    [
        *[("a.mp3", "mp3", {}), ("a.m4a", "aac", {}), ("a.flac", "flac", {}), ("a.opus", "libopus", {})],
        *[("a.mka", "flac", {}), ("a.aiff", "pcm_s16be", {"write_id3v2": "1", "id3v2_version": "3"})],
    ],
)
def test_tags_are_kept(tmp_path, name, codec, options, format, bits):
    file = AudioFile(encode(tmp_path / name, AUDIO, codec, options=options, tags=TAGS | FALSE_TAGS))
    stem = stem_of(file, tmp_path, format, bits)
    assert AudioFile(stem).info.metadata.tags == TAGS
    assert tags_by_ffmpeg(stem).items() >= {name: TAGS[name] for name in ("title", "artist", "album")}.items()


@pytest.mark.parametrize(("format", "bits"), FORMATS)
@pytest.mark.parametrize(("name", "codec"), [("a.mp3", "mp3"), ("a.mka", "flac"), ("a.flac", "flac")])
def test_tags_that_are_not_utf_8(tmp_path, name, codec, format, bits):
    data = encode(tmp_path / name, AUDIO, codec, tags={"title": "Cafe", "artist": "Band"}).read_bytes()
    stem = AudioFile(stem_of(opened(tmp_path, data.replace(b"Cafe", b"Caf\xe9")), tmp_path, format, bits))
    assert stem.info.metadata.tags == {"title": "Caf" + {"wav": "\udce9", "flac": "\ufffd"}[format], "artist": "Band"}


def test_an_id3_tag_in_front_of_wav_is_kept(tmp_path):
    frames = b"TT2\0\0\x0b\1" + "Tüne".encode("utf-16") + b"COM\0\0\x11\0engiTunNORM\0 987"
    file = opened(tmp_path, b"ID3\2\0\0\0\0\0" + bytes([len(frames)]) + frames + wav())
    assert file.info.metadata.tags == {"title": "Tüne"}


def test_chapters_and_aiff_markers_become_cue_markers(tmp_path):
    mark = b"\0\2" + b"\0\1\0\0\0\0\1a" + b"\0\2\0\0\x09\x60\4wren\0"
    aiff = sndfile_bytes(AUDIO, "AIFF") + b"MARK" + struct.pack(">I", len(mark)) + mark
    chapters = {
        "CHAPTER001": "00:00:00.000",
        "CHAPTER001NAME": "a",
        "CHAPTER002": "00:00:00.050",
        "CHAPTER002NAME": "wren",
    }
    chained = encode(tmp_path / "a.opus", AUDIO, "libopus", tags=chapters).read_bytes() * 2
    for data in aiff, chained:
        with av.open(str(stem_of(opened(tmp_path, data), tmp_path))) as container:
            found = [(chapter["start"], chapter["metadata"]["title"]) for chapter in container.chapters()]
        assert found == [(0, "a"), (RATE // 20, "wren")]


def test_metadata_is_bounded(tmp_path):
    file = opened(tmp_path, wav(after=chunk(b"iXML", b" " * MAX_BYTES) + KEPT[0]))
    stem = stem_of(file, tmp_path).read_bytes()
    assert KEPT[0] in stem
    assert len(stem) < AUDIO.nbytes + 1000
    assert ["the stems lack some (iXML)" in warning for warning in file.warnings] == [True]


def test_a_cameras_timecode_is_kept(tmp_path):
    clip = encode(tmp_path / "a.mov", AUDIO, "pcm_s16le", video=True, tags={"timecode": "01:02:03:00"})
    assert AudioFile(stem_of(AudioFile(clip), tmp_path)).info.metadata.tags["timecode"].startswith("01:02:03:0")
