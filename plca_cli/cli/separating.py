"""`plca separate` and `plca denoise`."""

from pathlib import Path
from typing import Any

from ..job import Job, run
from ..settings import MAX_THREADS, OUTPUT_FOLDER, check_number
from .console import progress_bar, show_log
from .parsing import is_single_file, parse_order
from .summary import print_regrouping, print_result


def separate_inputs(command: str, options: dict[str, Any]) -> int:
    show_log(options["quiet"])
    check_number("--threads", options["threads"], 1, MAX_THREADS)
    order = parse_order(command, options)
    output, single_file = options["output"] or Path(OUTPUT_FOLDER), is_single_file(options["output"])
    (path,) = options["inputs"]
    job = Job(path, output if single_file else output / path.stem, order, single_file, options["threads"])
    with progress_bar(options["quiet"]) as progress:
        record = run(job, progress)
    print_result(record, quiet=options["quiet"], as_json=options["as_json"])
    if not (options["quiet"] or options["as_json"] or single_file):
        print_regrouping(record, output)
    return 0
