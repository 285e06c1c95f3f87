"""Time `factorize_convolutive` beside torchnmf's and libnmfd's NMFD, on the bundled samples.

python convolutive.py [--cpu-time] [--small]

From one start, the peer runs 200 iterations. The ratio is its time over the time that audiosep needs to come within
1% of its cost, which is computed here. "Own start" is the same with audiosep's default start, whose time counts.
"""

import argparse
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import torch
from costs import BETA, BUDGETS, cost
from libnmfd.core import nmfconv
from torchnmf.nmf import NMFD

import audiosep

SAMPLES = Path(__file__).resolve().parent.parent / "samples"
ITERATIONS = 200

Factors = tuple[np.ndarray, np.ndarray]  # (span, F, rank) and (rank, N)
Clock = Callable[[], float]


def by_torchnmf(V: np.ndarray, W: np.ndarray, H: np.ndarray, beta: int) -> Factors:
    """It has no onsets in the last columns."""
    missing = len(W) - 1
    model = NMFD(W=torch.tensor(W.transpose(1, 2, 0).copy()), H=torch.tensor(H[None, :, :-missing]))
    model.fit(torch.tensor(V[None]), beta, tol=-np.inf, max_iter=ITERATIONS)
    return model.W.detach().numpy().transpose(2, 0, 1), np.pad(model.H[0].detach().numpy(), ((0, 0), (0, missing)))


def by_libnmfd(V: np.ndarray, W: np.ndarray, H: np.ndarray, beta: int) -> Factors:
    """It fits V over its sum, and ends by rescaling only W. So it is given the best gain for each component."""
    span, _, rank = W.shape
    nmfconv.tnrange = lambda count, desc: range(count)  # its progress bar needs a notebook
    options = {"num_comp": rank, "num_template_frames": span, "num_iter": ITERATIONS}
    _, H, parts, _, W = nmfconv.nmfd(V, init_W=list(W.transpose(2, 1, 0)), init_H=H.astype(float), **options)
    columns = np.reshape(parts, (rank, -1)).T
    gains = np.ones(rank)
    for _ in range(3):
        gains *= (V.ravel() / (columns @ gains + 1e-30)) @ columns / columns.sum(axis=0)
    return W.transpose(2, 0, 1), H * gains[:, None]


def convolutive_cost(V: np.ndarray, W: np.ndarray, H: np.ndarray, beta: int) -> float:
    delayed = [np.pad(H, ((0, 0), (lag, 0)))[:, : H.shape[1]] for lag in range(len(W))]
    return cost(V, np.hstack(list(W)), np.vstack(delayed), beta)


def inputs() -> Iterator[tuple[str, np.ndarray, int, int]]:
    """A name, magnitudes, a rank and a span."""
    for name, n_fft, rank, span in (("mix", 512, 4, 8), ("speech", 1024, 8, 16)):
        audio, _ = audiosep.load(SAMPLES / f"{name}.wav")
        yield name, np.abs(audiosep.stft(audio, n_fft, hop_length=n_fft // 2)), rank, span


def time_to_reach(goal: float, V: np.ndarray, beta: int, ours: Callable, clock: Clock) -> float:
    """Infinite if it never does."""
    for budget in BUDGETS:
        began = clock()
        fit = ours(max_iter=budget, tol=0)
        seconds = clock() - began
        if convolutive_cost(V, fit.W, fit.H, beta) <= goal:
            return seconds
    return np.inf


def race(magnitude: np.ndarray, rank: int, span: int, loss: str, peer: Callable[..., Factors], clock: Clock) -> str:
    beta = BETA[loss]
    V = magnitude ** (2 if beta == 0 else 1)
    V = V / V.mean() + np.float32(1e-4)  # torchnmf fails on zeros
    rng = np.random.default_rng(0)
    W = (rng.random((span, len(V), rank), np.float32) + 0.5) / np.float32(rank * span)
    H = rng.random((rank, V.shape[1]), np.float32) + 0.5

    began = clock()
    theirs = peer(V, W, H, beta)
    their_time = clock() - began
    goal = 1.01 * convolutive_cost(V, *theirs, beta)
    ours = partial(audiosep.factorize_convolutive, V, rank, span, loss)
    ours(max_iter=3)  # loads the kernels
    same_start = time_to_reach(goal, V, beta, partial(ours, W=W, H=H), clock)
    own_start = time_to_reach(goal, V, beta, ours, clock)
    return f"{their_time / same_start:5.1f}x, own start {their_time / own_start:5.1f}x  (the peer: {their_time:.1f} s)"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--cpu-time", action="store_true", help="for a busy machine; give the process one core")
    parser.add_argument("--small", action="store_true", help="only the first input")
    args = parser.parse_args()
    clock = time.process_time if args.cpu_time else time.perf_counter
    races = [(loss, by_torchnmf) for loss in BETA] + [("kl", by_libnmfd)]
    for name, magnitude, rank, span in list(inputs())[: 1 if args.small else None]:
        print(f"{name}: {magnitude.shape}, rank {rank}, span {span}")
        for loss, peer in races:
            print(f"  {loss:9} {peer.__name__[3:]:8} {race(magnitude, rank, span, loss, peer, clock)}", flush=True)


if __name__ == "__main__":
    main()
