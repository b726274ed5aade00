"""The options that commands share. Each one's help fits on a line of an 80-column terminal."""

from pathlib import Path
from typing import Any

import click

from ..settings import BITS, EVENT_THRESHOLD, FORMATS, MASKS, OUTPUT_FOLDER, SOLVERS
from .help import option, section

STANDARD_STREAM = Path("-")


class _Path(click.Path):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Path:
        """Unchecked: whoever opens it says what is wrong. Shells leave the tilde of --output=~/x to us."""
        return Path(value).expanduser() if str(value).startswith("~/") else Path(value)


def _choice(values: tuple[str, ...]) -> dict[str, Any]:
    return {"type": click.Choice(values), "metavar": "|".join(values)}


PATH = _Path()

FORCE = option("-f", "--force", is_flag=True, help="Replace an earlier result.")
JSON = option("--json", "as_json", is_flag=True, help="Print JSON instead of a table.")
QUIET = option("-q", "--quiet", is_flag=True, help="Print only warnings and errors.")
TRACK = option("--track", type=int, metavar="N", help="Which of a file's audio tracks, from 1.")
THREADS = option("--threads", type=int, metavar="N", help="Default: OMP_NUM_THREADS, or every core.")
MASK = option("--mask", **_choice(MASKS), help="wiener: masks from PLCA alone, with no network.")

INPUT = section(
    "Input",
    option("--during", repeats=True, metavar="RANGE", help="Work only here, and leave the rest as it is."),
    TRACK,
    shapes_sound=True,
)

OUTPUT = section(
    "Output",
    option(
        "-o",
        "--output",
        type=PATH,
        default=[OUTPUT_FOLDER],
        metavar="DIR|FILE|-",
        help=f"Default: {OUTPUT_FOLDER}. A file or - takes one stem.",
    ),
    FORCE,
    option("--only", repeats=True, metavar="NAME", help="Write just this stem."),
    option("--gain", repeats=True, metavar="NAME=DB|off", help="Write a remix, with this stem up, down or off."),
    option("--no-audio", is_flag=True, help="Write no stems."),
    option("--prefix", is_flag=True, help="Start each stem's file name with the input's."),
    option("--format", type=click.Choice(FORMATS), metavar="NAME", help=f"{', '.join(FORMATS)}. Default: wav."),
    option("--bits", **_choice(BITS), help="Default: float, or 24 for FLAC."),
    JSON,
    QUIET,
)

EXTRAS = section(
    "Also write",
    option("--report", is_flag=True, help="report.html, to see and hear the stems."),
    option("--events", is_flag=True, help="When each source sounds, as tables and labels."),
    option("--threshold", type=float, metavar="X", help=f"An event's least score, 0 to 1. Default: {EVENT_THRESHOLD}."),
    option("--clips", is_flag=True, help="With --events, each event as an audio file."),
    option("--model", is_flag=True, help="model.npz: the spectra and their activations."),
)

FITTING = (
    option("--seed", type=int, metavar="N", help="Try another random start. Default: 0."),
    option("--solver", **_choice(SOLVERS), help="em is textbook EM. Default: fast."),
    option("--iterations", type=int, metavar="N", help="Fit for exactly this many passes."),
    option("--window", type=float, metavar="MS", help="The length of an analysis window."),
    option("--hop", type=float, metavar="MS", help="The step between windows."),
)

EXPERT = section(
    "Expert",
    *FITTING,
    MASK,
    option("--mask-power", type=float, metavar="P", help="Higher separates harder. Default: 2."),
    shapes_sound=True,
)

CORES = section(
    "Cores",
    THREADS,
    option("-j", "--jobs", type=int, metavar="N", help="Files to work on at once."),
    option("--scheduler", metavar="ADDRESS", help="Send the files to this Dask scheduler's workers."),
)
