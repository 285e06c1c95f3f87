"""How often counts and kinds are right, what an absent stem takes, and what nuisances cost.

python naming.py --corpus DIR [counting kinds absent nuisances]
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

import numpy as np

import audiosep

import cases
from cases import KINDS, MUSIC_RATE, Case, levelled, read_mono
from room_cases import crowded, meetings

Figures = Iterator[tuple[str, float]]


def counting(corpus: Path) -> Figures:
    paths = sorted(corpus.glob("solo/*"))
    solos = [Case(path.stem, MUSIC_RATE, levelled([read_mono(path, MUSIC_RATE)])) for path in paths]
    tracks = cases.duets, cases.scenes, cases.bands, meetings, crowded
    for case in chain(solos, *(track(corpus) for track in tracks)):
        found = len(audiosep.separate(case.mix, case.sr, k="auto").names)
        yield f"right, of {len(case.sources)}", found == len(case.sources)


def kinds(corpus: Path) -> Figures:
    """In the duets and bands of songs that have a bass. A track with another name is an instrument."""
    with_bass = {path.parent.name for path in corpus.glob("stems/*/bass.*")}
    for case in chain(cases.duets(corpus), cases.bands(corpus)):
        song, tracks = case.name.split(":")
        if song not in with_bass:
            continue
        result = audiosep.separate(case.mix, case.sr, k=len(case.sources))
        for track, output in zip(tracks.split("+"), audiosep.score(case.sources, result.sources).order, strict=True):
            stated = result.kinds[output]
            yield "stated", stated is not None
            if stated:
                yield "right", stated == KINDS.get(track, "instrument")


def absent(corpus: Path) -> Figures:
    """The share of the energy that a stem takes from a song without it."""
    for _, tracks in cases.songs(corpus):
        for left_out in tracks.keys() & KINDS.keys():
            mix = levelled([audio for name, audio in tracks.items() if name != left_out]).sum(axis=0)
            yield KINDS[left_out], audiosep.separate(mix, MUSIC_RATE, stems=[KINDS[left_out]]).energy_shares[0]


def nuisances(corpus: Path) -> Figures:
    """The change in dB on quiet duets, when something is added to them or after them."""
    for case in islice(cases.duets(corpus), 0, None, 5):
        quiet = case.mix / 14
        spoilt = {
            "offset": quiet + 0.01,
            "click": np.r_[quiet, np.pad(np.full(88, 0.99), 20_000)],
            "loud passage": np.r_[quiet, np.zeros(20_000), 100 * quiet],
        }
        plain = _gain(case, quiet)
        for name, audio in spoilt.items():
            yield name, _gain(case, audio) - plain


def _gain(case: Case, audio: np.ndarray) -> float:
    outputs = audiosep.separate(audio, case.sr).sources[:, : len(case.mix)]
    return audiosep.score(case.sources, outputs - outputs.mean(axis=1, keepdims=True)).gain.mean()


def main() -> None:
    checks = {check.__name__: check for check in (counting, kinds, absent, nuisances)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("checks", nargs="*", default=list(checks))
    parser.add_argument("--corpus", type=Path, required=True, help="laid out as README.md says")
    args = parser.parse_args()
    for name in args.checks:
        figures = defaultdict(list)
        for label, value in checks[name](args.corpus):
            figures[label].append(value)
        for label, values in sorted(figures.items()):
            print(f"{name:10} {label:14} {np.mean(values):7.3f}  ({len(values)})", flush=True)


if __name__ == "__main__":
    main()
