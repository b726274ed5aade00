"""Listening to the room tone round the spans of a repair."""

import numpy as np

from ..dsp.grid import Grid
from ..models.base import Separator
from ..models.repair.room_tone import RoomTone, is_bursts, noise_in, powers, tone_in
from ..models.repair.spans import Spans
from .excerpt import Excerpt
from .recordings import Recording
from .render import render
from .sampling import measured_runs

MOST_SITES = 12  # spans that are listened round
SITE_SECONDS, SITE_FRAMES = 4, 256  # how far, on each side of each end
FEWEST_FRAMES = 8
GLIMPSES, GLIMPSE_FRAMES = 4, 256


def room_tone(recording: Recording, grid: Grid, spans: Spans) -> RoomTone | None:
    """None if the spans leave too little of the recording to hear it in."""
    hop, window, reach = grid.transform.hop, grid.transform.window, _reach(grid)
    sites = _spread(list(spans), MOST_SITES)
    parts = Spans((end, end + 1) for site in sites for end in site).widened(reach, hop)
    if not (runs := list(measured_runs(Excerpt(recording, parts), grid, powers))):
        return None
    heard = np.concatenate(runs)
    samples = parts.unpacked(np.arange(len(heard)) * hop)
    is_outside = ~spans.near(samples, window // 2)
    frames, tones = [], []
    for start, stop in sites:
        is_near = np.minimum(abs(samples - start), abs(samples - stop)) <= reach
        if np.count_nonzero(is_near & is_outside) >= FEWEST_FRAMES:
            frames += [start / hop, stop / hop]
            tones += [tone_in(heard[is_near], is_outside[is_near])] * 2
    return RoomTone(grid, np.array(frames), np.array(tones)) if tones else None


def noisy_bands(
    tone: RoomTone, model: Separator, kept: int, recording: Recording, spans: Spans, length: int
) -> np.ndarray:
    """Those in which the room tone is itself what the model removes, by glimpses of a recording of this length."""
    whole, transform = Spans([(0, length)]), model.grid.transform
    beside = spans.widened(_reach(model.grid)) & ~spans.widened(transform.window // 2)
    within = _removed(model, kept, recording, spans & whole)
    is_steady = len(within) and not is_bursts(tone.mean(), within)
    if is_steady and len(around := _removed(model, kept, recording, beside & whole)):
        return noise_in(tone.mean(), within, around)
    return np.zeros(model.grid.bands, bool)


def _removed(model: Separator, kept: int, recording: Recording, spans: Spans) -> np.ndarray:
    """Powers, of some of the spans' frames by bands."""
    hop, removed = model.grid.transform.hop, [np.empty((0, model.grid.bands), np.float32)]
    size = GLIMPSE_FRAMES * hop
    for start, stop in _spread([(at, min(at + size, b)) for a, b in spans for at in range(a, b, size)], GLIMPSES):
        first, glimpse = max(0, start // hop - model.context), Spans([(start, stop)])
        padded = Spans([(first * hop, stop + model.context * hop)])
        for piece in render(Excerpt(recording, padded), model, [], first=first):
            inside = glimpse.near((piece.first + np.arange(len(piece.energies))) * hop, hop)
            removed.append((np.square(1 - piece.masks[kept]) * piece.energies.mean(1))[inside])
    return np.concatenate(removed)


def _reach(grid: Grid) -> int:
    return min(grid.frames_in(SITE_SECONDS), SITE_FRAMES) * grid.transform.hop


def _spread(items: list, most: int) -> list:
    return [items[i] for i in np.unique(np.linspace(0, len(items) - 1, min(most, len(items))).round()).astype(int)]
