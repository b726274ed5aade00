"""Add speech, music and sounds from Debian's packages to a training folder.

    python -m training.gather FOLDER PACKAGES

PACKAGES is a folder with each of the packages named here unpacked in a folder of its name (`dpkg-deb -x`).
It needs the programs fluidsynth and espeak-ng.
"""

import subprocess
import sys
from collections import Counter
from itertools import groupby
from pathlib import Path

import av
import mido
import numpy as np
import soundfile as sf
from scipy.signal import resample_poly

from .singing import sung

RATE = 48_000
# The kind, the package, its files, and how many seconds to take of each. A folder of speech is joined into one file.
SOURCES = [
    *(
        ("speech", f"asterisk-core-sounds-{tongue}-g722", "**/*_*/*.g722", 420)
        for tongue in ("en", "es", "fr", "it", "ru")
    ),
    ("speech", "festvox-ru", "**/wav/*.wav", 600),
    ("speech", "fillets-ng-data-cs", "**/cs/*.ogg", 30),
    ("speech", "fillets-ng-data-nl", "**/nl/*.ogg", 15),
    ("speech", "ktuberling-data", "**/sounds/*/*.[ow][gpa][guv]*", 45),
    *(("music", f"{game}-music", "**/*.ogg", 45) for game in ("singularity", "wesnoth-1.16", "drascula")),
    ("music", "hyperrogue-music", "**/music/*.ogg", 60),
    ("music", "asc-music", "**/*.mp3", 90),
    ("music", "asterisk-moh-opsound-g722", "**/*.g722", 90),
    ("music", "megaglest-data", "**/music/*.ogg", 60),
    ("sounds", "megaglest-data", "**/tilesets/*/sounds/*.ogg", 40),
    ("sounds", "lincity-ng-data", "**/sounds/*.wav", 20),
    ("sounds", "tuxpaint-stamps-default", "**/animals/**/*.ogg", 20),
]
ACTORS = [(f"fillets-ng-data-{tongue}", f"**/{tongue}/*-{part}-*.ogg") for tongue in ("cs", "nl") for part in "mv"]
ACTOR_SECONDS = 300
SONG_PACKAGES, SONG_SECONDS, MOST_PARTS, FEWEST_NOTES = ("openttd-openmsx", "simutrans-data"), 48, 5, 40
SINGERS, SINGING_SECONDS = 90, 30
SHORTEST_SECONDS = 2
PHRASES, PHRASE_SECONDS = 240, 10
DRUM_CHANNEL, PITCHED_PROGRAMS, ALL_SOUND_OFF = 9, 116, 120


def decoded(path: Path, seconds: float, skip: float = 0) -> np.ndarray:
    if path.suffix == ".g722":
        with av.open(str(path), format="g722") as file:
            audio, rate = np.hstack([[], *(frame.to_ndarray()[0] for frame in file.decode(audio=0))]), 16_000
    else:
        with sf.SoundFile(path) as file:
            audio, rate = file.read(round((skip + seconds) * file.samplerate), "float32", True).mean(1), file.samplerate
    return resample_poly(audio[: round((skip + seconds) * rate)][-round(seconds * rate) :].astype("f4"), RATE, rate)


def joined(paths: list[Path], seconds: float) -> np.ndarray:
    """Utterances one after another, less those that were recorded with noise."""
    parts = [np.zeros(0, np.float32)]
    for path in paths:
        if sum(map(len, parts)) < seconds * RATE and len(audio := decoded(path, 60)) > RATE // 4:
            powers = np.square(audio[: len(audio) // 960 * 960]).reshape(-1, 960).mean(1)
            if np.quantile(powers, 0.05) < 3e-4 * np.quantile(powers, 0.9):
                parts.append(audio * (0.05 / audio.std()))
    return np.concatenate(parts)


def phrase(random: np.random.Generator, channel: int, beat: float) -> list[tuple[float, mido.Message]]:
    """A random line, chords or a drum pattern, with each message's time in seconds."""
    events = [(0.0, mido.Message("program_change", channel=channel, program=random.integers(PITCHED_PROGRAMS)))]
    scale = random.integers(30, 72) + np.cumsum(np.tile([2, 2, 1, 2, 2, 2, 1], 3))
    kit, voices = random.choice(np.arange(35, 82), 5, p=np.r_[[4] * 17, [1] * 30] / 98), random.choice([1, 1, 2, 3, 4])
    now, degree, legato = 0.0, 7, random.uniform(0.5, 1.1)
    while now < PHRASE_SECONDS - 1:
        length = beat * random.choice([0.5, 0.5, 1] if channel == DRUM_CHANNEL else [0.5, 1, 1, 2, 4])
        degree = np.clip(degree + random.integers(-3, 4), 0, 14)
        for note in random.choice(kit, 2) if channel == DRUM_CHANNEL else scale[degree::2][:voices]:
            on = mido.Message("note_on", channel=channel, note=note, velocity=random.integers(55, 120))
            events += [(now, on), (min(now + legato * length, PHRASE_SECONDS - 0.5), on.copy(velocity=0))]
        now += length
    return events


def rendered(scratch: Path) -> list[np.ndarray]:
    """Solos and small groups, which game music lacks, played by FluidSynth's default sound font."""
    random, events = np.random.default_rng(0), []
    for number in range(PHRASES):
        beat, channels = random.uniform(0.2, 0.6), [[0], [0], [0], [9], [0, 1], [0, 1, 9]][number % 6]
        events += [(number * PHRASE_SECONDS + at, one) for c in channels for at, one in phrase(random, c, beat)]
    return np.split(played(events, scratch), np.arange(1, PHRASES + 1) * PHRASE_SECONDS * RATE)[:-1]


def played(events: list[tuple[float, mido.Message]], scratch: Path) -> np.ndarray:
    events.sort(key=lambda event: event[0])
    ticks = np.diff([round(at * 960) for at, _ in events], prepend=0)
    track = mido.MidiTrack(message.copy(time=int(tick)) for tick, (_, message) in zip(ticks, events, strict=True))
    score, sound = scratch / "phrases.mid", scratch / "phrases.wav"
    mido.MidiFile(tracks=[track]).save(score)
    subprocess.run(
        ["fluidsynth", "-qni", "-O", "float", "-r", str(RATE), "-F", sound, score], check=True, capture_output=True
    )
    audio = sf.read(sound, dtype="float32")[0].mean(1)
    score.unlink()
    sound.unlink()
    return audio


def parts(song: Path, scratch: Path) -> list[np.ndarray]:
    """The busiest channels of a MIDI file, each alone. They share a key and a beat, as a band's players do."""
    try:
        messages, slot = list(mido.MidiFile(song, clip=True)), SONG_SECONDS + 14
    except mido.KeySignatureError:
        return []
    timed = zip(np.cumsum([message.time for message in messages]), messages, strict=True)
    kept = [(at, one) for at, one in timed if at < slot - 4 and not one.is_meta and hasattr(one, "channel")]
    notes = Counter(one.channel for at, one in kept if one.type == "note_on" and one.velocity and at > 10)
    channels = [channel for channel, count in notes.most_common(MOST_PARTS) if count >= FEWEST_NOTES]
    events = []
    for turn, channel in enumerate(channels):
        events += [(turn * slot + at, one) for at, one in kept if one.channel == channel]
        events.append(((turn + 1) * slot - 4, mido.Message("control_change", channel=channel, control=ALL_SOUND_OFF)))
    audio = played(events, scratch) if len(channels) > 1 else np.zeros(0)
    return [audio[(turn * slot + 10) * RATE :][: SONG_SECONDS * RATE] for turn in range(len(channels))]


def synthesised_voices(scratch: Path) -> list[np.ndarray]:
    """Text to speech is speech too. The text is whatever licence Debian keeps at hand."""
    words, sound, voices = Path("/usr/share/common-licenses/GPL-3").read_text().split(), scratch / "voice.wav", []
    for number, voice in enumerate(
        f"{tongue}+{kind}" for tongue in ("en", "de", "es") for kind in ("m1", "m4", "f1", "f4")
    ):
        text = " ".join(words[300 + 50 * number :][:50])
        subprocess.run(["espeak-ng", "-v", voice, "-w", sound, "--stdin"], input=text, text=True, check=True)
        voices.append(decoded(sound, 30))
    sound.unlink()
    return voices


def main(folder: Path, packages: Path) -> None:
    def keep(kind: str, name: str, audio: np.ndarray) -> None:
        if len(audio) >= SHORTEST_SECONDS * RATE and audio.any():
            (folder / kind).mkdir(parents=True, exist_ok=True)
            sf.write(folder / kind / f"{name}.wav", 0.9 * audio / np.abs(audio).max(), RATE)

    for kind, package, pattern, seconds in SOURCES:
        found = (path for path in sorted((packages / package).glob(pattern)) if "_desc" not in path.name)
        paths = list({path.stat().st_size: path for path in found if path.is_file()}.values())  # games repeat files
        if kind == "speech":
            clips = (joined(list(voice), seconds) for _, voice in groupby(paths, lambda path: path.parent))
        else:
            clips = (decoded(path, seconds, skip=10 * (kind == "music")) for path in paths)
        for number, clip in enumerate(clips):
            keep(kind, f"{package.split('-')[0]}-{package.replace('-', '_')}_{number}", clip)
    for number, clip in enumerate(rendered(folder)):
        keep("music", f"fluid-{number}", clip)
    for number, clip in enumerate(synthesised_voices(folder)):
        keep("speech", f"espeak-{number}", clip)
    for number, (package, pattern) in enumerate(ACTORS):
        keep("speech", f"actors-{number}", joined(sorted((packages / package).glob(pattern)), ACTOR_SECONDS))
    random = np.random.default_rng(0)
    voices = [path for path in sorted((folder / "speech").iterdir()) if sf.info(path).duration > 40]
    for number, voice in enumerate(random.choice(voices, SINGERS)):
        speech = decoded(voice, 12, skip=random.uniform(0, 200))
        keep("music", f"sung-{number}", sung(random, speech, RATE, SINGING_SECONDS))
    songs = (song for package in SONG_PACKAGES for song in sorted((packages / package).glob("**/*.mid")))
    for number, song in enumerate(songs):
        for part, clip in enumerate(parts(song, folder)):
            keep("parts", f"song{number}-{part}", clip)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
