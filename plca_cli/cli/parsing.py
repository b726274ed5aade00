"""From what was typed to a request."""

import hashlib
import re
from collections.abc import Iterator
from dataclasses import fields
from pathlib import Path
from typing import Any

from ..errors import UsageError
from ..io.audio.reader import AUDIO_SUFFIXES
from ..names import name_key
from ..pipeline.recordings import file_digest
from ..pipeline.request import Request
from ..pipeline.sounds import SoundFinder, as_during, time_ranges
from ..pipeline.sources import Sound, Source
from ..pipeline.tasks import DEBLEED, denoising_task, separation_task
from ..settings import EVENT_THRESHOLD, FORMATS, LOSSY_FORMATS, MAX_STEMS, Output, Settings

NUMBERS = re.compile(r"\s*(\d{1,9})\s*(?:-\s*(\d{1,9})\s*)?")
GAIN = re.compile(r"\s*(?:off|-inf|([-+]?(?:\d+\.?\d*|\.\d+)))\s*(?:db)?\s*", re.IGNORECASE)
STANDARD_STREAM = Path("-")
SOURCE_FORMS = {
    "--example": "NAME=SOUND, as in flute=0-4 or dog=barks.wav",
    "--known": "NAME=FILE, as in song=song.mp3",
}

# The options that shape the sound: a command that repeats them gives the same stems.
SHAPING = (
    *("k", "group", "percussive", "sources", "dictionaries", "example", "guide", "score", "known", "rest_k", "no_rest"),
    *(
        "noise",
        "max_reduction",
        "seed",
        "solver",
        "iterations",
        "window",
        "hop",
        "mask",
        "mask_power",
        "track",
        "during",
    ),
)
SHORT_FLAGS = {"k": "-k", "dictionaries": "-d"}


def parse_request(command: str, options: dict[str, Any]) -> Request:
    settings, output = parse_settings(options), _output(options)
    finder = SoundFinder(settings.track)
    known = _example_sources("--known", options.get("known", ()), finder)
    labels, score = [], None
    if options.get("guide"):
        from ..io.formats.labels import read_labels

        labels = read_labels(options["guide"])
    if options.get("score"):
        from ..pipeline import scoring

        score = scoring.read(options["score"])
    if command == "debleed":
        task, sources = DEBLEED, tuple[Source, ...]()
    elif command == "denoise":
        task, sources = denoising_task([finder.noise(text) for text in dict.fromkeys(options["noise"])], labels)
    else:
        examples = _example_sources("--example", options["example"], finder)
        sources = (*map(finder.stored, options["dictionaries"]), *examples)
        task = separation_task(settings, sources, labels, score=score, is_known=bool(known))

    request = Request(
        task,
        settings,
        sources,
        tuple(labels),
        output,
        command=(command, *_typed(options)),
        files=(*finder.files, *filter(None, [options.get("guide"), options.get("score")])),
        digest=digest_of(finder.files),  # the labels are in the request itself, and may have come through a pipe
        score=score,
        known=tuple(known),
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


def is_one_file(output: Path | None) -> bool:
    return output is not None and (output == STANDARD_STREAM or output.suffix[1:].lower() in FORMATS)


def _typed(options: dict[str, Any]) -> Iterator[str]:
    for name in SHAPING:
        given = options.get(name)
        for value in given if isinstance(given, tuple) else [given]:
            if value is not None and value is not False:
                yield from [_flag(name)] if value is True else [_flag(name), str(value)]


def _output(options: dict[str, Any]) -> Output:
    output, only, format = options["output"], options["only"], options["format"]
    if output and output.suffix.lower() in AUDIO_SUFFIXES and not is_one_file(output) and not output.is_dir():
        remedy = f"end the name with one of {', '.join(f'.{format}' for format in FORMATS)}"
        raise UsageError(f"-o {output}", "plca does not write this format", remedy)
    if is_one_file(output):
        for name in "report", "events", "clips", "model", "no_audio", *["as_json"] * (output == STANDARD_STREAM):
            if options[name]:
                raise UsageError(f"-o {output}", f"this takes one stem, so not {_flag(name)}", "give -o a folder")
        implied = output.suffix[1:].lower()
        if format and implied and format != implied:
            raise UsageError(f"-o {output}", f"its suffix contradicts --format {format}", "leave --format out")
        format = format or implied
    if options["threshold"] is not None and not options["events"]:
        raise UsageError("--threshold", "it applies only to events", "add --events")
    if options["clips"] and not options["events"]:
        raise UsageError("--clips", "it applies only to events", "add --events")
    if options["no_audio"] and (only or options["gain"]):
        raise UsageError(
            f"{'--only' if only else '--gain'} with --no-audio", "these contradict each other", "use one of them"
        )
    if format == "flac" and options["bits"] == "float":
        raise UsageError("--bits float", "FLAC holds only integers", "use --bits 24 or 16, or WAV")
    if format in LOSSY_FORMATS and options["bits"]:
        raise UsageError(f"--bits {options['bits']}", f"{format} has no bit depth", "leave it out, or use WAV or FLAC")
    return Output(
        one_file=is_one_file(output),
        only=only,
        format=format or FORMATS[0],
        bits=None if format in LOSSY_FORMATS else options["bits"] or ("24" if format == "flac" else "float"),
        gains=tuple(map(_gain, options["gain"])),
        audio=not options["no_audio"],
        aligned=bool(options.get("score")),
        threshold=EVENT_THRESHOLD if options["threshold"] is None else options["threshold"],
        **{name: options[name] for name in ("prefix", "report", "events", "clips", "model", "force")},
    )


def _example_sources(option: str, examples: tuple[str, ...], finder: SoundFinder) -> list[Source]:
    found: dict[str, tuple[str, list[Sound]]] = {}
    for text in examples:
        name, sound = _named(option, text, SOURCE_FORMS[option])
        found.setdefault(name_key(name), (name, []))[1].extend(finder.sounds(sound))
    return [Source(name, examples=tuple(sounds)) for name, sounds in found.values()]


def _group(text: str) -> tuple[str, tuple[int, ...]]:
    form = "NAME=NUMBERS, as in bass=1,3-5"
    name, listed = _named("--group", text, form)
    numbers: list[int] = []
    for part in listed.split(","):
        if not (match := NUMBERS.fullmatch(part)) or int(match[1]) > int(match[2] or match[1]):
            raise UsageError(f"--group {text}", f"'{part}' is not a component or a rising range", f"write {form}")
        numbers += range(int(match[1]), int(match[2] or match[1]) + 1)[: MAX_STEMS + 1]
    return name, tuple(sorted(set(numbers)))


def _gain(text: str) -> tuple[str, float | None]:
    """A track's name may hold an equals sign, and a gain may not."""
    name, _, value = text.rpartition("=")
    if not (name.strip() and (match := GAIN.fullmatch(value.replace("−", "-")))):
        raise UsageError(f"--gain {text}", "this is not a stem and its gain", "write it as music=-12 or violin=off")
    return name.strip(), float(match[1]) if match[1] else None


def _named(option: str, text: str, form: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not (equals and name.strip() and value):
        raise UsageError(f"{option} {text}", "a name or a value is missing", f"write {form}")
    return name.strip(), value


def _flag(name: str) -> str:
    return SHORT_FLAGS.get(name) or "--" + name.removeprefix("as_").replace("_", "-")
