"""What the user asks of every input, checked before any work is done."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ..dsp.grid import Grid
from ..errors import UsageError
from ..io.formats.events import Event
from ..io.formats.run import Record
from ..models.base import Separator
from ..models.named.dictionary import LearnedSound
from ..models.named.guide import Label
from ..models.pitch.score import Score
from ..models.repair.spans import Spans
from ..names import name_key, stem_number
from ..settings import MAX_STEMS, REMIX, REST, Analysis, Output, Settings
from .recordings import Recording
from .remix import Remix, Wanted
from .sources import Source
from .survey import Survey


@dataclass(frozen=True)
class Task:
    """A row of the table in `tasks.py`. It travels to worker processes, so it holds no lambdas."""

    name: str  # in the record
    stems: tuple[str, ...] | Callable[[Request], list[str]]
    analysis: Analysis | Callable[[Request], Analysis]  # unless --window and --hop say otherwise
    fit: Callable[[Recording, Grid, Request], Separator]
    # Refuses what this task cannot do.
    check: Callable[[Request], None] | None = None
    # From a source's examples to its `learned`. A batch does this once, before any input is opened.
    learn: Callable[[Request, Source, list[Recording]], Any] | None = None
    # The analysis that suits one recording better than the usual one, by its rate or by a look at it.
    suited_analysis: Callable[[Request, Recording], Analysis] | None = None
    # Whether nothing need be learned from the input, so that it can be separated as it arrives.
    can_stream: Callable[[Request], bool] | None = None
    # Adds notes, warnings and facts to the record, once the whole recording has been surveyed.
    remarks: Callable[[Record, Request, Survey], None] | None = None
    # What events are matched against, by stem.
    known_sounds: Callable[[Any], Mapping[int, LearnedSound]] | None = None
    # The events of the stems whose notes are known, which are then not searched for.
    notes: Callable[[Any], Mapping[int, list[Event]]] | None = None
    context: int = 8  # about how many frames its model looks at on each side, to foresee the memory
    main_stem: str | None = None  # the one that -o FILE takes without --only
    leftover: str = REST  # the stem that is no source, and so has no events
    # With --during, the seconds round each range that it is fitted to as well. None: its model needs the whole.
    surroundings: float | None = None
    keeps_room_tone: bool = False  # in a repair; what is subtracted, and not masked, leaves no hole
    follows_labels: bool = True  # or else they are no sources, and only say where it is to work
    defaults: Mapping[str, Any] = field(default_factory=dict)  # settings that are the same run given or left out


@dataclass(frozen=True)
class Request:
    task: Task
    settings: Settings = field(default_factory=Settings)
    sources: tuple[Source, ...] = ()  # those that only the labels name are added
    labels: tuple[Label, ...] = ()
    output: Output = field(default_factory=Output)
    live: bool = False  # separate the input as it arrives
    command: tuple[str, ...] = ()  # the subcommand and the options that shape the sound, as typed
    files: tuple[Path, ...] = ()  # that it was made from, and that no result may replace
    digest: str = ""  # of its dictionaries and examples
    score: Score | None = None  # its parts are the first sources
    known: tuple[Source, ...] = ()  # whose examples are the very recordings that sound in the input

    def __post_init__(self) -> None:
        self._match_parts_to_sources()
        self._match_labels_to_sources()
        if self.settings.during:
            _ = self.everywhere  # which the task checks
        elif self.task.check:
            self.task.check(self)
        if len(self.stems) > MAX_STEMS:
            raise UsageError(f"{len(self.stems)} sources", f"the limit is {MAX_STEMS} stems", "ask for fewer")
        _ = self.analysis, self.wanted  # each refuses options that do not fit

    @property
    def stems(self) -> list[str]:
        """With --during, a task that has no stem for what lies elsewhere gains a rest."""
        own = self.task.stems(self) if callable(self.task.stems) else list(self.task.stems)
        return own + [REST] * bool(self.settings.during and not (self.task.main_stem or REST in own))

    @property
    def kept(self) -> int:
        """The number of the stem that is the input outside the `spans`."""
        return self.stems.index(self.task.main_stem or REST)

    @property
    def wanted(self) -> Sequence[Wanted]:
        """The numbers of the stems to write, or their remix."""
        output, stems = self.output, self.stems
        if output.gains:
            if other := next((name for name in output.only if name_key(name) != REMIX), None):
                raise UsageError(f"--only {other}", "--gain writes the remix alone", "use one of them")
            return [Remix.of(output.gains, stems)]
        only: Sequence[str] = output.only or ([self.task.main_stem] if output.one_file and self.task.main_stem else [])
        chosen = sorted({stem_number("--only", name, stems) for name in only}) or range(len(stems))
        return list(chosen) if output.audio else []

    @property
    def wanted_names(self) -> list[str]:
        stems = self.stems
        return [REMIX if isinstance(one, Remix) else stems[one] for one in self.wanted]

    def spans(self, rate: int) -> Spans | None:
        """Where anything is taken from the kept stem. None: anywhere."""
        during = Spans.of_seconds(self.settings.during, rate) if self.settings.during else None
        is_all_labelled = {*self.stems} == {REST, *(label.name for label in self.labels)} and self.settings.rest
        if not self.labels or (self.task.follows_labels and not is_all_labelled):
            return during
        labelled = Spans.of_seconds(((label.start, label.end) for label in self.labels), rate)
        return labelled if during is None else during & labelled

    @property
    def skips(self) -> bool:
        """Whether what lies outside the spans is only copied."""
        return bool(self.settings.during or (self.labels and not self.task.follows_labels))

    @property
    def everywhere(self) -> Request:
        """As its task is to see it."""
        return self.for_task(self.task)

    def for_task(self, task: Task, **changes: Any) -> Request:
        """Less what is done round a task: the ranges, and the choice of stems."""
        settings, output = replace(self.settings, during=None), replace(self.output, only=(), gains=(), one_file=False)
        return replace(self, task=task, settings=settings, output=output, **changes)

    @property
    def masks(self) -> int:
        """How many are worked out: groups add up those of their components."""
        return (self.settings.groups and self.settings.k) or len(self.stems)

    @property
    def analysis(self) -> Analysis:
        """The usual one: that of any recording, unless the task suits it to each."""
        return self.settings.analysis(self.task.analysis(self) if callable(self.task.analysis) else self.task.analysis)

    def grid(self, recording: Recording) -> Grid:
        suited = self.task.suited_analysis
        return Grid(self.settings.analysis(suited(self, recording)) if suited else self.analysis, recording.info.rate)

    @property
    def can_stream(self) -> bool:
        return bool(not self.skips and self.task.can_stream and self.task.can_stream(self))

    @property
    def warnings(self) -> list[str]:
        """About the files of its examples, as far as they have been read."""
        clips = (sound.recording for source in (*self.known, *self.sources) for sound in source.examples)
        return [line for clip in clips if clip for line in clip.warnings]

    def _match_parts_to_sources(self) -> None:
        """A source with a part's name is that part."""
        if self.score:
            others, parts = list(self.sources), []
            for part in self.score.parts:
                keys, key = [name_key(source.name) for source in others], name_key(part.name)
                parts.append(replace(others.pop(keys.index(key)), name=part.name) if key in keys else Source(part.name))
            object.__setattr__(self, "sources", (*parts, *others))

    def _match_labels_to_sources(self) -> None:
        """Each label takes its source's spelling, or makes a source."""
        spellings = {name_key(source.name): source.name for source in self.sources}
        sources = list(self.sources)
        for name, start, end, low_hz, high_hz in self.labels:
            if not (0 <= start < end and 0 <= low_hz < high_hz):
                cause = f"{start}-{end} s at {low_hz}-{high_hz} Hz is not a stretch of sound"
                raise UsageError(f"label {name}", cause, "give rising ranges from zero up; math.inf leaves one open")
            if name_key(name) not in spellings:
                spellings[name_key(name)] = name
                sources += [Source(name)] * self.task.follows_labels
        labels = tuple(label._replace(name=spellings[name_key(label.name)]) for label in self.labels)
        object.__setattr__(self, "sources", tuple(sources))
        object.__setattr__(self, "labels", labels)
