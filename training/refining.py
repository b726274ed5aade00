"""Mixtures of named sources, with the evidence that plca itself finds in them, and what the network should make of it.

Fitting dictionaries and discriminators is slow, so each mixture is made once and kept, and many scenes are cut from it.
"""

from typing import NamedTuple

import numpy as np
from scipy import fft

from plca_cli.dsp.grid import Grid
from plca_cli.models.named.dictionary import LearnedSound, learn_atoms
from plca_cli.models.named.evidence import Evidence, maps
from plca_cli.models.named.guide import Guide, Label
from plca_cli.models.named.sources import SourceModels
from plca_cli.models.named.stretches import unordered_stretches
from plca_cli.models.sample import Sample
from plca_cli.settings import Settings

from .casting import FRAMES, Casting, Part
from .studio import Scene, amplitude

SCENE_FRAMES, KEPT_SOURCES = 96, 2
FORMS = {  # ways to point at sources: the share of casts, and the mixtures that are made of each
    "dictionaries": (0.22, 4),
    "undiscriminated": (0.02, 2),
    "and rest": (0.06, 4),
    "one": (0.42, 2),
    "noise": (0.13, 1),
    "guide": (0.06, 1),
    "one label": (0.09, 2),
}
AGAINST_REST, LABELLED = ("one", "noise", "one label"), ("guide", "one label")
SOUNDS = {"speech": 0.3, "music": 0.3, "sounds": 0.33, "synthetic": 0.07}
WANTED = {"speech": 0.08, "music": 0.52, "band": 0.08, "sounds": 0.27, "synthetic": 0.05}
NOISES = {"sounds": 0.8, "synthetic": 0.14, "speech": 0.03, "music": 0.03}


class Take(NamedTuple):
    """One mixture, in half precision. From `evidence` on, there is one of each for each of `KEPT_SOURCES`."""

    grid: Grid
    form: str
    log_magnitudes: np.ndarray
    log_energies: np.ndarray
    noise: np.ndarray | None
    evidence: Evidence
    profiles: np.ndarray
    best_masks: np.ndarray
    least_errors: np.ndarray  # that those leave, as shares of the energies

    def scene(self, random: np.random.Generator) -> Scene:
        source, first = random.integers(len(self.profiles)), random.integers(FRAMES - SCENE_FRAMES + 1)

        def cut(values: np.ndarray) -> np.ndarray:
            return values[..., first : first + SCENE_FRAMES, :].astype(np.float32)

        plca, discriminator, misfit = self.evidence
        evidence = Evidence(cut(plca[source, None]), cut(discriminator[source, None]), cut(misfit))
        shown = maps(self.grid, np.exp(cut(self.log_magnitudes)), evidence, 0, self.noise)
        mixed, best = np.exp(cut(self.log_energies)), cut(self.best_masks[source])
        mixed /= mixed.sum(1).mean() + np.float32(1e-9)
        wanted = mixed * (np.square(best) + cut(self.least_errors[source]))
        return Scene(shown, self.profiles[source], mixed, mixed * best, wanted, np.full(SCENE_FRAMES, -1, "f4"))


class RefiningStage(Casting):
    def takes(self) -> list[Take]:
        """Of one cast, pointed at in one of the `FORMS`."""
        random, form = self.random, self.random.choice(list(FORMS), p=[share for share, _ in FORMS.values()])
        kind = "noise" if form == "noise" else random.choice(["talkers", "band", "any"], p=self._kinds(form))
        parts = self._cast(kind)
        if min(part.example.std() for part in parts) < 0.03:
            return []
        has_rest = form in ("and rest", *AGAINST_REST) or (form == "guide" and self.chance(0.5))
        if form in AGAINST_REST:
            parts = [
                parts[0],
                Part(parts[1].example, sum(part.playing for part in parts[1:])) if kind == "band" else parts[1],
            ]
        named = len(parts) - (form in AGAINST_REST)
        if has_rest and named == len(parts):
            parts.append(self.anything(SOUNDS))
        is_moved = form != "noise" and self.chance(0.2 if has_rest else 0.45)
        examples = [self.elsewhere(part.example) if is_moved else part.example for part in parts[:named]]
        sounds = [None if form in LABELLED and self.chance(0.65) else self._learned(x) for x in examples]
        settings = Settings(rest=has_rest, mask="wiener" if form == "undiscriminated" else None)
        sounds += [None] * has_rest
        return [self._take(parts, sounds, settings, form, kind == "band") for _ in range(FORMS[form][1])]

    @staticmethod
    def _kinds(form: str) -> list[float]:
        return [0.27, 0.25, 0.48] if form in AGAINST_REST else [0.44, 0.34, 0.22]

    def _cast(self, kind: str) -> list[Part]:
        if kind == "noise":
            noise = self.anything(NOISES)
            return [
                noise._replace(example=noise.example[: int(self.random.uniform(2, 8) * self.rate)]),
                self.anything(WANTED),
            ]
        if kind == "any":
            return [self.anything(SOUNDS), self.anything(SOUNDS if self.chance(0.6) else NOISES)]
        return self.talkers() if kind == "talkers" else self.band()

    def _learned(self, example: np.ndarray) -> LearnedSound:
        grid, magnitudes = self.grid, self.grid.magnitudes(self.spectrum(example))
        frames = unordered_stretches(magnitudes, grid.analysis) if self.chance(0.6) else magnitudes
        atoms = learn_atoms(magnitudes, grid.widths, Settings())
        return LearnedSound(grid.analysis, grid.rate, grid.hz, atoms, frames, 1.0)

    def _take(
        self, parts: list[Part], sounds: list[LearnedSound | None], settings: Settings, form: str, is_in_time: bool
    ) -> Take:
        random, grid = self.random, self.grid
        gains, turn = [amplitude(random.normal(0, 3)) for _ in parts], random.integers(1 << 30)
        if form == "noise":
            gains[0] *= amplitude(-random.uniform(-2, 8) if self.chance(0.8) else -random.uniform(8, 30))
        elif form in LABELLED and settings.rest and self.chance(0.4):  # a clean recording
            gains[-1] *= amplitude(-random.uniform(15, 70))
        elif self.chance(0.18):
            gains[random.integers(len(parts))] *= amplitude(-random.uniform(6, 25))
        sources = [
            gain * np.resize(np.roll(part.playing, turn if is_in_time else random.integers(1 << 30)), self.samples)
            for gain, part in zip(gains, parts, strict=True)
        ]
        guide = self._guided(sources, sounds, len(parts) - settings.rest) if form in LABELLED else None
        if form == "and rest" and self.chance(0.55):
            sources[-1] *= 0
        elif not guide and self.chance(0.33):  # a source that comes and goes, or is not there at all
            sources[0 if self.chance(0.4) else random.integers(len(parts))] *= self.gate() * self.chance(0.5)
        spectra = [self.spectrum(source) for source in sources]
        mixture = sum(spectra)
        magnitudes, frames = grid.magnitudes(mixture), np.arange(FRAMES)

        noise = None
        if form == "noise":
            example = grid.magnitudes(self.spectrum(parts[0].example)) * gains[0] * amplitude(random.normal(0, 2.5))
            noise = np.sqrt(np.square(example).mean(0)) + 1e-5 * example.max()
        sample = Sample(magnitudes[:, None], frames, frames[:1], FRAMES)
        models = SourceModels.of(grid, sounds, guide, settings, noise).adapted(sample)
        (plca, discriminator, misfit), _ = models.evidence(magnitudes, frames)
        kept = random.permutation(len(parts))[:KEPT_SOURCES]
        mixed, shared, wanted = np.swapaxes([self.band_sums(mixture, spectra[source]) for source in kept], 0, 1)
        mixed += np.float32(1e-12)
        best = np.clip(shared / mixed, -10, 10)
        errors = np.clip(wanted / mixed - np.square(best), 0, 100)
        evidence = Evidence(*(x.astype("f2") for x in (plca[kept], discriminator[kept], misfit)))
        logs = (np.log(x).astype("f2") for x in (magnitudes + np.float32(1e-12), mixed[0]))
        profiles = models.profiles[kept]
        return Take(grid, form, *logs, noise, evidence, profiles, best.astype("f2"), errors.astype("f2"))

    def _guided(self, sources: list[np.ndarray], sounds: list[LearnedSound | None], named: int) -> Guide:
        """Silences sources outside random labels, in place. Some that have a dictionary get no label."""
        random, labels, seconds = self.random, [], self.samples / self.rate
        for number, source in enumerate(sources[:named]):
            if labels and sounds[number] and self.chance(0.5):
                continue
            hertz = self._boxed(source) if self.chance(0.4) else ()
            length = random.uniform(0.25, 0.85) * seconds
            start = random.choice([0, 1, random.random()]) * (seconds - length)
            first, last = start + random.exponential(0.15), start + length - random.exponential(0.15)
            source[: int(first * self.rate)] = source[int(last * self.rate) :] = 0  # labels are drawn loosely
            labels.append(Label(str(number), start, start + length, *hertz))
        return Guide(labels, [str(number) for number in range(len(sources))], self.grid)

    def _boxed(self, source: np.ndarray) -> tuple[float, float]:
        """Filters it, in place, to a range round most of its power or round a little."""
        spectrum, hz = fft.rfft(source), fft.rfftfreq(len(source), 1 / self.rate)
        powers, spared = np.cumsum(np.square(np.abs(spectrum))), self.random.uniform(0, 0.7, 2) ** 2
        low, high = hz[np.searchsorted(powers, powers[-1] * np.array([spared[0], 1 - spared[1]]))]
        source[:] = fft.irfft(spectrum * ((hz >= low / 1.05) & (hz <= high * 1.05)), len(source))
        return low / self.random.uniform(1.1, 1.6), high * self.random.uniform(1.1, 1.6)
