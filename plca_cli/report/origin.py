"""What a run was asked, as far as the page must know in order to offer the next command."""

from typing import NamedTuple


class Box(NamedTuple):
    """A part of the input that was pointed at. The page starts with these, ready to be changed."""

    use: str  # example, label, noise or repair
    name: str
    start: float
    end: float
    low: float
    high: float


class Option(NamedTuple):
    """One that shapes the sound."""

    name: str
    value: str | None
    is_boxed: bool = False  # the boxes stand for it
    is_piped: bool = False  # its file cannot be read again


class Origin(NamedTuple):
    inputs: list[str]  # all that were worked on together
    options: list[Option]
    boxes: list[Box]
    cleaned: int | None  # the stem that is the input less what was removed, in a run that has one
    taken: dict[str, list[str]]  # for a box's use, the sources that it cannot add to
