"""What is printed when an input is done."""

import json
import math
from pathlib import Path

import click

from ..errors import printable
from ..io.run_file import Record
from ..report.regrouping import regrouping
from ..report.wording import duration_of, stem_words
from .console import print_table, say

TABLE_WIDTH = 100


def print_result(record: Record, *, quiet: bool, as_json: bool, table: bool = True) -> None:
    for warning in record["warnings"]:
        say(f"plca: warning: {warning}")
    if (gain := record["output"]["gain"]) != 1:
        say(f"{record['input']['path']}: all stems were lowered by {-20 * math.log10(gain):.2f} dB, so that none clips")
    if not quiet:
        for note in record["notes"]:
            say(f"{record['input']['path']}: {note}")
        if record["up_to_date"]:
            say(f"{record['folder']} is up to date")
    if as_json:
        click.echo(json.dumps(record))
    elif table and not quiet:
        _print_stems(record)
        _print_files(record)


def print_regrouping(record: Record, output: Path) -> None:
    """For a run of single components, show the command that would group them. `output` is the run's -o."""
    if not record["settings"]["groups"] and (command := regrouping(record, output)):
        k = len(record["stems"])
        low, high = (f"{first}-{last}" if last > first else last for first, last in ((1, k // 2), (k // 2 + 1, k)))
        say("To make stems of several components, change the groups in:")
        say(f"  {command.start} --group low={low} --group high={high} {command.output}")


def _print_stems(record: Record) -> None:
    words = [stem_words(stem, duration_of(record)) for stem in record["stems"]]
    columns = [[heading, *(row[heading] for row in words)] for heading in words[0]]
    columns = [column for column in columns if any(column[1:])]
    room = TABLE_WIDTH - sum(2 + max(map(len, column)) for column in columns)
    names = [printable(stem["name"]) for stem in record["stems"]]
    names = [name if len(name) <= room else f"{name[: room - 3]}..." for name in names]
    print_table(list(zip(["stem", *names], *columns, strict=True)), right_aligned=[1])


def _print_files(record: Record) -> None:
    paths = [Path(record["folder"], stem["file"]) for stem in record["stems"] if stem["file"]]
    if paths:
        click.echo(printable(f"Stem: {paths[0]}" if len(paths) == 1 else f"Stems: {record['folder']}"))
    if "report.html" in record.get("files", ()):
        click.echo(printable(f"Report: {Path(record['folder'], 'report.html')}"))
