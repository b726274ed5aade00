"""Stems have no pre-echo: where the recording is quiet, so are they."""

import numpy as np
import pytest
import soundfile as sf

import plca_cli
from plca_cli.dsp.stft import Transform

RATE, GAP, BEFORE = 44_100, 20_011, 1000


@pytest.fixture(scope="module")
def hits(examples):
    return {
        name: sf.read(examples / f"hits/{name}.wav", 11_000, dtype="float32")[0] for name in ("kick", "snare", "hat")
    }


@pytest.fixture(scope="module")
def beat(hits):
    """Pairs of hits, at every place in a frame, with digital silence between them."""
    kick, snare, hat = hits.values()
    return np.hstack([np.pad(hit, (GAP - len(hit), 0)) for hit in [kick + hat, snare, kick, snare + hat] * 2])


def pre_echo(stems, audio):
    """The loudest of any stem just before any hit, in dB against that hit."""
    onsets = np.arange(GAP - 11_000, len(audio), GAP)
    ratios = [stem[at - BEFORE : at].std() / audio[at : at + BEFORE].std() for stem in stems for at in onsets]
    return 20 * np.log10(max(ratios) + 1e-15)


@pytest.mark.parametrize("task", ["components", "percussive", "named", "denoise"])
def test_stems_are_silent_where_the_recording_is(beat, hits, task):
    stems = {
        "components": lambda: plca_cli.separate(beat, RATE, 3),
        "percussive": lambda: plca_cli.separate(beat, RATE, percussive=True),
        "named": lambda: plca_cli.separate(beat, RATE, examples=hits, mask="wiener"),
        "denoise": lambda: plca_cli.denoise(beat, RATE, hits["hat"], mask="wiener"),
    }[task]().values()
    assert pre_echo(stems, beat) < -100
    np.testing.assert_allclose(sum(stems), beat, atol=1e-6)


def test_a_noise_floor_does_not_bring_pre_echo_back(beat, monkeypatch):
    audio = beat + 3e-5 * np.random.default_rng(0).standard_normal(len(beat), np.float32)
    assert pre_echo(plca_cli.separate(audio, RATE, 3).values(), audio) < -45
    monkeypatch.setattr(Transform, "with_lulls", lambda self, tile, rate: tile)
    assert pre_echo(plca_cli.separate(audio, RATE, 3).values(), audio) > -45


def test_a_faint_sound_before_a_hit_stays_in_its_own_stem():
    transform, hum = Transform(2048, 1024), 0.01 * np.sin(np.arange(8192, dtype=np.float32) / 5)[:, None]
    hit = np.random.default_rng(0).standard_normal(hum.shape, np.float32) * (np.arange(len(hum)) > 5000)[:, None]
    tile, hum_tile = (next(transform.tiles([audio], 8, margin=1)) for audio in (hum + hit, hum))
    kept = transform.inverse(transform.with_lulls(tile, RATE), transform.forward(hum_tile).__getitem__)
    assert np.abs(kept - hum)[:5000].max() < 0.003


@pytest.mark.parametrize("level", [1e-20, 1, 1e12])
def test_a_lone_click_at_the_edge_of_a_frame_is_restored(level):
    transform, click = Transform(64, 32), np.zeros((256, 1), np.float32)
    click[[96, 191]] = level
    tile = transform.with_lulls(next(transform.tiles([click], 8, margin=1)), 1000)
    np.testing.assert_allclose(transform.inverse(tile, transform.forward(tile).__getitem__), click, atol=1e-5 * level)
