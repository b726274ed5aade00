"""From a standard MIDI file to a score, or to one line that says why it is none."""

from pathlib import Path

import numpy as np

from ....errors import PlcaError
from ....models.pitch.score import NOTE, Score, in_order
from ...disk import reading
from .messages import DRUM_CHANNEL, MidiFile, parse
from .parts import grouped, parts_of
from .player import Player

MAX_BYTES, MAX_HOURS = 4_000_000, 6
WRAPPER_BYTES = 256  # RMID and MacBinary put a header of their own in front
EXPORT_AGAIN = "export the score again as a standard MIDI file, of type 0 or 1"


def read_score(path: Path) -> Score:
    file = _parsed(path)
    player = Player(file)
    if all(voice.channel == DRUM_CHANNEL for voice in player.programs):
        cause = "it has only drums, and no pitches to align by" if player.programs else "it has no notes"
        raise PlcaError(path, cause, "export the score with its parts")
    groups = grouped(sorted(player.programs), file)
    part_of = {voice: number for number, group in enumerate(groups) for voice in group}
    notes = np.array([(one.start, one.end, one.key, one.velocity, part_of[one.voice]) for one in player.notes], NOTE)
    if notes["end"].max() > MAX_HOURS * 3600:
        raise PlcaError(path, f"it lasts over {MAX_HOURS} hours, which is the limit", "export the part that is played")
    return Score(str(path), parts_of(groups, player.programs, file), in_order(notes))


def _parsed(path: Path) -> MidiFile:
    with reading(path), path.open("rb") as stream:
        data = stream.read(MAX_BYTES + 1)
    if (start := data.find(b"MThd", 0, WRAPPER_BYTES)) < 0:
        raise PlcaError(path, "it is not a MIDI file", "export the score as MIDI (.mid) from your notation program")
    if len(data) > MAX_BYTES:
        raise PlcaError(path, f"it is over {MAX_BYTES // 10**6} MB, which is the limit", "export fewer parts or bars")
    try:
        file = parse(data[start:])
    except (EOFError, ValueError) as error:
        cause = "it is cut short" if isinstance(error, EOFError) else f"it is damaged ({error})"
        raise PlcaError(path, cause, EXPORT_AGAIN) from error
    if file.type not in (0, 1):
        raise PlcaError(path, f"it is of type {file.type}, whose tracks do not play together", EXPORT_AGAIN)
    if not file.division & (0xFF if file.division < 0 else 0xFFFF):
        raise PlcaError(path, "it is damaged (its ticks have no length)", EXPORT_AGAIN)
    return file
