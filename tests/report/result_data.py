"""What a result's files hold, read as the page reads them."""

import base64
import json
import re
import zlib
from types import SimpleNamespace

import numpy as np
import pytest
import soundfile

from plca_cli.analysis.piece import Piece
from plca_cli.dsp.grid import Grid
from plca_cli.report.origin import Origin
from plca_cli.report.page import Report
from plca_cli.settings import BLIND_ANALYSIS

RATE = 16000
SONG = "separate song.wav -k 8 --seed 3 --window 80 --mask-power 1.5 --iterations 9"
TONES = "separate tones.wav -k 2"
FOREST = "separate forest.flac --example bird=bird.wav --events"
REPAIR = "denoise interview.wav --noise 0-2 --during 4-7"
CALL_SECONDS, CALL_HZ = 2000, 3000

# For a test of what plca puts into the page, and not of what a browser does with it.
in_one_browser = pytest.mark.parametrize("browser", ["chromium"], indirect=True)


def samples(path):
    with path.open("rb") as file:
        return soundfile.read(file)[0]


def data_of(folder):
    return json.loads(re.search(r'id="data">(.*?)</script>', (folder / "report.html").read_text("utf-8"))[1])


def unpacked(text):
    return np.frombuffer(base64.b64decode(text), np.uint8)


def tile_values(tile, picture):
    """Columns by layers by rows: the levels, and then any owners."""
    changes = np.frombuffer(zlib.decompress(unpacked(tile["bytes"])), np.uint8)
    columns = min(picture["columns"], picture["levels"][0]["columns"])
    return changes.reshape(columns, -1, len(picture["hz"])).cumsum(0, dtype=np.uint8)


def write_long_page(folder, record, stems, seconds):
    """A page of noise, with one frame of a call in its last stem. `record` is that of any short run."""
    grid, random = Grid(BLIND_ANALYSIS, RATE), np.random.default_rng(0)
    record = record | {"stems": [record["stems"][0] | {"file": None}] * stems, "log_likelihood": range(-100_000, 0)}
    record["input"] = record["input"] | {"samples": seconds * RATE}
    atoms = [random.random((count, grid.bands)) for count in (0, *[30] * (stems - 1))]
    separator = SimpleNamespace(score=None, grid=grid, names=[""] * stems, spectra=lambda: atoms)
    report = Report(folder, folder, Origin([], [], [], None, {}), separator)
    masks = random.random((stems, 1000, grid.bands), np.float32)
    noise = random.random((1000, 1, grid.bands), np.float32) * grid.widths / np.maximum(grid.hz, 1).astype(np.float32)
    frames, call = grid.frames_in(seconds) + 1, grid.frames_in(CALL_SECONDS)
    for first in range(0, frames, 1000):
        piece = Piece(first, 0, [], masks[:, : frames - first].copy(), noise[: frames - first].copy(), None)
        if first <= call < first + 1000:
            band = np.searchsorted(grid.hz, CALL_HZ)
            piece.energies[call - first, 0, band] *= 1e4
            piece.masks[:, call - first, band] = np.arange(stems) == stems - 1
        report.add(piece)
    report.write(folder, record)
