"""What is printed when an input is done."""

import json
import math
import shlex
from itertools import count
from pathlib import Path

import click

from ..io.run_file import Record
from .console import print_table, say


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


def print_regrouping(record: Record, output: Path) -> None:
    """For a run of single components, show the command that would group them. `output` is the run's -o."""
    k = len(record["stems"])
    if record["task"] != "components" or record["settings"]["groups"] or k < 2:
        return
    path, name = record["input"]["path"], Path(record["folder"]).name
    folders = (output / ("regrouped" if n == 1 else f"regrouped-{n}") for n in count(1))
    fresh = next(folder for folder in folders if not (folder / name).exists())
    command, *options = record["command"]
    options = options if "-k" in options else ["-k", str(k), *options]
    groups = ["--group", f"low=1-{k // 2}", "--group", f"high={k // 2 + 1}-{k}"]
    say("To make stems of several components, change the groups in:")
    say(
        "  "
        + shlex.join(["plca", command, f"./{path}" if path[0] == "-" else path, *options, *groups, "-o", str(fresh)])
    )


def _print_stems(record: Record) -> None:
    rows = [
        [stem["name"], f"{stem['energy_share']:.1%}", str(Path(record["folder"], stem["file"])) if stem["file"] else ""]
        for stem in record["stems"]
    ]
    print_table([["stem", "energy", "file"], *rows], right_aligned=[1])
