"""From a spectrum and a mask to samples, a few frames at a time, so that no step's result leaves the cache."""

import numpy as np

from . import Array, exported, inlined
from .fourier import TABLES, decimate, gather_rows, scatter_rows
from .lanes import scale, untangle
from .vectors import LANES, ZERO, f32


@exported(
    spectrum="float32[count, channels, _]", mask="float32[count, _]", band_of_bin="int64[_]", **TABLES,
    numbers="int64[lulls]", depths="float32[lulls, size]", heard="float32[lulls, channels, size]",
    weights="float32[lulls, channels, size]", window="float32[size]", hop="int64", first="int64",
    ones="float32[_]", starts="out int64[3, _]", work="out float32[_]", gains="out float32[_]",
    frames="out float32[_, channels, _]", out="out float32[_]",
)  # fmt: skip
def synthesise(
    spectrum: Array, mask: Array, band_of_bin: Array, steps: Array, roots: Array, turns: Array, slots: Array,
    numbers: Array, depths: Array, heard: Array, weights: Array, window: Array, hop: int, first: int,
    ones: Array, starts: Array, work: Array, gains: Array, frames: Array, out: Array,
) -> None:  # fmt: skip
    """Mask, invert, hush the frames with these `numbers`, and add to the interleaved `out` from sample `first` on."""
    (count, channels, width), bands, half, lull = spectrum.shape, mask.shape[1], len(slots), 0
    for start in range(0, count, len(frames)):
        stop = min(start + len(frames), count)
        for row in range(start * channels, stop * channels, LANES):
            for lane in range(LANES):
                own = min(row + lane, stop * channels - 1)  # spare lanes repeat the last row
                starts[0, lane], starts[1, lane] = own * width, own // channels * bands
                starts[2, lane] = (own - start * channels) * frames.shape[2]
            gather_rows(work, spectrum[0, 0], starts[0], ones)
            gather_rows(gains, mask[0], starts[1], ones[:bands])
            for lane in range(LANES):  # the first and last bins of a real signal are real
                work[LANES + lane] = work[(2 * half + 1) * LANES + lane] = ZERO
            for k in range(half // 2 + 1):
                scale(work, k, gains, band_of_bin[k])
                if 2 * k < half:
                    scale(work, half - k, gains, band_of_bin[half - k])
                untangle(work, k, half - k, turns, k)
            decimate(work, steps, roots)
            scatter_rows(work, frames[0, 0], starts[2], slots)
        for t in range(start, stop):
            if lull < len(numbers) and numbers[lull] == t:
                _hush(frames[t - start], depths[lull], heard[lull], weights[lull])
                lull += 1
            _add(frames[t - start], window, first + t * hop, out)


@inlined
def _hush(frame: Array, depths: Array, heard: Array, weights: Array) -> None:
    """y ← y + d (a x − y), as in `dsp/lulls.py`."""
    share = 0.0
    for c in range(len(frame)):
        for i in range(len(depths)):
            share += np.float64(weights[c, i]) * frame[c, i]
    for c in range(len(frame)):
        for i in range(len(depths)):
            frame[c, i] += depths[i] * (f32(share) * heard[c, i] - frame[c, i])


@inlined
def _add(frame: Array, window: Array, start: int, out: Array) -> None:
    """What falls outside `out` is dropped. Unsigned indices need no wrap-around, and so become vectors."""
    channels = len(frame)
    low, high = max(0, -start), max(0, min(len(window), len(out) // channels - start))
    weights, target = window[low:high], out[(start + low) * channels :]
    if channels == 2:  # a constant lets this loop become shuffles
        left, right = frame[0, low:high], frame[1, low:high]
        for i in range(len(weights)):
            target[np.uint64(2 * i)] += left[i] * weights[i]
            target[np.uint64(2 * i + 1)] += right[i] * weights[i]
        return
    for c in range(channels):
        source = frame[c, low:high]
        for i in range(len(weights)):
            target[np.uint64(i * channels + c)] += source[i] * weights[i]
