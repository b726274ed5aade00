"""Which voices of a file make a part, and what it is called."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from ....models.pitch.score import Part
from ....names import CONTROL_CHARACTERS, MAX_NAME_BYTES, name_key, plain_name
from ....settings import REST
from .instruments import INSTRUMENTS
from .messages import DRUM_CHANNEL, INSTRUMENT_NAME, TRACK_NAME, Message, MidiFile
from .player import Voice


def grouped(voices: list[Voice], file: MidiFile) -> list[list[Voice]]:
    """A named track is one part, as a staff with a second channel for pizzicato is. Otherwise each channel is one."""
    has_tracks = len({voice.track for voice in voices}) > 1
    groups = defaultdict(list)
    for voice in voices:
        is_whole = has_tracks and _text(file.tracks[voice.track], TRACK_NAME) and voice.channel != DRUM_CHANNEL
        groups[voice.track if is_whole else voice].append(voice)
    return list(groups.values())


def parts_of(groups: list[list[Voice]], programs: dict[Voice, int], file: MidiFile) -> tuple[Part, ...]:
    """Named by their tracks; by their instruments where that is missing or tells them apart better; then by number."""
    firsts = [group[0] for group in groups]
    sharing = Counter(voice.track for voice in firsts)
    titles, instruments = [], []
    for voice in firsts:
        track = file.tracks[voice.track] if sharing[voice.track] == 1 else []
        general = "drums" if voice.channel == DRUM_CHANNEL else INSTRUMENTS[programs[voice]]
        instruments.append(_text(track, INSTRUMENT_NAME) or general)
        titles.append(_text(track, TRACK_NAME) or instruments[-1])
    kinds = defaultdict(set)
    for title, instrument in zip(titles, instruments, strict=True):
        kinds[name_key(title)].add(instrument)
    names = [own if len(kinds[name_key(title)]) > 1 else title for title, own in zip(titles, instruments, strict=True)]
    return tuple(
        Part(name, programs[voice], voice.channel == DRUM_CHANNEL)
        for name, voice in zip(_numbered(names), firsts, strict=True)
    )


def _numbered(names: list[str]) -> Iterator[str]:
    uses = Counter(map(name_key, [*names, REST]))
    for name in names:
        unique, number = name, 0
        while uses[name_key(name)] > 1 and name_key(unique) in uses:
            number += 1
            unique = f"{name} {number}"
        uses.setdefault(name_key(unique), 1)
        yield unique


def _text(track: list[Message], kind: int) -> str:
    """Fit to name a file."""
    stored = next((message.data for message in track if message.kind == kind), b"")
    words = CONTROL_CHARACTERS.sub(" ", stored.decode(errors="replace")).split()
    return plain_name(" ".join(words)).encode()[: MAX_NAME_BYTES - 8].decode(errors="ignore")
