"""From a request to what the report must know of it."""

import math
import os
from collections.abc import Iterator

from ..report.origin import Box, Option, Origin
from ..report.shell import options_in
from .request import Request
from .sounds import is_bare_range


def origin_of(request: Request) -> Origin:
    verb = request.command[0]
    is_denoising = verb == "denoise"
    options = [
        one._replace(is_boxed=_is_boxed(one, is_denoising), is_piped=_is_piped(one))
        for one in options_in(request.command)
    ]
    if is_denoising and {one.name for one in options} & {"--during", "--noise", "--guide"} == {"--during"}:
        options.append(Option("--noise", "auto"))  # or the page would take its ranges for labels of the noise
    known = [source.name for source in request.known]
    stored = [source.name for source in request.sources if source.learned and not source.examples]
    return Origin(
        inputs=list(map(str, request.files)) if verb == "debleed" else [],
        options=options,
        boxes=[*_examples(request, is_denoising), *(_repairs(request) if is_denoising else _labels(request))],
        cleaned=request.kept if request.task.main_stem or request.settings.during else None,
        taken={"example": known + stored, "label": known},
    )


def _is_piped(option: Option) -> bool:
    """Other options refuse a pipe."""
    path = option.value or ""
    return option.name in ("--guide", "--score") and (path.startswith("/dev/") or not os.path.isfile(path))  # noqa: PTH113


def _is_boxed(option: Option, is_denoising: bool) -> bool:
    value = option.value or ""
    sounds = {"--example": value.partition("=")[2], "--noise": value}
    if option.name in sounds:
        return is_bare_range(sounds[option.name])
    return option.name == "--guide" or (is_denoising and option.name == "--during")


def _examples(request: Request, is_denoising: bool) -> Iterator[Box]:
    for source in request.sources:
        for sound in source.examples:
            if sound.recording is None:
                yield Box("noise" if is_denoising else "example", source.name, sound.start, sound.end, 0, math.inf)


def _labels(request: Request) -> Iterator[Box]:
    return (Box("label", *label) for label in request.labels)


def _repairs(request: Request) -> Iterator[Box]:
    """With both labels and ranges, plca works only where they meet."""
    ranges = [
        Box("repair", "noise", start, end or math.inf, 0, math.inf) for start, end in request.settings.during or ()
    ]
    if not request.labels:
        yield from ranges
    for label in _labels(request):
        for one in ranges or [label]:
            yield label._replace(use="repair", start=max(label.start, one.start), end=min(label.end, one.end))
