"""Dictionaries as files: a versioned .npz of plain arrays and one JSON text, with no pickle."""

import json
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import numpy as np

from ...analysis.events.calls import LONGEST_SECONDS, MOST_CALLS, Example
from ...dsp.grid import Grid
from ...errors import PlcaError, UsageError
from ...models.named.dictionary import LearnedSound, learn_atoms
from ...models.named.stretches import unordered_stretches
from ...names import check_name
from ...native import threads
from ...settings import MAX_ATOMS, MAX_DICTIONARY_BYTES, MAX_RATE, MIN_RATE, VERSION, Analysis, Settings
from ..disk import reading
from ..results.output import result_file

FORMAT, FORMAT_VERSION = "plca-dictionary", 2
ARRAYS = {"band_hz": np.float64, "atoms": np.float32, "examples": np.float32}
MAX_FRAMES = 20_000  # well over the largest sample
RELEARN = "make one with plca learn-dict"


@dataclass(frozen=True, eq=False)
class Dictionary(LearnedSound):
    """A learned sound with a name, ready to store. Its examples are `unordered_stretches`."""

    name: str = ""
    training: dict[str, Any] = field(default_factory=dict)  # clips, seconds, rates, seed and a fingerprint

    @classmethod
    def of(cls, magnitudes: np.ndarray, grid: Grid, level: float | None, settings: Settings, **facts: Any) -> Self:
        """From frames in order. Only the lengths of calls are taken from those: atoms would bridge the gaps."""
        calls = Example.of_magnitudes(magnitudes, grid).calls()
        call_seconds = tuple(sorted(round(call.seconds, 3) for call in calls))
        examples = unordered_stretches(magnitudes, grid.analysis)
        atoms = learn_atoms(examples, grid.widths, settings)
        return cls(grid.analysis, grid.rate, grid.hz, atoms, examples, level, call_seconds, **facts)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        path = Path(path)
        with reading(path), path.open("rb") as file:
            try:
                with np.load(file, allow_pickle=False) as archive:
                    about = _about(path, archive)
                    dictionary = cls._unpacked(archive, about)
            except Exception as error:  # NumPy, zipfile and json raise whatever their parsers run into
                if isinstance(error, PlcaError) and not isinstance(error, UsageError):
                    raise
                raise PlcaError(path, "it is not a plca dictionary, or it is damaged", RELEARN) from error
        try:
            check_name(dictionary.name)
        except UsageError as error:
            raise PlcaError(path, f"it is called {error.args[0]}, and {error.args[1]}", RELEARN) from None
        return dictionary._from_format_1() if about["format_version"] == 1 else dictionary

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the file whole or not at all, replacing any that is there."""
        with result_file(Path(path), force=True) as draft:
            self.write(draft)

    def write(self, path: Path) -> None:
        about = {"format": FORMAT, "format_version": FORMAT_VERSION, "written_by": VERSION, **self.about()}
        about["name"] = self.name or default_name(path)
        check_name(about["name"])
        arrays: dict[str, Any] = {key: getattr(self, key).astype(kind) for key, kind in ARRAYS.items()}
        with path.open("wb") as file:
            np.savez(file, about=json.dumps(about), **arrays)

    def about(self) -> dict[str, Any]:
        """All that is not an array."""
        facts = {"name": self.name, "rate": self.rate, **self.analysis._asdict(), "level": self.level}
        return facts | {"call_seconds": self.call_seconds, "training": self.training}

    @classmethod
    def _unpacked(cls, archive: Any, about: dict[str, Any]) -> Self:
        arrays = {key: archive[key].astype(kind, casting="same_kind") for key, kind in ARRAYS.items()}
        if about["format_version"] == 1:  # its atoms span several frames
            arrays["atoms"] = arrays["atoms"].max(1)
            about = about | {"level": None, "call_seconds": ()}
        dictionary = cls(
            Analysis(float(about["window_ms"]), float(about["hop_ms"]), int(about["resolution"])),
            int(about["rate"]),
            **arrays,
            level=None if about["level"] is None else float(about["level"]),
            call_seconds=tuple(map(float, about["call_seconds"])),
            name=str(about["name"]),
            training=dict(about["training"]),
        )
        dictionary._check()
        return dictionary

    def _from_format_1(self) -> Self:
        """Its examples are in order, so it is learned again from them, with as many atoms."""
        grid, settings = Grid(self.analysis, self.rate), Settings(k=len(self.atoms))
        training = {key: fact for key, fact in self.training.items() if key != "fingerprint"}  # so never up to date
        with threads.limited(None):
            return self.of(self.magnitudes(grid.hz), grid, None, settings, name=self.name, training=training)

    def _check(self) -> None:
        """The kernels trust shapes, so nothing of the wrong shape or range may get past here."""
        Settings(window=self.analysis.window_ms, hop=self.analysis.hop_ms).analysis(self.analysis)
        (k, bands), (examples, example_bands) = self.atoms.shape, self.examples.shape
        calls = self.call_seconds or ()
        sound = (
            1 <= k <= MAX_ATOMS
            and self.band_hz.shape == (bands,) == (example_bands,)
            and bands >= 2
            and examples <= MAX_FRAMES
            and self.examples.any()
            and MIN_RATE <= self.rate <= MAX_RATE
            and 0 <= self.analysis.resolution <= 1000
            and (self.level is None or 0 < self.level < 1e30)
            and all(((getattr(self, key) >= 0) & (getattr(self, key) < 1e12)).all() for key in ARRAYS)
            and len(calls) <= MOST_CALLS
            and all(0 < seconds <= 2 * LONGEST_SECONDS for seconds in calls)
            and Grid(self.analysis, self.rate).bands <= 2 * bands  # or its examples would swell when they are used
            and np.diff(self.band_hz).min() > 0
        )
        if not sound:
            raise ValueError("arrays or settings out of range")


def default_name(path: Path) -> str:
    return path.stem if path.suffix.lower() == ".npz" else path.name


def _about(path: Path, archive: Any) -> dict[str, Any]:
    if (size := sum(member.file_size for member in archive.zip.infolist())) > MAX_DICTIONARY_BYTES:
        cause = f"it unpacks to {size / 1e6:,.0f} MB, and the limit is {MAX_DICTIONARY_BYTES / 1e6:,.0f} MB"
        raise PlcaError(path, cause, RELEARN)
    about = json.loads(archive["about"].item())
    if about["format"] != FORMAT:
        raise ValueError(about["format"])
    if about["format_version"] > FORMAT_VERSION:
        cause = f"a newer plca wrote it, in format {about['format_version']}, and this one reads {FORMAT_VERSION}"
        raise PlcaError(path, cause, "upgrade plca")
    return dict(about)
