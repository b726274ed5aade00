"""Many inputs in one command: a line for each as it ends, one progress bar, and a summary."""

import json
import sys
from collections.abc import Callable, Generator, Iterator
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

import click

from ..batch.events import join_events, require_replaceable
from ..batch.local import run_locally
from ..batch.plan import leaving_no_empty_folders, plan
from ..batch.tasks import Outcome, Task
from ..errors import PlcaError, printable
from ..job import Order
from ..native import threads
from ..pipeline.fit import with_examples_learned
from .console import say, wants_bar
from .summary import print_result


def separate_batch(inputs: list[Path], output: Path, order: Order, options: dict[str, Any]) -> int:
    """Returns the exit status."""
    quiet, delivery = options["quiet"], order.delivery
    if delivery.events:
        require_replaceable(output, force=delivery.force)
    tasks, unusable = plan(inputs, output)
    total, up_to_date, failed = len(tasks) + len(unusable), 0, dict[Task, None]()
    with (
        leaving_no_empty_folders(tasks),
        closing(_outcomes(tasks, order, output, options)) as outcomes,
        _batch_bar(total, quiet) as step,
    ):
        for task, result in chain(unusable, outcomes):
            with step():
                if isinstance(result, PlcaError):
                    failed[task] = None
                    _print_failure(task, result, options["as_json"])
                else:
                    up_to_date += result["up_to_date"]
                    print_result(result, quiet=quiet, as_json=options["as_json"], table=False)
                    if not (quiet or options["as_json"] or result["up_to_date"]):
                        click.echo(printable(f"{task.input} -> {task.output}"))
    if failed or not quiet:
        _print_summary(total, up_to_date, list(failed))
    if delivery.events and len(failed) < total:
        table = join_events((Path(task.output) for task in tasks if task not in failed), output, force=delivery.force)
        if not quiet:
            say(f"The events of every result are in {table}")
    return 1 if failed else 0


def _outcomes(tasks: list[Task], order: Order, output: Path, options: dict[str, Any]) -> Generator[Outcome, None, None]:
    if not tasks:
        return
    with threads.limited(options["threads"]):
        order, cores = replace(order, request=with_examples_learned(order.request)), threads.available()
    if options["scheduler"]:
        from ..batch.cluster import run_on_cluster

        yield from run_on_cluster(tasks, order, output, options["scheduler"], options["threads"], options["jobs"])
    else:
        yield from run_locally(tasks, order, cores, options["jobs"])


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


def _print_failure(task: Task, error: PlcaError, as_json: bool) -> None:
    message = str(error) if error.args[0] == task.input else f"{printable(task.input)}: {error}"
    say(f"plca: {message}")
    if as_json:
        click.echo(json.dumps({"input": {"path": task.input}, "error": message}))


def _print_summary(total: int, up_to_date: int, failed: list[Task]) -> None:
    counts = {"done": total - up_to_date - len(failed), "up to date": up_to_date, "failed": len(failed)}
    parts = ", ".join(f"{count} {state}" for state, count in counts.items() if count)
    say(f"{total} input{'s' * (total != 1)}: {parts}{':' * bool(failed)}")
    for path in sorted(task.input for task in failed):
        say(f"  {path}")
