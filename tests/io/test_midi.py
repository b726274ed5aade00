from dataclasses import replace

import mido
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from plca_cli import PlcaError
from plca_cli.io.formats.midi import read_score, reading, write_score
from plca_cli.io.formats.midi.instruments import INSTRUMENTS
from plca_cli.names import check_source_name

BEAT = 100  # ticks; half a second at the usual tempo


def on(key, time=0, channel=0, velocity=80):
    return mido.Message("note_on", note=key, velocity=velocity, time=time, channel=channel)


def off(key, time=BEAT, channel=0):
    return mido.Message("note_off", note=key, time=time, channel=channel)


def control(number, value, time=0):
    return mido.Message("control_change", control=number, value=value, time=time)


def part(name=None, program=0, channel=0):
    title = [] if name is None else [mido.MetaMessage("track_name", name=name)]
    return [
        *title,
        mido.Message("program_change", program=program, channel=channel),
        on(60, 0, channel),
        off(60, BEAT, channel),
    ]


@pytest.fixture
def saved(tmp_path):
    def save(*tracks, **options):
        options = {"ticks_per_beat": BEAT, "charset": "utf-8"} | options
        mido.MidiFile(tracks=list(map(mido.MidiTrack, tracks)), **options).save(tmp_path / "score.mid")
        return tmp_path / "score.mid"

    return save


def times(path):
    return [(round(start, 6), round(end, 6), key) for start, end, key, *_ in read_score(path).notes.tolist()]


def names(path):
    return [one.name for one in read_score(path).parts]


def test_a_tempo_change_in_one_track_moves_all(saved):
    path = saved(
        [mido.MetaMessage("set_tempo", tempo=2_000_000, time=BEAT)],
        [on(60), off(60, 2 * BEAT), on(62), on(62, BEAT, velocity=0)],
    )
    assert times(path) == [(0, 2.5, 60), (2.5, 4.5, 62)]


def test_smpte_time_has_no_tempo(saved):
    path = saved([mido.MetaMessage("set_tempo", tempo=2_000_000), on(60), off(60, 500)], ticks_per_beat=-25 * 256 + 40)
    assert times(path) == [(0, 0.5, 60)]


def test_drop_frame_time_is_a_little_slower(saved):
    assert times(saved([on(60), off(60, 3000)], ticks_per_beat=-29 * 256 + 100)) == [(0, 1.001, 60)]


@pytest.mark.parametrize(
    "event",
    ["ff 08 04 4f626f65", "ff 59 02 0800", "ff 59 02 feff", "ff 54 05 ff63636363", "ff 58 00", "f0 03 7e09f7", "fe"],
    ids=["program name", "8 sharps", "no mode", "SMPTE offset", "empty metre", "sysex", "active sensing"],
)
def test_what_is_no_note_moves_none(tmp_path, event):
    """Nor does it end a running status, in the files of some programs. Foreign chunks and padding are passed over."""
    track = bytes.fromhex(f"00 903c50  32 {event}  32 3c00  00 ff2f00  0000")
    header = b"MThd" + bytes.fromhex("00000006 0000 0001 0064") + b"XFIH\0\0\0\1!"
    (tmp_path / "score.mid").write_bytes(header + b"MTrk" + len(track).to_bytes(4) + track)
    assert times(tmp_path / "score.mid") == [(0, 0.5, 60)]


def test_resetting_the_controllers_lifts_the_pedal(saved):
    notes = [control(64, 127), on(60), off(60), control(121, 0, BEAT), on(62), off(62), control(64, 0, BEAT)]
    assert times(saved(notes)) == [(0, 1, 60), (1, 1.5, 62)]


def test_the_pedal_holds_both_hands_until_it_rises_or_a_key_is_struck_again(saved):
    right = [control(64, 127), on(72), off(72), on(72, BEAT), off(72), control(64, 0, BEAT), on(74), off(74)]
    assert times(saved(right, [on(48), off(48)])) == [(0, 1, 72), (0, 2, 48), (1, 2, 72), (2, 2.5, 74)]


def test_notes_that_overlap_or_never_end(saved):
    path = saved(
        [
            on(60),
            on(60, BEAT),
            off(60),
            off(60),
            on(64),
            on(64, BEAT),
            control(123, 0, BEAT),
            off(50),
            on(67),
            control(7, 9, BEAT),
        ]
    )
    assert times(path) == [(0, 1, 60), (0.5, 1.5, 60), (1.5, 2.5, 64), (2, 2.5, 64), (3, 3.5, 67)]


def test_type_0_is_split_by_channel_and_named_by_instrument(saved):
    path = saved(part("My Song", 40) + part(program=42, channel=1) + part(channel=9), type=0)
    assert read_score(path).parts == (("violin", 40, False), ("cello", 42, False), ("drums", 0, True))


def test_a_named_track_is_one_part_on_any_channels(saved):
    assert names(saved(part("Violin", 40) + part(program=45, channel=1), part("Cello", 42, 2))) == ["Violin", "Cello"]


@pytest.mark.parametrize(
    ("tracks", "expected"),
    [
        ([(None, 73), ("", 71)], ["flute", "clarinet"]),
        ([("Staff", 73), ("staff", 71)], ["flute", "clarinet"]),
        ([("Soprano", 0), ("soprano", 0), ("Soprano 1", 0)], ["Soprano 2", "soprano 3", "Soprano 1"]),
        ([(None, 0), (None, 0)], ["piano 1", "piano 2"]),
        ([("Rest", 0), (" Flöte\0\0", 0)], ["Rest 1", "Flöte"]),
    ],
)
def test_missing_and_repeated_names(saved, tracks, expected):
    assert names(saved(*(part(name, program, channel) for channel, (name, program) in enumerate(tracks)))) == expected


def test_any_name_can_be_a_files(saved):
    for name in names(saved(part("../up/away"), part("a\nb\x1b[2J"), part("é" * 300), part("."))):
        check_source_name(name)
    assert len(INSTRUMENTS) == 128 and INSTRUMENTS[127] == "gunshot"


def test_a_riff_wrapper_is_skipped(saved):
    path = saved(part("a"))
    plain = times(path)
    path.write_bytes(b"RIFF\0\0\0\0RMIDdata\0\0\0\0" + path.read_bytes())
    assert times(path) == plain


def test_what_is_written_reads_back(saved, tmp_path):
    score = read_score(saved(*(part(f"Flöte {n}", n, n % 9) for n in range(20)), part("kit", channel=9)))
    write_score(tmp_path / "again.mid", replace(score, cents=-87.5))
    again = read_score(tmp_path / "again.mid")
    assert again.parts == score.parts and np.array_equal(again.notes, score.notes)
    data = [message.value for message in mido.MidiFile(tmp_path / "again.mid").tracks[1] if message.is_cc(6)]
    assert data == [63, 72]  # a semitone down, and an eighth of one up


@pytest.mark.parametrize(
    ("tracks", "options", "cause"),
    [
        ([[control(7, 100)]], {}, "no notes"),
        ([part(channel=9)], {}, "only drums"),
        ([part()], {"type": 2}, "type 2"),
        ([part()], {"ticks_per_beat": 0}, "ticks have no length"),
        ([[on(60), off(60, 2**27)]], {}, "6 hours"),
    ],
)
def test_scores_that_cannot_be_used(saved, tracks, options, cause):
    with pytest.raises(PlcaError, match=cause):
        read_score(saved(*tracks, **options))


def test_other_files(saved, tmp_path, monkeypatch):
    path = saved(part())
    for data, cause in (b"<?xml version", "not a MIDI file"), (path.read_bytes()[:-6], "cut short"):
        (tmp_path / "bad.mid").write_bytes(data)
        with pytest.raises(PlcaError, match=cause):
            read_score(tmp_path / "bad.mid")
    monkeypatch.setattr(reading, "MAX_BYTES", 20)
    with pytest.raises(PlcaError, match="limit"):
        read_score(path)


@given(st.lists(st.tuples(st.integers(0, 700), st.integers(0, 255)), min_size=1, max_size=4))
def test_damage_gives_a_score_or_one_line(examples, tmp_path_factory, changes):
    data, path = bytearray((examples / "trio.mid").read_bytes()), tmp_path_factory.getbasetemp() / "damaged.mid"
    for place, value in changes:
        data[place % len(data)] = value
    path.write_bytes(data)
    try:
        notes = read_score(path).notes
    except PlcaError as error:
        assert str(error).startswith(str(path))
    else:
        assert (notes["start"] <= notes["end"]).all()
