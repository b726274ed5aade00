"""One input file, to a finished folder of stems or to one stem's file."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Protocol

from ..io.audio.finishing import unround
from ..io.audio.info import AudioInfo
from ..io.audio.reader import AudioFile
from ..io.audio.writer import check_format
from ..io.formats.run import Record
from ..io.results.output import ResultFolder, result_file
from ..models.base import Separator
from ..models.repair.spans import Fades
from ..names import file_name
from ..native.threads import meanwhile
from ..settings import CLIPS_FOLDER, EVENT_FILES, Output
from .progress import Progress, unwatched
from .recordings import Recording, file_digest, kept_in
from .remix import Remix, Wanted
from .request import Request
from .resume import clip_facts, earlier_result, fingerprint, still_to_do
from .run import Extra, run
from .stem_files import StemFiles, require_room


class ExtraFiles(Extra, Protocol):
    def write(self, folder: Path, record: Record) -> None: ...


def separate_file(path: Path, name: str, target: Path, request: Request, progress: Progress = unwatched) -> Record:
    """`name` is what the user calls the input. The record says where the result lies, and if it was up to date."""
    recording = AudioFile(path, name, request.settings.track)
    output, inputs = request.output, [path, *request.files]
    check_format(recording.info, output.format, output.bits)
    if output.one_file:
        with result_file(target, force=output.force, inputs=inputs) as draft:
            record, _ = _write_stems(recording, request, {request.wanted[0]: draft}, target, draft.parent, [], progress)
        return record | {"folder": str(target.parent), "up_to_date": False}
    with (
        ResultFolder(target, force=output.force, inputs=inputs) as folder,
        meanwhile(partial(file_digest, path)) as digest,
    ):
        return _fill_folder(folder, recording, digest, request, progress) | {"folder": str(target)}


def _fill_folder(
    folder: ResultFolder, recording: AudioFile, digest: Callable[[], str], request: Request, progress: Progress
) -> Record:
    stems, output = _stem_files(recording.name, request), request.output
    if earlier := earlier_result(folder, digest, stems, request):
        stems, output = still_to_do(earlier, folder.path, stems, output)
        if not stems and not output.extra_files:
            return earlier | {"input": earlier["input"] | {"path": recording.name}, "up_to_date": True}
        if not stems and not replace(output, clips=False).extra_files:
            return folder.extend(_with_clips(earlier, folder, recording, output)) | {"up_to_date": False}
    else:
        folder.claim([*stems.values(), *output.extra_files])

    paths = {number: folder.staging / name for number, name in stems.items()}
    starts = [*_extras(recording, request, output, folder)]
    record, extras = _write_stems(recording, request, paths, folder.path, folder.staging, starts, progress)
    record["input"]["sha256"], record["fingerprint"] = digest(), fingerprint(digest(), request)
    recording.check_unchanged()  # so that is the digest of what was separated
    if earlier:
        pairs = zip(earlier["stems"], record["stems"], strict=True)
        described = [old | {"file": new["file"] or old["file"]} for old, new in pairs]  # as its events have them
        record = (
            earlier
            | record
            | {"stems": described}
            | ({} if stems and not output.gains else {"output": earlier["output"]})
        )
    for extra in extras:
        extra.write(folder.staging, record)
    if output.clips:
        record = _with_clips(record, folder, recording, output)
    return (folder.extend if earlier else folder.commit)(record) | {"up_to_date": False}


def _with_clips(record: Record, folder: ResultFolder, recording: AudioFile, output: Output) -> Record:
    """Of the events just found, or else of those in the result, which the user may have corrected."""
    from .clips import write_clips

    table = (folder.staging if output.events else folder.path) / EVENT_FILES[0]
    count = write_clips(table, recording, folder.staging / CLIPS_FOLDER, _prefix(recording.name, output), output)
    lost = _lost_bandwidth(recording, output.format) if count and output.bits is None else []
    warnings = [*dict.fromkeys([*record["warnings"], *lost])]
    return record | {"clips": clip_facts(table, output) | {"count": count}, "warnings": warnings}


def _write_stems(
    recording: AudioFile,
    request: Request,
    paths: dict[Wanted, Path],
    target: Path,
    staging: Path,
    extras: Sequence[Callable[[Separator], ExtraFiles]],
    progress: Progress,
) -> tuple[Record, list[ExtraFiles]]:
    output, info = request.output, recording.info
    spare = require_room(target, len(paths), info, output)
    with (
        StemFiles(list(paths.values()), info, output, _lowerable(request, info)) as files,
        kept_in(staging, recording, spare // (len(paths) + 4)) as kept,  # the stems fit even if its length was a guess
    ):
        record, gathered = run(kept, request, list(paths), files.write, extras, progress)
    is_rounded = recording.wide_bits and output.bits == "float" and request.spans(info.rate)
    for one, path in paths.items():
        if is_rounded and (isinstance(one, Remix) or one == request.kept):
            unround(path, recording)
        if isinstance(one, Remix):
            record["remix"] = {"file": path.name, "gains": one.named(request.stems), **files.facts}
        else:
            record["stems"][one]["file"] = path.name
    if output.bits == "float" and files.peak > 1:
        record["warnings"].append(
            f"{recording.name}: its remix peaks {20 * math.log10(files.peak):.2f} dB over full scale, which float holds"
            " and a player may clip; with --bits 24 it is lowered to fit"
        )
    if paths and output.bits is None:
        record["warnings"] += _lost_bandwidth(recording, output.format)
    return record | {"output": files.facts}, gathered


def _lowerable(request: Request, info: AudioInfo) -> Fades | None:
    """Where alone a repair may be lowered to fit. Under a labelled source that is raised, all else would duck."""
    spans, is_raised = request.spans(info.rate), any((gain or 0) > 0 for _, gain in request.output.gains)
    return Fades(spans, info.rate, info.frames_hint) if spans and (request.skips or not is_raised) else None


def _lost_bandwidth(recording: Recording, format: str) -> list[str]:
    from ..io.audio.lossy_encoder import encoded_rate

    own, rate = recording.info.rate, encoded_rate(recording.info.rate, format)
    return [f"{recording.name}: {format} cannot hold {own} Hz, so it is resampled to {rate} Hz"] * (rate < own)


def _stem_files(input_name: str, request: Request) -> dict[Wanted, str]:
    """The file name of each stem that is wanted."""
    output, names = request.output, zip(request.wanted, request.wanted_names, strict=True)
    return {one: file_name(f"{_prefix(input_name, output)}{name}.{output.format}") for one, name in names}


def _prefix(input_name: str, output: Output) -> str:
    return f"{Path(input_name).stem.lstrip('.') or 'input'}-" if output.prefix else ""


def _extras(
    recording: Recording, request: Request, output: Output, folder: ResultFolder
) -> Iterator[Callable[[Separator], ExtraFiles]]:
    """Each is imported only if it is wanted."""
    if output.events:
        from .events import Events

        yield partial(Events, request, recording)
    if output.model:
        from .factors import FactorsOnDisk

        yield partial(FactorsOnDisk, folder.staging)
    if output.aligned:
        from .score_results import AlignedFile

        yield AlignedFile
    if output.report:
        from ..report.page import Report
        from .reporting import origin_of

        yield partial(Report, folder.path, folder.staging, origin_of(request))
