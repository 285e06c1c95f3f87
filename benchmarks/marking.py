"""What marks that are too wide cost, and how long marks take beside a run without them.

python marking.py --corpus DIR
"""

import argparse
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from cases import Case, marked, spotted
from quality import audiosep_separate, separation_scores

TOO_WIDE = 0.3  # seconds, at each edge


def widened(case: Case) -> Case:
    marks = {
        label: [(start - TOO_WIDE, end + TOO_WIDE) for start, end in spans]
        for label, spans in (case.marks or {}).items()
    }
    return replace(case, marks=marks)


def measure(case: Case) -> tuple[float, float]:
    """The gain in dB, and the seconds taken."""
    start = time.perf_counter()
    outputs = audiosep_separate(case, seed=0)
    seconds = time.perf_counter() - start
    return separation_scores(case, outputs)["gain"], seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--corpus", type=Path, required=True, help="laid out as README.md says")
    corpus = parser.parse_args().corpus
    for track in (marked, spotted):
        cases = list(track(corpus))
        if not cases:
            continue
        measure(cases[0])  # so that all is loaded
        rows = [[measure(each) for each in (case, widened(case), replace(case, marks=None))] for case in cases]
        (gain, seconds), (wide_gain, _), (_, blind_seconds) = np.mean(rows, axis=0)
        print(
            f"{track.__name__:10} {gain:.2f} dB, and {wide_gain:.2f} with wide marks;"
            f" {seconds / blind_seconds:.2f} times as long as without marks"
        )


if __name__ == "__main__":
    main()
