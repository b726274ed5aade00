"""Stretches of a recording, in samples."""

from collections.abc import Iterable, Iterator

import numpy as np

LAST_SAMPLE = 2**53  # stands for any later time, infinity included
FADE_SECONDS = 0.01  # long enough not to click, and short enough for a range drawn close round a knock


class Spans:
    """Each is a first sample and the one after its last. Those that touch or overlap become one."""

    def __init__(self, pairs: Iterable[tuple[int, int]]) -> None:
        merged: list[list[int]] = []
        for start, stop in sorted(pairs):
            if merged and start <= merged[-1][1]:
                merged[-1][1] = max(merged[-1][1], stop)
            elif start < stop:
                merged.append([start, stop])
        self.starts, self.stops = np.array(merged, np.int64).reshape(-1, 2).T

    @classmethod
    def of_seconds(cls, pairs: Iterable[tuple[float, float | None]], rate: int) -> "Spans":
        """An end of None is open."""

        def sample(seconds: float | None) -> int:
            return LAST_SAMPLE if seconds is None else round(min(seconds * rate, LAST_SAMPLE - 1))

        return cls((sample(start), max(sample(end), sample(start) + 1)) for start, end in pairs)

    def __len__(self) -> int:
        return len(self.starts)

    def __iter__(self) -> Iterator[tuple[int, int]]:
        return zip(self.starts.tolist(), self.stops.tolist(), strict=True)

    def __and__(self, other: "Spans") -> "Spans":
        return Spans((max(a, c), min(b, d)) for a, b in self for c, d in other.met(a, b))

    def __invert__(self) -> "Spans":
        return Spans(zip([0, *self.stops.tolist()], [*self.starts.tolist(), LAST_SAMPLE], strict=True))

    def met(self, start: int, stop: int) -> list[tuple[int, int]]:
        """Those with a sample in this stretch, whole."""
        some = slice(np.searchsorted(self.stops, start, "right"), np.searchsorted(self.starts, stop))
        return list(zip(self.starts[some].tolist(), self.stops[some].tolist(), strict=True))

    def near(self, samples: np.ndarray, reach: int) -> np.ndarray:
        """Whether each of these is within `reach` of one."""
        return np.searchsorted(self.stops, samples - reach, "right") < np.searchsorted(self.starts, samples + reach)

    def widened(self, reach: int, step: int = 1) -> "Spans":
        """On each side, and on to multiples of `step`."""
        return Spans((max(0, a - reach) // step * step, -(-(b + reach) // step) * step) for a, b in self)

    def packed(self, samples: np.ndarray | int) -> np.ndarray:
        """Where these samples lie once all else is cut out."""
        index, lengths = np.maximum(np.searchsorted(self.starts, samples, "right") - 1, 0), self.stops - self.starts
        return (lengths.cumsum() - lengths)[index] + np.clip(samples - self.starts[index], 0, lengths[index])

    def unpacked(self, samples: np.ndarray | int) -> np.ndarray:
        """The inverse of `packed`."""
        ends = np.cumsum(self.stops - self.starts)
        index = np.minimum(np.searchsorted(ends, samples, "right"), len(self) - 1)
        return self.stops[index] - ends[index] + samples


class Fades:
    """A weight for each sample: 0 outside the spans, and rising to 1 just inside them."""

    def __init__(self, spans: Spans, rate: int, length: int | None) -> None:
        """The recording's own ends need no fade."""
        self.spans, self._fade, self._length = spans, FADE_SECONDS * rate, length or LAST_SAMPLE

    def weights(self, first: int, count: int) -> np.ndarray:
        """A column."""
        weights = np.zeros((count, 1), np.float32)
        for start, stop in self.spans.met(first, first + count):
            fade, low, high = min(self._fade, (stop - start) / 4), max(start, first), min(stop, first + count)
            weights[low - first : high - first] = 1
            for edge in [start] * (start > 0) + [stop - 1] * (stop < self._length):
                samples = np.arange(max(low, edge - int(fade)), min(high, edge + int(fade) + 1))
                weights[samples - first, 0] *= np.sin(np.pi / 2 * (samples - edge) / fade) ** 2
        return weights
