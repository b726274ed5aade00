"""Stems that the reference model has worked out already, and whatever model separates the remainder."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from ...dsp.grid import Grid
from ...dsp.masks import soft_masks
from ...dsp.stft import Tile
from ...dsp.tape import Mixed, Tape
from ...native.arrays import normalised
from ..base import Atoms, Estimate, Separator
from .blocks import Block

GLIMPSES, GLIMPSE_FRAMES = 48, 4  # from which a stem's mean spectrum is taken


class ReferenceSeparator(Separator):
    """The `given` stems are audio, by their numbers. The other numbers are the `inner` model's, in order, or one rest.

    With no other stem, the given ones share what they leave of the `whole`, each by its own level.
    Its masks only describe the stems. A given stem has one atom, its mean spectrum, which is as active as it is loud.
    """

    def __init__(
        self,
        grid: Grid,
        names: Sequence[str],
        whole: Tape,
        given: Mapping[int, Tape],
        seconds: Sequence[tuple[float, float]],
        inner: Separator | None = None,
    ) -> None:
        """`seconds` are the stretches in which any given stem sounds."""
        self.grid, self.names, self._given, self.inner = grid, list(names), dict(given), inner
        self.others = [stem for stem in range(len(names)) if stem not in given]
        tapes = self._given | dict.fromkeys([] if inner else self.others, Mixed([whole], [*given.values()]))
        self._means = {stem: self._mean_spectrum(tape, seconds) for stem, tape in tapes.items()}
        if inner:
            self.context, self.log_likelihood, self.score = inner.context, inner.log_likelihood, inner.score
            self.notes, self.facts = inner.notes, inner.facts

    def say(self, notes: Sequence[str], facts: Mapping[str, Any]) -> None:
        self.notes, self.facts = [*notes, *self.notes], {**facts, **self.facts}

    def estimate(self, spectrum: np.ndarray, first: int) -> Estimate:
        return self.separated(spectrum, first)[0]

    def separated(self, spectrum: np.ndarray, first: int) -> tuple[Estimate, Callable[[int, slice], np.ndarray]]:
        frames = Block(self.grid, range(first, first + len(spectrum)), 0, 0)
        parts = [self.grid.transform.forward(Tile(0, 0, 0, frames.samples(tape))) for tape in self._given.values()]
        left = spectrum - sum(parts[1:], parts[0])
        magnitudes = np.array([self.grid.magnitudes(part) for part in (*parts, left)])
        if not self.others:
            return self._shared_out(left, magnitudes[:-1])
        shares, loudness = soft_masks(magnitudes, 1), normalised((magnitudes @ self.grid.widths).T)
        masks = np.empty((len(self.names), *shares.shape[1:]), np.float32)
        masks[list(self._given)], masks[self.others] = shares[:-1], shares[-1]
        if not self.inner:
            spectra = dict(zip([*self._given, *self.others], [*parts, left], strict=True))
            return Estimate(masks, loudness), lambda stem, frames: spectra[stem][frames]
        estimate, filtered = self.inner.separated(left, first)
        masks[self.others] *= estimate.masks
        activations = np.hstack([loudness[:, :-1], loudness[:, -1:] * estimate.activations])
        return Estimate(masks, activations), lambda stem, frames: filtered(self.others.index(stem), frames)

    def samples(self, tile: Tile, stem: int, spectrum: Callable[[slice], np.ndarray]) -> np.ndarray:
        """With no transform, where nothing is given the rest is the input, bit for bit."""
        transform, start = self.grid.transform, tile.first * self.grid.transform.hop
        if stem in self._given:
            own = self._given[stem].read(start, start + tile.length)
            return own if self.others else own + super().samples(self._left_of(tile), stem, spectrum)
        if self.inner:
            return super().samples(self._left_of(tile), stem, spectrum)
        heard = transform.own_samples(tile)
        return heard - sum(tape.read(start, start + tile.length) for tape in self._given.values())

    def atoms(self) -> Atoms:
        spectra, stem = np.array([*self._means.values()])[:, None], np.array([*self._means])
        if not self.inner:
            return Atoms(spectra, stem)
        theirs, their_stem = self.inner.atoms()
        spectra = np.repeat(spectra / theirs.shape[1], theirs.shape[1], 1)
        return Atoms(np.concatenate([spectra, theirs]), np.concatenate([stem, np.take(self.others, their_stem)]))

    def spectra(self) -> list[np.ndarray]:
        found = {stem: mean[None] for stem, mean in self._means.items()}
        found |= dict(zip(self.others, self.inner.spectra(), strict=True)) if self.inner else {}
        return [found[stem] for stem in range(len(self.names))]

    def _shared_out(
        self, left: np.ndarray, magnitudes: np.ndarray
    ) -> tuple[Estimate, Callable[[int, slice], np.ndarray]]:
        masks = soft_masks(magnitudes, 2)
        return Estimate(masks, normalised((magnitudes @ self.grid.widths).T)), self.filter(left, masks)

    def _left_of(self, tile: Tile) -> Tile:
        """Less the given stems."""
        transform = self.grid.transform
        first = (tile.first - tile.margin) * transform.hop - transform.window // 2
        left = tile.samples - Mixed([*self._given.values()]).read(first, first + len(tile.samples))
        return transform.with_lulls(tile._replace(samples=left), self.grid.rate)

    def _mean_spectrum(self, tape: Tape, seconds: Sequence[tuple[float, float]]) -> np.ndarray:
        times = np.hstack([np.linspace(*stretch, GLIMPSES // len(seconds) + 1) for stretch in seconds])
        firsts = (times / self.grid.frame_seconds).astype(int).tolist()
        glimpses = (Block(self.grid, range(first, first + GLIMPSE_FRAMES), 0, 0).samples(tape) for first in firsts)
        magnitudes = [self.grid.magnitudes(self.grid.transform.forward(Tile(0, 0, 0, one))) for one in glimpses]
        return normalised(np.vstack(magnitudes).mean(0, keepdims=True))[0]
