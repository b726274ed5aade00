"""`debleed`."""

from typing import Any

import numpy as np

from ..pipeline.debleeding import Microphones
from ..pipeline.recordings import Recording
from ..pipeline.request import Request
from ..pipeline.tasks import DEBLEED
from ..settings import Output, Settings
from .arguments import (
    Clips,
    Gains,
    Ranges,
    as_gains,
    as_ranges,
    as_recording,
    has_rate,
    is_flat,
    is_one,
    is_path,
    listed,
)
from .stem_arrays import stems_of


def debleed(
    microphones: Clips,
    rate: int | None = None,
    *,
    during: Ranges | None = None,
    gain: Gains | None = None,
    mask: str | None = None,
    threads: int | None = None,
    track: int | None = None,
) -> dict[str, np.ndarray] | list[dict[str, np.ndarray]]:
    """The stems "clean" and "bleed" of microphones in one room, shaped like their input.

    One array (samples, microphones) or one file gives one dict. A list of arrays at `rate`, (array, rate) pairs or
    files, which need not start together, gives a dict for each.

    >>> host, guest = debleed(["host.wav", "guest.wav"])
    >>> clean = debleed(tracks, 48000)["clean"]
    """
    inputs = _inputs(microphones, rate, track)
    together = Microphones([recording for recording, _ in inputs])
    request = Request(DEBLEED, Settings(mask=mask, during=as_ranges(during)), output=Output(gains=as_gains(gain)))
    stems = [
        stems_of(recording, together.request(request, number), threads).by_name(flat=flat)
        for number, (recording, flat) in enumerate(inputs)
    ]
    return stems[0] if is_one(microphones) else stems


def _inputs(given: Any, rate: int | None, track: int | None) -> list[tuple[Recording, bool]]:
    """Each recording, and whether it is flat. `rate` is that of arrays that come without their own."""
    pairs = [one if has_rate(one) else (one, None if is_path(one) else rate) for one in listed(given)]
    return [(as_recording(audio, own, track), is_flat(audio)) for audio, own in pairs]
