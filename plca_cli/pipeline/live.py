"""Pass 2 on a pipe: short tiles while it waits for input, and as long as a file's when input waits for it.

Long tiles are whole numbers of short ones, and a model that streams gives a frame the same bytes in any tile. So the
result does not depend on how the audio arrives.
"""

import math
import threading
from collections.abc import Iterator, Sequence
from queue import Queue

import numpy as np

from ..analysis.piece import Piece
from ..dsp.stft import Tile
from ..io.audio.reader import STREAM_BLOCK_SECONDS
from ..models.base import Estimate, Separator
from ..native.threads import available, ordered_map
from .recordings import Recording
from .remix import Wanted
from .render import piece_of, tiling


def render_live(recording: Recording, separator: Separator, wanted: Sequence[Wanted]) -> Iterator[Piece]:
    """No piece is held back while the input pauses."""
    grid, (frames, margin, threads) = separator.grid, tiling(recording, separator)
    seconds_ahead = (min(threads, available()) + 2) * frames * grid.frame_seconds
    arrivals = Arrivals(recording.blocks(), math.ceil(seconds_ahead / STREAM_BLOCK_SECONDS))
    tiles, advance = (
        grid.transform.tiles(arrivals.blocks(), grid.live_frames, margin),
        grid.live_frames * grid.transform.hop,
    )

    def waiting(first: Tile) -> Iterator[Tile]:
        """That tile, and those that can be had without a pause."""
        run = [first]
        while arrivals.hold(advance) and (tile := next(tiles, None)):
            if (len(run) + 1) * grid.live_frames > frames:
                yield _joined(run)
                run = []
            run.append(tile)
        yield _joined(run)

    def estimated(tile: Tile) -> tuple[Tile, np.ndarray, Estimate]:
        spectrum = grid.transform.forward(tile)
        return tile, spectrum, separator.estimate(spectrum, tile.first - margin)

    for first in tiles:
        for tile, spectrum, estimate in ordered_map(estimated, waiting(first), most=threads):
            filtered = separator.filter(spectrum, estimate.masks)  # in order, since it may learn as it goes
            yield piece_of(separator, wanted, tile, spectrum, (estimate, filtered))


def _joined(tiles: list[Tile]) -> Tile:
    samples = np.concatenate([*(tile.samples[: tile.length] for tile in tiles[:-1]), tiles[-1].samples])
    return tiles[0]._replace(length=sum(tile.length for tile in tiles), samples=samples)


class Arrivals:
    """Reads up to `most` blocks ahead, since a pipe itself holds only a fraction of a second."""

    def __init__(self, blocks: Iterator[np.ndarray], most: int) -> None:
        self._queue: Queue[np.ndarray | BaseException | None] = Queue(most)
        self._arrived, self._taken = 0.0, 0
        threading.Thread(target=self._read, args=[blocks], daemon=True).start()  # nothing can wake it from a read

    def hold(self, samples: int) -> bool:
        """Whether this many more, or the end, have come."""
        return self._arrived - self._taken >= samples

    def blocks(self) -> Iterator[np.ndarray]:
        while (block := self._queue.get()) is not None:
            if isinstance(block, BaseException):
                raise block
            self._taken += len(block)
            yield block

    def _read(self, blocks: Iterator[np.ndarray]) -> None:
        try:
            for block in blocks:
                self._queue.put(block)
                self._arrived += len(block)
        except BaseException as failure:
            self._queue.put(failure)
        else:
            self._queue.put(None)
            self._arrived = math.inf
