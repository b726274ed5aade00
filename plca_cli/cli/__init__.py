"""The `plca` command. Nothing heavy is imported until a subcommand runs, so that `--help` is instant."""

import contextlib
import gc
import os
import sys

import click

from .. import interrupts
from ..errors import PlcaError, UsageError, printable
from ..settings import VERSION
from .commands import COMMANDS
from .help import Group

FAILED, MISUSED, INTERRUPTED = 1, 2, 130


@click.group(
    cls=Group, commands=COMMANDS, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100}
)
@click.version_option(VERSION, prog_name="plca")
def plca() -> None:
    """Pull any sound out of a recording.

    \b
      plca separate song.wav -k 8                 eight components
      plca separate song.wav --example flute=0-4  what plays alone at first
      plca denoise interview.wav                  speech without its noise
      plca debleed host.wav guest.wav             each microphone's own voice
    """


def main() -> None:
    # plca brings its own threads; BLAS's would only slow the start.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    interrupts.stop_on("SIGINT", "SIGTERM", "SIGHUP")
    for stream in sys.stdout, sys.stderr:
        with contextlib.suppress(AttributeError):  # a closed stream is None
            stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    gc.set_threshold(50_000)  # imports make many objects and no garbage
    status = _exit_status()
    gc.freeze()  # nor is there any point in collecting on the way out
    sys.exit(status)


def _exit_status() -> int:
    try:
        try:
            return plca(prog_name="plca", standalone_mode=False) or 0
        finally:
            interrupts.check()  # whatever became of its exception
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return MISUSED
    except click.UsageError as error:
        command = error.ctx.command_path if error.ctx else "plca"
        return _fail(f"{printable(error.format_message())} See '{command} --help'.", MISUSED)
    except PlcaError as error:
        return _fail(str(error), MISUSED if isinstance(error, UsageError) else FAILED)
    except OSError as error:  # every other file names itself
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # or Python would try the write again as it exits
        return _fail(f"{error.filename or 'stdout'}: {error.strerror}; check the path and the free space", FAILED)
    except MemoryError:
        return _fail("out of memory; close other programs, or lower -k or -j", FAILED)
    except (click.Abort, KeyboardInterrupt):
        return INTERRUPTED


def _fail(message: str, status: int) -> int:
    click.echo(f"plca: {message}", err=True)
    return status
