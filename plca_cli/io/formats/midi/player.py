"""From messages to notes, as a synthesiser would play them."""

from collections import defaultdict, deque
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from .messages import CONTROL, NOTE_OFF, NOTE_ON, PORT, PROGRAM, TEMPO, USUAL_TEMPO, Message, MidiFile

SUSTAIN, RESET, ALL_OFF = 64, 121, (120, 123)  # controllers
DROP_FRAME = {29: 30 / 1.001}  # frames a second, as stated and as meant

Channel = tuple[int, int]  # a port, and one of its sixteen


class Voice(NamedTuple):
    """The notes of one track on one channel."""

    track: int
    port: int
    channel: int


@dataclass
class Note:
    voice: Voice
    key: int
    velocity: int
    start: float
    end: float | None = None


class Player:
    """Pedal and program belong to a channel, whatever the track."""

    def __init__(self, file: MidiFile) -> None:
        self.notes: list[Note] = []
        self.programs: dict[Voice, int] = {}  # at each voice's first note
        self._now = 0.0
        self._down: dict[tuple[Voice, int], deque[Note]] = defaultdict(deque)
        self._pedalled: dict[Channel, dict[int, Note]] = {}  # by key, while the channel's pedal is down
        self._program: dict[Channel, int] = {}
        for self._now, voice, message in _timed(file):
            self._play(voice, message)
        self._end_the_rest()

    def _play(self, voice: Voice, message: Message) -> None:
        if message.kind == NOTE_ON and message.data[1]:
            self._strike(voice, *message.data)
        elif message.kind in (NOTE_ON, NOTE_OFF):
            self._release(voice, message.data[0])
        elif message.kind == CONTROL:
            self._control(voice, *message.data)
        elif message.kind == PROGRAM:
            self._program[voice[1:]] = message.data[0]

    def _strike(self, voice: Voice, key: int, velocity: int) -> None:
        if ringing := self._pedalled.get(voice[1:], {}).pop(key, None):
            ringing.end = self._now
        self.programs.setdefault(voice, self._program.get(voice[1:], 0))
        self.notes.append(Note(voice, key, velocity, self._now))
        self._down[voice, key].append(self.notes[-1])

    def _release(self, voice: Voice, key: int) -> None:
        """Of notes that overlap on one key, the oldest."""
        if down := self._down.get((voice, key)):
            note = down.popleft()
            note.end = self._now
            if voice[1:] in self._pedalled:
                self._pedalled[voice[1:]][key] = note

    def _control(self, voice: Voice, controller: int, value: int) -> None:
        if controller == SUSTAIN and value >= 64:
            self._pedalled.setdefault(voice[1:], {})
        elif controller in (SUSTAIN, RESET):
            for note in self._pedalled.pop(voice[1:], {}).values():
                note.end = self._now
        elif controller in ALL_OFF:
            for key in range(128):
                while self._down.get((voice, key)):
                    self._release(voice, key)

    def _end_the_rest(self) -> None:
        """A note that is never released ends where its key is struck again, or with the file."""
        struck: dict[tuple[Voice, int], float] = {}
        for note in reversed(self.notes):
            if note.end is None:
                note.end = struck.get((note.voice, note.key), self._now)
            struck[note.voice, note.key] = note.start


def _timed(file: MidiFile) -> Iterator[tuple[float, Voice, Message]]:
    """The messages of all tracks in order, each after its time in seconds."""
    merged = []
    for number, track in enumerate(file.tracks):
        port = 0
        for message in track:
            port = int.from_bytes(message.data[:1]) if message.kind == PORT else port
            merged.append((Voice(number, port, message.channel), message))
    seconds, last, tempo = 0.0, 0, USUAL_TEMPO
    for voice, message in sorted(merged, key=lambda entry: entry[1].tick):
        seconds, last = seconds + (message.tick - last) * _tick_seconds(file.division, tempo), message.tick
        if message.kind == TEMPO:
            tempo = int.from_bytes(message.data[:3]) or USUAL_TEMPO
        yield seconds, voice, message


def _tick_seconds(division: int, tempo: int) -> float:
    if division > 0:
        return tempo / 1e6 / division
    frames, ticks = -(division >> 8), division & 0xFF
    return 1 / (DROP_FRAME.get(frames, frames) * ticks)
