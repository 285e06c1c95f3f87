"""Speed and memory beyond speed.py, on generated input. Peers are timed in the same run.

python performance.py [PART ...]
"""

import argparse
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
from costs import BUDGETS, cost
from scipy import sparse
from sklearn.decomposition import NMF, MiniBatchNMF

import audiosep

from timing import Usage, best_time, measured

SAMPLES = Path(__file__).resolve().parent.parent / "samples"
AUDIOSEP = [sys.executable, "-m", "audiosep"]
SR = 44_100


def looped(sample: str, seconds: float) -> np.ndarray:
    """A stereo sample over and over, (samples, 2)."""
    audio = soxr.resample(*sf.read(SAMPLES / sample, dtype="float32"), SR)
    return np.resize(audio, (round(seconds * SR), 2))


def song(seconds: float, channels: int = 2) -> np.ndarray:
    left_right_centre = np.float32([[1, 0], [0, 1], [0.5, 0.5]])
    return looped("stereo.wav", seconds) @ np.resize(left_right_centre, (channels, 2)).T


def planted(shape: tuple[int, ...], rank: int) -> np.ndarray:
    """A noisy matrix or tensor of that rank."""
    rng = np.random.default_rng(0)
    axes = "abc"[: len(shape)]
    factors = [rng.gamma(0.5, size=(size, rank)).astype(np.float32) for size in shape]
    clean = np.einsum(",".join(f"{axis}k" for axis in axes) + f"->{axes}", *factors, optimize=True)
    return clean * rng.gamma(20, 0.05, shape).astype(np.float32)


def race(name: str, their_seconds: float, goal: float, ours: Callable[..., audiosep.Fit]) -> None:
    """The time to come within 1% of the peer's cost."""
    for budget in (1, 2, *BUDGETS):
        reached = ours(max_iter=budget, tol=0).cost[-1] <= 1.01 * goal
        if reached:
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
        print(f"{name:28} {min(measured(*line).seconds for _ in range(4)):.2f} s")
    for name in ("mix", "stereo"):
        cold = {variable: tempfile.mkdtemp(dir=".") for variable in ("NUMBA_CACHE_DIR", "MPLCONFIGDIR")}
        seconds, _ = measured(*AUDIOSEP, "separate", SAMPLES / f"{name}.wav", "-k", 4, **cold)
        print(f"first run, {name + '.wav':17} {seconds:.2f} s")


def kernels() -> None:
    audio = np.ascontiguousarray(song(60).T)
    spectra = audiosep.stft(audio, 2048)

    def compare(name: str, theirs: Callable[[], object], ours: Callable[[], object]) -> None:
        print(f"{name:28} {best_time(theirs, 5) / best_time(ours, 5):5.1f}x librosa")

    compare("stft", partial(librosa.stft, audio), partial(audiosep.stft, audio, 2048))
    compare("istft", partial(librosa.istft, librosa.stft(audio)), partial(audiosep.istft, spectra))

    square = np.ones((3000, 3000), np.float32)
    peak_rate = 2 * len(square) ** 3 / best_time(lambda: square @ square, 5)
    print(f"{'float32 matrix product':28} {peak_rate / 1e9:5.0f} GFLOP/s")
    V = np.abs(spectra[0]) ** 2
    iterations = 40
    for loss, products in (("is", 6), ("kl", 4)):
        for rank in (4, 16, 48):
            fit = partial(audiosep.factorize, V, rank, loss, max_iter=iterations, tol=0)
            # In turns, so that both meet the same load.
            pairs = [(best_time(fit, 1), best_time(partial(fit, smoothness=0.005), 1)) for _ in range(16)]
            plain, smooth = np.min(pairs, axis=0)
            operations = iterations * products * 2 * V.size * rank
            share = operations / plain / peak_rate
            print(f"{f'{loss}, rank {rank}':28} {share:5.0%} of that rate; smoothing adds {smooth / plain - 1:.0%}")


def toolbox() -> None:
    for seed in range(5):  # topics have many local minima, so one draw says little
        race_on_topics(seed)
    race_online()
    race_on_tensor((2, 513, 2000))
    race_on_tensor((100, 120, 140))
    measure_graph()


def race_on_topics(seed: int) -> None:
    rng = np.random.default_rng(seed)
    topics = rng.dirichlet(np.full(10_000, 0.02), 20)
    mixes = rng.dirichlet(np.full(20, 0.1), 5000)
    words = sparse.csr_array(rng.poisson(80 * mixes @ topics).astype(np.float32))
    W = rng.uniform(0.01, 0.03, mixes.shape).astype(np.float32)
    H = rng.uniform(0.01, 0.03, topics.shape).astype(np.float32)
    for loss, beta, solver in (("frobenius", 2, "cd"), ("kl", 1, "mu")):
        model = NMF(20, init="custom", solver=solver, beta_loss=beta)
        seconds = best_time(partial(model.fit, words, W=W.copy(), H=H.copy()), 1)
        ours = partial(audiosep.factorize, words, 20, loss, W=W, H=H)
        race(f"sparse, {loss}, draw {seed}", seconds, model.reconstruction_err_**2 / 2, ours)


def race_online() -> None:
    X = planted((60_000, 200), 12)
    # Left to its own stopping rule, the peer ends within the first pass at several times the best cost.
    stops = {"its own stop": {}, "10 passes": {"tol": 0, "max_no_improvement": None, "max_iter": 10}}
    for loss, beta in (("frobenius", 2), ("kl", 1)):
        for stop, options in stops.items():
            model = MiniBatchNMF(12, init="random", beta_loss=beta, random_state=0, **options)
            activations = model.fit_transform(X)
            seconds = best_time(partial(model.fit_transform, X), 3)
            ours = partial(audiosep.factorize, X.T, 12, loss, solver="online")
            race(f"online, {loss}, {stop}", seconds, cost(X, activations, model.components_, beta), ours)


def race_on_tensor(shape: tuple[int, ...]) -> None:
    from tensorly import cp_to_tensor
    from tensorly.decomposition import non_negative_parafac, non_negative_parafac_hals

    T = planted(shape, 10)
    for name, peer in (("MU", non_negative_parafac), ("HALS", non_negative_parafac_hals)):
        start = time.perf_counter()
        factors = peer(T, 10, init="random", random_state=0)
        seconds = time.perf_counter() - start
        goal = float(((cp_to_tensor(factors) - T) ** 2).sum(dtype=float) / 2)
        race(f"tensor {shape} {name}", seconds, goal, partial(audiosep.factorize_tensor, T, 10))


def measure_graph() -> None:
    np.save("V.npy", planted((64, 100_000), 10))
    code = """
import audiosep, numpy
V = numpy.load("V.npy")
audiosep.factorize(V, 10, graph=audiosep.knn_graph(V), graph_weight=0.01)
"""
    usage = measured(sys.executable, "-c", code)
    print(f"{'graph of 100,000 columns':28} {usage.seconds:.1f} s, {usage.megabytes} MB")


def hour() -> None:
    minute = song(60)
    for minutes in (15, 60):
        with sf.SoundFile("long.wav", "w", SR, 2) as file:
            for _ in range(minutes):
                file.write(minute)
        for command in (["separate", "-k", 4], ["denoise"]):
            seconds, megabytes = measured(*AUDIOSEP, *command, "long.wav", "--overwrite")
            print(f"{f'{command[0]}, {minutes} minutes':28} {seconds:.1f} s, {megabytes} MB")


def batch() -> None:
    mix, sr = audiosep.load(SAMPLES / "mix.wav")
    for count in (200, 2000):
        for index in range(count):
            audiosep.save(f"clips{count}/{index}.wav", np.roll(mix, 997 * index)[: 5 * sr], sr, bit_depth=16)

    def run(folder: str, *options: object) -> Usage:
        return measured(*AUDIOSEP, "separate", folder, "--no-plots", "-o", tempfile.mkdtemp(dir="."), *options)

    def by_hand(path: Path) -> None:
        for index, source in enumerate(audiosep.separate(*audiosep.load(path), threads=1).sources):
            audiosep.save(f"by_hand/{path.stem}/{index}.wav", source, sr)

    by_hand(SAMPLES / "mix.wav")
    warm = best_time(lambda: list(map(by_hand, Path("clips200").iterdir())), 1)
    one = run("clips200", "--threads", 1).seconds
    two, megabytes_for_few = run("clips200", "--jobs", 2)
    megabytes_for_many = run("clips2000", "--jobs", 2).megabytes
    print(f"{'200 clips, --jobs 2':28} {one / two:.2f}x one thread ({one:.1f} s, {two:.1f} s)")
    print(f"{'one thread':28} {one / warm - 1:.0%} more than load, separate and save in a warm process")
    print(f"{'largest process':28} {megabytes_for_few} MB for 200 files, {megabytes_for_many} MB for 2,000")


def wide() -> None:
    """Everything else that users call, small and large."""
    print(f"{'':28} {'3 s':>8} {'2 min':>8}")
    columns = []
    for seconds in (3, 120):
        stereo = song(seconds)
        mono = stereo[:, 0].copy()
        many = song(seconds, channels=8)
        room = looped("meeting.wav", seconds)
        V = np.abs(audiosep.stft(mono, 2048))
        known = audiosep.learn(mono, SR)
        result = audiosep.separate(mono, SR, 4)
        graph = audiosep.knn_graph(V)
        fit = partial(audiosep.factorize, rank=16, max_iter=20, tol=0)
        calls = {
            "separate, mono": partial(audiosep.separate, mono, SR, 4),
            "separate, stereo": partial(audiosep.separate, stereo, SR, 4),
            "separate, 8 channels": partial(audiosep.separate, many, SR, 4),
            "separate, k=16": partial(audiosep.separate, mono, SR, 16),
            "separate, k=auto": partial(audiosep.separate, mono, SR, "auto"),
            "separate, stems": partial(audiosep.separate, mono, SR, stems=["drums", "bass", "voice"]),
            "separate, marks": partial(audiosep.separate, mono, SR, marks={"a": [(1, 2)]}),
            "separate, everywhere": partial(audiosep.separate, mono, SR, marks={"a": [(1, 2)]}, everywhere=True),
            "separate, a room": partial(audiosep.separate, room, SR),
            "separate, graph": partial(audiosep.separate, mono, SR, 4, graph_weight=0.01),
            "separate, one dictionary": partial(audiosep.separate, mono, SR, dictionaries={"a": known}),
            "separate, two dictionaries": partial(audiosep.separate, mono, SR, dictionaries={"a": known, "b": known}),
            "regroup": partial(result.regroup, a=[1, "c2"]),
            "learn": partial(audiosep.learn, mono, SR),
            "denoise, mono": partial(audiosep.denoise, mono, SR),
            "denoise, 8 channels": partial(audiosep.denoise, many, SR),
            "denoise, a room": partial(audiosep.denoise, room, SR),
            "denoise, dereverb": partial(audiosep.denoise, room, SR, dereverb=True),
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
            "factorize_convolutive": partial(audiosep.factorize_convolutive, V, 4, 8, max_iter=20),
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
