"""Estimated stems, measured against true ones."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..analysis.pairing import best_pairs, match_names, unmatched
from ..errors import PlcaError, UsageError, warn
from ..io.audio.reader import AUDIO_SUFFIXES, AudioFile
from ..io.disk import reading
from ..names import name_key
from ..settings import Settings
from .recordings import ArrayRecording, Recording
from .side_by_side import SideBySide

MAX_JOINT_REFERENCES = 64  # SIR and SAR project on all references at once
ANY_RATE = 48_000  # for arrays, whose metrics do not depend on it

FilePath = str | os.PathLike[str]
Stems = FilePath | Mapping[str, np.ndarray] | Sequence[np.ndarray]


@dataclass(frozen=True)
class Metrics:
    """One reference's results in dB; None where there is no estimate, no mix, silence, or too many references."""

    reference: str
    estimate: str | None = None
    si_sdr: float | None = None
    si_sdr_improvement: float | None = None
    sdr: float | None = None
    sir: float | None = None
    sar: float | None = None


def evaluate(
    estimates: Stems, references: Stems, mix: FilePath | np.ndarray | None = None, *, track: int | None = None
) -> list[Metrics]:
    """The metrics of each reference, against the estimate of the same name, or else the one that fits it best.

    Stems are a folder, arrays by name, or a list of arrays. Arrays are (samples,) or (samples, channels).
    `track` chooses among the audio tracks of a `mix` that is a file.

    >>> flute, rest = evaluate(separate(audio, 44100, 2), {"flute": flute, "rest": audio - flute}, mix=audio)
    >>> flute.estimate, flute.si_sdr_improvement
    """
    mix_path = Path(mix) if isinstance(mix, str | os.PathLike) else None
    if track is not None and not mix_path:
        raise UsageError("--track", "it chooses a track of the mixture's file", "give that as --mix, or leave it out")
    mixes: list[Recording] = [AudioFile(mix_path, track=Settings(track=track).track)] if mix_path else []
    if mix is not None and not mix_path:
        mixes = [ArrayRecording(np.asarray(mix), ANY_RATE, "mix")]
    estimated, true = _stems(estimates, "estimate", mix_path), _stems(references, "reference", mix_path)
    ours, theirs = list(estimated.values()), list(true.values())
    reader = SideBySide([*theirs, *ours, *mixes])
    matches = match_names(list(map(name_key, estimated)), list(map(name_key, true)))

    if len(theirs) <= MAX_JOINT_REFERENCES:
        ratios = _jointly(reader, ours, theirs, mixes, matches)
    else:
        warn([f"SIR and SAR are left out: they take at most {MAX_JOINT_REFERENCES} references"])
        ratios = _pair_by_pair(reader, ours, theirs, mixes, matches)
    rows, names = [Metrics(name) for name in true], list(estimated)
    for reference, estimate, decibels in ratios:
        numbers = (None if np.isnan(ratio) else float(ratio) for ratio in decibels)
        rows[reference] = Metrics(rows[reference].reference, names[estimate], *numbers)
    warn(line for stem in (*ours, *mixes, *theirs) for line in stem.warnings)
    return rows


def _stems(given: Stems, kind: str, mix: Path | None) -> dict[str, Recording]:
    if isinstance(given, str | os.PathLike):
        return _files(Path(given), mix)
    if not isinstance(given, Mapping | Sequence) or not given:
        raise UsageError(f"{kind}s", "these are not stems", "pass a folder, arrays by name, or a list of arrays")
    arrays = given if isinstance(given, Mapping) else {f"{kind}-{n}": audio for n, audio in enumerate(given, 1)}
    return {str(name): ArrayRecording(np.asarray(audio), ANY_RATE, str(name)) for name, audio in arrays.items()}


def _files(folder: Path, mix: Path | None) -> dict[str, Recording]:
    """The audio files directly in `folder`, less the mix, in order of name."""
    paths: dict[str, Path] = {}
    with reading(folder):
        if folder.is_file():
            raise PlcaError(folder, "it is a file, not a folder", "name the folder that holds the stems")
        for path in sorted(folder.iterdir(), key=lambda path: (name_key(path.stem), path.name)):
            is_audio = path.suffix.lower() in AUDIO_SUFFIXES and not path.name.startswith(".") and not path.is_dir()
            if not is_audio or (mix and os.path.realpath(path) == os.path.realpath(mix)):
                continue
            if (first := paths.setdefault(name_key(path.stem), path)) != path:
                raise PlcaError(path, f"it names the same stem as {first.name}", "move one of them away")
    if not paths:
        raise PlcaError(folder, "it holds no stems", "name the folder that has the audio files directly in it")
    return {path.stem: AudioFile(path) for path in paths.values()}


def _jointly(
    reader: SideBySide, ours: list[Recording], theirs: list[Recording], mixes: list[Recording], matches: dict[int, int]
) -> Iterator[tuple[int, int, list[float]]]:
    """Each pair's reference, estimate and ratios, in the order of `Metrics`, from one reading of everything."""
    comparison = reader.comparison([*ours, *mixes], theirs)  # the mix is one more estimate, the last
    si_sdr = comparison.si_sdr()
    tables = si_sdr, si_sdr - (si_sdr[-1] if mixes else np.nan), *comparison.bss_eval()
    spare_estimates, spare_references = unmatched(len(ours), len(theirs), matches)
    silent = comparison.silent_references[spare_references]
    rest = best_pairs(si_sdr[np.ix_(spare_estimates, spare_references)], silent)
    for reference, estimate in (matches | {spare_references[r]: spare_estimates[e] for e, r in rest}).items():
        yield reference, estimate, [table[estimate, reference] for table in tables]


def _pair_by_pair(
    reader: SideBySide, ours: list[Recording], theirs: list[Recording], mixes: list[Recording], matches: dict[int, int]
) -> Iterator[tuple[int, int, list[float]]]:
    """The same up to SDR, which needs no other reference."""
    spare_estimates, spare_references = unmatched(len(ours), len(theirs), matches)
    if spare_estimates and spare_references:
        overlaps = reader.overlaps([ours[e] for e in spare_estimates], [theirs[r] for r in spare_references])
        rest = best_pairs(overlaps.si_sdr(), overlaps.silent_references)
        matches = matches | {spare_references[r]: spare_estimates[e] for e, r in rest}
    for reference, estimate in matches.items():
        for _, _, ratios in _jointly(reader, [ours[estimate]], [theirs[reference]], mixes, {0: 0}):
            yield reference, estimate, ratios[:3]
