"""What the grouping network is told of each piece and of each pair. `training/grouping.py` calls the same code."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...dsp.grid import Grid
from ...dsp.smoothing import running_mean, running_median
from .pieces import TINY, Pieces

LAG_SECONDS = 0.05, 0.1, 0.2, 0.4
NOTE_SECONDS = 0.75
PARTIAL_BANDS = 5, 9  # a median over so many bands removes a partial
LEADERS = 96  # the heaviest pieces, to which all are compared


class Traits(NamedTuple):
    """The pieces run from the heaviest down, so the leaders come first."""

    own: np.ndarray  # pieces by traits
    relations: np.ndarray  # kinds by pieces by leaders
    log_energies: np.ndarray  # as shares of the whole


def measure(grid: Grid, spectrum: np.ndarray) -> np.ndarray:
    """What a blind fit keeps of each frame: magnitude and, in stereo, how wide and how far left each band is."""
    magnitudes = grid.magnitudes(spectrum)
    if spectrum.shape[1] == 1:
        return magnitudes[:, None]
    left, right, together, _ = grid.covariances(spectrum).swapaxes(0, 1)
    total = left + right + np.finfo(np.float32).tiny
    return np.stack([magnitudes, np.sqrt(np.maximum(0.5 - together / total, 0)), left / total], 1)


def describe(pieces: Pieces) -> Traits:
    shares, order = pieces.quanta / pieces.quanta.sum(), pieces.order
    where, leading = pieces.place, order[:LEADERS]
    own = np.column_stack([*_weight(pieces, shares), *_shape(pieces), *_rhythm(pieces), *_texture(pieces), *where])
    apart = (np.tanh(8 * np.abs(cue[:, None] - cue[leading])) for cue in (where.width, where.pan))
    relations = np.array([*_relations(pieces, leading), *apart], np.float32)
    return Traits(own[order].astype(np.float32), relations[:, order], np.log(pieces.energies[order]))


def _log(shares: np.ndarray) -> np.ndarray:
    return np.log(shares + np.float32(1e-3)).ravel()


def _weight(pieces: Pieces, shares: np.ndarray) -> Iterator[np.ndarray]:
    """Its register, its share of the whole, of its register and of its atom, and where the rest of that atom lies."""
    table = shares.reshape(pieces.atoms, -1)
    within = table / table.sum(1, keepdims=True)
    yield np.tile(np.eye(table.shape[1]), (pieces.atoms, 1))
    yield np.repeat(np.sqrt(within), table.shape[1], 0)
    yield from map(_log, (table * table.size, table / table.mean(0), within, np.tile(table.sum(0), pieces.atoms)))
    yield _log(pieces.energies * table.size)


def _shape(pieces: Pieces) -> Iterator[np.ndarray]:
    """Of its spectrum: the middle, how it swells, how far it keeps its shape, and how much is not partials."""
    spectra, widths = pieces.spectra, pieces.grid.widths
    profiles, registers = spectra.sum(1), pieces.registers.T
    by_frame, totals = spectra @ registers + TINY, profiles @ registers + TINY
    heights = np.log(pieces.grid.hz + 20, dtype=np.float32)[:, None]
    offsets = heights - (heights * registers).sum(0) / (registers.sum(0) + TINY)
    yield (profiles @ (offsets * registers) / totals).ravel()
    for frame in np.linspace(0, spectra.shape[1] - 1, 4).round().astype(int):
        yield np.sqrt(by_frame[:, frame] / by_frame.sum(1)).ravel()
    yield (np.sqrt(spectra * profiles[:, None]).sum(1) @ registers / np.sqrt(by_frame * totals[:, None]).sum(1)).ravel()
    for width in PARTIAL_BANDS:
        yield (np.minimum(_floors(profiles / widths, width) * widths, profiles) @ registers / totals).ravel()
    yield (np.square(np.sqrt(profiles) @ registers) / (totals * registers.sum(0) + TINY)).ravel()


def _rhythm(pieces: Pieces) -> Iterator[np.ndarray]:
    """Of its timeline: how much outlasts each lag, how evenly it is present, and whether it rises or falls faster."""
    timelines, frames = pieces.timelines, pieces.sample.frame_of_row
    for lag in map(pieces.grid.frames_in, LAG_SECONDS):
        rows = pieces.rows[pieces.rows < len(frames) - lag]
        rows = rows[frames[rows + lag] - frames[rows] == lag]
        now, later = timelines[rows], timelines[rows + lag]
        yield 2 * np.minimum(now, later).sum(0) / (now.sum(0) + later.sum(0) + TINY)
    now = timelines[pieces.rows] / pieces.quanta
    yield _log(np.sqrt(now / len(now)).sum(0))
    yield _log(1 / (len(now) * np.square(now).sum(0) + 1))
    steps = now - timelines[np.maximum(pieces.rows - 1, 0)] / pieces.quanta
    yield (steps * np.abs(steps)).sum(0) / (np.square(steps).sum(0) + TINY)


def _texture(pieces: Pieces) -> Iterator[np.ndarray]:
    """How the recording, where the piece is, compares with what lies before, after and beside that."""
    grid, rows = pieces.grid, pieces.rows
    levels = pieces.frames.features[: len(pieces.sample.measures)] / grid.widths + TINY
    here, lags = levels[rows], [sign * grid.frames_in(seconds) for seconds in LAG_SECONDS for sign in (-1, 1)]
    near = [levels.take(rows + lag, 0, mode="clip") for lag in lags]
    broad, lasting = _floors(here, PARTIAL_BANDS[0]), np.mean(near, 0)
    for other in (*near, broad, here.mean(0)):
        yield pieces.sums(here / (here + other)) / pieces.quanta
    yield pieces.sums(broad**2 / (broad**2 + lasting**2)) / pieces.quanta


def _relations(pieces: Pieces, leaders: np.ndarray) -> Iterator[np.ndarray]:
    """Whether they share an atom, lie in near registers, sound, start and rest together, and have the same partials."""
    atom, register = np.divmod(np.arange(len(pieces.quanta)), len(pieces.registers))
    yield atom[:, None] == atom[leaders]
    yield 0.5 ** np.abs(register[:, None] - register[leaders])
    roots, rows = np.sqrt(pieces.timelines / pieces.quanta), pieces.rows
    rises = np.maximum(roots[rows] - roots[np.maximum(rows - 1, 0)], 0)
    note = pieces.grid.frames_in(NOTE_SECONDS)
    for series in roots[rows], rises, np.add.reduceat(roots, np.arange(0, len(roots), note)):
        yield _correlations(series, leaders)
    profiles = np.sqrt(pieces.spectra.sum(1) / pieces.grid.widths)
    partials = (profiles.T - running_mean(profiles.T, PARTIAL_BANDS[1])) * np.sqrt(pieces.grid.widths)[:, None]
    yield _correlations(partials, atom[leaders])[atom]


def _floors(rows: np.ndarray, bands: int) -> np.ndarray:
    return running_median(rows.T, bands).T


def _correlations(columns: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    columns = columns - columns.mean(0)
    columns /= np.linalg.norm(columns, axis=0) + TINY
    return columns.T @ columns[:, chosen]
