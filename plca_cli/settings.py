"""What a user can choose, with every default and limit, once. The command line and the Python API share it all."""

import math
from dataclasses import dataclass
from numbers import Integral, Real
from typing import NamedTuple

from .errors import UsageError

VERSION = "0.2.0"

# Defaults
COMPONENTS = 8
OUTPUT_FOLDER = "separated"
EVENT_THRESHOLD = 0.5
REST, REMIX = "rest", "remix"
REPORT_FILE, MODEL_FILE, ALIGNED_FILE = "report.html", "model.npz", "aligned.mid"
EVENT_FILES = ("events.csv", "labels.txt", "levels.csv", "selections.txt")
CLIPS_FOLDER, TILES_FOLDER = "clips", "report-tiles"
LOSSY_FORMATS = ("mp3", "m4a", "opus")
SOLVERS, FORMATS, BITS = ("fast", "em"), ("wav", "flac", *LOSSY_FORMATS), ("float", "24", "16")
MASKS = ("network", "wiener")
EM_PASSES = 100  # for the `em` solver, which has no test for convergence

# Limits
MAX_CHANNELS = 64
MAX_MICROPHONES = 16
MAX_TRACKS = 1_000
MIN_RATE, MAX_RATE = 1_000, 768_000
MAX_SAMPLE = 1e12  # far above any scaling in use, and low enough that squared spectra fit in float32
MAX_STEMS = 200  # each is an open file, and macOS allows 256
MAX_GAIN_DB = 120
MAX_ATOMS = 4_096
MAX_THREADS = 1_024
MAX_PASSES = 100_000
MIN_WINDOW_MS, MAX_WINDOW_MS = 2, 2_000
MAX_OVERLAP = 32  # windows over one sample
MAX_TILE_BYTES = 2_000_000_000  # for the least audio that can be worked on at once
MAX_DICTIONARY_BYTES = 256_000_000


class Analysis(NamedTuple):
    """How audio becomes a spectrogram. It is set in time, so that it means the same at any sample rate."""

    window_ms: float
    hop_ms: float
    resolution: int  # a band is about this many times narrower than its frequency; 0 keeps every bin


PLAIN_ANALYSIS = Analysis(46.44, 11.61, 0)  # 2048 and 512 samples at 44.1 kHz
BLIND_ANALYSIS = Analysis(92.88, 46.44, 40)
# The two mask networks are trained for these.
DICTIONARY_ANALYSIS = Analysis(120, 40, 64)
DENOISE_ANALYSIS = Analysis(64, 16, 42)


@dataclass(frozen=True)
class Settings:
    """The choices that change the sound of the stems. `None` leaves a choice to the task."""

    k: int | None = None
    groups: tuple[tuple[str, tuple[int, ...]], ...] = ()  # names, and component numbers from 1
    percussive: bool = False
    sources: int | None = None
    rest: bool = True
    rest_k: int | None = None
    max_reduction: float | None = None
    seed: int = 0
    solver: str = SOLVERS[0]
    iterations: int | None = None
    window: float | None = None
    hop: float | None = None
    mask: str | None = None
    mask_power: float | None = None
    track: int | None = None  # of a file that has several, from 1
    during: tuple[tuple[float, float | None], ...] | None = None  # the only seconds to work on; an end may be open

    def __post_init__(self) -> None:
        check_number("-k", self.k, 1, MAX_ATOMS, whole=True)
        check_number("--sources", self.sources, 2, MAX_STEMS, whole=True)
        check_number("--rest-k", self.rest_k, 1, MAX_ATOMS, whole=True)
        check_number("--max-reduction", self.max_reduction, 0, 200)
        check_number("--seed", self.seed, 0, 2**63 - 1, whole=True)
        check_number("--iterations", self.iterations, 1, MAX_PASSES, whole=True)
        check_number("--window", self.window, MIN_WINDOW_MS, MAX_WINDOW_MS)
        check_number("--hop", self.hop, MIN_WINDOW_MS / MAX_OVERLAP, MAX_WINDOW_MS / 2)
        check_number("--mask-power", self.mask_power, 0.1, 10)
        check_number("--track", self.track, 1, MAX_TRACKS, whole=True)
        object.__setattr__(self, "seed", int(self.seed or 0))  # a NumPy integer is not JSON; None is not repeatable
        if self.solver not in SOLVERS:
            raise UsageError(f"--solver {self.solver}", "there is no such solver", f"use {' or '.join(SOLVERS)}")
        if self.mask not in (None, *MASKS):
            raise UsageError(f"--mask {self.mask}", "there is no such mask", f"use {' or '.join(MASKS)}")

    def analysis(self, default: Analysis) -> Analysis:
        """`default`, with the window and hop that were asked for. A window alone keeps the overlap."""
        window = float(self.window or default.window_ms)
        hop = float(self.hop or default.hop_ms * window / default.window_ms)
        if not 2 - 1e-9 <= window / hop <= MAX_OVERLAP:
            remedy = f"use {window / MAX_OVERLAP:g} to {window / 2:g}, or change --window"
            raise UsageError(f"--hop {hop:g}", f"it does not suit a window of {window:g} ms", remedy)
        return default._replace(window_ms=window, hop_ms=hop)


@dataclass(frozen=True)
class Output:
    """The choices of what to write."""

    one_file: bool = False  # a single stem, in place of a folder
    only: tuple[str, ...] = ()
    gains: tuple[tuple[str, float | None], ...] = ()  # for a remix in place of the stems: in dB, or None for off
    prefix: bool = False
    format: str = FORMATS[0]
    bits: str | None = BITS[0]  # a lossy format has none
    audio: bool = True
    traits: bool = True  # describe each stem in the record
    report: bool = False
    events: bool = False
    clips: bool = False
    model: bool = False
    aligned: bool = False  # the score, in the recording's time
    threshold: float = EVENT_THRESHOLD
    force: bool = False

    def __post_init__(self) -> None:
        check_number("--threshold", self.threshold, 0, 1)
        for name, gain in self.gains:
            check_number(f"--gain {name}", gain, -MAX_GAIN_DB, MAX_GAIN_DB)

    @property
    def extra_files(self) -> tuple[str, ...]:
        single = (REPORT_FILE,) * self.report + (MODEL_FILE,) * self.model + (ALIGNED_FILE,) * self.aligned
        return single + EVENT_FILES * self.events + (f"{CLIPS_FOLDER}/",) * self.clips


def check_number(option: str, value: object, low: float, high: float, *, whole: bool = False) -> None:
    """Refuse anything but `None` or a number in range."""
    if value is None:
        return
    is_number = isinstance(value, Integral if whole else Real) and not isinstance(value, bool)
    if not (is_number and math.isfinite(value) and low <= value <= high):  # type: ignore[arg-type, operator]
        kind = "a whole number" if whole else "a number"
        raise UsageError(f"{option} {value}", "this value is out of range", f"use {kind} from {low} to {high}")
