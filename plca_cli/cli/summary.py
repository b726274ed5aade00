"""What is printed when an input is done."""

import json
import math
from pathlib import Path

import click

from ..errors import printable, warn
from ..io.formats.run import Record
from ..report.regrouping import regrouping
from ..report.wording import stem_table
from ..settings import ALIGNED_FILE, CLIPS_FOLDER, EVENT_FILES, MODEL_FILE, REPORT_FILE
from .console import print_table, say

EXTRAS = {
    "Events": EVENT_FILES[0],
    "Clips": CLIPS_FOLDER,
    "Report": REPORT_FILE,
    "Model": MODEL_FILE,
    "Score": ALIGNED_FILE,
}


def print_result(record: Record, *, quiet: bool, as_json: bool, table: bool = True) -> None:
    warn(record["warnings"])
    if any(stem["file"] for stem in record["stems"]):
        _print_lowering(record, record["output"], "all stems were", "none clips")
    if "remix" in record:
        _print_lowering(record, record["remix"], "the remix was", "it does not clip")
    if not quiet:
        for note in record["notes"]:
            say(f"{record['input']['path']}: {note}")
        if record["up_to_date"]:
            say(f"{record['folder']} is up to date")
    if as_json:
        click.echo(json.dumps(record))
    elif table and not quiet:
        _print_stems(record)


def print_one_of_several(record: Record, *, quiet: bool, as_json: bool) -> None:
    """A line in place of the table."""
    print_result(record, quiet=quiet, as_json=as_json, table=False)
    if not (quiet or as_json or record["up_to_date"]):
        click.echo(printable(f"{record['input']['path']} -> {record['folder']}"))


def print_regrouping(record: Record, output: Path) -> None:
    """For a run of single components, show the command that would group them. `output` is the run's -o."""
    if not record["settings"]["groups"] and (command := regrouping(record, output)):
        k = sum("components" in stem for stem in record["stems"])
        low, high = (f"{first}-{last}" if last > first else last for first, last in ((1, k // 2), (k // 2 + 1, k)))
        say("To make stems of several components, change the groups in:")
        say(f"  {command.start} --group low={low} --group high={high} {command.output}")


def _print_lowering(record: Record, output: Record, subject: str, purpose: str) -> None:
    if output["gain"] != 1:
        by = f"{-20 * math.log10(output['gain']):.2f} dB" + " where plca worked" * ("gain_is_local" in output)
        say(f"{record['input']['path']}: {subject} lowered by {by}, so that {purpose}")


def _print_stems(record: Record) -> None:
    print_table(stem_table(record), right_aligned=[1])
    if "remix" in record:
        click.echo(printable(f"Remix: {Path(record['folder'], record['remix']['file'])}"))
    written = {name.partition("/")[0] for name in record.get("files", ())}
    for heading, name in EXTRAS.items():
        if name in written:
            click.echo(printable(f"{heading}: {Path(record['folder'], name)}"))
