"""`plca separate` and `plca denoise`. One input goes from here to files, a pipe or a cluster; several, to a batch."""

from pathlib import Path
from typing import Any

from ..errors import UsageError
from ..native import threads
from ..native.allocator import keep_freed_memory
from ..pipeline.folders import Found, is_folder, result_folders
from ..pipeline.request import Request
from ..pipeline.to_disk import separate_file
from ..settings import MAX_THREADS, check_number
from . import piping
from .console import progress_bar, show_log
from .options import STANDARD_STREAM
from .output import is_one_file
from .parsing import parse_request
from .summary import print_regrouping, print_result


def separate_inputs(options: dict[str, Any]) -> int:
    """Returns the exit status."""
    request = begin(options)
    if are_several(options["inputs"]):
        from .batching import separate_batch

        return separate_batch(request, options)
    with threads.limited(options["threads"]):
        _separate_one(request, options)
    return 0


def begin(options: dict[str, Any]) -> Request:
    """Set the process up, and refuse all that can be refused before an input is opened."""
    show_log(options["quiet"])
    keep_freed_memory()
    _check_usage(options)
    return parse_request(options)


def are_several(inputs: tuple[Path, ...]) -> bool:
    return len(inputs) > 1 or (inputs[0] != STANDARD_STREAM and is_folder(inputs[0]))


def _separate_one(request: Request, options: dict[str, Any]) -> None:
    (path,), output, quiet = options["inputs"], options["output"], options["quiet"]
    from_pipe, to_stdout = piping.is_pipe(path), output == STANDARD_STREAM
    if from_pipe and to_stdout and piping.can_filter(request):
        piping.filter_stream(path, request)
        return
    name = piping.PIPE_NAME if from_pipe else str(path)
    target = output if request.output.one_file else output / result_folders([Found(name)], output)[0]
    with progress_bar(quiet) as progress:
        if options.get("scheduler"):
            from ..batch.cluster import run_one_on_cluster

            record = run_one_on_cluster(path, target, request, options["scheduler"], options["threads"])
        elif from_pipe or to_stdout:
            record = piping.separate_through_files(path, target, request, progress)
        else:
            record = separate_file(path, name, target, request, progress)
    print_result(record, quiet=quiet, as_json=options["as_json"], table=not to_stdout)
    if not (quiet or options["as_json"] or request.output.one_file):
        print_regrouping(record, output)


def _check_usage(options: dict[str, Any]) -> None:
    check_number("--threads", options["threads"], 1, MAX_THREADS)
    check_number("-j", options.get("jobs"), 1, MAX_THREADS)
    inputs, output, scheduler = options["inputs"], options["output"], options.get("scheduler")
    pipe = next(filter(piping.is_pipe, inputs), None)
    if are_several(inputs) and pipe:
        raise UsageError(pipe, "a pipe must be the only input", "save it as a file, or leave the others out")
    if are_several(inputs) and is_one_file(output):
        raise UsageError(f"-o {output}", "this takes one stem of one file", "give -o a folder, as in -o separated")
    if scheduler is not None and not scheduler.strip():
        raise UsageError("--scheduler", "its address is empty", "write it as tcp://HOST:8786")
    if scheduler and (pipe or output == STANDARD_STREAM):
        raise UsageError("--scheduler", "its workers cannot reach a pipe", "use files, or leave it out")
    piping.refuse_terminals(stdin=pipe == STANDARD_STREAM, stdout=output == STANDARD_STREAM)
