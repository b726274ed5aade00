"""click's commands and options, with help that is laid out under headings."""

from collections.abc import Callable, Iterator
from itertools import groupby
from typing import Any

import click

from ..errors import UsageError

Decorator = Callable[[Any], Any]

NAMES_WIDTH = 23  # so that every section's second column starts at one place


class Option(click.Option):
    def __init__(self, names: list[str], heading: str, shapes_sound: bool, repeats: bool = False, **traits: Any):
        """One that takes a single value is an error when it is given twice, where click would take the last."""
        self.heading, self.shapes_sound, self.repeats = heading, shapes_sound, repeats
        if not traits.get("is_flag"):
            traits |= {"multiple": True, "callback": None if repeats else _single}
        super().__init__(names, **traits)

    def row(self) -> tuple[str, str]:
        names = " ".join(filter(None, [", ".join(self.opts), self.metavar]))
        return names.ljust(NAMES_WIDTH), f"{self.help}{' *' * self.repeats}"


class Command(click.Command):
    @property
    def options(self) -> list[Option]:
        return [option for option in self.params if isinstance(option, Option)]

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for heading, members in groupby(self.options, lambda option: option.heading):
            with formatter.section(heading):
                formatter.write_dl([member.row() for member in members])
        if any(option.repeats for option in self.options):
            formatter.write("\n  * May be repeated.\n")

    def shaping_words(self, values: dict[str, Any]) -> Iterator[str]:
        """The options that shape the sound, as typed: a command that repeats them gives the same stems."""
        for option in self.options:
            given = values[str(option.name)] if option.shapes_sound else None
            for value in given if isinstance(given, tuple) else [given]:
                if value is not None and value is not False:
                    yield from [option.opts[0]] if option.is_flag else [option.opts[0], str(value)]


class Group(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        """In the order given, and not by name."""
        return list(self.commands)


def option(*names: str, **traits: Any) -> Callable[..., Decorator]:
    """It waits for a `section`."""
    return lambda **place: click.option(*names, cls=Option, **place, **traits)


def section(heading: str, *options: Callable[..., Decorator], shapes_sound: bool = False) -> Decorator:
    def decorate(command: Any) -> Any:
        for add in reversed(options):
            command = add(heading=heading, shapes_sound=shapes_sound)(command)
        return command

    return decorate


def _single(ctx: click.Context, option: click.Parameter, values: tuple[Any, ...]) -> Any:
    if len(values) > 1:
        raise UsageError(max(option.opts, key=len), "it takes one value, and was given twice", "give it once")
    return values[0] if values else None
