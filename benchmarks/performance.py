"""Speed and memory beyond speed.py, on generated input. Peers are timed in the same run.

python performance.py [PART ...]
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from contextlib import chdir
from functools import partial
from pathlib import Path

import librosa
import numpy as np
import soundfile as sf
import soxr
from scipy import sparse
from sklearn.decomposition import NMF, MiniBatchNMF

import audiosep

from speed import BUDGETS, PEAK_MEMORY, best_time, cost

SAMPLES = Path(__file__).resolve().parent.parent / "samples"
AUDIOSEP = [sys.executable, "-m", "audiosep"]
SR = 44_100


def measured(*line: object, **environment: str) -> tuple[float, int]:
    """A whole process's seconds and peak megabytes."""
    began = time.perf_counter()
    done = subprocess.run(
        [sys.executable, "-S", "-c", PEAK_MEMORY, *map(str, line)],
        env=os.environ | environment,
        capture_output=True,
        text=True,
    )
    if "error" in done.stderr.lower():
        sys.exit(done.stderr)
    return time.perf_counter() - began, int(done.stdout.split()[-1]) // 1024


def song(seconds: float, channels: int = 2) -> np.ndarray:
    """The stereo sample over and over, (samples, channels)."""
    audio = soxr.resample(*sf.read(SAMPLES / "stereo.wav", dtype="float32"), SR)
    return (
        np.resize(audio, (round(seconds * SR), 2))
        @ np.resize(np.float32([[1, 0, 0.5], [0, 1, 0.5]]).T, (channels, 2)).T
    )


def planted(shape: tuple[int, ...], rank: int) -> np.ndarray:
    rng, axes = np.random.default_rng(0), "abc"[: len(shape)]
    factors = [rng.gamma(0.5, size=(size, rank)).astype(np.float32) for size in shape]
    clean = np.einsum(",".join(f"{axis}k" for axis in axes) + f"->{axes}", *factors, optimize=True)
    return clean * rng.gamma(20, 0.05, shape).astype(np.float32)


def race(name: str, their_seconds: float, goal: float, ours: Callable[..., audiosep.Fit]) -> None:
    """The time to come within 1% of the peer's cost."""
    for budget in (1, 2, *BUDGETS):
        if reached := ours(max_iter=budget, tol=0).cost[-1] <= 1.01 * goal:
            break
    seconds = best_time(partial(ours, max_iter=budget, tol=0), 3)
    note = "" if reached else " cost NOT reached"
    print(f"{name:32} {their_seconds / seconds:5.1f}x  ({their_seconds:.2f} s, {seconds:.3f} s){note}")


def startup() -> None:
    lines = {
        "import audiosep": [sys.executable, "-c", "import audiosep"],
        "audiosep --help": [*AUDIOSEP, "--help"],
        "samples/mix.wav": [*AUDIOSEP, "separate", SAMPLES / "mix.wav", "-k", 4],
    }
    for name, line in lines.items():
        print(f"{name:28} {min(measured(*line)[0] for _ in range(4)):.2f} s")
    for name in ("mix", "stereo"):
        cold = {variable: tempfile.mkdtemp(dir=".") for variable in ("NUMBA_CACHE_DIR", "MPLCONFIGDIR")}
        seconds, _ = measured(*AUDIOSEP, "separate", SAMPLES / f"{name}.wav", "-k", 4, **cold)
        print(f"first run, {name + '.wav':17} {seconds:.2f} s")


def kernels() -> None:
    audio = np.ascontiguousarray(song(60).T)
    ours, theirs = audiosep.stft(audio, 2048), librosa.stft(audio)
    for name, a, b in (
        ("stft", partial(librosa.stft, audio), partial(audiosep.stft, audio, 2048)),
        ("istft", partial(librosa.istft, theirs), partial(audiosep.istft, ours)),
    ):
        print(f"{name:28} {best_time(a, 5) / best_time(b, 5):5.1f}x librosa")
    square = np.ones((3000, 3000), np.float32)
    peak = 2 * 3000**3 / best_time(lambda: square @ square, 5)
    print(f"{'float32 matrix product':28} {peak / 1e9:5.0f} GFLOP/s")
    V = np.abs(ours[0]) ** 2
    for loss, products in (("is", 6), ("kl", 4)):
        for rank in (4, 16, 48):
            fit = partial(audiosep.factorize, V, rank, loss, max_iter=40, tol=0)
            pairs = [(best_time(fit, 1), best_time(partial(fit, smoothness=0.005), 1)) for _ in range(16)]
            plain, smooth = np.min(pairs, axis=0)
            share = 40 * products * 2 * V.size * rank / plain / peak
            print(f"{f'{loss}, rank {rank}':28} {share:5.0%} of that rate; smoothing adds {smooth / plain - 1:.0%}")


def toolbox() -> None:
    import tensorly.decomposition

    for seed in range(5):  # topics have many local minima, so one draw says little
        rng = np.random.default_rng(seed)
        topics, mixes = rng.dirichlet(np.full(10_000, 0.02), 20), rng.dirichlet(np.full(20, 0.1), 5000)
        words = sparse.csr_array(rng.poisson(80 * mixes @ topics).astype(np.float32))
        start = [rng.uniform(0.01, 0.03, shape).astype(np.float32) for shape in ((5000, 20), (20, 10_000))]
        for loss, beta, solver in (("frobenius", 2, "cd"), ("kl", 1, "mu")):
            model, began = NMF(20, init="custom", solver=solver, beta_loss=beta), time.perf_counter()
            model.fit(words, W=start[0].copy(), H=start[1].copy())
            ours = partial(audiosep.factorize, words, 20, loss, W=start[0], H=start[1])
            race(f"sparse, {loss}, draw {seed}", time.perf_counter() - began, model.reconstruction_err_**2 / 2, ours)
    X = planted((60_000, 200), 12)
    for loss, beta in (("frobenius", 2), ("kl", 1)):
        # Left to its own stopping rule, it ends within the first pass at several times the best cost.
        for stop, options in (
            ("its own stop", {}),
            ("10 passes", {"tol": 0, "max_no_improvement": None, "max_iter": 10}),
        ):
            model = MiniBatchNMF(12, init="random", beta_loss=beta, random_state=0, **options)
            H, seconds = model.fit_transform(X), best_time(partial(model.fit_transform, X), 3)
            ours = partial(audiosep.factorize, X.T, 12, loss, solver="online")
            race(f"online, {loss}, {stop}", seconds, cost(X, H, model.components_, beta), ours)
    for shape in ((2, 513, 2000), (100, 120, 140)):
        T, times = planted(shape, 10), {}
        for peer in (tensorly.decomposition.non_negative_parafac, tensorly.decomposition.non_negative_parafac_hals):
            began = time.perf_counter()
            factors = peer(T, 10, init="random", random_state=0)
            times[peer] = (
                time.perf_counter() - began,
                float(((tensorly.cp_to_tensor(factors) - T) ** 2).sum(dtype=float) / 2),
            )
        for name, (seconds, goal) in zip(("MU", "HALS"), times.values(), strict=True):
            race(f"tensor {shape} {name}", seconds, goal, partial(audiosep.factorize_tensor, T, 10))
    np.save("V.npy", planted((64, 100_000), 10))
    code = "import audiosep as a, numpy; V = numpy.load('V.npy'); "
    code += "a.factorize(V, 10, graph=a.knn_graph(V), graph_weight=0.01)"
    print("{:28} {:.1f} s, {} MB".format("graph of 100,000 columns", *measured(sys.executable, "-c", code)))


def hour() -> None:
    for minutes in (15, 60):
        with sf.SoundFile("long.wav", "w", SR, 2) as file:
            for part in [song(60)] * minutes:
                file.write(part)
        for command in (["separate", "-k", 4], ["denoise"]):
            seconds, megabytes = measured(*AUDIOSEP, *command, "long.wav", "--overwrite")
            print(f"{f'{command[0]}, {minutes} minutes':28} {seconds:.1f} s, {megabytes} MB")


def batch() -> None:
    mix, sr = audiosep.load(SAMPLES / "mix.wav")
    for count in (200, 2000):
        for index in range(count):
            audiosep.save(f"clips{count}/{index}.wav", np.roll(mix, 997 * index)[: 5 * sr], sr, bit_depth=16)

    def run(folder: str, *options: object) -> tuple[float, int]:
        return measured(*AUDIOSEP, "separate", folder, "--no-plots", "-o", tempfile.mkdtemp(dir="."), *options)

    def by_hand(path: Path) -> None:
        for index, source in enumerate(audiosep.separate(*audiosep.load(path), threads=1).sources):
            audiosep.save(f"by_hand/{path.stem}/{index}.wav", source, sr)

    by_hand(SAMPLES / "mix.wav")
    warm = best_time(lambda: list(map(by_hand, Path("clips200").iterdir())), 1)
    (one, _), (two, few), (_, many) = (
        run("clips200", "--threads", 1),
        run("clips200", "--jobs", 2),
        run("clips2000", "--jobs", 2),
    )
    print(f"{'200 clips, --jobs 2':28} {one / two:.2f}x one thread ({one:.1f} s, {two:.1f} s)")
    print(f"{'one thread':28} {one / warm - 1:.0%} more than load, separate and save in a warm process")
    print(f"{'largest process':28} {few} MB for 200 files, {many} MB for 2,000")


def wide() -> None:
    """Everything else that users call, small and large."""
    print(f"{'':28} {'3 s':>8} {'2 min':>8}")
    columns = []
    for seconds in (3, 120):
        stereo = song(seconds)
        mono, many = stereo[:, 0].copy(), song(seconds, 8)
        V = np.abs(audiosep.stft(mono, 2048))
        known, result, graph = audiosep.learn(mono, SR), audiosep.separate(mono, SR, 4), audiosep.knn_graph(V)
        fit = partial(audiosep.factorize, rank=16, max_iter=20, tol=0)
        calls = {
            "separate, mono": partial(audiosep.separate, mono, SR, 4),
            "separate, stereo": partial(audiosep.separate, stereo, SR, 4),
            "separate, 8 channels": partial(audiosep.separate, many, SR, 4),
            "separate, k=16": partial(audiosep.separate, mono, SR, 16),
            "separate, graph": partial(audiosep.separate, mono, SR, 4, graph_weight=0.01),
            "separate, one dictionary": partial(audiosep.separate, mono, SR, dictionaries={"a": known}),
            "separate, two dictionaries": partial(audiosep.separate, mono, SR, dictionaries={"a": known, "b": known}),
            "regroup": partial(result.regroup, a=[1, "c2"]),
            "learn": partial(audiosep.learn, mono, SR),
            "denoise, mono": partial(audiosep.denoise, mono, SR),
            "denoise, 8 channels": partial(audiosep.denoise, many, SR),
            "select_rank": partial(audiosep.select_rank, V),
            "knn_graph": partial(audiosep.knn_graph, V),
            "factorize, 20 iterations": partial(fit, V),
            "  float64": partial(fit, V.astype(float)),
            "  β = 0.5": partial(fit, V, loss=0.5),
            "  weights": partial(fit, V, weights=np.median(V) < V),
            "  four penalties": partial(fit, V, smoothness=0.01, sparsity=0.1, l2=0.1, orthogonality=0.1),
            "  graph": partial(fit, V, graph=graph, graph_weight=0.01),
            "  ALS": partial(fit, V, loss=2, solver="als"),
            "  NNDSVD start": partial(fit, V, init="nndsvda"),
            "  k-means start": partial(fit, V, init="kmeans"),
            "factorize_tensor, KL": partial(audiosep.factorize_tensor, np.stack([V, V / 2]), 16, "kl", max_iter=20),
            "NMF.fit_transform": partial(audiosep.NMF(16).fit_transform, V.T),
        }
        columns.append({name: best_time(call, 2 if seconds < 10 else 1) for name, call in calls.items()})
    for name in columns[0]:
        print(f"{name:28}", *(f"{column[name]:7.3f}s" for column in columns))


def main() -> None:
    parts = {part.__name__: part for part in (startup, kernels, toolbox, hour, batch, wide)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts), help=", ".join(parts))
    warnings.filterwarnings("ignore", module="sklearn")
    for name in parser.parse_args().parts:
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            parts[name]()


if __name__ == "__main__":
    main()
