"""From a score to a standard MIDI file."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import mido
import numpy as np

from ....models.pitch.score import Score
from ...disk import writing
from .messages import DRUM_CHANNEL, USUAL_TEMPO

TICKS_A_BEAT = 500  # at the usual tempo, a tick is then a millisecond


def write_score(path: Path, score: Score) -> None:
    """A track for each part, at 120 beats a minute. Notes stay as written, and each channel is tuned by its cents."""
    file = mido.MidiFile(ticks_per_beat=TICKS_A_BEAT, charset="utf-8")
    file.add_track().append(mido.MetaMessage("set_tempo", tempo=USUAL_TEMPO))
    for number, part in enumerate(score.parts):
        track, (port, channel) = file.add_track(part.name), divmod(number, 15)
        channel = DRUM_CHANNEL if part.is_drums else channel + (channel >= DRUM_CHANNEL)
        track.append(mido.MetaMessage("midi_port", port=port))
        track.append(mido.Message("program_change", channel=channel, program=part.program))
        if not part.is_drums:
            track.extend(_tuning(channel, score.cents))
        track.extend(_note_messages(score.notes[score.notes["part"] == number], channel))
    with writing(path):
        file.save(path)


def _tuning(channel: int, cents: float) -> Iterator[Any]:
    """Registered parameters 2 and 1, coarse and fine tuning, and then none."""
    semitones = round(cents / 100)
    fine = divmod(8192 + round((cents - 100 * semitones) * 81.92), 128)
    values = (101, 0), (100, 2), (6, 64 + semitones), (100, 1), (6, fine[0]), (38, fine[1]), (101, 127), (100, 127)
    return (mido.Message("control_change", channel=channel, control=c, value=value) for c, value in values)


def _note_messages(notes: np.ndarray, channel: int) -> Iterator[Any]:
    changes: list[tuple[int, int, int]] = []
    for start, end, key, velocity, _ in notes.tolist():
        first = round(1000 * start)
        changes += (first, velocity, key), (max(round(1000 * end), first + 1), 0, key)
    last = 0
    for tick, velocity, key in sorted(changes):
        kind = "note_on" if velocity else "note_off"
        yield mido.Message(kind, channel=channel, note=key, velocity=velocity, time=tick - last)
        last = tick
