"""The shapes of the two trained networks, which their twins in `training/` share."""

from pathlib import Path
from typing import NamedTuple

from ...native.layers import PATCH as PATCH

MIXING_AFTER = (0, 2, 4)


class Design(NamedTuple):
    name: str
    maps: int
    profiles: int
    gated_maps: tuple[int, ...]  # the log-odds are an offset plus a slope times each of these, all of them predicted
    dilations: tuple[int, ...]
    width: int  # of the layers that see a whole frame
    tokens: int  # with weights of their own; any above are treated as the last, and stay out of the dense layers

    @property
    def reach(self) -> int:
        """In frames, on each side."""
        return sum(self.dilations)

    @property
    def weights(self) -> Path:
        return Path(__file__).with_name(f"{self.name}.npz")


DENOISING = Design("denoise", 9, 7, (2, 3, 8), (1, 4, 16, 32, 8, 2), 256, 25)
REFINING = Design("refine", 10, 8, (2, 3, 7, 9), (1, 2, 4, 6, 2, 1), 144, 32)
