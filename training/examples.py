"""Scenes as the networks meet them: fitted by audiosep's own code, and stored beside the truth.

Each file holds one scene. A blind one has two takes, from which the grouper learns to know a sound again.
"""

import pickle
from dataclasses import dataclass
from pathlib import Path

import numpy as np

import audiosep
from audiosep.separation import Settings
from audiosep.separation.fitting import blind, known
from audiosep.separation.grouping import Components
from audiosep.separation.grouping.features import describe
from audiosep.separation.sampling import RESOLUTION, Sample, limiter
from audiosep.separation.spectrogram import Spectrogram
from audiosep.signal.bands import Bands
from audiosep.signal.stft import Framing

from .material import Material
from .material.scenes import Scene

KNOWN_EVERY = 3  # one scene in so many has dictionaries
ENTRANCES_EVERY = 7
LINE_UP_EVERY = 49
MEDLEY_SHARE = 0.4  # of the songs
CLICK_SHARE = 0.04
# Ideal masks are kept in a byte.
MASK_STEP = 0.01
LOWEST_MASK = -0.75


@dataclass
class Take:
    """A mixture and its truth. Power is relative to its mean, and what is large is in half precision."""

    log_power: np.ndarray  # (bands, frames), before the limiter
    gains: np.ndarray  # (frames,), the limiter's
    stereo_cues: np.ndarray | None
    coded_masks: np.ndarray  # (sources, bands, frames), the masks that leave the least error
    residuals: np.ndarray  # (sources, frames), the error that those leave
    families: list[str]
    log_W: np.ndarray | None = None  # of a blind fit, which models the power after the limiter
    log_H: np.ndarray | None = None
    log_group_power: np.ndarray | None = None  # (sources, bands, frames) of a fit around dictionaries, likewise
    lesson: Lesson | None = None


@dataclass
class Lesson:
    """All that the grouper needs of a take. The error of any grouping is a quadratic in these sums."""

    single: np.ndarray
    paired: np.ndarray  # times 127
    energies: np.ndarray
    products: np.ndarray  # (components, components), between the components' Wiener shares
    overlaps: np.ndarray  # (sources, components), their products with the sources
    source_energies: np.ndarray
    families: list[str]
    identities: list[int]  # which of the scene's sources each is


def ideal_masks(coded: np.ndarray) -> np.ndarray:
    return coded.astype(np.float32) * MASK_STEP + LOWEST_MASK


def write_examples(material: Material, seeds: range) -> None:
    folder = material.folder / "examples"
    folder.mkdir(exist_ok=True)
    for seed in seeds:
        path = folder / f"{seed}.pickle"
        if not path.exists():
            is_known = seed % KNOWN_EVERY == 0
            scene = material.scene(seed, "talkers" if seed % (2 * KNOWN_EVERY) == 0 else None)
            scene.has_entrances = seed % ENTRANCES_EVERY == 1
            if seed % LINE_UP_EVERY == 1 and not is_known:
                scene.add_line_up_tone()
            takes = _known_takes(scene) if is_known else _blind_takes(scene)
            path.with_suffix(".partial").write_bytes(pickle.dumps(takes))
            path.with_suffix(".partial").replace(path)


def example_paths(material: Material) -> list[Path]:
    return sorted((material.folder / "examples").glob("*.pickle"), key=lambda path: int(path.stem))


def read_takes(path: Path) -> list[Take]:
    return pickle.loads(path.read_bytes())


def _blind_takes(scene: Scene) -> list[Take]:
    rng = scene.rng
    identities = list(range(len(scene.sources)))
    first = _blind_take(scene, 0, identities)
    if scene.style == "song" and rng.random() < MEDLEY_SHARE:
        scene.next_song()
    if len(identities) > 2 and rng.random() < 0.3:  # a sound falls silent
        identities = identities[1:]
        scene.sources = scene.sources[1:]
    return [take for take in (first, _blind_take(scene, 1, identities)) if take]


def _blind_take(scene: Scene, position: float, identities: list[int]) -> Take | None:
    rng = scene.rng
    sources = scene.take(rng.uniform(4.5, 9) if rng.random() < 0.88 else rng.uniform(1, 4.5), position)
    if sources.std(axis=(1, 2)).min() < 1e-3:
        return None
    if rng.random() < CLICK_SHARE:
        sources[0, :, rng.integers(sources.shape[-1]) :][:, : scene.sr // 500] += rng.uniform(1, 10)
    sample, take = _measure(scene, sources)
    if rng.random() < 0.1:  # users may choose the fit
        rank = int(rng.integers(12, 64)) if rng.random() < 0.5 else None
        settings = Settings(rank=rank, loss=rng.choice(["is", "kl", "frobenius"]), seed=rng.integers(1000))
    else:
        settings = Settings(seed=rng.integers(1000))
    banks = blind.fit_many(sample, len(sources), settings.rank, settings.fitter)
    components = Components.pooled(sample, banks)
    take.log_W = _half_log(components.W)
    take.log_H = _half_log(components.H * (sample.power.mean() / (components.W @ components.H).mean()))
    take.lesson = _lesson(components, take, identities)
    return take


def _known_takes(scene: Scene) -> list[Take]:
    """Dictionaries of all the sources, or of all but the last."""
    rng = scene.rng
    scene.sources = scene.sources[:3]
    k = len(scene.sources)
    examples = scene.take(rng.uniform(3, 6), 0)
    sources = scene.take(rng.uniform(3, 5), 1)
    if k == 1 or min(examples.std(axis=(1, 2)).min(), sources.std(axis=(1, 2)).min()) < 1e-3:
        return []
    named = k if rng.random() < 0.8 else k - 1
    dictionaries = [audiosep.learn(example, scene.sr) for example in examples[:named]]
    sample, take = _measure(scene, sources)
    bank, sizes = known.fit_known(sample, dictionaries, k, None, Settings().fitter)
    membership = np.repeat(np.eye(k, named + 1, dtype=np.float32), [*sizes, bank.rank - sum(sizes)], axis=1)
    take.log_group_power = _half_log(bank.group_power(bank.activations(sample.power), membership))
    return [take]


def _measure(scene: Scene, sources: np.ndarray) -> tuple[Sample, Take]:
    framing = Framing.choose(scene.sr)
    bands = Bands.widening(framing, scene.sr, RESOLUTION)
    spectra = framing.analyse(sources)
    mixture = spectra.sum(axis=0)
    spectrogram = Spectrogram.of(mixture, bands)
    gains = limiter(spectrogram.power)
    unit = 1 / (spectrogram.power * gains).mean()
    sample = Sample(spectrogram.scaled(gains * unit), np.arange(len(gains)), bands, scene.sr / framing.hop_length)

    power = spectrogram.power * unit + 1e-12
    own = np.array([bands.power(source) for source in spectra]) * unit
    others = np.array([bands.power(mixture - source) for source in spectra]) * unit
    masks = (power + own - others) / (2 * power)  # by the law of cosines
    take = Take(
        log_power=_half_log(power),
        gains=gains,
        stereo_cues=spectrogram.stereo_cues.astype(np.float16) if scene.channels > 1 else None,
        coded_masks=np.rint((masks - LOWEST_MASK) / MASK_STEP).clip(0, 255).astype(np.uint8),
        residuals=np.maximum(own - masks**2 * power, 0).sum(axis=1),
        families=[source.family for source in scene.sources],
    )
    return sample, take


def _lesson(components: Components, take: Take, identities: list[int]) -> Lesson:
    """The sums run over the points that matter most to any source, in every second frame."""
    features = describe(components)
    power = components.sample.power[:, ::2]
    H = components.H[:, ::2]
    masks = ideal_masks(take.coded_masks[..., ::2])
    reachable = masks**2 * power
    residuals = (take.residuals * take.gains)[:, ::2].sum(axis=1)
    importance = (reachable / (reachable.sum(axis=(1, 2), keepdims=True) + 1e-12)).sum(axis=0)
    most = min(importance.size, 10_000)
    bands, frames = np.unravel_index(np.argpartition(-importance.ravel(), most - 1)[:most], importance.shape)
    magnitude = np.sqrt(power[bands, frames])
    shares = components.W[bands] * H.T[frames]
    shares *= (magnitude / (shares.sum(axis=1) + 1e-30))[:, None]
    targets = masks[:, bands, frames] * magnitude
    unit = 1 / power.sum()
    return Lesson(
        single=features.single.astype(np.float16),
        paired=np.rint(features.paired * 127).astype(np.int8),
        energies=features.energies,
        products=shares.T @ shares * unit,
        overlaps=targets @ shares * unit,
        source_energies=(np.square(targets).sum(axis=1) + residuals) * unit,
        families=take.families,
        identities=identities,
    )


def _half_log(values: np.ndarray) -> np.ndarray:
    return np.log(values + 1e-20).astype(np.float16)
