"""The sounds that the user points at."""

import math
from collections import Counter
from dataclasses import dataclass
from typing import Any

from ..errors import UsageError
from ..names import check_source_name, name_key
from .recordings import Recording, Stretch


@dataclass(frozen=True)
class Sound:
    """A recording, or from `start` to `end` seconds of it. With no recording, it lies in whatever is separated."""

    recording: Recording | None = None
    start: float = 0
    end: float = math.inf

    def within(self, mixture: Recording | None) -> Recording:
        whole = self.recording or mixture
        if whole is None:
            raise UsageError(f"{self.start:g}-{self.end:g}", "a bare range has no file here", "write it as FILE@RANGE")
        return Stretch.between(whole, self.start, self.end)


@dataclass(frozen=True)
class Source:
    """One with neither a dictionary nor examples is learned from the input: where labels say, or beside speech."""

    name: str
    learned: Any = None  # a stored dictionary, or what the task has made of the examples
    examples: tuple[Sound, ...] = ()
    clips: tuple[tuple[Any, int], ...] | None = None  # the examples' samples and rates, once events have needed them

    @property
    def is_from_mixture(self) -> bool:
        return any(sound.recording is None for sound in self.examples)


AUTO_NOISE = Source("auto")


def check_source_names(names: list[str]) -> None:
    """Each is to be the name of a stem."""
    uses = Counter(map(name_key, names))
    for name in names:
        check_source_name(name)
        if uses[name_key(name)] > 1:
            remedy = "give one another name; a dictionary keeps the one it was learned with (learn-dict --name)"
            raise UsageError(name, "two sources or groups have this name", remedy)
