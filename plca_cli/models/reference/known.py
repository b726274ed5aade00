"""A recording that is at hand, wherever it plays in another."""

import math
from collections.abc import Sequence
from itertools import chain

import numpy as np

from ...dsp.alignment import SPARE, Passage
from ...dsp.cancelling import FadingPath, Path, Zone
from ...dsp.clocks import Retimed
from ...dsp.grid import Grid
from ...dsp.tape import Spool, Tape
from ...native.cancelling import band_powers
from .blocks import Block, Reached, blocks
from .listener import ANALYSIS, Listener, Reference, References, zones
from .masking import Mask

REACH: dict[float, float] = {2_000: 1.0, 4_000: 0.7, 8_000: 0.4, math.inf: 0.12}  # up to so many Hz, so many seconds
SWAY_REACH: dict[float, float] = {4_000: 0.16, math.inf: 0.03}
STEADY_SECONDS = 60e-6  # less drift than this over a passage is left to the path, which saves resampling
OVERDRIVEN = 0.003  # the share of what is left that a loudspeaker's curve must explain, to be believed
MID_AND_SIDE = np.array([[0.5, 0.5], [0.5, -0.5]], np.float32)
INAUDIBLE = 0.003  # of a frame's power: once the song has stopped, less reverberation than this is left alone
TAUGHT_SECONDS = 2  # of a passage, before its filters are worth carrying to the next block
WORKING_BYTES = 260_000_000
CLEARLY = 0.03  # of a passage's usual gain: it is said to play where it is louder than this


class Playing:
    """One passage of the song as the loudspeaker gave it out, block by block."""

    def __init__(self, song: Tape, rate: int, passage: Passage) -> None:
        self.passage = passage
        self._tape = Retimed(song, rate, passage.clock.plain(*passage[:2], song.rate, STEADY_SECONDS))
        self.gains: dict[int, np.ndarray] = {}  # by each block's first own frame

    def begin(self, block: Block) -> None:
        samples, (start, end, _) = block.samples(self._tape), self.passage
        seconds = (block.first_sample + np.arange(len(samples))) / self._tape.rate
        samples[(seconds < start) | (seconds > end + SPARE)] = 0
        self.samples = samples if samples.shape[1] <= 2 else samples.mean(1, keepdims=True)
        self._block, self._fader = block, np.ones(len(block.frames))
        self.reference = Reference(self._spectrum(self.samples))

    def guess(self, path: Path, power: np.ndarray) -> None:
        """First gains, no higher than the `power` that is heard allows: a pause without the song would outweigh all."""
        own = band_powers(self.reference.spectrum, self._block.grid.edges).sum(0, dtype=float)
        ratios = np.sqrt(power.sum(0) / (own + 1e-6 * own.mean() + 1e-60))
        path.gains = np.minimum(ratios / (np.median(ratios[own > 0]) + 1e-30), 1)
        start, end, _ = self.passage  # nor does the filter learn from the ends, until they prove to have the song
        seconds = np.array(self._block.frames) * self._block.grid.frame_seconds
        if (is_sure := (seconds >= start + SPARE) & (seconds <= end - SPARE)).any():
            path.gains *= is_sure

    def fade(self, path: Path) -> None:
        """Move the path's gain to before its filters, where a fader is: a room rings on after the song is cut."""
        transform = self._block.grid.transform
        centres = np.arange(len(path.gains)) * transform.hop + transform.window // 2
        self.samples *= np.interp(np.arange(len(self.samples)), centres, path.gains).astype(np.float32)[:, None]
        self._fader, path.gains = self._fader * path.gains, np.ones(len(path.gains))
        self.reference = Reference(self._spectrum(self.samples))

    def overdrive(self, path: Path, left: np.ndarray, weights: np.ndarray) -> bool:
        """Bend the samples by the curve a x + b x² + c x |x| + d x³ that explains most of what is `left`, if any."""
        x = self.samples / (3 * self.samples.std() + np.float32(1e-20))
        shapes, root = [x, x * x, x * np.abs(x), x * x * x], np.sqrt(weights)
        heard = np.empty((len(shapes) + 1, *left.shape), np.complex64)
        for row, spectrum in zip(heard, chain(map(path, map(self._spectrum, shapes)), [left]), strict=True):
            np.multiply(spectrum, root, out=row)
        rows = heard.view(np.float32).reshape(len(heard), -1)
        sums = (rows @ rows.T).astype(float)
        gram, cross = sums[:-1, :-1] + np.diag(1e-6 * sums.diagonal()[:-1] + 1e-30), sums[-1, :-1]
        curve = np.linalg.solve(gram, cross)
        if is_bent := bool(curve @ cross - cross[0] ** 2 / gram[0, 0] > OVERDRIVEN * sums[-1, -1]):
            self.samples += np.tensordot(curve.astype(np.float32), shapes, 1)
            self.reference = Reference(self._spectrum(self.samples))
        return is_bent

    def finish(self, path: Path, is_on: np.ndarray) -> Reference:
        """Note the gains in the frames where the microphone `is_on`, and give the song with its powers."""
        grid, block, spectrum = self._block.grid, self._block, self.reference.spectrum
        gains = (self._fader * path.gains * is_on).astype(np.float32)
        self.is_on, self.gains[block.own.start] = gains > 0, gains[block.before :][: len(block.own)]
        del self.samples, self.reference
        return Reference.of(grid, spectrum, band_powers(spectrum, grid.edges) * np.square(path.gains, dtype=np.float32))

    def heard(self, frame_seconds: float, song_seconds: float) -> Passage | None:
        """The passage, less the ends at which the song turned out not to play."""
        gains, (start, end, clock) = np.hstack([*self.gains.values()]), self.passage
        seconds = (min(self.gains) + np.arange(len(gains))) * frame_seconds
        start, end = max(0, start, clock.inverse().at(0)), min(end, clock.inverse().at(song_seconds))
        gains[(seconds < start - frame_seconds) | (seconds > end + frame_seconds)] = 0
        if not gains.any():
            return None
        first, last = seconds[gains > CLEARLY * np.median(gains[gains > 0])][[0, -1]]
        return Passage(float(max(start, first)), float(min(end, last)), clock)

    def _spectrum(self, samples: np.ndarray) -> np.ndarray:
        """Of a stereo song's sum and difference, which are far less alike than its two sides."""
        return self._block.spectrum(samples if samples.shape[1] == 1 else samples @ MID_AND_SIDE)


def take_out(
    tape: Tape, song: Spool, passages: Sequence[Passage], mask: Mask, reached: Reached
) -> tuple[Spool, list[Passage]]:
    """The song as `tape` has it, silent wherever it does not play; and the passages in which it does."""
    grid, spool = Grid(ANALYSIS, tape.rate), Spool(tape.rate, tape.channels)
    plays, (reach, bands) = [Playing(song, tape.rate, passage) for passage in passages], zones(grid, REACH)
    for start, end in _spans(passages):
        listener, spectrum_bytes = Listener(grid, bands), 8 * int(grid.edges[-1])
        each = (3 * tape.channels + 2 * min(2, song.channels)) * _most_at_once(passages, start, end)
        frame_bytes = spectrum_bytes * (9 * tape.channels + each)
        for block in blocks(grid, max(start, 0), end, WORKING_BYTES // frame_bytes, reach[0].past):
            first, last = (frame * grid.frame_seconds for frame in (block.frames.start, block.frames.stop))
            now = {n: play for n, play in enumerate(plays) if play.passage.start < last and play.passage.end > first}
            samples = block.samples(tape)
            taught = [n for n, play in now.items() if play.passage.start + SPARE + TAUGHT_SECONDS < first]
            listener.paths = {path: n for path, n in listener.paths.items() if n in taught}
            for n, play in now.items():
                play.begin(block)
                if n not in listener.paths.values() and play.samples.any() and samples.any():
                    coupling = float(samples.var(dtype=float) / play.samples.var(dtype=float))
                    listener.paths[FadingPath(reach, play.samples.shape[1], tape.channels, coupling)] = n
            if listener.paths:
                listener.begin(block.spectrum(samples), block.keep, np.ones(len(block.frames)))
                left, kept, is_on = _cancel(listener, now, zones(grid, SWAY_REACH)[0], mask)
                taken = listener.taken(block.spectrum(samples), left, kept)
                taken *= is_on
                block.add_to(spool, taken, tape)
                del left, taken
            reached(last)
    heard = (play.heard(grid.frame_seconds, song.length / song.rate) for play in plays if play.gains)
    return spool, [passage for passage in heard if passage]


def _cancel(listener: Listener, plays: dict[int, Playing], sway: list[Zone], mask: Mask) -> tuple[np.ndarray, ...]:
    """One block's rounds. Returns what subtraction leaves, the share of that to keep, and the frames with the song."""

    def references() -> References:
        return {n: play.reference for n, play in plays.items()}

    for path, n in listener.mains.items():
        if not path.is_fitted:
            plays[n].guess(path, listener.power)
    for _ in range(2):
        listener.follow(references())
    for _ in range(1 if all(path.is_fitted for path in listener.paths) else 3):
        left = listener.refit(references())[0]
    for path, n in listener.mains.items():
        plays[n].fade(path)
    bent = {path: n for path, n in listener.mains.items() if plays[n].overdrive(path, left, listener.weights())}
    paths = len(listener.paths)
    listener.allow_sway(sway, 1)
    for _ in range(1 if len(listener.paths) == paths else 3):
        left = listener.refit(references())[0]
    for path, n in bent.items():
        plays[n].overdrive(path, left, listener.weights())
    left, parts = listener.refit(references(), last=True)
    played = {n: plays[n].finish(path, listener.is_on) for path, n in listener.mains.items()}
    remainder = listener.remainder(played, parts)
    del parts
    is_ringing = remainder.subtracted.sum(0) > INAUDIBLE * remainder.power.sum(0)
    return left, mask(remainder), np.any([is_ringing, ~listener.is_on, *(plays[n].is_on for n in played)], 0)


def _most_at_once(passages: Sequence[Passage], start: float, end: float) -> int:
    """How many of those between these seconds one block may have to hold."""
    within = [one for one in passages if start <= one.start <= end]
    return max(sum(one.start < last.start + 10 and one.end > last.start for one in within) for last in within)


def _spans(passages: Sequence[Passage]) -> list[tuple[float, float]]:
    """The stretches that they cover. A second apart, two stretches have no frame in common."""
    spans: list[tuple[float, float]] = []
    for start, end, _ in sorted(passages):
        if spans and start < spans[-1][1] + 1:
            start, end = spans[-1][0], max(spans.pop()[1], end)
        spans.append((start, end))
    return spans
