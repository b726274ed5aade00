"""What the model is fitted to: stacks of feature frames, described rather than copied."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ..native.arrays import dense
from ..native.counting import product, row_sums

SINGLE = np.ones(1, np.float32)  # the taper of atoms that span one frame


@dataclass(frozen=True)
class Frames:
    """Stack `t` is the rows of `features` from `starts[t]` on, each scaled by its `taper`, as one long vector."""

    features: np.ndarray  # rows by bands
    taper: np.ndarray
    starts: np.ndarray
    totals: np.ndarray  # the sum of each stack: its number of quanta
    ceilings: np.ndarray  # the log-likelihood of each stack under a perfect model

    @classmethod
    def of(cls, features: np.ndarray, taper: np.ndarray = SINGLE, starts: np.ndarray | None = None) -> Self:
        """Every whole stack of `features`, or those that begin at `starts`."""
        features, taper = dense(features), dense(taper)
        starts = np.arange(len(features) - len(taper) + 1) if starts is None else starts.astype(np.int64)
        sums, bits = np.moveaxis(row_sums(features)[starts[:, None] + np.arange(len(taper))], 2, 0)
        totals = (sums * taper).sum(1)
        information = ((bits + sums * np.log2(taper)) * taper).sum(1) * np.log(2)
        return cls(features, taper, starts, totals, information - totals * np.log(np.where(totals > 0, totals, 1)))

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, which: np.ndarray | slice) -> Self:
        starts = np.ascontiguousarray(self.starts[which])
        return replace(self, starts=starts, totals=self.totals[which], ceilings=self.ceilings[which])

    @property
    def span(self) -> int:
        return len(self.taper)

    @property
    def bands(self) -> int:
        return int(self.features.shape[1])

    @property
    def size(self) -> int:
        """The length of one stack, and so of one atom."""
        return self.span * self.bands

    @property
    def middles(self) -> np.ndarray:
        """The middle row of each stack."""
        return self.starts + self.span // 2

    @property
    def weights(self) -> np.ndarray:
        """Each stack's quanta, against the mean stack's."""
        return (self.totals / (self.totals.mean() or 1)).astype(np.float32)

    def stacks(self) -> np.ndarray:
        """A copy of the stacks, one a row."""
        rows = self.features[self.starts[:, None] + np.arange(self.span)]
        return (rows * self.taper[:, None]).reshape(len(self), self.size)

    def by_row(self, activations: np.ndarray) -> np.ndarray:
        """For each row of the features, the activations of the last stack that starts at or before it."""
        return activations[(np.searchsorted(self.starts, np.arange(len(self.features)), "right") - 1).clip(0)]

    def lagged(self, activations: np.ndarray) -> np.ndarray:
        """For each row of the features, the quanta of every frame of every atom that falls on it."""
        quanta = activations * self.totals.astype(np.float32)[:, None]
        lagged = np.zeros((len(self.features), quanta.shape[1], self.span), np.float32)
        for slot in range(self.span):
            lagged[slot:, :, slot][self.starts] = quanta
        return lagged.reshape(len(self.features), quanta.shape[1] * self.span)

    def unstack(self, activations: np.ndarray, spectra: np.ndarray) -> np.ndarray:
        """What these components predict, rows by bands, with the estimates of overlapping stacks added up."""
        return product(self.lagged(activations), spectra.reshape(-1, self.bands))
