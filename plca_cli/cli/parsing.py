"""From what was typed to a request."""

import hashlib
import re
from dataclasses import fields
from pathlib import Path
from typing import Any, cast

import click

from ..errors import UsageError
from ..names import name_key
from ..pipeline.recordings import file_digest
from ..pipeline.request import Request
from ..pipeline.sounds import SoundFinder, as_during, time_ranges
from ..pipeline.sources import Sound, Source
from ..pipeline.tasks import DEBLEED, denoising_task, separation_task
from ..settings import MAX_STEMS, Settings
from .help import Command
from .output import parse_output

NUMBERS = re.compile(r"\s*(\d{1,9})\s*(?:-\s*(\d{1,9})\s*)?")
FORMS = {
    "--example": "NAME=SOUND, as in flute=0-4 or dog=barks.wav",
    "--known": "NAME=FILE, as in song=song.mp3",
    "--group": "NAME=NUMBERS, as in bass=1,3-5",
}


def parse_request(options: dict[str, Any]) -> Request:
    """Of the command that is running: `separate`, `denoise` or `debleed`."""
    command = cast(Command, click.get_current_context().command)
    settings, output = parse_settings(options), parse_output(options)
    finder = SoundFinder(settings.track)
    known = _sources("--known", options.get("known", ()), finder)
    labels, score = [], None
    if options.get("guide"):
        from ..io.formats.labels import read_labels

        labels = read_labels(options["guide"])
    if options.get("score"):
        from ..io.formats.midi import read_score

        score = read_score(options["score"])
    if command.name == "debleed":
        task, sources = DEBLEED, tuple[Source, ...]()
    elif command.name == "denoise":
        task, sources = denoising_task([finder.noise(text) for text in dict.fromkeys(options["noise"])], labels)
    else:
        examples = _sources("--example", options["example"], finder)
        sources = (*map(finder.stored, options["dictionaries"]), *examples)
        task = separation_task(settings, is_named=bool(sources or labels), has_score=bool(score), has_known=bool(known))

    request = Request(
        task,
        settings,
        sources,
        tuple(labels),
        output,
        command=(str(command.name), *command.shaping_words(options)),
        files=(*finder.files, *filter(None, [options.get("guide"), options.get("score")])),
        digest=digest_of(finder.files),  # the labels are in the request itself, and may have come through a pipe
        score=score,
        known=known,
    )
    if output.one_file and len(request.wanted) > 1:
        remedy = f"choose it with --only, as in --only {request.stems[0]}, or give -o a folder"
        raise UsageError(f"-o {options['output']}", "this takes one stem", remedy)
    return request


def parse_settings(options: dict[str, Any]) -> Settings:
    given = {field.name: options[field.name] for field in fields(Settings) if options.get(field.name) is not None}
    given["during"] = as_during(one for text in options.get("during", ()) for one in time_ranges(text, "--during"))
    return Settings(**given, groups=tuple(map(_group, options.get("group", ()))), rest=not options.get("no_rest"))


def digest_of(files: list[Path]) -> str:
    return hashlib.sha256("".join(map(file_digest, files)).encode()).hexdigest()


def _sources(option: str, texts: tuple[str, ...], finder: SoundFinder) -> tuple[Source, ...]:
    """A name that is repeated gathers its sounds."""
    found: dict[str, tuple[str, list[Sound]]] = {}
    for text in texts:
        name, sound = _named(option, text)
        found.setdefault(name_key(name), (name, []))[1].extend(finder.sounds(sound))
    return tuple(Source(name, examples=tuple(sounds)) for name, sounds in found.values())


def _group(text: str) -> tuple[str, tuple[int, ...]]:
    name, listed = _named("--group", text)
    numbers: list[int] = []
    for part in listed.split(","):
        if not (match := NUMBERS.fullmatch(part)) or int(match[1]) > int(match[2] or match[1]):
            cause = f"'{part}' is not a component or a rising range"
            raise UsageError(f"--group {text}", cause, f"write {FORMS['--group']}")
        numbers += range(int(match[1]), int(match[2] or match[1]) + 1)[: MAX_STEMS + 1]
    return name, tuple(sorted(set(numbers)))


def _named(option: str, text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not (equals and name.strip() and value):
        raise UsageError(f"{option} {text}", "a name or a value is missing", f"write {FORMS[option]}")
    return name.strip(), value
