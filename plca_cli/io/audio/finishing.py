"""From float WAV to the format that is wanted. Where that can clip, one gain keeps a whole set of stems from it."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from ... import interrupts
from ...native.threads import ordered_map
from ..disk import reading, writing
from .info import AudioInfo
from .reader import AudioFile
from .wav_decoder import WavDecoder
from .wav_header import read_header
from .writer import StemWriter

BLOCK_VALUES = 1 << 17
AT_ONCE = 4  # stems under conversion, each of which takes its room twice
SAFE_PEAK = 0.35  # no codec overshoots by the 9 dB above this
LOSSY_CEILING = 10 ** (-0.5 / 20)  # aimed at, since another gain gives other overshoots

Weights = Callable[[int, int], np.ndarray]  # from a first sample and a count, to a column from 0 to 1


def fullness(block: np.ndarray, bits: str | None) -> float:
    """The peak as a share of what fits. Integers reach one step further down than up."""
    highest = 1 - 2.0 ** (1 - int(bits)) if bits and bits != "float" else 1
    return max(float(block.max(initial=0)) / highest, -float(block.min(initial=0)))


def quantise(
    paths: list[Path], info: AudioInfo, format: str, bits: str, peak: float, weights: Weights | None = None
) -> float:
    """In place. `peak` is the greatest `fullness`. With `weights`, the gain applies only as far as they are 1."""
    gain = 1 / max(peak, 1.0)

    def convert(number: int) -> None:
        draft = _set_aside(paths[number], number)
        _convert(draft, paths[number], info, format, bits, gain, weights)
        with writing(draft):
            draft.unlink()

    for first in range(0, len(paths), AT_ONCE):
        list(ordered_map(convert, range(len(paths))[first : first + AT_ONCE]))
    return gain


def encode(paths: list[Path], info: AudioInfo, format: str, peak: float) -> float:
    """In place, to a lossy format. How far that overshoots shows only in decoding, so it may take another try."""
    drafts = {path: _set_aside(path, number) for number, path in enumerate(paths)}
    gain = LOSSY_CEILING / peak if peak > 1 else 1.0

    def encoded_peak(path: Path) -> float:
        _convert(drafts[path], path, info, format, None, gain)
        blocks = AudioFile(path).blocks() if gain * peak > SAFE_PEAK else ()
        return max((fullness(block, None) for block in blocks), default=0)

    while (decoded := max(ordered_map(encoded_peak, paths), default=0)) > 1:
        gain *= LOSSY_CEILING / decoded
    for draft in drafts.values():
        with writing(draft):
            draft.unlink()
    return gain


def unround(path: Path, source: AudioFile) -> None:
    """In place. A sample that is still the `source`'s gets back the bits that float32 took from it."""
    draft, info = _set_aside(path, 0), source.info
    fits = all(fullness(block, None) <= 1 for block in AudioFile(draft).blocks())
    bits = source.wide_bits if fits else "double"
    with reading(draft), draft.open("rb") as file, StemWriter(path, info, "wav", bits) as writer:
        read_header(file.read)
        for exact in source.blocks(wide=True):
            block = np.frombuffer(file.read(4 * exact.size), "<f4").reshape(exact.shape)
            writer.write(np.where(block == exact.astype(np.float32), exact, block))
    with writing(draft):
        draft.unlink()


def _set_aside(path: Path, number: int) -> Path:
    with writing(path):
        return path.rename(path.with_name(f".float-{number}.wav"))


def _convert(
    draft: Path,
    target: Path,
    info: AudioInfo,
    format: str,
    bits: str | None,
    gain: float,
    weights: Weights | None = None,
) -> None:
    with reading(draft), draft.open("rb") as file, StemWriter(target, info, format, bits) as writer:
        position = 0
        blocks = WavDecoder(file, read_header(file.read)).blocks(BLOCK_VALUES // info.channels)
        for block in interrupts.checking(blocks):
            if gain != 1:  # at weight w a sample is within 1 − w + w / gain
                block *= 1 / (1 + weights(position, len(block)) * (1 / gain - 1)) if weights else gain
            writer.write(block)
            position += len(block)
