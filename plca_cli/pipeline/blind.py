"""The tasks in which the user points at nothing: components, their groups, and sources that plca groups."""

from collections import Counter
from numbers import Integral

from ..dsp.grid import Grid
from ..errors import UsageError
from ..io.formats.run import Record
from ..models.base import Separator
from ..models.blind.separator import fit_blind, fit_whole_atoms
from ..models.blind.traits import measure
from ..settings import COMPONENTS, MAX_STEMS, REST
from .recordings import Recording
from .request import Request
from .sampling import magnitudes_only, sample_of
from .sources import check_source_names
from .survey import Survey

SAMPLE_SECONDS = 200  # how much of a long recording stands for all of it
DEFAULTS = {"k": COMPONENTS}


def components(request: Request) -> list[str]:
    return list(_groups(request))


def sources(request: Request) -> list[str]:
    return [f"source-{number + 1}" for number in range(request.settings.sources or 0)]


def fit_components(recording: Recording, grid: Grid, request: Request) -> Separator:
    sample = sample_of(recording, grid, measure, SAMPLE_SECONDS)
    return fit_blind(grid, sample, request.settings, _groups(request))


def fit_textbook(recording: Recording, grid: Grid, request: Request) -> Separator:
    sample = sample_of(recording, grid, magnitudes_only, SAMPLE_SECONDS)
    return fit_whole_atoms(grid, sample, request.settings, _groups(request))


def fit_sources(recording: Recording, grid: Grid, request: Request) -> Separator:
    sample = sample_of(recording, grid, measure, SAMPLE_SECONDS)
    return fit_blind(grid, sample, request.settings, {name: [z] for z, name in enumerate(request.stems)})


def list_components(record: Record, request: Request, survey: Survey) -> None:
    for stem, members in zip(record["stems"], _groups(request).values(), strict=True):
        stem["components"] = [z + 1 for z in members]


def check_atoms(request: Request) -> None:
    k, stems = request.settings.k, len(request.stems)
    if k and k < stems:
        raise UsageError(f"-k {k}", f"that is too few for {stems} stems", "raise it, or leave it out")


def check_groups(request: Request) -> None:
    k, groups = request.settings.k or 0, request.settings.groups
    if k > MAX_STEMS:
        raise UsageError(f"-k {k}", f"the limit is {MAX_STEMS} stems", "ask for fewer")
    if groups and not k:
        cause = "component numbers mean nothing without -k"
        raise UsageError("--group", cause, "give the -k of the run that you heard, as in -k 8 --group bass=1,2")
    seen: set[int] = set()
    for name, numbers in groups:
        if not numbers or not all(isinstance(number, Integral) and 1 <= number <= k for number in numbers):
            raise UsageError(f"--group {name}", f"the components are 1 to {k}", "choose from those")
        if twice := seen.intersection(numbers) or {n for n, uses in Counter(numbers).items() if uses > 1}:
            raise UsageError(f"--group {name}", f"component {min(twice)} is taken twice", "give it to one group")
        seen.update(numbers)
    check_source_names([name for name, _ in groups])


def _groups(request: Request) -> dict[str, list[int]]:
    """The components, from 0, that make each stem."""
    k = request.settings.k or COMPONENTS
    if not request.settings.groups:
        return {f"component-{z + 1:0{max(2, len(str(k)))}}": [z] for z in range(k)}
    groups = {name: [number - 1 for number in numbers] for name, numbers in request.settings.groups}
    left = sorted(set(range(k)).difference(*groups.values()))
    return groups | ({REST: left} if left else {})
