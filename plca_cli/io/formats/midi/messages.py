"""From the bytes of a standard MIDI file to its tracks' messages.

mido cannot do this for us. It drops the delay before a meta event that it does not know, which moves all later notes
of that track, and it refuses a whole file for a key signature or a chunk that a score has no use for.
"""

import struct
from collections.abc import Iterator
from io import BytesIO
from typing import NamedTuple

NOTE_OFF, NOTE_ON, CONTROL, PROGRAM, PRESSURE, SYSTEM = 0x80, 0x90, 0xB0, 0xC0, 0xD0, 0xF0
TRACK_NAME, INSTRUMENT_NAME, PORT, END_OF_TRACK, TEMPO = 0xFF03, 0xFF04, 0xFF21, 0xFF2F, 0xFF51
META, SYSEX = 0xFF, (0xF0, 0xF7)
SYSTEM_BYTES = {0xF1: 1, 0xF2: 2, 0xF3: 1}  # the other system messages have no data
NO_CHANNEL, DRUM_CHANNEL = -1, 9
USUAL_TEMPO = 500_000  # microseconds a beat


class Message(NamedTuple):
    tick: int  # from the start of its track
    kind: int  # its status less the channel; of a meta event, its first two bytes
    channel: int
    data: bytes


class MidiFile(NamedTuple):
    type: int
    division: int  # ticks a beat; if negative, its bytes are minus the frames a second, and the ticks a frame
    tracks: list[list[Message]]


def parse(data: bytes) -> MidiFile:
    """Raises EOFError if it is cut short, and ValueError if it is damaged."""
    stream = BytesIO(data)
    type, count, division = struct.unpack(">HHh", _take(BytesIO(_chunk(stream)[1]), 6))
    tracks: list[list[Message]] = []
    while len(tracks) < count:
        name, content = _chunk(stream)
        if name == b"MTrk":
            tracks.append(list(_messages(content)))
    return MidiFile(type, division, tracks)


def _chunk(stream: BytesIO) -> tuple[bytes, bytes]:
    name, size = struct.unpack(">4sL", _take(stream, 8))
    return name, _take(stream, size)


def _messages(track: bytes) -> Iterator[Message]:
    stream, tick, running, kind = BytesIO(track), 0, 0, 0
    while stream.tell() < len(track) and kind != END_OF_TRACK:
        tick += _quantity(stream)
        (status,) = _take(stream, 1)
        if status < NOTE_OFF:  # running status: this byte is data already
            if not (status := running):
                raise ValueError("a message has no status")
            stream.seek(-1, 1)
        if status < SYSTEM:
            running, kind = status, status & 0xF0
            data = _take(stream, 1 if kind in (PROGRAM, PRESSURE) else 2)
            yield Message(tick, kind, status & 0x0F, bytes(min(value, 127) for value in data))
        else:
            kind = META << 8 | _take(stream, 1)[0] if status == META else status
            size = _quantity(stream) if status in (META, *SYSEX) else SYSTEM_BYTES.get(status, 0)
            yield Message(tick, kind, NO_CHANNEL, _take(stream, size))


def _quantity(stream: BytesIO) -> int:
    """Seven bits a byte, for up to four bytes. All but the last have their top bit set."""
    value = 0
    for _ in range(4):
        (byte,) = _take(stream, 1)
        value = value << 7 | byte & 0x7F
        if byte < 0x80:
            return value
    raise ValueError("a number is too long")


def _take(stream: BytesIO, size: int) -> bytes:
    if len(data := stream.read(size)) < size:
        raise EOFError
    return data
