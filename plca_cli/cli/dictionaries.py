"""`plca learn-dict` and `plca inspect`."""

import contextlib
import hashlib
import json
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from ..errors import PlcaError, UsageError, warn
from ..io.formats.dictionary import Dictionary, default_name
from ..io.results.output import result_file
from ..names import check_source_name
from ..native import threads
from ..pipeline import learning
from ..pipeline.progress import Watched
from ..pipeline.sounds import SoundFinder
from ..settings import DICTIONARY_ANALYSIS, VERSION
from .console import print_table, progress_bar, say, show_log
from .options import STANDARD_STREAM
from .parsing import digest_of, parse_settings


def learn(options: dict[str, Any]) -> None:
    show_log(options["quiet"])
    settings, output = parse_settings(options), options["output"]
    if output == STANDARD_STREAM:
        raise UsageError("-o -", "a dictionary cannot go to stdout", "name a file, as in -o voice.npz")
    name = default_name(output) if options["name"] is None else options["name"]
    check_source_name(name)
    analysis = settings.analysis(DICTIONARY_ANALYSIS)
    finder = SoundFinder(settings.track, needs_track=True)
    sounds = [sound for text in options["sounds"] for sound in finder.sounds(text)]
    clips = [sound.within(None) for sound in sounds]

    facts = VERSION, name, settings, digest_of(finder.files), [(sound.start, sound.end) for sound in sounds]
    fingerprint = hashlib.sha256(ascii(facts).encode()).hexdigest()
    with contextlib.suppress(PlcaError):
        if not options["force"] and Dictionary.load(output).training.get("fingerprint") == fingerprint:
            return None if options["quiet"] else say(f"{output} is up to date")

    with result_file(output, force=options["force"], inputs=finder.files) as draft:
        with threads.limited(options["threads"]), progress_bar(options["quiet"]) as progress:
            watched = [Watched(clip, f"clip {n} of {len(clips)}", progress) for n, clip in enumerate(clips, 1)]
            dictionary = learning.learn(name, watched, analysis, settings)
        replace(dictionary, training=dictionary.training | {"fingerprint": fingerprint}).write(draft)
    warn(line for clip in clips for line in clip.warnings)
    if not options["quiet"]:
        print_table([*_summary(dictionary), ("file", str(output))])


def show(dictionary: Path, plot: Path | None, force: bool, as_json: bool) -> None:
    loaded = Dictionary.load(dictionary)
    if plot:
        from ..report.atoms_plot import FORMATS, plot_atoms

        if plot.suffix.lower() not in FORMATS:
            raise UsageError(f"--plot {plot}", "this is not a picture's name", f"end it with {' or '.join(FORMATS)}")
        with result_file(plot, force=force, inputs=[dictionary]) as draft:
            plot_atoms(loaded, draft)
    if as_json:
        click.echo(json.dumps(loaded.about() | dict(zip(("atoms", "bands"), loaded.atoms.shape, strict=True))))
    else:
        print_table(_summary(loaded))


def _summary(dictionary: Dictionary) -> list[tuple[str, str]]:
    (k, bands), analysis, training = dictionary.atoms.shape, dictionary.analysis, dictionary.training
    return [
        ("name", dictionary.name),
        ("atoms", f"{k}, each of {bands} bands, up to {dictionary.rate / 2:g} Hz"),
        ("analysis", f"window {analysis.window_ms:g} ms, hop {analysis.hop_ms:g} ms"),
        ("trained on", f"{training.get('seconds')} s in {training.get('clips')} clip(s), at {dictionary.rate} Hz"),
    ]
