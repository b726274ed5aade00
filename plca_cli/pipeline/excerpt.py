"""Some parts of a recording, laid end to end."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ..io.audio.decoder import skipping
from ..io.audio.info import AudioInfo
from ..models.repair.spans import Spans
from .recordings import Wrapper


@dataclass
class Excerpt(Wrapper):
    parts: Spans

    @property
    def info(self) -> AudioInfo:
        hint = self.whole.info.frames_hint
        return replace(self.whole.info, frames_hint=hint and int(self.parts.packed(hint)))

    def blocks(self, start: int = 0) -> Iterator[np.ndarray]:
        return skipping(start, self._all_blocks())

    def _all_blocks(self) -> Iterator[np.ndarray]:
        """It reads on through the gaps: to seek in a lossy file is to decode it from its start again."""
        position = int(self.parts.starts[0])
        for block in self.whole.blocks(position):
            for start, stop in self.parts.met(position, position + len(block)):
                yield block[max(0, start - position) : stop - position]
            position += len(block)
            if position >= self.parts.stops[-1]:
                return
