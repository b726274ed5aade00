"""`plca evaluate`."""

import json
from dataclasses import asdict, astuple
from pathlib import Path

import click

from ..pipeline.evaluate import evaluate
from .console import print_table, show_log


def print_metrics(estimates: Path, references: Path, mix: Path | None, track: int | None, as_json: bool) -> None:
    show_log(quiet=False)
    metrics = evaluate(estimates, references, mix, track=track)
    if as_json:
        click.echo(json.dumps([asdict(row) for row in metrics], indent=2))
        return
    rows = [["reference", "estimate", "SI-SDR", "improvement", "SDR", "SIR", "SAR"]]
    for reference, estimate, *ratios in map(astuple, metrics):
        rows.append([reference, estimate or "-", *("-" if ratio is None else f"{ratio:.2f}" for ratio in ratios)])
    print_table(rows if mix else [row[:3] + row[4:] for row in rows], right_aligned=range(2, 7))
