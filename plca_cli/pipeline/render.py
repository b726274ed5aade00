"""Pass 2: the recording, a tile at a time, through the fitted model's masks."""

import functools
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from ..analysis.piece import Piece
from ..dsp.stft import Tile
from ..models.base import Estimate, Masking, Separator
from ..native.threads import ordered_map
from .memory import fewest_frames, require_memory
from .recordings import Recording, Stretch
from .remix import Remix, Wanted

TILE_BYTES, LARGEST_TILE_BYTES = 18_000_000, 40_000_000
WORKING_BYTES = 200_000_000  # for all the tiles under way, but two may each take this much
MOST_FRAMES, MARGINS = 400, 6

Filter = Callable[[int, slice], np.ndarray]


def render(
    recording: Recording, separator: Separator, wanted: Sequence[Wanted], *, first: int = 0, sparse: bool = False
) -> Iterator[Piece]:
    """`wanted` numbers the stems to make audio for.

    `first` is the number of the frame at which the recording starts, if it is a stretch of another. If `sparse`, a
    piece that the model does not work on has only its audio, and zeros for all else.
    """
    transform, (frames, margin, threads) = separator.grid.transform, tiling(recording, separator)
    tiles = (tile._replace(first=first + tile.first) for tile in transform.tiles(recording.blocks(), frames, margin))
    return ordered_map(functools.partial(_render_tile, separator, wanted, sparse), tiles, most=threads)


def tiling(recording: Recording, separator: Separator) -> tuple[int, int, int]:
    """A tile's own frames, those on each side of them, and the most threads that may each hold one."""
    transform, channels = separator.grid.transform, recording.info.channels
    margin = transform.reach + separator.context
    # Sized as if every stem were wanted, so that a stem's bytes do not depend on the others being written.
    stems = len(separator.names)
    require_memory(recording, separator.grid, stems, separator.context)
    frame_bytes = 4 * (channels * (transform.window + stems * transform.hop) + 4 * stems * separator.grid.bands)
    # Small tiles stay in the cache, but margins are worked on twice.
    frames = min(max(min(TILE_BYTES // frame_bytes, MOST_FRAMES), MARGINS * margin), LARGEST_TILE_BYTES // frame_bytes)
    frames = max(frames, fewest_frames(separator.grid, separator.context))
    tiles_at_once = WORKING_BYTES // ((2 * frames + margin) * frame_bytes)
    return frames, margin, max(2, tiles_at_once) if tiles_at_once else 1


def render_stretch(stretch: Stretch, separator: Separator, wanted: Sequence[Wanted]) -> Iterator[list[np.ndarray]]:
    """The stems' audio there, as rendering the whole would give it, at the cost of the stretch and its margins."""
    next(stretch.blocks())  # refuses one that lies past the end
    transform = separator.grid.transform
    margin = 2 * transform.reach + separator.context + 1
    first = max(0, stretch.first // transform.hop - margin)
    padded = Stretch(stretch.whole, first * transform.hop, stretch.stop and stretch.stop + margin * transform.hop)
    for piece in render(padded, separator, wanted, first=first, sparse=True):
        at = piece.first * transform.hop
        part = slice(max(0, stretch.first - at), stretch.stop and max(0, stretch.stop - at))
        yield [audio[part] for audio in piece.audio]


def _render_tile(separator: Separator, wanted: Sequence[Wanted], sparse: bool, tile: Tile) -> Piece:
    grid = separator.grid
    if sparse and not separator.worked(tile.first, frames := -(-tile.length // grid.transform.hop)).any():
        audio = [_audio(separator, tile, _no_spectrum, one) for one in wanted]
        masks = np.broadcast_to(np.float32(0), (len(separator.names), frames, grid.bands))
        return Piece(tile.first, tile.length, audio, masks, masks[0, :, None], masks[0, :, :0])
    spectrum = grid.transform.forward(tile)
    return piece_of(separator, wanted, tile, spectrum, separator.separated(spectrum, tile.first - tile.margin))


def piece_of(
    separator: Separator, wanted: Sequence[Wanted], tile: Tile, spectrum: np.ndarray, separated: tuple[Estimate, Filter]
) -> Piece:
    grid, ((masks, activations), filtered) = separator.grid, separated
    tile = grid.transform.with_lulls(tile, grid.rate) if wanted else tile
    audio = [_audio(separator, tile, filtered, one) for one in wanted]
    own = slice(tile.margin, len(spectrum) - tile.margin)
    energies, heard = grid.energies(spectrum[own]), grid.transform.own_samples(tile)
    return Piece(tile.first, tile.length, audio, masks[:, own], energies, activations[own], heard)


def _audio(separator: Separator, tile: Tile, filtered: Filter, one: Wanted) -> np.ndarray:
    if isinstance(one, Remix):
        heard = separator.grid.transform.own_samples(tile)
        return one.mixed(heard, functools.partial(_audio, separator, tile, filtered))
    spectrum = filtered[one] if isinstance(filtered, Masking) else functools.partial(filtered, one)
    return separator.samples(tile, one, spectrum)


def _no_spectrum(stem: int, frames: slice) -> np.ndarray:
    raise AssertionError("a model asked for the spectrum of frames that it does not work on")
