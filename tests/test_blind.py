"""Blind separation on the example audio. Each floor lies between the scores with and without one idea."""

import functools
from pathlib import Path

import numpy as np
import pytest
import soundfile as sf

import plca_cli
from plca_cli.analysis.metrics import si_sdr
from plca_cli.dsp.grid import Grid
from plca_cli.models.blind import grouping, network, percussion, pieces, separator
from plca_cli.models.blind.clustering import memberships
from plca_cli.settings import BLIND_ANALYSIS

AUDIO, RATE = Path(__file__).parents[1] / "examples" / "audio", 44_100


@functools.cache
def read(name):
    return sf.read(AUDIO / f"{name}.flac", dtype="float32", always_2d=True)[0]


def band(*names, channels=1):
    """From where all of them play."""
    return [read(f"stems/{name}")[6 * RATE :, :channels] for name in names]


def loop(hat_gain):
    return [read("loop-stems/kick"), read("loop-stems/snare"), hat_gain * read("loop-stems/hat")]


def gains(truths, **options):
    """For each source, the improvement in the stem that is nearest to it."""
    mix = sum(truths)
    stems = plca_cli.separate(mix, RATE, **options).values()
    return np.array([max(si_sdr(stem, truth) for stem in stems) - si_sdr(mix, truth) for truth in truths])


def one_register(hz):
    return np.full((len(pieces.REGISTER_HZ), len(hz)), 1 / len(pieces.REGISTER_HZ), np.float32)


def no_opinion(traits):
    verdict = network.judge(traits)
    return verdict._replace(same=0 * verdict.same)


def panned():
    """Two instruments in one range, 6 dB to each side."""
    piano, flute = band("piano", "flute")
    return [piano * np.float32([1, 0.5]), flute * np.float32([0.5, 1])]


def soft_drums():
    """15 dB under the rest."""
    drums, rest = *band("drums"), sum(band("bass", "piano", "flute"))
    return [drums * 0.18 * rest.std() / drums.std(), rest]


def plca_odds(grid, spectrum, features, estimates):
    return np.log((estimates[0] + 1e-9) / (estimates[1] + 1e-9))


WHOLE_BAND = functools.partial(band, "drums", "bass", "piano", "flute")
IDEAS = {  # the sources, the options, a floor for their mean gain, and what turns the idea off
    "registers": (WHOLE_BAND, {"sources": 4}, 3.5, (pieces, "registers", one_register)),
    "the verdict on pairs": (WHOLE_BAND, {"sources": 4}, 3.5, (separator, "judge", no_opinion)),
    "place": (panned, {"sources": 2}, 3, (grouping, "PAN", 0)),
    "the drums' network": (
        lambda: [*band("drums"), sum(band("bass", "piano", "flute"))],
        {"percussive": True},
        7.2,
        (separator, "drum_odds", plca_odds),
    ),
    "an allowance for quiet drums": (lambda: loop(0.1), {"k": 3}, 21, (grouping, "KIT_POWER", 1)),
}


@pytest.mark.parametrize("idea", IDEAS)
def test_an_idea_earns_its_floor(idea, monkeypatch):
    sources, options, floor, switch = IDEAS[idea]
    with_it = gains(sources(), **options).mean()
    monkeypatch.setattr(*switch)
    assert with_it > floor > gains(sources(), **options).mean()


@pytest.mark.parametrize("hat_gain, least", [(1, 17), (0.25, 22)])
def test_each_drum_of_a_loop_gets_a_component(hat_gain, least):
    assert gains(loop(hat_gain), k=3).min() > least


@pytest.mark.parametrize("channels", [1, 2])
def test_drums_come_out_of_the_song(channels):
    drums, *others = WHOLE_BAND(channels=channels)
    mix = drums + sum(others)
    assert si_sdr(plca_cli.separate(mix, RATE, percussive=True)["percussive"], drums) - si_sdr(mix, drums) > 8.5


def test_soft_drums_get_a_component_and_the_network_cleans_it():
    assert gains(soft_drums(), k=8)[0] > 9 > gains(soft_drums(), k=8, mask="wiener")[0]


def test_phases_tell_a_steady_partial_from_a_click_at_any_level():
    grid, click = Grid(BLIND_ANALYSIS, RATE), np.eye(1, RATE, RATE // 2)[0]
    tone, band = np.sin(2 * np.pi * 220 * np.arange(RATE) / RATE), np.abs(grid.hz - 220).argmin()

    def phases(audio):
        tile = next(grid.transform.tiles([np.float32(audio)[:, None]], RATE))
        return percussion.phases(grid, grid.transform.forward(tile))

    for level in 1e-12, 1, 1e12:
        assert phases(level * tone)[2, 4:-4, band].min() > 0.99
        assert np.hypot(*phases(level * click)[:2]).max(0).min() > 0.99


def test_two_sources_are_the_drums_and_the_rest_if_both_are_there():
    mix = sum(WHOLE_BAND())
    drums = plca_cli.separate(mix, RATE, percussive=True)["percussive"]
    assert max(si_sdr(stem, drums) for stem in plca_cli.separate(mix, RATE, sources=2).values()) > 60


def test_music_without_drums_stays_out_of_their_stem():
    mix = sum(band("bass", "piano", "flute"))
    assert plca_cli.separate(mix, RATE, percussive=True)["percussive"].var() < 0.01 * mix.var()


def test_identical_points_leave_no_group_empty():
    points, masses = np.zeros((40, 3)), np.ones(40)
    shares = memberships(points, masses, 30)
    assert shares.any(1).all()
    np.testing.assert_allclose(shares.sum(0), 1)
