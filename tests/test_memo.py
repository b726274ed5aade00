"""What is kept between runs is never stale, readable by others, or unbounded."""

import os

import numpy as np
import pytest

from plca_cli.dsp.grid import Grid
from plca_cli.models.named.discriminator.mixing import Examples
from plca_cli.models.named.discriminator.training import trained_discriminator
from plca_cli.native import memo
from plca_cli.settings import Analysis

SECRET = b"what a voice sounds like " * 9


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.delenv("PLCA_NO_CACHE", raising=False)
    monkeypatch.setattr("platformdirs.user_cache_path", lambda name: tmp_path / name)
    return tmp_path / "plca" / "learned"


def test_the_same_ingredients_and_no_others_find_it(folder):
    assert memo.remembered([b"ab", b"c"], lambda: SECRET) == SECRET
    assert memo.remembered([b"ab", b"c"], pytest.fail) == SECRET
    assert memo.remembered([b"a", b"bc"], lambda: b"other") == b"other"


def test_it_is_private(folder):
    memo.remembered([b"sound"], lambda: SECRET)
    (kept,) = folder.iterdir()
    assert b"voice" not in kept.read_bytes() and folder.stat().st_mode & 0o077 == 0


@pytest.mark.parametrize("damage", [lambda kept: b"", lambda kept: kept[:-1], lambda kept: kept[:-1] + b"\0\0"])
def test_a_damaged_file_is_made_again(folder, damage):
    memo.remembered([b"sound"], lambda: b"first")
    (kept,) = folder.iterdir()
    kept.write_bytes(damage(kept.read_bytes()))
    assert memo.remembered([b"sound"], lambda: SECRET) == memo.remembered([b"sound"], pytest.fail) == SECRET


def test_the_least_recently_used_goes(folder, monkeypatch):
    monkeypatch.setattr(memo, "MOST_FILES", 2)
    for name in b"a", b"b":
        memo.remembered([name], lambda: SECRET)
    for path in folder.iterdir():
        os.utime(path, (0, 0))
    memo.remembered([b"a"], pytest.fail)
    memo.remembered([b"c"], lambda: SECRET)
    assert len([*folder.iterdir()]) == 2 and memo.remembered([b"a"], pytest.fail) == SECRET


def test_it_can_be_turned_off_and_needs_nowhere_to_write(folder, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("PLCA_NO_CACHE", "1")
        assert memo.remembered([b"sound"], lambda: SECRET) == SECRET and not folder.parent.exists()
    folder.parent.touch()
    assert memo.remembered([b"sound"], lambda: SECRET) == SECRET


def test_a_discriminator_is_reused_for_the_same_sounds_and_seed(folder):
    def weights(slope, seed):
        sources = tuple(Examples(lambda hz, power=power: np.stack([(hz + 1) ** power] * 4), 1) for power in (0, slope))
        return trained_discriminator(sources, Grid(Analysis(8, 4, 8), 8000), 12, 2, seed).perceptron.weights

    assert np.array_equal(weights(-1, 0), weights(-1, 0)) and len([*folder.iterdir()]) == 1
    assert not np.array_equal(weights(-1, 0), weights(-2, 0)) and not np.array_equal(weights(-1, 0), weights(-1, 1))
    assert len([*folder.iterdir()]) == 3
