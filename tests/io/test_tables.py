"""Users' text stays text in a spreadsheet, whichever separator it splits on."""

import csv

import pytest

from plca_cli.batch.events import join_events
from plca_cli.errors import PlcaError
from plca_cli.io.formats.events import Event, read_events, write_events, write_levels

HEADER = "file,source,start,end,score"


def cells(path, separator=","):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file, delimiter=separator))


@pytest.mark.parametrize("separator", ",;\t")
def test_no_cell_is_a_formula(tmp_path, separator):
    written = [Event("x;=1+1", 0, 1, 1, 0, 50), Event("@y", 1, 2, 1, 20, 90)]
    write_events(tmp_path / "events.csv", "take;=1+1;\t=2.wav", written)
    assert read_events(tmp_path / "events.csv") == written
    write_levels(tmp_path / "levels.csv", ["x;=1+1", "=2"], [])
    events, levels = (cells(tmp_path / name, separator) for name in ("events.csv", "levels.csv"))
    assert all(row[0].startswith("take;=1+1;\t=2.wav") for row in events[1:])
    assert not any(cell.startswith(("=", "@")) for row in events + levels for cell in row)


def joined(tmp_path, *tables):
    for number, text in enumerate(tables):
        (tmp_path / str(number)).mkdir(exist_ok=True)
        (tmp_path / str(number) / "events.csv").write_text(text)
    return join_events((tmp_path / str(number) for number in range(len(tables))), tmp_path)


def test_unquoted_and_corrected_tables_join_as_one(tmp_path):
    table = joined(
        tmp_path, "file;source;start;end;score;note\na.wav;owl;0,5;1;1;sure", f"{HEADER}\nb;=1.wav,x,2,3,1\n"
    )
    assert table.read_text("utf-8-sig").splitlines() == [
        f"{HEADER},low_hz,high_hz",
        "a.wav,owl,0.5,1,1,,",
        '"b;=1.wav","x","2","3","1","",""',
    ]
    with pytest.raises(PlcaError, match="no longer a table"):
        joined(tmp_path, "my\nnotes\n")


def test_an_edited_joined_table_is_kept(tmp_path):
    joined(tmp_path, HEADER).write_text("own")
    for row in "a,x,0,1,1", "b,x,0,1,1":
        assert joined(tmp_path, f"{HEADER}\n{row}") == tmp_path / "events.new.csv"
    assert (tmp_path / "events.csv").read_text() == "own" and cells(tmp_path / "events.new.csv")[1][0] == "b"
