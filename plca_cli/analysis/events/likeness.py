"""How a candidate compares with a call, by measures that depend on neither its level nor its time scale."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ...dsp.smoothing import blurred
from .parts import TINY, Overlay

OUTLINE_BANDS = 3  # a blur that hides a voice's partials, and leaves its formants
RHYTHMS = 2.5 * 1.03 ** np.arange(110)  # beats in a call


def measures_of(overlay: Overlay) -> dict[str, list[float]]:
    """By what they are of. The perceptron takes them in this order."""
    seen, wanted, fitted, rows, starts, by_part, lags, shifts, *_ = overlay
    frames, weights = len(wanted), np.square(wanted).sum(0)
    weights /= (power := weights.sum())
    unslid = slice(flank := (len(seen) - frames) // 2, flank + frames)
    levels, expected, level = seen @ weights, wanted @ weights, max(float((fitted @ weights).mean()), TINY)
    own, whole = (np.add.reduceat(np.vecdot(picture, wanted), starts) for picture in (fitted, wanted))
    gains, errors, details = own / (whole + TINY), fitted - wanted, [_detail(fitted), _detail(wanted)]
    elsewhere, flanks = fitted * (weights < 0.01 * weights.max()), (levels[: rows[0]], levels[rows[-1] + 1 :])
    missing, extra = -np.vdot(np.minimum(errors, 0), wanted), np.square(np.maximum(errors, 0)).sum()
    return {
        "the whole": [_correlation(fitted, wanted), _correlation(seen[unslid], wanted)],
        "the parts": [by_part.mean(), by_part.min(), gains.min(), gains.std(), lags.std() / frames, shifts.std()],
        **_timbre([np.add.reduceat(picture, starts) for picture in (fitted, wanted)]),
        "detail": [_correlation(*details), *(_log(np.vdot(detail, detail) / power) for detail in details)],
        "errors": [missing / power, _log(extra / power)],
        "other bands": [np.tanh(elsewhere.mean(0).max() / level), _correlation(elsewhere.sum(1), expected)],
        "flanks": [np.tanh(side.sum() / max(len(side), 1) / level) for side in flanks],
        "length": [_log((overlay.frames[1] - overlay.frames[0]) / frames)],
        "spectrum and envelope": [
            _correlation(fitted.sum(0), wanted.sum(0)),
            _correlation(fitted @ weights, expected),
            _correlation(seen.sum(1), np.pad(wanted.sum(1), flank)),
        ],
        "texture": _texture([fitted.clip(0), wanted], details),
        "rhythm": _rhythm(levels[unslid], expected),
        "size": [np.log(frames), _log(wanted.sum() ** 2 / power), _log(1 / np.vdot(weights, weights))],
    }


def _timbre(pictures: list[np.ndarray]) -> dict[str, list[float]]:
    """From the candidate and the call, each parts by bands."""
    outlines = [blurred(picture, OUTLINE_BANDS) for picture in pictures]
    partials = [picture - outline for picture, outline in zip(pictures, outlines, strict=True)]
    shares = (np.vdot(one, one) / (np.vdot(own, own) + TINY) for one, own in zip(partials, pictures, strict=True))
    (own_centre, own_width), (centre, width) = (_extent(picture.sum(0)) for picture in pictures)
    return {
        "outline": [_correlation(*outlines), _log(abs(own_centre - centre) / width), _log(own_width / width)],
        "partials": [_correlation(*partials), *map(_log, shares)],
    }


def _texture(pictures: list[np.ndarray], details: list[np.ndarray]) -> list[float]:
    """How smooth each is along time and across bands, and how much of its picture it fills.

    An animal keeps its texture from call to call, even where no two calls can be laid over each other.
    """
    return [
        *(_correlation(one[1:], one[:-1]) if len(one) > 1 else 0 for one in details),
        *(_correlation(one[:, 1:], one[:, :-1]) for one in details),
        *(_log(one.sum() ** 2 / (np.vdot(one, one) + TINY) / one.size) for one in pictures),
    ]


def _rhythm(heard: np.ndarray, expected: np.ndarray) -> list[float]:
    """How alike two envelopes' spectra are at the best pace, and how deep and how regular the beat of each is."""
    frames, slack = len(heard), 7
    beats = RHYTHMS[: max(3 * slack, RHYTHMS.searchsorted(frames / 4))]
    spectra, depths = [], []
    for envelope in heard, expected:
        powers = np.square(np.abs(np.fft.rfft((envelope - envelope.mean()) * np.hanning(frames) ** 0.5, 4 * frames)))
        below, above = np.interp(4 * beats * [[1 / 1.03], [1.03]], np.arange(len(powers)), powers.cumsum())
        spectra.append(np.sqrt(np.maximum(above - below, 0)))
        depths.append(_log(np.linalg.norm(spectra[-1]) / (frames * abs(envelope.mean()) + TINY)))
    paces, wanted = sliding_window_view(np.pad(spectra[0], slack, "edge"), len(beats)), spectra[1] - spectra[1].mean()
    alike = paces @ wanted / (paces.std(1) * np.sqrt(len(beats) * wanted @ wanted) + TINY)
    return [alike.max(), *depths, *(_log(one.max() / (one.mean() + TINY)) for one in spectra)]


def _detail(picture: np.ndarray) -> np.ndarray:
    """What a steady spectrum under an envelope does not explain, such as a glide."""
    spectrum = picture.mean(0)
    return picture - np.outer(picture @ spectrum / (spectrum @ spectrum + TINY), spectrum)


def _extent(spectrum: np.ndarray) -> tuple[float, float]:
    """Its centre and its width, in bands."""
    weights, bands = np.square(spectrum.clip(0)) + TINY, np.arange(len(spectrum))
    centre = bands @ weights / weights.sum()
    return centre, np.sqrt(np.square(bands - centre) @ weights / weights.sum() + 1)


def _correlation(first: np.ndarray, second: np.ndarray) -> float:
    first, second = first - first.mean(), second - second.mean()
    return float(np.vdot(first, second) / np.sqrt(np.vdot(first, first) * np.vdot(second, second) + TINY))


def _log(ratio: float | np.floating) -> float:
    return float(np.log(max(ratio, 0) + 0.01))
