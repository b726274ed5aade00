"""A guide's gates, and what they cost."""

import numpy as np
import pytest

from plca_cli.dsp.grid import Grid
from plca_cli.em.backends.cpu import CpuCounter
from plca_cli.em.frames import Frames
from plca_cli.models.named.discovery import discover
from plca_cli.models.named.ensemble import INFERENCE, Ensemble
from plca_cli.models.named.guide import Guide, Label
from plca_cli.settings import Analysis, Settings

GRID = Grid(Analysis(20, 10, 16), 8000)  # a hundred frames a second


def random_labels(count, seconds):
    times, lengths, lows, widths = np.random.default_rng(0).random((4, count)) * np.c_[[seconds, 0.3, 5000, 2000]]
    return [Label("ab"[n % 2], times[n], times[n] + lengths[n], lows[n], lows[n] + widths[n]) for n in range(count)]


@pytest.mark.parametrize("frames", [np.arange(300), np.r_[40:60, 60, 60, 200:220], np.arange(900, 905)])
def test_a_source_is_open_within_any_of_its_labels(frames):
    labels = [*random_labels(40, 3), Label("c", 0, 0.5), Label("c", 2.9, 4)]
    expected = np.zeros((4, len(frames), GRID.bands), bool)
    expected[3] = True
    borders = (GRID.edges - 0.5) * GRID.bin_hz
    for name, start, end, low, high in labels:
        when = (round(start / GRID.frame_seconds) <= frames) & (frames <= round(end / GRID.frame_seconds))
        expected["abc".index(name)] |= np.outer(when, (low < borders[1:]) & (borders[:-1] < high))
    scenes = Guide(labels, [*"abc", "rest"], GRID).scenes(frames)
    assert np.array_equal(scenes.is_open(), expected)
    assert np.array_equal(scenes.gate_of_row.T > 0, expected.any(2))


@pytest.fixture
def work(monkeypatch):
    """How many spectra are laid out for the kernel, and how many activations counted, to learn and then to separate."""
    done = np.zeros(2, int)

    def watch(column, name, size):
        method = getattr(CpuCounter, name)

        def watched(self, values, **options):
            done[column] += size(values)
            return method(self, values, **options)

        monkeypatch.setattr(CpuCounter, name, watched)

    watch(0, "use", len)
    watch(1, "count", np.size)

    def measure(labels, rows):
        names, done[:] = [*dict.fromkeys(label.name for label in labels), "rest"], 0
        features, guide = np.random.default_rng(0).random((rows, GRID.bands)), Guide(labels, names, GRID)
        scenes = guide.scenes(np.arange(rows))
        ensemble, *_ = discover(Ensemble({}, {}), Frames.of(features), scenes, len(names), Settings())
        for tile in np.arange(rows).reshape(-1, 50):
            ensemble.estimates(Frames.of(features[tile]), guide.scenes(tile), INFERENCE)
        return done.copy()

    return measure


def test_work_is_linear_in_names(work):
    few, many = (work([Label(str(n), n / 4, n / 4 + 0.15) for n in range(count)], 25 * count) for count in (6, 24))
    assert np.all(many <= 4.4 * few)


def test_frequency_ranges_add_no_work(work):
    labels = [label._replace(low_hz=label.low_hz / 2) for label in random_labels(60, 6)]
    assert np.all(work(labels, 600) <= 1.1 * work([Label(*label[:3]) for label in labels], 600))
