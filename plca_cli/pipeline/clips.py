"""Each event as a file. It is cut from the input, since a stem makes even a false alarm sound like its source."""

import math
from collections import Counter, deque
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from ..errors import PlcaError
from ..io.audio.metadata.clips import for_clip
from ..io.disk import require_space
from ..io.formats.events import read_events
from ..models.repair.spans import LAST_SAMPLE
from ..names import check_name, file_name, name_key, plain_name
from ..settings import Output
from .recordings import Recording
from .stem_files import StemFiles

MARGIN_SECONDS = 0.25  # on each side, or as long as the event if that is less


class Clip(NamedTuple):
    first: int
    stop: int
    name: str


def write_clips(table: Path, recording: Recording, folder: Path, prefix: str, output: Output) -> int:
    """One for each row of an events.csv, in one pass over the recording. Returns how many."""
    info = recording.info
    waiting = deque(sorted(_clips(table, info.rate)))
    samples = sum(min(clip.stop, info.frames_hint or 0) - clip.first for clip in waiting)
    require_space(folder, 4 * info.channels * samples)
    folder.mkdir()
    if not (count := len(waiting)):
        return 0
    position, under_way = waiting[0].first, dict[Clip, tuple[StemFiles, ExitStack]]()
    with ExitStack() as unfinished:
        for block in recording.blocks(position):
            end, due = position + len(block), [*under_way]
            while waiting and waiting[0].first < end:
                due.append(waiting.popleft())
            for clip in due:
                if clip not in under_way:
                    path = folder / file_name(f"{prefix}{clip.name}.{output.format}")
                    stack = unfinished.enter_context(ExitStack())
                    under_way[clip] = stack.enter_context(StemFiles([path], for_clip(info, clip.first), output)), stack
                under_way[clip][0].write([block[max(0, clip.first - position) : clip.stop - position]])
                if clip.stop <= end:
                    under_way.pop(clip)[1].close()
            if not (waiting or under_way):
                break
            position = end
    if waiting:
        raise PlcaError(table, f"the row of {waiting[0].name} lies past the recording's end", "correct or delete it")
    return count


def _clips(table: Path, rate: int) -> Iterator[Clip]:
    """Each source's are numbered in the order of its rows."""
    numbers = Counter[str]()
    for source, start, end, *_ in read_events(table):
        check_name(name := plain_name(source))
        numbers[key := name_key(name)] += 1
        name = f"{name}-{numbers[key]:04}"
        if not 0 <= start < end < LAST_SAMPLE / rate:
            raise PlcaError(table, f"the row of {name} runs from {start:g} to {end:g} s", "correct or delete it")
        margin = min(MARGIN_SECONDS, end - start)
        yield Clip(max(0, round((start - margin) * rate)), math.ceil((end + margin) * rate), name)
