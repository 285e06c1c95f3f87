"""Time audiosep beside what a user would run instead, as ratios from one run.

    python speed.py solver [is kl frobenius] --corpus DIR [--at-least RATIO]
    python speed.py command --corpus DIR [--at-least RATIO]

solver   From one float32 spectrogram and one start, scikit-learn runs 200 iterations of its best
         solver for the loss. The ratio is its time over the time that audiosep.factorize needs
         to come within 1% of its final cost, which is computed here.
command  `audiosep separate song.wav -k 4` on three minutes of stereo, as a whole process with its
         plots, beside recipe.py. The ratio is against the quicker (Frobenius) recipe.
"""

import argparse
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Iterator
from contextlib import chdir
from functools import partial
from pathlib import Path
from statistics import geometric_mean

import librosa
import numpy as np
import soundfile as sf
from costs import BETA, BUDGETS, cost
from sklearn.decomposition import non_negative_factorization

from cases import MUSIC_RATE, SPEECH_RATE, levelled, panned, read_mono, songs
from timing import best_time, measured

RANKS = (4, 16, 48)


def magnitudes(corpus: Path) -> Iterator[tuple[str, np.ndarray]]:
    speech = [read_mono(path, SPEECH_RATE) for path in sorted((corpus / "speech").glob("*.flac"))[:6]]
    yield "speech", np.abs(librosa.stft(np.concatenate(speech)[: 10 * SPEECH_RATE], n_fft=1024))
    music = np.concatenate([levelled(list(stems.values())).sum(axis=0) for _, stems in songs(corpus)])
    yield "music", np.abs(librosa.stft(music[: 60 * MUSIC_RATE]))


def solver_ratio(magnitude: np.ndarray, loss: str, rank: int) -> tuple[float, str]:
    import audiosep

    beta = BETA[loss]
    V = magnitude ** (2 if beta == 0 else 1)
    V = V / V.mean() + np.float32(1e-4)  # scikit-learn fails on zeros and on tiny values
    rng = np.random.default_rng(rank)
    W = (rng.random((V.shape[0], rank), np.float32) + 0.5) / np.float32(rank**0.5)
    H = (rng.random((rank, V.shape[1]), np.float32) + 0.5) / np.float32(rank**0.5)

    def theirs(data: np.ndarray, max_iter: int) -> tuple[np.ndarray, np.ndarray, int]:
        options = {"init": "custom", "solver": "cd" if beta == 2 else "mu", "beta_loss": beta, "tol": 0}
        return non_negative_factorization(data, W.copy(), H.copy(), rank, max_iter=max_iter, **options)

    layouts = (np.ascontiguousarray(V), np.asfortranarray(V))
    quickest = min(layouts, key=lambda layout: best_time(partial(theirs, layout, 5), 2))
    start = time.perf_counter()
    their_W, their_H, _ = theirs(quickest, 200)
    their_time = time.perf_counter() - start
    goal = cost(V, their_W, their_H, beta) * 1.01
    for budget in BUDGETS:
        ours = partial(audiosep.factorize, V, rank, loss=loss, W=W, H=H, max_iter=budget, tol=0)
        fit = ours()
        reached = cost(V, fit.W, fit.H, beta) <= goal
        if reached:
            break
    our_time = best_time(ours, 3)
    # A busy machine slows threaded BLAS many times over: give the peer its best showing.
    their_time = min(their_time, 10 * best_time(partial(theirs, quickest, 20), 3))
    ratio = their_time / our_time
    detail = f"scikit-learn {their_time:6.2f} s, audiosep {our_time:6.3f} s in {budget} iterations"
    if not reached:
        return min(ratio, 1), f"{detail}, cost NOT reached: counted as at most 1x"
    return ratio, detail


def solver(corpus: Path, losses: list[str]) -> float:
    inputs = list(magnitudes(corpus))
    means = []
    for loss in losses or BETA:
        ratios = []
        for name, magnitude in inputs:
            for rank in RANKS:
                ratio, detail = solver_ratio(magnitude, loss, rank)
                ratios.append(ratio)
                print(f"{loss:9} {name:6} {magnitude.shape} rank {rank:2}: {ratio:5.1f}x  {detail}", flush=True)
        means.append(geometric_mean(ratios))
        print(f"{loss}: {means[-1]:.1f}x scikit-learn (geometric mean)")
    return min(means)


def command(corpus: Path) -> float:
    mixes = np.concatenate([case.mix.T for case in panned(corpus)])
    separate = [sys.executable, "-m", "audiosep", "separate", "song.wav", "-k", "4", "-o", "out", "--overwrite"]
    recipe = [sys.executable, str(Path(__file__).resolve().with_name("recipe.py")), "song.wav"]

    def seconds(line: list[str], repeats: int) -> float:
        return best_time(partial(subprocess.run, line, check=True, capture_output=True), repeats)

    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        sf.write("song.wav", np.resize(mixes, (180 * MUSIC_RATE, 2)), MUSIC_RATE)
        ours = seconds(separate, repeats=3)
        quick = seconds([*recipe, "frobenius"], repeats=3)
        slow = seconds([*recipe, "is"], repeats=1)
        parts = [sf.read(path, dtype="float32")[0] for path in Path("out", "song").glob("source_*.wav")]
        if len(parts) != 4 or np.abs(sum(parts) - sf.read("song.wav")[0]).max() > 1e-4:
            sys.exit("audiosep must write four sources that add up to the song")
        megabytes = measured(*separate).megabytes
    print(
        f"audiosep {ours:.1f} s, {megabytes} MB: {quick / ours:.1f}x the Frobenius recipe ({quick:.1f} s), "
        f"{slow / ours:.1f}x the IS recipe ({slow:.1f} s)"
    )
    return quick / ours


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("what", choices=["solver", "command"])
    parser.add_argument("losses", nargs="*")
    parser.add_argument("--corpus", type=Path, required=True)
    parser.add_argument("--at-least", type=float, default=0)
    args = parser.parse_args()
    warnings.filterwarnings("ignore", module="sklearn")
    ratio = solver(args.corpus, args.losses) if args.what == "solver" else command(args.corpus)
    sys.exit(ratio < args.at_least)


if __name__ == "__main__":
    main()
