import math
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from plca_cli import separate
from plca_cli.errors import PlcaError
from plca_cli.io.formats.events import Event, write_events
from plca_cli.io.formats.labels import read_labels, write_labels
from plca_cli.models.named.guide import Label

EXPORT = (
    "0.500000\t2.000000\tZoë sings\n\\\t200.000000\t3000.500000\n1.000000\t4.250000\tdog\n5.000000\t6.000000\tdog\n"
)
LABELS = [Label("Zoë sings", 0.5, 2, 200, 3000.5), Label("dog", 1, 4.25), Label("dog", 5, 6)]


@pytest.fixture
def parse(tmp_path):
    def parse(text, encoding="utf-8"):
        (tmp_path / "labels.txt").write_bytes(text.encode(encoding))
        return read_labels(tmp_path / "labels.txt")

    return parse


@pytest.mark.parametrize(
    "text",
    [
        EXPORT,
        EXPORT.rstrip(),
        "\ufeff" + EXPORT.replace("\n", "\r\n"),
        EXPORT.replace("\n", "\r"),
        EXPORT.replace(".", ","),
        EXPORT.replace("\n", "\t\n \n"),
        EXPORT.replace("\t", "  "),
        EXPORT.removesuffix("dog\n") + "DOG",
        EXPORT + "\\\t-1.000000\t-1.000000\n",
    ],
)
def test_labels_as_people_save_them(parse, text):
    assert parse(text) == LABELS


def test_a_typeset_minus_is_a_minus(parse):
    assert parse("1\t2\towl\n\\\t\N{MINUS SIGN}1\t900\n") == [("owl", 1, 2, 0, 900)]


def test_one_frequency_may_be_undefined(parse):
    assert parse("0 1 a\n\\ -1 500\n0 1 b\n\\ 500 -1") == [Label("a", 0, 1, 0, 500), Label("b", 0, 1, 500, math.inf)]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("3 2 dog", "before it starts"),
        ("-3 -2 dog", "before the start"),
        ("1 2", "no name"),
        ("dog", "not a label"),
        ("1 nan dog", "'nan' where a number"),
        ("1 1e999 dog", "where a number"),
        ("1 1,00.5 dog", "where a number"),
        ("0\t1 200\tdog", "'1 200' where a number"),
        ("1 2 ../dog", "is a path"),
        ("\\ 100 200", "no label of its own"),
    ],
)
def test_a_bad_line_is_named(parse, line, cause):
    with pytest.raises(PlcaError, match=f"labels.txt: line 4 .*{cause}"):
        parse(f"0 1 cat\n\\ 1 2\n\n{line}\n")


@pytest.mark.parametrize(
    ("text", "encoding", "cause"),
    [
        ("0 1 a\n\\ 300 200", "utf-8", "line 1 has an empty frequency range"),
        ("0 1 a\n\\ 300", "utf-8", "line 2 is not a frequency range"),
        ("\n", "utf-8", "no labels"),
        (EXPORT, "utf-16", "not UTF-8"),
    ],
)
def test_unusable_files_are_refused(parse, text, encoding, cause):
    with pytest.raises(PlcaError, match=cause):
        parse(text, encoding)


def test_written_labels_read_back(tmp_path):
    write_labels(tmp_path / "a.txt", LABELS)
    assert (tmp_path / "a.txt").read_text(encoding="utf-8") == EXPORT
    write_labels(tmp_path / "b.txt", [Label("hiss", 0, 1, 5000)])
    assert read_labels(tmp_path / "b.txt") == [Label("hiss", 0, 1, 5000)]


FLUTE_AND_PIANO = [Label("lead flute", 0.5, 4), Label("piano", 6, 1216.25)]
FORMS = {
    "srt": "1\n00:00:00,500 --> 00:00:04,000\n<i>lead\nflute</i>\n\n2\n00:00:06,000 --> 00:20:16,250\npiano\n\n",
    "srt, no gaps": "1\n00:00:00,500 --> 00:00:04,000\nlead flute\n2\n00:00:06,000 --> 00:20:16,250\npiano",
    "vtt": "WEBVTT\n\nNOTE 1 2\n\n00:00.500 --> 00:04.000 line:0\nlead&#32;flute\n\nNOTE x\n\n"
    "coda\n00:06.000 --> 20:16.250\n<v.soft piano>Who is it?\n",
    "birdnet for audacity": "0.5\t4.0\tlead flute\t0.8141\n6.0\t1216.25\tpiano\t0.5310\n",
    "the same, retyped": "0.5 4.0 lead flute 0.8141\n6.0 1216.25 piano 0.5310\n",
    "birdnet csv": "Start (s),End (s),Scientific name,Common name,Confidence,File\n"
    "0.5,4.0,Tibia,lead flute,0.8,/a,b.wav\n6.0,1216.25,Clavis,piano,0.5,/a,b.wav\n",
    "birdnet for r": "filepath,start,end,scientific_name,common_name,confidence\n"
    "a.wav,0.5,4.0,Tibia,lead flute,0.8\na.wav,6.0,1216.25,Clavis,piano,0.5\n",
    "birdnet for kaleidoscope": "INDIR,FOLDER,IN FILE,OFFSET,DURATION,scientific_name,common_name,confidence\n"
    "/,x,a.wav,0.5,3.5,Tibia,lead flute,0.8\n/,x,a.wav,6.0,1210.25,Clavis,piano,0.5\n",
    "reaper": "#,Name,Start,End,Length\nR1,lead flute,0:00.500,0:04.000,0:03.500\nM1,look,0:05.000,,\n"
    "R2,piano,0:06.000,20:16.250,20:10.250\n",
    "spreadsheet": '\ufeffFrom start to end;;\n;;\nName;Start;End\n"lead\nflute";0:00,5;0:04\n;;\npiano;6;1.216,25\n',
    "milliseconds": 'label\tstart_ms\tEnd (ms)\nlead flute\t500\t4000\npiano\t6000.0\t"1,216,250"\n',
    "a row of units": "name,start,end\n,ms,s\nlead flute,500,4\npiano,6000,1216.25\n",
    "onset and offset": "onset,offset,event_label\n0.5,4,lead flute\n# a remark\n6,1216.25,piano\n",
    "markdown": "|Start time|End time|Who|\n|---|---|---|\n| 0.5 s | 4 s | lead flute |\n| 6 | 1216.25 | piano |\n",
    "aligned": "Name        Start  End\nlead flute  0.5    4\npiano       6      1216.25\n",
    "spaced": "Start time End time (s) Name\n0.5 4 lead flute\n6 1216.25 piano\n",
    "bare commas": "Take 4 labels\n0.5, 4, lead flute, sure\n6, 1216.25, piano, 0.5\n",
    "bare, name first": "lead flute;0,5;4\npiano;6;1216,25\n",
    "wordy headings": "Region Start,end_offset,Note,Region Name\n0.5,4,x,lead flute\n6,1216.25,y,piano\n",
    "layouts": "Starts mm:ss\tEnd timestamp (h:mm:ss)\tWho\n0:00.5\t0:04\tlead flute\n0:06\t20:16.25\tpiano\n",
    "a title like a header": "Song start and end times\n0.5\t4\tlead flute\n6\t1216.25\tpiano\n",
    "dashes": "0:00.5 — 0:04 - lead flute\n0:06-20:16.25,piano\n",
    "typed ranges": "My take 4\n# by ear\n0:00.5 - 0:04 lead flute\n0:06-20:16.25 piano\n",
}


@pytest.mark.parametrize("ending", ["\n", "\r\n", " \n"])
@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_labels(parse, form, ending):
    assert parse(FORMS[form].replace("\n", ending)) == FLUTE_AND_PIANO


def test_a_raven_selection_counts_once_with_its_frequencies(parse):
    header = (
        "Selection\tView\tChannel\tBegin Time (s)\tEnd Time (s)\tLow Freq (Hz)\tHigh Freq (kHz)\tDelta Time (s)\tCall\n"
    )
    rows = [f"1\t{view} 1\t1\t1.0\t2.0\t2000.000\t3\t1.0\twren\n" for view in ("Waveform", "Spectrogram")]
    assert parse(header + "".join(rows)) == [Label("wren", 1, 2, 2000, 3000)]


def test_plcas_own_events_are_labels(tmp_path):
    write_events(tmp_path / "events.csv", "a;b.wav", [Event("-ish;=x", 1, 2, 0.9, 300, 900)])
    assert read_labels(tmp_path / "events.csv") == [Label("-ish;=x", 1, 2, 300, 900)]


def test_point_markers_are_passed_over_with_one_note(parse, caplog):
    assert parse("0 1 a\n2 2 look\n\\ 500 500\n3\t3\n4 5 b") == [Label("a", 0, 1), Label("b", 4, 5)]
    [note] = caplog.records
    assert note.levelname == "WARNING" and "labels.txt: passed over 2 point markers, from line 2" in note.message


@pytest.mark.parametrize(
    "name",
    [
        "7",
        "violin 2",
        "2 dogs",
        "60 Hz hum",
        "5s",
        "a: b?",
        "start, end",
        "a;1;2",
        '"hi" there',
        "a --> b",
        "#1",
        "B-52, b, 2",
    ],
)
@pytest.mark.parametrize("times", ["3.000000\t4.000000\t", "3 4 "])
def test_a_name_is_what_was_typed(parse, times, name):
    assert parse(times + name) == [Label(name, 3, 4)]


def test_a_name_with_a_slash_becomes_no_path(parse):
    assert [label.name for label in parse("0 1 AC/DC\n0 1 ...so")] == ["AC\uff0fDC", "\uff0e..so"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1\t0.5\t4\tflute\n2\t6\t16\tpiano", "line 1 has several numbers"),
        ("1 5 9 flute\n2 16 19 piano", "several numbers"),
        ("0,5,4,0,flute", "several numbers"),
        ("flute,1,0.5,4", "several numbers"),
        ("0 1 wren 2000 3000", "ends in numbers"),
        ("Anfang;Dauer;Name\n1;2;flute", "line 1 looks like a header"),
        (",4,flute\n6,16,piano", "line 1 has 'flute' where a number"),
        ("#DIV/0!\t4\tflute\n6\t16\tpiano", "line 1 has '#DIV/0!'"),
        ("start,end,name\n#DIV/0!,4,flute", "line 2 has '#DIV/0!'"),
        ("name,start,end\nflute,0,5,4", "line 2 has more cells"),
        ('start,end,name\n0,1,"flute\n2,3,piano\n', "line 2 opens a quote"),
        ('start\tend\tname\tnote\n0\t1\ta\t"\n2\t3\tb\t"\n', "line 2 opens a quote"),
        ("start (hh:mm),end (hh:mm),name\n1:30,1:45,a", "unit cannot be converted"),
        ("start\tend\tname\n1\t1,500\tflute", "decimals or thousands"),
        ("start,end,who,what\n0,1,a,b", "several columns that may be the name: who, what"),
        ("start,end,confidence\n0,1,0.5", "no column for the name"),
        ("start,end,start,name\n0,1,2,a", "two columns called 'start'"),
        ("start (samples),end (samples),name\n0,44100,a", "unit cannot be converted"),
        ("#,Name,Start,End\nR1,a,1.1.00,5.1.00", "beats or frames"),
        ("#,Name,Start,End\nR1,a,00:00:01:12,00:00:02:00", "beats or frames"),
        ("file,start,end,name\na.wav,0,1,x\nb.wav,0,1,x", "line 3 is about another recording"),
        ("Begin Time (s)\tEnd Time (s)\tCommon Name\n0\t3\tnocall", "no labels"),
        (
            "1\n00:00:01,000 --> 00:00:02,000\n\n\n2\n00:00:03,000 --> 00:00:04,000\na",
            "line 2 has a label with no name",
        ),
        ("0.5\t1,300\tflute", "decimals or thousands"),
        ("5 flute\n6 16 piano", "line 1 has 'flute'"),
        ("flute 0 5\n6 16 piano", "line 1 has 'flute'"),
        ("2 2 look", "only point markers"),
        ("MThd\0\0\0\6", "a MIDI file"),
        ("PK\3\4", "a workbook"),
        ("RIFF\n\0\0\0WAVE", "it is audio"),
        ("\x7fELF\0", "a binary file"),
    ],
)
def test_what_is_ambiguous_or_no_labels_is_refused(parse, text, cause):
    with pytest.raises(PlcaError, match=cause):
        parse(text)


@settings(max_examples=300)
@given(st.lists(st.sampled_from([*'\t\n\n,;| "#\\-:.', "1", "2.5", "start", "end", "name", "ms", "-->", "\n1 2 "])))
def test_any_text_is_labels_or_a_plain_refusal(tmp_path_factory, pieces):
    path = tmp_path_factory.getbasetemp() / "any.txt"
    for header in "", "start,end,name\n", "name  start  end\n":
        path.write_text(header + "".join(pieces))
        with suppress(PlcaError):
            assert all(label.name and 0 <= label.start < label.end for label in read_labels(path))


def test_times_that_fit_only_as_milliseconds_are_refused(parse):
    audio = np.random.default_rng(0).standard_normal(16_000)
    with pytest.raises(PlcaError, match="must be milliseconds"):
        separate(audio, 8000, guide=parse("0 500 a\n1200 1900 a"))
    assert list(separate(audio, 8000, guide=parse("0 0.5 a\n1 999 b\n30 1900 a"))) == ["a", "b", "rest"]
