"""`plca debleed`: several inputs that are worked on together, and get a folder each."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from ..batch.plan import plan
from ..io.audio.reader import AudioFile
from ..native import threads
from ..pipeline.debleeding import Microphones
from ..pipeline.to_disk import separate_file
from .console import progress_bar
from .parsing import digest_of
from .separating import are_several, begin, separate_inputs
from .summary import print_one_of_several


def debleed_inputs(options: dict[str, Any]) -> int:
    """Returns the exit status."""
    if not are_several(options["inputs"]):
        return separate_inputs(options)
    request = begin(options)
    inputs, unusable = plan(options["inputs"], options["output"])
    for _, error in unusable:
        raise error
    files = [Path(one.path) for one in inputs]
    microphones = Microphones([AudioFile(path, track=request.settings.track) for path in files])
    request = replace(request, files=tuple(files), digest=digest_of(files))  # each result depends on them all
    with threads.limited(options["threads"]):
        for number, one in enumerate(inputs):
            with progress_bar(options["quiet"]) as progress:
                own = microphones.request(request, number)
                record = separate_file(files[number], one.path, Path(one.target), own, progress)
            print_one_of_several(record, quiet=options["quiet"], as_json=options["as_json"])
    return 0
