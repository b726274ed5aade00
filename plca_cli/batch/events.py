"""One events.csv for a whole batch, joined from those of its results."""

import os
from collections.abc import Iterable
from pathlib import Path

from ..errors import PlcaError, warn
from ..io.disk import reading, writing
from ..io.formats.events import join_event_tables
from ..io.results.edits import keep_in_place
from ..io.results.output import result_file
from ..pipeline.recordings import file_digest
from ..settings import EVENT_FILES

EVENTS_FILE = EVENT_FILES[0]
RECEIPT = ".plca-events"  # the digests of the tables that a batch wrote, by which a later batch knows them


def require_replaceable(output: Path, *, force: bool) -> None:
    """Refuse to leave a table that the user made or edited looking current, unless a batch has gone round it before."""
    table = output / EVENTS_FILE
    with reading(table):
        if os.path.lexists(table) and not force and not _vouched_for(output):
            cause = "no batch wrote this file, or it was edited since"
            raise PlcaError(table, cause, "move it, choose another folder with -o, or add --force to write beside it")


def join_events(results: Iterable[Path], output: Path) -> Path:
    """Write the rows of each result's table under one header: beside events.csv, if the user made or edited that."""
    table = output / EVENTS_FILE
    with reading(output):
        ours = _vouched_for(output)
    if os.path.lexists(table) and table.name not in ours:
        table, warning = keep_in_place(table, ours)
        warn([warning])
    with result_file(table, force=True) as draft, writing(table):
        join_event_tables(draft, (folder / EVENTS_FILE for folder in results))
        # The old tables are vouched for too, in case this run is stopped before they are replaced.
        receipt = draft.with_name(RECEIPT)
        receipt.write_text("".join(f"{digest}\n" for digest in (file_digest(draft), *ours.values())))
        receipt.replace(output / RECEIPT)
    return table


def _vouched_for(output: Path) -> dict[str, str]:
    """The digest of each table that is as a batch left it."""
    receipt = output / RECEIPT
    digests = receipt.read_text(errors="replace").split() if receipt.is_file() else []
    tables = filter(Path.is_file, [output / EVENTS_FILE, *output.glob("events.new*.csv")])
    return {table.name: digest for table in tables if (digest := file_digest(table)) in digests}
