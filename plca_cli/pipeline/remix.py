"""The input with some of its stems turned up or down."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from ..errors import UsageError
from ..names import stem_number


@dataclass(frozen=True)
class Remix:
    gains: tuple[tuple[int, float | None], ...]  # by stem's number: in dB, or None for off

    @classmethod
    def of(cls, gains: Sequence[tuple[str, float | None]], stems: list[str]) -> Self:
        by_number: dict[int, float | None] = {}
        for name, gain in gains:
            if (number := stem_number("--gain", name, stems)) in by_number:
                raise UsageError(f"--gain {name}", "this stem has two gains", "give it one")
            by_number[number] = None if gain is None else float(gain)
        return cls(tuple(sorted(by_number.items())))

    def named(self, stems: list[str]) -> dict[str, float | str]:
        return {stems[number]: "off" if gain is None else gain for number, gain in self.gains}

    def mixed(self, heard: np.ndarray, stem: Callable[[int], np.ndarray]) -> np.ndarray:
        """x + Σ (g − 1) s: only the stems that change are made, and where they are zero it is the input itself."""
        for number, gain in self.gains:
            if gain != 0:
                heard = heard - np.float32(1 if gain is None else 1 - 10 ** (gain / 20)) * stem(number)
        return heard


Wanted = int | Remix  # what audio can be asked for: a stem, by its number, or a remix
