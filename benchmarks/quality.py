"""Score audiosep's defaults, through its public API, on real recordings with known sources.

    python quality.py --corpus DIR [TRACK ...] [--peers | --only-peers] [--cases] [--seed N]

`gain` is the mean improvement in scale-invariant SDR over the mixture, in dB. Blind outputs
are matched to sources by the best one-to-one assignment. `snr` is the improvement in plain SNR
over an even share of the mixture (denoising: over the mixture), so a wrong level or sign shows.
Denoising is scored on the first channel, above 80 Hz: otherwise a rumble filter alone gains 8 dB on `voicebank`.
"""

import argparse
import sys
import time
import warnings
from collections.abc import Callable
from functools import partial, update_wrapper
from pathlib import Path

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.signal import butter, sosfiltfilt

import room_cases
from cases import DENOISING as DRY_DENOISING
from cases import SEPARATION as DRY_SEPARATION
from cases import Case

SEPARATION = DRY_SEPARATION | room_cases.SEPARATION
DENOISING = DRY_DENOISING | room_cases.DENOISING


def si_sdr(reference: np.ndarray, estimate: np.ndarray) -> float:
    reference = reference.ravel().astype(float)
    estimate = estimate.ravel().astype(float)
    target = reference * (reference @ estimate) / (reference @ reference)
    return float(10 * np.log10((target @ target + 1e-12) / (np.sum((estimate - target) ** 2) + 1e-9)))


def snr(reference: np.ndarray, estimate: np.ndarray) -> float:
    return float(10 * np.log10(np.sum(reference**2) / (np.sum((estimate - reference) ** 2) + 1e-9)))


def separation_scores(case: Case, outputs: np.ndarray) -> dict[str, float]:
    if outputs.shape != case.sources.shape or np.abs(outputs.sum(axis=0) - case.mix).max() > 1e-4:
        sys.exit(f"{case.name}: outputs must have shape {case.sources.shape} and add up to the mixture")
    gains = np.array([[si_sdr(s, out) - si_sdr(s, case.mix) for out in outputs] for s in case.sources])
    k = len(gains)
    is_blind = case.examples is None and not case.stems and not case.marks
    order = linear_sum_assignment(-gains)[1] if is_blind else np.arange(k)
    plain = [snr(s, out) - snr(s, case.mix / k) for s, out in zip(case.sources, outputs[order], strict=True)]
    return {"gain": gains[np.arange(k), order].mean(), "snr": float(np.mean(plain))}


def denoising_scores(case: Case, output: np.ndarray) -> dict[str, float]:
    from pesq import pesq
    from pystoi import stoi

    speech, mix, output = (np.atleast_2d(audio)[0] for audio in (case.sources[0], case.mix, output))
    high_pass = butter(8, 80, "highpass", fs=case.sr, output="sos")
    truth, before, after = sosfiltfilt(high_pass, [speech, mix, output])
    return {
        "gain": si_sdr(truth, after) - si_sdr(truth, before),
        "snr": snr(truth, after) - snr(truth, before),
        "pesq": pesq(case.sr, speech, output, "wb"),
        "stoi": stoi(speech, output, case.sr),
    }


def audiosep_separate(case: Case, seed: int) -> np.ndarray:
    import audiosep

    if case.stems:
        return np.asarray(audiosep.separate(case.mix, case.sr, stems=case.stems, seed=seed).sources)
    if case.marks:
        result = audiosep.separate(case.mix, case.sr, marks=case.marks, everywhere=case.everywhere, seed=seed)
        return np.asarray(result.sources)
    if case.examples is None:
        return np.asarray(audiosep.separate(case.mix, case.sr, k=len(case.sources), seed=seed).sources)
    known = {f"source{i}": audiosep.learn(example, case.sr, seed=seed) for i, example in enumerate(case.examples)}
    return np.asarray(audiosep.separate(case.mix, case.sr, dictionaries=known, seed=seed).sources)


def audiosep_denoise(case: Case) -> np.ndarray:
    import audiosep

    if case.dereverb:
        return audiosep.denoise(case.mix, case.sr, dereverb=True)
    return audiosep.denoise(case.mix, case.sr, noise=case.examples)


def report(track: str, method: Callable[[Case], np.ndarray], cases: list[Case], each_case: bool) -> dict[str, float]:
    """Print a method's mean scores on a track, and return them."""
    score = separation_scores if track in SEPARATION else denoising_scores
    rows = []
    seconds = 0.0
    for case in cases:
        start = time.perf_counter()
        output = method(case)
        seconds += time.perf_counter() - start
        rows.append(score(case, output))
        if each_case:
            print(f"    {case.name:60} {rows[-1]['gain']:6.2f}")
    means = {name: float(np.mean([row[name] for row in rows])) for name in rows[0]}
    figures = "  ".join(f"{name} {value:6.3f}" for name, value in means.items())
    print(f"{track:10} {method.__name__:20} {figures}  ({len(cases)} cases, {seconds:.1f} s)", flush=True)
    return means


def main() -> None:
    tracks = SEPARATION | DENOISING
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("tracks", nargs="*", default=list(tracks), help=", ".join(tracks))
    parser.add_argument("--corpus", type=Path, required=True, help="laid out as README.md says")
    parser.add_argument("--peers", action="store_true", help="score the peers too")
    parser.add_argument("--only-peers", action="store_true")
    parser.add_argument("--cases", action="store_true", help="print every case")
    parser.add_argument("--at-least", nargs="+", default=[], help="fail below these, e.g. gain=7 pesq=2.5")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    separate = update_wrapper(partial(audiosep_separate, seed=args.seed), audiosep_separate)
    floors = {name: float(value) for name, value in (floor.split("=") for floor in args.at_least)}
    warnings.filterwarnings("ignore", module="sklearn|librosa")

    fell_short = False
    for track in args.tracks:
        cases = list(tracks[track](args.corpus))
        if not cases:
            print(f"{track:10} no cases in this corpus")
            if floors:
                fell_short = True
            continue
        if args.peers or args.only_peers:
            from peers import BY_TRACK

            for peer in BY_TRACK[track]:
                report(track, peer, cases, args.cases)
        if not args.only_peers:
            ours = separate if track in SEPARATION else audiosep_denoise
            means = report(track, ours, cases, args.cases)
            if not all(means[name] >= floor for name, floor in floors.items()):
                fell_short = True
    sys.exit(fell_short)


if __name__ == "__main__":
    main()
