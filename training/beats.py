"""Percussion of every kind against music: hand drums and loops, and kits with no kick or far back in the mix."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from .bands import KIT, SECONDS, drummed, in_room
from .mixes import Mix, Part, recording, setting
from .synthesis import Random

LOOPS = (  # in the Berklee library
    *("conga_loop", "conga_roll", "hand_drum", "war_drum", "street_beat", "street_perc", "drumming_clanks"),
    *("balloon_drumming", "shaker", "ritz_tambourine"),
)
MUSIC = "music/wesnoth*", "music/sung*"

Hits = dict[str, list[np.ndarray]]


def improvised(random: Random, hits: Hits) -> np.ndarray:
    """A few drums, retuned, in a bar that repeats with changes."""
    step, bar, notes = random.uniform(0.09, 0.22), random.choice([6, 8, 16]), []
    steps = np.arange(int(SECONDS / step))
    for key in range(random.integers(2, 7)):
        is_struck = (random.random(bar) < random.uniform(0.1, 0.4))[steps % bar] ^ (random.random(len(steps)) < 0.04)
        notes += [(step * number, 0, key, random.uniform(60, 127)) for number in steps[is_struck]]
    pool, pace = hits["snare"] + hits[random.choice(KIT)], 2 ** random.uniform(-0.4, 0.8)
    first = random.integers(len(pool) - 24)
    retuned = [
        hit[np.arange(0, min(len(hit), len(hit) * pace) - 1, pace).astype(int)] for hit in pool[first : first + 24]
    ]
    return in_room(random, drummed(random, np.array(notes), retuned))


def beats(random: Random, excerpt: Path, corpus: Path, hits: Hits, count: int) -> Iterator[Mix]:
    with np.load(excerpt) as file:
        parts = {name: Part(name, audio) for name, audio in file.items()}
    kit, players = [name for name in parts if name in KIT], [name for name in parts if name not in KIT]
    records = {name: Part(name, recording(random, corpus, name)) for name in MUSIC}
    loop = recording(random, corpus, f"sounds/berklee-{random.choice(LOOPS)}.*")
    hands = [Part("drums", audio) for audio in (loop, improvised(random, hits), improvised(random, hits))]
    for _ in range(count):
        drums = [parts[name] for name in kit] if kit and random.random() < 0.4 else [hands[random.integers(3)]]
        music = [parts[name] for name in random.permutation(players)[: random.choice([1, 2, 4])]]
        if random.random() < 0.5:
            music = [records[random.choice(list(records))], *music[1:]]
        _, spread, highest_hz = setting(random, 0)
        placed = [part.placed(random, None, spread, highest_hz) for part in drums + music]
        gain = np.sqrt(len(music) / len(drums)) * 10 ** (random.choice([2, 0, 0, -4, -8, -15]) / 20)
        for part in placed[: len(drums)]:
            part *= np.float32(gain)
        yield Mix([*KIT[: len(drums)], *["music"] * len(music)], placed)
