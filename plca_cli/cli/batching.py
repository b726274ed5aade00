"""Many inputs in one command: a line for each as it ends, one progress bar, and a summary."""

import json
import sys
from collections.abc import Callable, Generator, Iterator
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from itertools import chain
from pathlib import Path
from typing import Any

import click

from .. import interrupts
from ..batch.events import join_events, require_replaceable
from ..batch.inputs import Input, Outcome
from ..batch.local import run_locally
from ..batch.plan import leaving_no_empty_folders, plan
from ..batch.tickets import clear_abandoned
from ..errors import PlcaError, UsageError, printable
from ..native import threads
from ..pipeline.call_search import with_clips
from ..pipeline.fit import with_examples_learned
from ..pipeline.request import Request
from .console import say, wants_bar
from .summary import print_one_of_several


def separate_batch(request: Request, options: dict[str, Any]) -> int:
    """Returns the exit status."""
    output, quiet, events = options["output"], options["quiet"], request.output.events
    _check_suits_any_input(request)
    if events:
        require_replaceable(output, force=request.output.force)
    clear_abandoned(output)
    inputs, unusable = plan(options["inputs"], output)
    total, up_to_date, failed = len(inputs) + len(unusable), 0, dict[Input, None]()
    with (
        leaving_no_empty_folders(inputs),
        closing(_outcomes(inputs, request, output, options)) as outcomes,
        _batch_bar(total, quiet) as step,
    ):
        for one, result in chain(unusable, outcomes):
            interrupts.check()
            with step():
                if isinstance(result, PlcaError):
                    failed[one] = None
                    _print_failure(one, result, options["as_json"])
                else:
                    up_to_date += result["up_to_date"]
                    print_one_of_several(result, quiet=quiet, as_json=options["as_json"])
    if failed or not quiet:
        _print_summary(total, up_to_date, list(failed))
    if events and len(failed) < total:
        table = join_events((Path(one.target) for one in inputs if one not in failed), output)
        if not quiet:
            say(f"The events of every result are in {table}")
    return 1 if failed else 0


def _check_suits_any_input(request: Request) -> None:
    if request.labels:
        remedy = "run each file with its own labels, as in plca separate take.wav --guide take.txt"
        raise UsageError("--guide", "labels describe one recording, and there are several inputs", remedy)
    for source in request.sources:
        if source.is_from_mixture:
            cause = "a bare range would mean another sound in each of several inputs"
            raise UsageError(source.name, cause, "write it as FILE@RANGE, as in take.wav@0-2")


def _outcomes(
    inputs: list[Input], request: Request, output: Path, options: dict[str, Any]
) -> Generator[Outcome, None, None]:
    if not inputs:
        return
    with threads.limited(options["threads"]):
        request, cores = with_examples_learned(request), threads.available()
    if request.output.events:  # a worker may not reach the examples' files
        request = with_clips(request)
    if options["scheduler"]:
        from ..batch.cluster import run_on_cluster

        yield from run_on_cluster(inputs, request, output, options["scheduler"], options["threads"], options["jobs"])
    else:
        yield from run_locally(inputs, request, cores, options["jobs"])


@contextmanager
def _batch_bar(total: int, quiet: bool) -> Iterator[Callable[[], AbstractContextManager[None]]]:
    """Gives a context that counts one input, and keeps the bar clear of what is printed within it."""
    if not wants_bar(quiet):
        yield nullcontext
        return
    from tqdm import tqdm

    tqdm.monitor_interval = 0  # its thread could hold a lock just as a worker is forked
    with tqdm(total=total, unit="file", leave=False) as bar:

        @contextmanager
        def step() -> Iterator[None]:
            bar.update()
            with tqdm.external_write_mode(sys.stderr):
                yield

        yield step


def _print_failure(one: Input, error: PlcaError, as_json: bool) -> None:
    message = str(error) if error.args[0] == one.path else f"{printable(one.path)}: {error}"
    say(f"plca: {message}")
    if as_json:
        click.echo(json.dumps({"input": {"path": one.path}, "error": message}))


def _print_summary(total: int, up_to_date: int, failed: list[Input]) -> None:
    counts = {"done": total - up_to_date - len(failed), "up to date": up_to_date, "failed": len(failed)}
    parts = ", ".join(f"{count} {state}" for state, count in counts.items() if count)
    say(f"{total} input{'s' * (total != 1)}: {parts}{':' * bool(failed)}")
    for path in sorted(one.path for one in failed):
        say(f"  {path}")
