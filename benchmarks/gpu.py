"""Time `factorize` beside torchnmf on a GPU, and beside itself on the CPU, on the bundled samples.

python gpu.py [--device cuda]

From one start, torchnmf runs 200 iterations. The ratio is its time over the time that audiosep needs to come within
1% of its cost, which is computed here.
"""

import argparse
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import torch
from costs import BETA, BUDGETS, cost
from torchnmf.nmf import NMF

import audiosep

from timing import best_time

SAMPLES = Path(__file__).resolve().parent.parent / "samples"
ITERATIONS = 200
SIZES = ((2048, 16), (256, 16), (64, 48))  # hops and ranks

Factors = tuple[torch.Tensor, torch.Tensor]


def by_torchnmf(V: torch.Tensor, W: torch.Tensor, H: torch.Tensor, loss: str) -> Factors:
    """It fits V as H Wᵀ."""
    model = NMF(W=H.T.contiguous(), H=W.clone()).to(V.device)
    model.fit(V, BETA[loss], tol=-np.inf, max_iter=ITERATIONS)
    return model.H.detach().cpu(), model.W.detach().T.cpu()


def by_audiosep(V: torch.Tensor, W: torch.Tensor, H: torch.Tensor, loss: str, budget: int) -> Factors:
    fit = audiosep.factorize(V, len(H), loss, W=W, H=H, max_iter=budget, tol=0)
    return fit.W.cpu(), fit.H.cpu()


def race(magnitude: np.ndarray, rank: int, loss: str, device: str) -> str:
    V = magnitude ** (2 if loss == "is" else 1)
    V = V / V.mean() + np.float32(1e-4)  # torchnmf fails on zeros
    rng = np.random.default_rng(0)
    W = (rng.random((len(V), rank), np.float32) + 0.5) / np.float32(rank)
    H = rng.random((rank, V.shape[1]), np.float32) + 0.5
    problem = [*(torch.tensor(matrix, device=device) for matrix in (V, W, H)), loss]

    def cost_after(fit: Callable[[], Factors]) -> float:
        factors = (factor.numpy() for factor in fit())
        return cost(V, *factors, BETA[loss])

    theirs = partial(by_torchnmf, *problem)
    goal = 1.01 * cost_after(theirs)
    budget = next((budget for budget in BUDGETS if cost_after(partial(by_audiosep, *problem, budget)) <= goal), None)
    if budget is None:
        return "cost NOT reached"
    on_cpu = partial(audiosep.factorize, V, rank, loss, W=W, H=H, max_iter=budget, tol=0)
    their_time, our_time, cpu_time = (
        best_time(fit, 2) for fit in (theirs, partial(by_audiosep, *problem, budget), on_cpu)
    )
    times = (
        f"torchnmf {their_time:.3f} s, audiosep {our_time:.3f} s in {budget} iterations, on the CPU {cpu_time:.3f} s"
    )
    return f"{their_time / our_time:5.1f}x  {times}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--device", default="cuda")
    args = parser.parse_args()
    audio = np.concatenate([audiosep.load(SAMPLES / f"{name}.wav")[0] for name in ("mix", "piano", "dawn")])
    for hop, rank in SIZES:
        magnitude = np.abs(audiosep.stft(audio, 4096, hop_length=hop))
        print(f"{magnitude.shape}, rank {rank}")
        for loss in BETA:
            print(f"  {loss:9} {race(magnitude, rank, loss, args.device)}", flush=True)


if __name__ == "__main__":
    main()
