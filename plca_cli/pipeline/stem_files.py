"""A set of stems on their way to disk."""

from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from ..io.audio.finishing import AT_ONCE, encode, fullness, quantise
from ..io.audio.info import AudioInfo
from ..io.audio.writer import StemWriter
from ..io.disk import require_space
from ..models.repair.spans import Fades
from ..native.threads import in_shares
from ..settings import Output


class StemFiles:
    """Formats that can clip are written as float first, since their common gain is known only at the end.

    Outside the `fades`, if there are any, integer samples are not lowered unless they themselves would clip.
    """

    def __init__(self, paths: list[Path], info: AudioInfo, output: Output, fades: Fades | None = None) -> None:
        self._paths, self._info, self._output = paths, info, output
        self._fades, self._length = fades if output.bits else None, 0
        self.peak, self._gain = 0.0, 1.0  # that of plain float stems is not measured

    def __enter__(self) -> Self:
        with ExitStack() as writers:
            self._writers = [writers.enter_context(StemWriter(path, self._info)) for path in self._paths]
            self._open = writers.pop_all()
        return self

    def write(self, blocks: list[np.ndarray]) -> None:
        bits = self._output.bits
        in_shares(StemWriter.write, self._writers, blocks)  # on a slow disk, or with many cores, this sets the pace
        for block in blocks:
            if bits != "float" or self._output.gains:
                self.peak = max(self.peak, peak := fullness(block, bits))
                if peak > 1 and self._fades:
                    elsewhere = block * (self._fades.weights(self._length, len(block)) == 0)
                    self._fades = self._fades if fullness(elsewhere, bits) <= 1 else None
        self._length += len(blocks[0]) if blocks else 0

    def __exit__(self, *failure: Any) -> None:
        self._open.__exit__(*failure)
        format, bits, info = self._output.format, self._output.bits, replace(self._info, frames_hint=self._length)
        if failure[0] is not None or bits == "float":
            return
        if bits is None:
            self._gain = encode(self._paths, info, format, self.peak)
        else:
            weights = self._fades.weights if self._fades else None
            self._gain = quantise(self._paths, info, format, bits, self.peak, weights)

    @property
    def facts(self) -> dict[str, Any]:
        """For the record, once they are written."""
        facts = {"format": self._output.format, "bits": self._output.bits, "gain": self._gain}
        return facts | ({"gain_is_local": True} if self._gain != 1 and self._fades else {})


def require_room(folder: Path, stems: int, info: AudioInfo, output: Output) -> int:
    """Refuse now what would fill the disk later. Returns the bytes that will be left."""
    converting = min(stems, AT_ONCE) * (output.bits != "float")
    return require_space(folder, (info.frames_hint or 0) * info.channels * 4 * (stems + converting))
