"""What training minimises, in decibels. Everything follows from sums over bands, so no audio is made."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from .studio import Scene

INAUDIBLE = 1e-4  # an error this far below the mixture's energy need not shrink further
LOUDNESS_POWER, LOST_WEIGHT = 0.3, 0.5
SPEECH_WEIGHT, MASK_WEIGHT = 3, 20
CAUTIOUS_FROM = 0.7


class Aims(NamedTuple):
    """Weights, beside one for each decibel gained."""

    harm: float  # extra, for each decibel by which a scene comes out worse than it went in
    loudness: float
    nothing_wanted: float  # of such a scene, where silence is too easy a way to gain decibels
    all_wanted: float


def snr_gain(mask: Tensor, scenes: Scene, floor: float = INAUDIBLE) -> Tensor:
    """For each scene, 10 log₁₀ (Σ|x − s|² / Σ|m x − s|²), for mixture x, wanted sound s and mask m."""

    def error(m: Tensor | float) -> Tensor:
        return ((m * scenes.mixed - 2 * scenes.shared) * m + scenes.wanted).sum(2).mean(1).clamp(0) + floor

    return 10 * torch.log10(error(1) / error(mask))


def loudness_error(odds: Tensor, scenes: Scene) -> Tensor:
    """The error in magnitudes raised to 0.3, which hears faint bands and pauses. What is lost counts for more."""
    mixed, wanted = ((energy + 1e-10) ** (LOUDNESS_POWER / 2) for energy in (scenes.mixed, scenes.wanted))
    excess = torch.exp(LOUDNESS_POWER * functional.logsigmoid(odds)) * mixed - wanted
    error = (excess.square() + LOST_WEIGHT * excess.clamp(max=0).square()).mean((1, 2))
    return 10 * torch.log10(error / mixed.square().mean((1, 2)) + 2e-3)


def mask_error(odds: Tensor, scenes: Scene) -> Tensor:
    """The cross-entropy with the best mask, weighted by magnitude. Unlike the others, it pulls on a saturated mask."""
    best, weights = (scenes.shared / (scenes.mixed + 1e-20)).clamp(0, 1), scenes.mixed**0.4 + 1e-10
    errors = functional.binary_cross_entropy_with_logits(odds, best, weights, reduction="none")
    return errors.mean((1, 2)) / weights.mean((1, 2))


def loss(odds: Tensor, speech_odds: Tensor, scenes: Scene, aims: Aims, progress: float = 1) -> Tensor:
    """Caution comes with `progress`, from 0 to 1: a network that starts with it learns to leave everything alone."""
    caution = min(1, progress / CAUTIOUS_FROM)
    gain, asked = snr_gain(odds.sigmoid(), scenes, INAUDIBLE ** (0.35 + 0.65 * caution)), scenes.speech >= 0
    share = scenes.wanted.sum((1, 2)) / (scenes.mixed.sum((1, 2)) + 1e-20)
    weight = torch.where(share < 0.01, aims.nothing_wanted, torch.where(share > 0.99, aims.all_wanted, 1))
    masking = aims.harm * caution**2 * functional.relu(-gain) - gain + aims.loudness * loudness_error(odds, scenes)
    masking = masking + MASK_WEIGHT * (1.1 - caution) * mask_error(odds, scenes)
    detecting = functional.binary_cross_entropy_with_logits(speech_odds, scenes.speech.clamp(0), reduction="none")
    return (weight * masking + SPEECH_WEIGHT * (detecting * asked).mean(1)).mean()
