"""What a result folder holds already, and so what is left to do."""

import hashlib
import json
import os
from collections.abc import Callable
from dataclasses import asdict, replace
from pathlib import Path

from ..errors import PlcaError
from ..io.formats.run import RUN_FILE, Record
from ..io.results.edits import original_name
from ..io.results.integrity import checksum, is_edited, is_stem
from ..io.results.output import ResultFolder
from ..io.results.staging import subfolders_of
from ..settings import ALIGNED_FILE, CLIPS_FOLDER, EVENT_FILES, MODEL_FILE, REPORT_FILE, TILES_FOLDER, VERSION, Output
from .remix import Remix, Wanted
from .request import Request


def fingerprint(input_digest: str, request: Request) -> str:
    """The same for two runs exactly if they separate alike, whatever they write."""
    given = {name: value for name, value in asdict(request.settings).items() if value is not None}
    sources = [
        (source.name, [(sound.recording is None, sound.start, sound.end) for sound in source.examples])
        for source in (*request.known, *request.sources)
    ]
    digest = request.digest + (request.score.digest if request.score else "")
    digest += str(len(request.known) or "")
    facts = VERSION, input_digest, digest, request.task.name, {**request.task.defaults, **given}
    return hashlib.sha256(json.dumps([facts, sources, request.labels], sort_keys=True).encode()).hexdigest()


def earlier_result(
    folder: ResultFolder, digest: Callable[[], str], stems: dict[Wanted, str], request: Request
) -> Record | None:
    """This same run, if the folder holds it: with the files of these `stems`, or with no such files yet.

    A remix and the stems themselves may each join the other.
    """
    output = request.output
    if output.force or not os.path.lexists(folder.path / RUN_FILE):  # the input's digest need not be waited for
        return None
    earlier = folder.finished(fingerprint(digest(), request))
    if not earlier or not stems:
        return earlier
    names, remix, (first, *_) = set(stems.values()), earlier.get("remix", {}), stems
    remixes = {remix["file"]} if remix else set()
    plain = set(filter(is_stem, earlier["files"])) - remixes
    if isinstance(first, Remix):
        is_same = (remixes, remix.get("bits"), remix.get("gains")) == (names, output.bits, first.named(request.stems))
        return earlier if (is_same or not remix) and not names & plain else None
    is_same = not plain or (plain, earlier["output"]["bits"]) == (names, output.bits)
    return earlier if is_same and not names & remixes else None


def still_to_do(
    earlier: Record, folder: Path, stems: dict[Wanted, str], output: Output
) -> tuple[dict[Wanted, str], Output]:
    """The stems and the extras that are wanted, less those that an earlier result holds."""
    held = set(earlier["files"])
    stems = {number: name for number, name in stems.items() if name not in held}
    if output.report and TILES_FOLDER in subfolders_of(earlier.get("xxh3", {}).keys() - held):
        held.discard(REPORT_FILE)  # some of its tiles are lost
    events = output.events and _lacks_events(earlier, folder, output.threshold)
    return stems, replace(
        output,
        # A page gains a player for new stems, and a list of new events.
        report=bool(events or (stems and not output.gains)) if REPORT_FILE in held else output.report,
        model=output.model and MODEL_FILE not in held,
        aligned=output.aligned and ALIGNED_FILE not in held,
        events=events,
        # Those of other events would no longer match the table.
        clips=output.clips or "clips" in earlier if events else output.clips and _lacks_clips(earlier, folder, output),
    )


def clip_facts(table: Path, output: Output) -> Record:
    """What clips are made from, and how."""
    return {"table_xxh3": checksum(table), "format": output.format, "bits": output.bits, "prefix": output.prefix}


def _lacks_clips(earlier: Record, folder: Path, output: Output) -> bool:
    held = sum(name.startswith(f"{CLIPS_FOLDER}/") and original_name(name) == name for name in earlier["files"])
    return earlier.get("clips") != clip_facts(folder / EVENT_FILES[0], output) | {"count": held}


def _lacks_events(earlier: Record, folder: Path, threshold: float) -> bool:
    """At this threshold. Files that the user has corrected are not replaced."""
    found, held = earlier.get("events", {}), [name for name in EVENT_FILES if name in earlier["files"]]
    if found.get("threshold") == threshold and len(held) == len(EVENT_FILES):
        return False
    for name in held:
        if is_edited(folder, name, earlier):
            remedy = "use another -o, or add --force to write the new one beside it"
            raise PlcaError(folder / name, "it was edited since plca wrote it", remedy)
    return True
