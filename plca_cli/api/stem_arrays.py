"""A set of stems on their way into memory."""

from dataclasses import replace

import numpy as np

from ..errors import warn
from ..io.audio.info import AudioInfo
from ..native.threads import limited
from ..pipeline.recordings import Recording
from ..pipeline.request import Request
from ..pipeline.run import run


class StemArrays:
    def __init__(self, names: list[str], info: AudioInfo) -> None:
        self._arrays = {name: np.empty((info.frames_hint or 0, info.channels), np.float32) for name in names}
        self._length = 0

    def write(self, blocks: list[np.ndarray]) -> None:
        start, self._length = self._length, self._length + len(blocks[0])
        for array, block in zip(self._arrays.values(), blocks, strict=True):
            if len(array) < self._length:  # a header may understate
                array.resize((self._length * 5 // 4, array.shape[1]), refcheck=False)
            array[start : self._length] = block

    def by_name(self, *, flat: bool) -> dict[str, np.ndarray]:
        """Samples by channels; if `flat`, one channel is (samples,)."""
        for array in self._arrays.values():
            shape = (self._length,) if flat and array.shape[1] == 1 else (self._length, array.shape[1])
            array.resize(shape, refcheck=False)
        return self._arrays


def stems_of(recording: Recording, request: Request, threads: int | None) -> StemArrays:
    stems = StemArrays(request.wanted_names, recording.info)
    request = replace(request, output=replace(request.output, traits=False))
    with limited(threads):
        record, _ = run(recording, request, request.wanted, stems.write)
    warn(record["warnings"])
    return stems
