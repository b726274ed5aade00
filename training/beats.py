"""Percussion of every kind against music: hand drums and loops, and kits with no kick or far back in the mix."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from .bands import KIT, RATE, SECONDS, drummed, in_room
from .mixes import DRUMS_DB, Mix, Part, at_pace, mixed, parts_of, recording, shuffled
from .synthesis import Random, levelled

LOOPS = (  # in the Berklee library
    *("conga_loop", "conga_roll", "hand_drum", "war_drum", "street_beat", "street_perc", "drumming_clanks"),
    *("balloon_drumming", "shaker", "ritz_tambourine"),
)
TONES = (  # likewise: real notes, many of them struck or plucked, which are not drums
    *(
        "piano_[egp]*",
        "guitar_[cl]*",
        "*tone_c.*",
        "bass_string*",
        "sitar*",
        "kalimba*",
        "music_box*",
        "arp*",
        "*_pad.*",
    ),
    *("violin*", "*_harmonics.*", "syn_brass*", "syntharp*", "fm_doublebass*", "chimes*", "comping*", "theremin*"),
)
MUSIC = "music/wesnoth*", "music/wesnoth*", "music/sung*"

Hits = dict[str, list[np.ndarray]]


def swept(random: Random) -> np.ndarray:
    """A drum machine's kick: a sine that falls in pitch as it dies away."""
    times = np.arange(RATE // 2) / RATE
    hz = random.uniform(40, 75) * (1 + random.uniform(0.3, 4) * np.exp(-times / random.uniform(0.005, 0.04)))
    hit = np.sin(2 * np.pi * np.cumsum(hz) / RATE) * np.exp(-times / random.uniform(0.02, 0.12)) * (1 - 2 * times)
    return np.tanh(hit * random.uniform(0.5, 3)).astype(np.float32)[:, None].repeat(2, 1)


def improvised(random: Random, hits: Hits, drums: list[str]) -> np.ndarray:
    """These kinds of drum, retuned, in a bar that repeats with changes."""
    step, bar, tracks = random.uniform(0.08, 0.25), random.choice([6, 8, 16]), []
    steps = np.arange(int(SECONDS / step))
    for drum in drums:
        density = random.uniform(0.1, 0.9 if drum == "cymbals" else 0.4)
        is_struck = (random.permutation(bar) < density * bar)[steps % bar] ^ (random.random(len(steps)) < 0.04)
        notes = np.array([(step * number, 0, 0, random.uniform(60, 127)) for number in steps[is_struck]])
        first, pace = random.integers(len(hits[drum]) - 2), 2 ** random.uniform(-0.4, 0.8 if drum == "snare" else 0.3)
        takes = [at_pace(hit, pace)[: 2 * RATE] for hit in hits[drum][first : first + 2]]
        takes = [swept(random)] * 2 if drum == "kick" and random.random() < 0.35 else takes
        tracks.append(levelled(drummed(random, notes, takes)) * random.lognormal(-(drum == "cymbals"), 0.5))
    audio = levelled(sum(tracks))
    return in_room(random, np.tanh(audio * random.uniform(0.2, 1)) if random.random() < 0.3 else audio)


def beats(random: Random, excerpt: Path, corpus: Path, hits: Hits, count: int) -> Iterator[Mix]:
    kit, players = parts_of(random, excerpt)
    patterns = *MUSIC, f"sounds/berklee-{random.choice(TONES)}"
    records = [Part("music", recording(random, corpus, pattern)) for pattern in patterns]
    loop = recording(random, corpus, f"sounds/berklee-{random.choice(LOOPS)}.*")
    hands = improvised(random, hits, ["snare"] * random.integers(1, 4) + [random.choice(KIT)])
    others = [Part("snare", audio) for audio in (loop, hands, improvised(random, hits, list(KIT)))]
    for _ in range(count):
        drums = kit if kit and random.random() < 0.25 else [others[random.choice(3, p=[0.2, 0.4, 0.4])]]
        music = shuffled(random, players)[: random.choice([1, 2, 4])]
        if random.random() < 0.6:
            music[0] = records[random.integers(len(records))]
        yield mixed(random, drums + music, 0, random.choice(DRUMS_DB) + 2 + 10 * np.log10(len(music) / len(drums)))
