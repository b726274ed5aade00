"""`separate`, `denoise`, `debleed`, `fit` and `learn_dictionary`."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ..errors import UsageError, warn
from ..io.formats.dictionary import Dictionary
from ..native.threads import limited
from ..pipeline import fit as first_pass
from ..pipeline import learning
from ..pipeline.debleeding import Microphones
from ..pipeline.recordings import Recording
from ..pipeline.request import Request
from ..pipeline.run import run
from ..pipeline.sounds import SoundFinder
from ..pipeline.tasks import DEBLEED
from ..settings import DICTIONARY_ANALYSIS, Output, Settings
from .arguments import (
    Audio,
    Clips,
    FilePath,
    Gains,
    Labels,
    Noises,
    Ranges,
    as_gains,
    as_microphones,
    as_ranges,
    as_recording,
    as_settings,
    as_sounds,
    denoising_request,
    is_flat,
    is_one,
    is_path,
    separation_request,
)
from .fitted import Fitted
from .stem_arrays import StemArrays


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
    `seed`, `solver`, `iterations`, `window`, `hop`, `mask_power` and `track`.

    Outside `during`, a pair of seconds, "2:00-2:06" or a list of those, "rest" is the audio itself. With a `gain`, in
    dB or "off" by stem, the one stem is "remix".

    >>> stems = separate(audio, 44100, examples={"flute": audio[: 4 * 44100]})
    >>> stems["flute"] + stems["rest"]  # is `audio` again
    """
    recording = as_recording(audio, rate, settings.get("track"))
    request = separation_request(
        recording.info.rate, k, groups, dictionaries, examples, guide, score, known, during, gain, **settings
    )
    return _stems(recording, request, threads).by_name(flat=is_flat(audio))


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
    are `max_reduction`, `seed`, `solver`, `iterations`, `window`, `hop`, `mask_power` and `track`. It works
    only in the labels of a `guide`, and with no `noise` learns it from them; with neither, the noise is "auto".
    `during` and `gain` are as in `separate`.

    >>> clean = denoise("interview.wav", noise="room.wav", max_reduction=15)["clean"]
    """
    recording = as_recording(audio, rate, settings.get("track"))
    request = denoising_request(recording.info.rate, noise, guide, during, gain, **settings)
    return _stems(recording, request, threads).by_name(flat=is_flat(audio))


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
    inputs = as_microphones(microphones, rate, track)
    together = Microphones([recording for recording, _ in inputs])
    request = Request(DEBLEED, Settings(mask=mask, during=as_ranges(during)), output=Output(gains=as_gains(gain)))
    stems = [
        _stems(recording, together.request(request, number), threads).by_name(flat=flat)
        for number, (recording, flat) in enumerate(inputs)
    ]
    return stems[0] if is_one(microphones) else stems


def fit(
    audio: Audio,
    rate: int | None = None,
    k: int | None = None,
    *,
    noise: Noises | None = None,
    threads: int | None = None,
    **keywords: Any,
) -> Fitted:
    """The model that `separate` would fit with these keywords or, given a `noise`, that `denoise` would.

    >>> fitted = fit("song.wav", k=4)
    >>> fitted.spectra, fitted.activations, fitted.stems(start=10, end=20)
    """
    if noise is not None and k is not None:
        raise UsageError("k with noise", "these do not go together", "leave one of them out")
    # The model reads the audio again later, by when the caller may have changed it.
    recording = as_recording(audio if is_path(audio) else np.array(audio), rate, keywords.get("track"))
    if noise is None:
        request = separation_request(recording.info.rate, k, **keywords)
    else:
        request = denoising_request(recording.info.rate, noise, **keywords)
    with limited(threads):
        separator = first_pass.fit(recording, request)
    warn([*recording.warnings, *request.warnings])
    return Fitted(recording, request, separator, threads, flat=is_flat(audio))


def learn_dictionary(
    clips: Clips,
    rate: int | None = None,
    k: int | None = None,
    *,
    name: str = "",
    threads: int | None = None,
    **settings: Any,
) -> Dictionary:
    """Learn a sound from an array at `rate`, an (array, rate) pair, a file, a folder, or a list of those.

    With no `name`, it takes that of the file it is saved to. The `settings` are `seed`, `solver`, `iterations`,
    `window`, `hop` and `track`.

    >>> learn_dictionary(["take1.wav", "take2.flac@0-30"], name="voice").save("voice.npz")
    """
    chosen = as_settings(settings, (), k=k)
    finder = SoundFinder(chosen.track, needs_track=True)
    recordings = [sound.within(None) for sound in as_sounds(clips, rate, "clips", finder)]
    with limited(threads):
        dictionary = learning.learn(name, recordings, chosen.analysis(DICTIONARY_ANALYSIS), chosen)
    warn(line for recording in recordings for line in recording.warnings)
    return dictionary


def _stems(recording: Recording, request: Request, threads: int | None) -> StemArrays:
    stems = StemArrays(request.wanted_names, recording.info)
    request = replace(request, output=replace(request.output, traits=False))
    with limited(threads):
        record, _ = run(recording, request, request.wanted, stems.write)
    warn(record["warnings"])
    return stems
