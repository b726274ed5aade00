"""The options that commands share, and how options are shown and checked."""

from collections.abc import Callable
from itertools import groupby
from pathlib import Path
from typing import Any

import click

from ..errors import UsageError
from ..settings import BITS, EVENT_THRESHOLD, FORMATS, MASKS, OUTPUT_FOLDER, SOLVERS

Decorator = Callable[[Any], Any]


class _Path(click.Path):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Path:
        """Unchecked: whoever opens it says what is wrong. Shells leave the tilde of --output=~/x to us."""
        return Path(value).expanduser() if str(value).startswith("~/") else Path(value)


PATH = _Path()


class Option(click.Option):
    """An option with a heading in the help. Given twice, one that takes a single value is an error."""

    def __init__(self, names: list[str], heading: str = "Options", **traits: Any) -> None:
        self.heading, self._once = heading, not (traits.get("multiple") or traits.get("is_flag"))
        traits["multiple"] = not traits.get("is_flag")
        super().__init__(names, **traits)

    def process_value(self, ctx: click.Context, value: Any) -> Any:
        values = super().process_value(ctx, value)
        if not self._once:
            return values
        if values and len(values) > 1:
            raise UsageError(max(self.opts, key=len), "it takes one value, and was given twice", "give it once")
        return values[0] if values else None


class Command(click.Command):
    """A command whose help lists its options under their headings."""

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        options = [option for option in self.params if isinstance(option, Option)]
        for heading, members in groupby(options, lambda option: option.heading):
            with formatter.section(heading):
                formatter.write_dl([row for member in members if (row := member.get_help_record(ctx))], col_max=24)


def option(*names: str, **traits: Any) -> Callable[[str], Decorator]:
    return lambda heading: click.option(*names, cls=Option, heading=heading, **traits)


def section(heading: str, *options: Callable[[str], Decorator]) -> Decorator:
    def decorate(command: Any) -> Any:
        for add in reversed(options):
            command = add(heading)(command)
        return command

    return decorate


FORCE = option("-f", "--force", is_flag=True, help="Replace an earlier result.")
JSON = option("--json", "as_json", is_flag=True, help="Print JSON instead of a table.")
QUIET = option("-q", "--quiet", is_flag=True, help="Print only warnings and errors.")
TRACK = option("--track", type=int, metavar="N", help="Which audio track of a file that has several, from 1.")

DURING = option(
    "--during", multiple=True, metavar="RANGE", help="Work only here. Elsewhere the clean or rest stem is the input."
)

OUTPUT = section(
    "Output",
    option(
        "-o",
        "--output",
        type=PATH,
        metavar="DIR|FILE|-",
        help=f"Where results go (default: {OUTPUT_FOLDER}). An audio file, or - for stdout, takes one stem.",
    ),
    FORCE,
    option("--only", multiple=True, metavar="NAME", help="Write just this stem. May be repeated."),
    option(
        "--gain",
        multiple=True,
        metavar="NAME=DB|off",
        help="Write one stem, remix: the input with this stem turned up or down. May be repeated.",
    ),
    option("--prefix", is_flag=True, help="Start each stem's file name with the input's."),
    option("--format", type=click.Choice(FORMATS), help=f"Default: {FORMATS[0]}."),
    option("--bits", type=click.Choice(BITS), help="Default: float, or 24 for FLAC."),
    option("--report", is_flag=True, help="Also write report.html, to see and hear the stems."),
    option("--events", is_flag=True, help="Also write when each source sounds: tables, and Audacity and Raven labels."),
    option("--clips", is_flag=True, help="With --events, also cut each event from the input: clips/NAME-0001.wav."),
    option(
        "--threshold",
        type=float,
        metavar="X",
        help=f"The score, 0 to 1, that an event needs (default: {EVENT_THRESHOLD}).",
    ),
    option("--model", is_flag=True, help="Also write model.npz: the spectra and their activations."),
    option("--no-audio", is_flag=True, help="Write no stems."),
    JSON,
    QUIET,
)

MASK = option("--mask", type=click.Choice(MASKS), help="wiener: masks from PLCA alone, with no network.")
THREADS = option("--threads", type=int, metavar="N", help="Default: OMP_NUM_THREADS, or every core.")

FITTING = (
    option("--seed", type=int, metavar="N", help="Try another random start (default: 0)."),
    option("--solver", type=click.Choice(SOLVERS), help="fast (default), or textbook EM."),
    option("--iterations", type=int, metavar="N", help="Fit for exactly this many passes."),
    option("--window", type=float, metavar="MS", help="The length of an analysis window."),
    option("--hop", type=float, metavar="MS", help="The step between windows."),
    THREADS,
)

EXPERT = section(
    "Expert",
    *FITTING,
    MASK,
    option("--mask-power", type=float, metavar="P", help="Higher separates harder; 2 is the Wiener filter."),
    option("-j", "--jobs", type=int, metavar="N", help="Files to work on at once."),
    option("--scheduler", metavar="ADDRESS", help="Send the files to the workers of this Dask scheduler."),
)
