"""Make the example audio: python examples/make_audio.py [FOLDER]

Needs the fluidsynth, espeak-ng and ffmpeg programs, and the FluidR3 GM sound font.
"""

import subprocess
import sys
from pathlib import Path

import ambience
import music
import numpy as np
import soundfile
from rooms import heard, make_rooms

FULL_SCALE = 32768

INTERVIEW = {  # start in seconds: phrase
    2.0: "Well, I started with one microphone,",
    4.9: "and a very noisy kitchen.",
    7.2: "Honestly?",
    8.4: "I never thought that anyone would want to listen.",
}
TALK = {
    "low": "The last ferry leaves the harbour at nine, so we should pack the boxes now, and walk down before it rains.",
    "high": "My sister grows yellow tomatoes on her roof, and every summer she gives a basket to the boys next door.",
}
PRACTICE_TALK = {
    "low": """A thick fog covered the valley all morning. Who moved the jar of ginger from the shelf?
        Five quick judges chose the purple kite. Please bring your boots, a towel and some fresh bread.
        The old engine coughed twice, then ran smoothly for hours. It was a pleasure to hear such a joyful noise.
        Nobody knows why the church clock stopped on Thursday. We usually go south when the evenings turn cold.
        Could you measure the garage again? My neighbour plays jazz every night.""",
    "high": """The museum opens early on the first Monday of the month.
        Would you like cheese, or just a thin slice of pear?
        Seven boys were pushing a wagon through the snow. I found a shiny coin under the garden bench.
        Television rarely shows how much work a good joke takes. Please close the window before the bees fly in.
        That orange cat has been asleep since lunch. Our train was late, although nobody seemed to mind.
        Heavy waves crashed against the edge of the beach. Why not visit us in June?""",
}


def at_level(audio: np.ndarray, decibels: float) -> np.ndarray:
    """`audio` with an RMS of `decibels` re full scale."""
    return ambience.unit(audio) * 10 ** (decibels / 20)


def write(path: Path, audio: np.ndarray, rate: int) -> None:
    """Write 16-bit WAV or FLAC, or Ogg Vorbis."""
    samples = np.round(audio * FULL_SCALE)
    if np.abs(samples).max() >= FULL_SCALE:
        raise ValueError(f"{path} would clip")
    samples = samples.astype("<i2")
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".ogg":  # libsndfile gives each Ogg stream a random serial number; ffmpeg can be told not to
        source = f"-f s16le -ar {rate} -ac {samples[0].size} -i -".split()
        encoding = ["-c:a", "libvorbis", "-q:a", "1", "-bitexact"]
        subprocess.run(["ffmpeg", "-v", "error", "-y", *source, *encoding, path], input=samples.tobytes(), check=True)
    else:
        soundfile.write(path, samples, rate, compression_level=1.0 if path.suffix == ".flac" else None)


def write_mix(path: Path, stem_folder: str, stems: dict[str, np.ndarray], rate: int) -> None:
    """Write stems and their mix. Rounding the stems first makes them add up to it exactly."""
    rounded = {name: np.round(stem * FULL_SCALE) / FULL_SCALE for name, stem in stems.items()}
    for name, stem in rounded.items():
        write(path.parent / stem_folder / f"{name}.flac", stem, rate)
    write(path, np.sum(list(rounded.values()), axis=0), rate)


def write_labels(path: Path, labels: list[tuple[float, float, str]]) -> None:
    path.write_text("".join(f"{start:.3f}\t{end:.3f}\t{name}\n" for start, end, name in sorted(labels)))


def sounding(stem: np.ndarray, rate: int) -> list[tuple[float, float]]:
    """The stretches, in seconds, outside which `stem` stays 60 dB under its peak. Gaps under a second are bridged."""
    level = np.abs(stem).max(axis=1)
    times = np.flatnonzero(level > level.max() / 1000) / rate
    return [(run[0], run[-1]) for run in np.split(times, np.flatnonzero(np.diff(times) > 1) + 1)]


def make_song(folder: Path, rng: np.random.Generator) -> None:
    levels = {"drums": -30, "bass": -28, "piano": -30, "flute": -29}
    stems = {}
    for name, instrument in music.BAND.items():
        stems[name] = at_level(music.play(music.SONG[name], instrument, 16, rng), levels[name])
        practice = music.play(music.PRACTICE[name], instrument, 20, rng).mean(axis=1)
        write(folder / "train" / f"{name}.ogg", at_level(practice, -27), music.RATE)
    write_mix(folder / "song.wav", "stems", stems, music.RATE)
    labels = [(*stretch, name) for name in ("flute", "piano") for stretch in sounding(stems[name], music.RATE)]
    write_labels(folder / "song-labels.txt", labels)


def make_loop(folder: Path, rng: np.random.Generator) -> None:
    levels = {"kick": -26, "snare": -28, "hat": -35}
    kit = music.BAND["drums"]
    stems = {}
    for name, score in music.LOOP.items():
        stems[name] = at_level(music.play(score, kit, 4, rng).mean(axis=1), levels[name])
        hit = music.play(name, kit._replace(velocity=75), 0.4, rng).mean(axis=1)
        write(folder / "hits" / f"{name}.wav", at_level(hit, levels[name]), music.RATE)
    write_mix(folder / "loop.wav", "loop-stems", stems, music.RATE)


def make_interview(folder: Path, rng: np.random.Generator) -> None:
    rate = ambience.RATE
    phrases = [ambience.speak(phrase, "guest") for phrase in INTERVIEW.values()]
    clean = at_level(ambience.place(phrases, list(INTERVIEW), 12), -26)
    noise = at_level(ambience.room(20, rng), -31)
    write_mix(folder / "interview.wav", "interview-stems", {"clean": clean, "noise": noise[: len(clean)]}, rate)
    write(folder / "room.wav", noise[-3 * rate :], rate)


def make_talk(folder: Path, _: np.random.Generator) -> None:
    stems = {}
    for speaker, start in {"low": 0.2, "high": 0.4}.items():
        stems[speaker] = at_level(ambience.place([ambience.speak(TALK[speaker], speaker)], [start], 8), -26)
        practice = ambience.speak(" ".join(PRACTICE_TALK[speaker].split()), speaker)
        write(folder / "train" / f"{speaker}.ogg", at_level(practice, -26), ambience.RATE)
    write_mix(folder / "talk.wav", "talk-stems", stems, ambience.RATE)


def make_quarrel(folder: Path, rng: np.random.Generator) -> None:
    """The hard one: two voices of about one pitch, in a room that their clips were not recorded in."""
    voices = {"low": ambience.speak(TALK["low"], "low"), "rival": ambience.speak(TALK["high"], "rival")}
    stems = {name: at_level(heard(ambience.place([voice], [0.2], 7), 0.5, rng), -26) for name, voice in voices.items()}
    practice = ambience.speak(" ".join(PRACTICE_TALK["high"].split()), "rival")
    write(folder / "train" / "rival.ogg", at_level(practice, -26), ambience.RATE)
    write_mix(folder / "quarrel.flac", "quarrel-stems", stems, ambience.RATE)


def make_forest(folder: Path, rng: np.random.Generator) -> None:
    rate = ambience.RATE
    call_starts = [2.6, 7.1, 10.4, 16.8, 21.3, 27.9, 31.2, 36.7]
    calls = [at_level(ambience.bird(rng), rng.uniform(-42, -31)) for _ in call_starts]
    croak_starts = [4.9, 13.6, 24.5, 34.1]
    croaks = [at_level(ambience.frog(rng), -32) for _ in croak_starts]
    animals = ambience.place(calls + croaks, call_starts + croak_starts, 40)
    write(folder / "forest.flac", animals + at_level(ambience.weather(40, rng), -37), rate)
    labels = [(start, start + len(call) / rate, "bird") for start, call in zip(call_starts, calls, strict=True)]
    write_labels(folder / "forest-calls.txt", labels)
    write(folder / "bird.wav", at_level(np.pad(ambience.bird(rng), rate // 20), -24), rate)


if __name__ == "__main__":
    destination = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent / "audio"
    for seed, make in enumerate(
        [make_song, make_loop, make_interview, make_talk, make_forest, make_rooms, make_quarrel]
    ):
        make(destination, np.random.default_rng(seed))
