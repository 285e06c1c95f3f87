"""audiosep's figures on held-out scenes. Its constants are chosen on these, and never on the benchmarks' recordings."""

from collections.abc import Callable, Iterator

import numpy as np

import audiosep
from audiosep.separation.grouping import KINDS, STEMS

from .kinds import kind_table
from .marked import Marked, entrances, events, turns
from .material import Material
from .material.scenes import Scene

SECONDS = 8
Figures = Iterator[tuple[str, float]]


def validate(material: Material, names: list[str], count: int) -> None:
    """Print the mean of each figure of the named trials, over `count` scenes."""
    for name in names:
        style, trial = TRIALS[name]
        figures: dict[str, list[float]] = {}
        for seed in material.seeds(count):
            for label, value in trial(material.scene(seed, style)):
                figures.setdefault(label, []).append(value)
        means = [f"{label} {np.mean(values):.3f} ({len(values)})" for label, values in sorted(figures.items())]
        print(f"{name:13}", ", ".join(means), flush=True)


def blind(scene: Scene) -> Figures:
    yield from _blind(scene.take(SECONDS, 0), scene)


def medley(scene: Scene) -> Figures:
    """Two or three instruments through four songs."""
    scene.sources = list({source.family: source for source in scene.sources[:3]}.values())
    takes = []
    for _ in range(4):
        takes.append(scene.take(scene.rng.uniform(6, 11), 0))
        scene.next_song()
    yield from _blind(np.concatenate(takes, axis=-1), scene)


def long(scene: Scene) -> Figures:
    """One cast for half a minute, coming and going."""
    takes = []
    for position in (0, 0.5, 1, 0.2):
        takes.append(scene.take(SECONDS, position))
        if len(scene.sources) > 1 and scene.rng.random() < 0.4:
            takes[-1][scene.rng.integers(len(scene.sources))] = 0
    yield from _blind(np.concatenate(takes, axis=-1), scene)


def panned(scene: Scene) -> Figures:
    """Dry, and spread over the stereo image."""
    dry = scene.take(SECONDS, 0)[:, :1]
    angles = np.radians(np.linspace(10, 80, len(dry)) + scene.rng.uniform(-6, 6, len(dry)))
    if len(dry) > 2:
        yield from _blind(dry * np.stack([np.cos(angles), np.sin(angles)], axis=1)[..., None], scene)


def known(scene: Scene) -> Figures:
    scene.sources = scene.sources[:2]
    examples = scene.take(5, 0)
    sources = scene.take(5, 1)
    if _are_sound(sources) and _are_sound(examples):
        dictionaries = {str(index): audiosep.learn(example, scene.sr) for index, example in enumerate(examples)}
        outputs = audiosep.separate(sources.sum(axis=0), scene.sr, dictionaries=dictionaries).sources
        yield "gain", np.mean([_gain(*pair, sources.sum(axis=0)) for pair in zip(sources, outputs, strict=True)])


def stems(scene: Scene) -> Figures:
    """The gain of each kind that is present, and the share of the energy that an absent one takes."""
    sources = scene.take(SECONDS, 0)
    result = audiosep.separate(sources.sum(axis=0), scene.sr, stems=STEMS)
    truths = np.tensordot(_kinds(scene).T, sources, 1)
    for name, truth, output, share in zip(STEMS, truths, result.sources, result.energy_shares, strict=False):
        if not truth.any():
            yield "absent share", share
        elif len(sources) > 1 and not np.allclose(truth, sources.sum(axis=0), atol=1e-6):
            yield f"{name} gain", _gain(truth, output, sources.sum(axis=0))


def counting(scene: Scene) -> Figures:
    sources = scene.take(SECONDS, 0)
    found = len(audiosep.separate(sources.sum(axis=0), scene.sr, k="auto").names)
    yield f"right of {min(len(sources), 5)}", found == len(sources)


def marked(scene: Scene) -> Figures:
    """With exact marks, and with their edges 0.3 s too wide."""
    sources, marks = entrances(scene)
    wide = {label: [(start - 0.3, end + 0.3) for start, end in spans] for label, spans in marks.items()}
    yield "gain", _marked_gain(Marked(sources, marks), scene.sr)
    yield "gain when wide", _marked_gain(Marked(sources, wide), scene.sr)


def spotted(scene: Scene) -> Figures:
    """With one occurrence of three marked, and with all."""
    sources, marks = events(scene)
    yield "gain", _marked_gain(Marked(sources, {"a": marks["a"][:1]}), scene.sr, everywhere=True)
    yield "gain with all marks", _marked_gain(Marked(sources, marks), scene.sr)


def diarised(scene: Scene) -> Figures:
    sources, marks = turns(scene)
    mixture = sources.sum(axis=0)
    outputs = audiosep.separate(mixture, scene.sr, marks=marks).sources
    for talker in range(len(marks)):
        yield "gain", _gain(sources[talker], outputs[talker], mixture)


def _marked_gain(case: Marked, sr: int, everywhere: bool = False) -> float:
    mixture = case.sources.sum(axis=0)
    outputs = audiosep.separate(mixture, sr, marks=case.marks, everywhere=everywhere).sources
    return float(np.mean([_gain(*pair, mixture) for pair in zip(case.sources, outputs, strict=True)]))


def _blind(sources: np.ndarray, scene: Scene) -> Figures:
    if _are_sound(sources):
        result = audiosep.separate(sources.sum(axis=0), scene.sr, k=len(sources))
        scores = audiosep.score(sources, result.sources)
        yield "gain", scores.gain.mean()
        for kind, output in zip(_kinds(scene).argmax(axis=1), scores.order, strict=True):
            yield "kinds stated", result.kinds[output] is not None
            if result.kinds[output]:
                yield "kinds right", result.kinds[output] == KINDS[kind]


def _kinds(scene: Scene) -> np.ndarray:
    return kind_table([source.family for source in scene.sources])


def _are_sound(sources: np.ndarray) -> bool:
    return len(sources) > 1 and sources.std(axis=(1, 2)).min() > 1e-3


def _gain(truth: np.ndarray, output: np.ndarray, mixture: np.ndarray) -> float:
    return audiosep.si_sdr(truth, output) - audiosep.si_sdr(truth, mixture)


# Each trial's style of scene, or None for any.
TRIALS: dict[str, tuple[str | None, Callable[[Scene], Figures]]] = {
    "songs": ("song", blind),
    "sounds": ("sounds", blind),
    "signals": ("signals", blind),
    "medleys": ("song", medley),
    "long": (None, long),
    "panned": ("song", panned),
    "dictionaries": ("song", known),
    "talkers": ("talkers", known),
    "stems": (None, stems),
    "counting": (None, counting),
    "marked": ("song", marked),
    "diarised": ("talkers", diarised),
    "spotted": ("sounds", spotted),
}
