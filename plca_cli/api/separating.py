"""`separate` and `denoise`."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from ..io.formats.dictionary import Dictionary
from .arguments import (
    Audio,
    Clips,
    FilePath,
    Gains,
    Labels,
    Noises,
    Ranges,
    as_recording,
    is_flat,
)
from .requests import denoising_request, separation_request
from .stem_arrays import stems_of


def separate(
    audio: Audio,
    rate: int | None = None,
    k: int | None = None,
    *,
    groups: Mapping[str, int | Iterable[int]] | None = None,
    dictionaries: Dictionary | FilePath | Iterable[Dictionary | FilePath] | None = None,
    examples: Mapping[str, Clips] | None = None,
    guide: Labels | None = None,
    score: FilePath | None = None,
    known: Mapping[str, Clips] | None = None,
    during: Ranges | None = None,
    gain: Gains | None = None,
    threads: int | None = None,
    **settings: Any,
) -> dict[str, np.ndarray]:
    """Stems by name, float32 and shaped like `audio`: a path, or (samples,) or (samples, channels) at `rate`.

    `groups` numbers components from 1. An example is an array at the audio's rate, an (array, rate) pair, a path, a
    range such as "0-4", or a list of those. `guide` is labels or a label file, `score` a MIDI file, and
    `known` the very recordings that play in the audio. The `settings` are `percussive`, `sources`, `rest`, `rest_k`,
    `seed`, `solver`, `iterations`, `window`, `hop`, `mask`, `mask_power` and `track`.

    Outside `during`, a pair of seconds, "2:00-2:06" or a list of those, "rest" is the audio itself. With a `gain`, in
    dB or "off" by stem, the one stem is "remix".

    >>> stems = separate(audio, 44100, examples={"flute": audio[: 4 * 44100]})
    >>> stems["flute"] + stems["rest"]  # is `audio` again
    """
    recording = as_recording(audio, rate, settings.get("track"))
    request = separation_request(
        recording.info.rate,
        k,
        groups=groups,
        dictionaries=dictionaries,
        examples=examples,
        guide=guide,
        score=score,
        known=known,
        during=during,
        gain=gain,
        **settings,
    )
    return stems_of(recording, request, threads).by_name(flat=is_flat(audio))


def denoise(
    audio: Audio,
    rate: int | None = None,
    noise: Noises | None = None,
    *,
    guide: Labels | None = None,
    during: Ranges | None = None,
    gain: Gains | None = None,
    threads: int | None = None,
    **settings: Any,
) -> dict[str, np.ndarray]:
    """The stems "clean" and "noise", shaped like `audio`.

    `noise` is an example as `separate` takes it, a dictionary or its path, "auto", or a list of those. The `settings`
    are `max_reduction`, `seed`, `solver`, `iterations`, `window`, `hop`, `mask`, `mask_power` and `track`. It works
    only in the labels of a `guide`, and with no `noise` learns it from them; with neither, the noise is "auto".
    `during` and `gain` are as in `separate`.

    >>> clean = denoise("interview.wav", noise="room.wav", max_reduction=15)["clean"]
    """
    recording = as_recording(audio, rate, settings.get("track"))
    request = denoising_request(recording.info.rate, noise, guide=guide, during=during, gain=gain, **settings)
    return stems_of(recording, request, threads).by_name(flat=is_flat(audio))
