"""The subcommands as the user sees them: their help and options. Each hands its work to a module of its own."""

from typing import Any

import click

from ..settings import COMPONENTS
from .help import Command, option, section
from .options import CORES, EXPERT, EXTRAS, FITTING, FORCE, INPUT, JSON, MASK, OUTPUT, PATH, QUIET, THREADS, TRACK

RANGE_HELP = "A RANGE is in seconds or H:MM:SS: 0-4, 1:02.5-1:10, 90- or 0-2,31-33."
SOUND_HELP = f"\b\nA SOUND is a file, a folder, FILE@RANGE, or a bare RANGE of the input.\n{RANGE_HELP}"
CLIP_HELP = f"\b\nA SOUND is a file, a folder or FILE@RANGE.\n{RANGE_HELP}"


@click.command(cls=Command, epilog=SOUND_HELP, no_args_is_help=True, short_help="Split recordings into stems.")
@click.argument("inputs", metavar="INPUT...", nargs=-1, required=True, type=PATH)
@section(
    "With no example",
    option("-k", type=int, metavar="N", help=f"The number of components. Default: {COMPONENTS}."),
    option("--group", repeats=True, metavar="NAME=1,3-5", help="Make one stem of these components. Needs -k."),
    option("--percussive", is_flag=True, help="Split into drums and the rest."),
    option("--sources", type=int, metavar="N", help="Group the components into N sources."),
    shapes_sound=True,
)
@section(
    "With named sources",
    option("--example", repeats=True, metavar="NAME=SOUND", help="A source, from sound in which it plays alone."),
    option("-d", "--dict", "dictionaries", repeats=True, type=PATH, metavar="DICT", help="A source from learn-dict."),
    option("--guide", type=PATH, metavar="LABELS", help="When sources sound: labels, subtitles or a table."),
    option("--score", type=PATH, metavar="FILE.mid", help="A stem for each track. It need not be aligned."),
    option("--known", repeats=True, metavar="NAME=FILE", help="The very recording that plays in the input."),
    option("--rest-k", type=int, metavar="N", help="The number of atoms for all that is not named."),
    option("--no-rest", is_flag=True, help="Nothing but the named sources sounds."),
    shapes_sound=True,
)
@INPUT
@OUTPUT
@EXTRAS
@EXPERT
@CORES
def separate(**options: Any) -> int:
    """\b
      plca separate song.wav -k 8 --report
      plca separate song.wav -k 8 --group bass=1,2 -o grouped
      plca separate song.wav --percussive
      plca separate song.wav --example flute=0-4
      plca separate talk.wav -d low.npz -d high.npz --no-rest
      plca separate trio.wav --score trio.mid --gain viola=off -o backing.mp3
      plca separate take.wav --known song=song.mp3

    Split each INPUT (a file, a folder, or - for stdin) into stems that add up to it.
    """
    from .separating import separate_inputs

    return separate_inputs(options)


@click.command(cls=Command, epilog=SOUND_HELP, no_args_is_help=True, short_help="Take noise out of recordings.")
@click.argument("inputs", metavar="INPUT...", nargs=-1, required=True, type=PATH)
@section(
    "Noise",
    option("--noise", repeats=True, metavar="SOUND|DICT|auto", help="The noise alone, as loud as in the input."),
    option("--guide", type=PATH, metavar="LABELS", help="Work only in these labels."),
    option("--max-reduction", type=float, metavar="DB", help="Turn the noise down by no more than this."),
    shapes_sound=True,
)
@INPUT
@OUTPUT
@EXTRAS
@EXPERT
@CORES
def denoise(**options: Any) -> int:
    """\b
      plca denoise interview.wav
      plca denoise interview.wav --noise 0-2 -o clean.wav
      plca denoise take.wav --noise siren.wav --during 2:00-2:06 -o fixed.wav
      plca denoise takes/ --noise fan.wav --noise dog.wav --max-reduction 15

    Split each INPUT (a file, a folder, or - for stdin) into clean.wav and noise.wav.
    With no --noise, the labels of --guide show the noise. With neither, it is auto: only speech is cleaned.
    """
    from .separating import separate_inputs

    return separate_inputs(options)


@click.command(cls=Command, epilog=RANGE_HELP, no_args_is_help=True, short_help="Leave each microphone its own source.")
@click.argument("inputs", metavar="MICROPHONE...", nargs=-1, required=True, type=PATH)
@INPUT
@OUTPUT
@EXTRAS
@section("Expert", MASK, shapes_sound=True)
@section("Cores", THREADS)
def debleed(**options: Any) -> int:
    """\b
      plca debleed host.wav guest.wav
      plca debleed recorder.wav -o clean.wav

    Split each MICROPHONE of one room into clean.wav and bleed.wav. Give 2 to 16 files, or one with a channel for each.
    The files need not start together, or share a sample rate or a clock.
    """
    from .debleeding import debleed_inputs

    return debleed_inputs(options)


@click.command(cls=Command, epilog=CLIP_HELP, no_args_is_help=True, short_help="Learn a sound from clips of it.")
@click.argument("sounds", metavar="SOUND...", nargs=-1, required=True)
@section(
    "Options",
    option("-o", "--output", type=PATH, metavar="FILE.npz", required=True, help="The dictionary to write. Required."),
    option("-k", type=int, metavar="N", help="The number of atoms. Default: to suit the clips."),
    option("--name", metavar="NAME", help="The name of its stem. Default: the file's name."),
    TRACK,
    FORCE,
    QUIET,
)
@section("Expert", *FITTING, THREADS)
def learn_dict(**options: Any) -> None:
    """\b
      plca learn-dict clips/ -o voice.npz
      plca learn-dict song.wav@0-4 take2.flac -o flute.npz

    Learn a dictionary for `separate -d` or `denoise --noise` from clips in which the sound plays alone.
    """
    from .dictionaries import learn

    learn(options)


@click.command(cls=Command, no_args_is_help=True, short_help="Show what a dictionary holds.")
@click.argument("dictionary", metavar="DICT", type=PATH)
@section("Options", option("--plot", type=PATH, metavar="FILE.png", help="Draw its atoms."), FORCE, JSON)
def inspect(**options: Any) -> None:
    """\b
      plca inspect voice.npz
      plca inspect voice.npz --plot atoms.png

    Print a dictionary's name, its settings and what it was trained on.
    """
    from .dictionaries import show

    show(**options)


@click.command(cls=Command, no_args_is_help=True, short_help="Measure stems against the true sources.")
@click.argument("estimates", metavar="ESTIMATES_FOLDER", type=PATH)
@click.argument("references", metavar="REFERENCES_FOLDER", type=PATH)
@section(
    "Options", option("--mix", type=PATH, metavar="FILE", help="The mixture, to measure the improvement."), TRACK, JSON
)
def evaluate(**options: Any) -> None:
    """\b
      plca evaluate separated/song stems/ --mix song.wav

    Match estimates to references, by name or else by best fit, and print SI-SDR and BSS Eval's SDR, SIR and SAR in dB.
    """
    from .evaluating import print_metrics

    print_metrics(**options)


COMMANDS = [separate, denoise, debleed, learn_dict, inspect, evaluate]
