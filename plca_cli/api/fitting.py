"""`fit` and `learn_dictionary`, which give a model in place of stems."""

from typing import Any

import numpy as np

from ..errors import UsageError, warn
from ..io.formats.dictionary import Dictionary
from ..native.threads import limited
from ..pipeline import fit as first_pass
from ..pipeline import learning
from ..pipeline.sounds import SoundFinder
from ..settings import DICTIONARY_ANALYSIS
from .arguments import (
    Audio,
    Clips,
    Noises,
    as_recording,
    as_sounds,
    is_flat,
    is_path,
)
from .fitted import Fitted
from .requests import as_settings, denoising_request, separation_request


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
