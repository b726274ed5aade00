"""From the options that say what to write to an `Output`, unless they contradict each other."""

import re
from pathlib import Path
from typing import Any

from ..errors import UsageError
from ..io.audio.reader import AUDIO_SUFFIXES
from ..pipeline.folders import is_folder
from ..settings import EVENT_THRESHOLD, FORMATS, LOSSY_FORMATS, Output
from .options import STANDARD_STREAM

GAIN = re.compile(r"\s*(?:off|-inf|([-+]?(?:\d+\.?\d*|\.\d+)))\s*(?:db)?\s*", re.IGNORECASE)
NEED_A_FOLDER = ("report", "events", "clips", "model", "no_audio")


def parse_output(options: dict[str, Any]) -> Output:
    _check(options)
    format = _format(options["output"], options["format"])
    return Output(
        one_file=is_one_file(options["output"]),
        format=format,
        bits=_bits(options["bits"], format),
        gains=tuple(map(_gain, options["gain"])),
        audio=not options["no_audio"],
        aligned=bool(options.get("score")),
        threshold=EVENT_THRESHOLD if options["threshold"] is None else options["threshold"],
        **{name: options[name] for name in ("only", "prefix", "report", "events", "clips", "model", "force")},
    )


def is_one_file(output: Path) -> bool:
    """A folder that exists is a folder, whatever it is called."""
    return output == STANDARD_STREAM or (_suffix(output) in FORMATS and not is_folder(output))


def _check(options: dict[str, Any]) -> None:
    output = options["output"]
    if output == STANDARD_STREAM and options["as_json"]:
        raise UsageError("-o -", "this takes one stem, so not --json", "give -o a folder")
    if is_one_file(output) and (name := next(filter(options.get, NEED_A_FOLDER), None)):
        raise UsageError(f"-o {output}", f"this takes one stem, so not --{name.replace('_', '-')}", "give -o a folder")
    if not options["events"] and (options["clips"] or options["threshold"] is not None):
        raise UsageError("--clips" if options["clips"] else "--threshold", "it applies only to events", "add --events")
    if options["no_audio"] and (name := next(filter(options.get, ("only", "gain")), None)):
        raise UsageError(f"--{name} with --no-audio", "these contradict each other", "use one of them")


def _format(output: Path, given: str | None) -> str:
    if is_one_file(output) and (implied := _suffix(output)):
        if given not in (None, implied):
            raise UsageError(f"-o {output}", f"its suffix contradicts --format {given}", "leave --format out")
        return implied
    if output.suffix.lower() in AUDIO_SUFFIXES and not is_folder(output):
        remedy = f"end the name with one of {', '.join(f'.{format}' for format in FORMATS)}"
        raise UsageError(f"-o {output}", "plca does not write this format", remedy)
    return given or FORMATS[0]


def _bits(given: str | None, format: str) -> str | None:
    if format in LOSSY_FORMATS:
        if given:
            raise UsageError(f"--bits {given}", f"{format} has no bit depth", "leave it out, or use WAV or FLAC")
        return None
    if format == "flac" and given == "float":
        raise UsageError("--bits float", "FLAC holds only integers", "use --bits 24 or 16, or WAV")
    return given or ("24" if format == "flac" else "float")


def _gain(text: str) -> tuple[str, float | None]:
    """A track's name may hold an equals sign, and a gain may not."""
    name, _, value = text.rpartition("=")
    if not (name.strip() and (match := GAIN.fullmatch(value.replace("−", "-")))):
        raise UsageError(f"--gain {text}", "this is not a stem and its gain", "write it as music=-12 or violin=off")
    return name.strip(), float(match[1]) if match[1] else None


def _suffix(path: Path) -> str:
    return path.suffix[1:].lower()
