"""Work is cut into tiles, but a tile cannot be shorter than its overlaps. That sets a limit."""

from ..dsp.grid import Grid
from ..errors import UsageError
from ..native.fourier import ROWS
from ..settings import MAX_TILE_BYTES
from .recordings import Recording

FFT_COPIES = 3  # of the frames that a transform takes together
MASK_COPIES = 4


def fewest_frames(grid: Grid, context: int) -> int:
    """The own frames of the shortest tile. With fewer, nearly all the work would go into its margins."""
    return max(2 * grid.transform.reach, context // 4)


def require_memory(recording: Recording, grid: Grid, stems: int = 0, context: int = 0) -> None:
    """Refuse a run whose shortest tile is too large. `context` is the model's, in frames on each side."""
    transform, channels = grid.transform, recording.info.channels
    own = fewest_frames(grid, context)
    held = own + 2 * (transform.reach + context)
    spectra = (held * channels + FFT_COPIES * max(ROWS, channels)) * transform.window
    samples = 2 * (held + own * stems) * channels * transform.hop
    masks = MASK_COPIES * held * stems * grid.bands
    if (size := 4 * (spectra + samples + masks)) > MAX_TILE_BYTES:
        cause = (
            f"{channels} channel{'s' * (channels > 1)} at {grid.rate} Hz would need {size / 1e9:.1f} GB of memory with"
            f" a window of {grid.analysis.window_ms:g} ms, and the limit is {MAX_TILE_BYTES / 1e9:g} GB"
        )
        raise UsageError(recording.name, cause, "use a shorter --window, a longer --hop, or fewer stems or channels")
