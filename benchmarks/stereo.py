"""Awkward stereo beside its mono version: direction must add to timbre, and never cost anything.

python stereo.py --corpus DIR [RIG ...]
"""

import argparse
from pathlib import Path

import numpy as np
from scipy.signal import fftconvolve

import audiosep

from cases import MUSIC_RATE, Case, levelled, songs
from quality import separation_scores


def pan(degrees: list[float]) -> np.ndarray:
    """Impulse responses (sources, 2, taps)."""
    return np.stack([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))], axis=1)[:, :, None]


def spaced(k: int) -> np.ndarray:
    """Microphones 30 cm apart: equal levels, and up to 30 samples of delay either way."""
    delays = np.linspace(-15.2, 14.7, k)[:, None, None] * np.c_[[1, -1]]
    return np.sinc(np.arange(-64, 64) - delays) * np.hanning(128) / np.sqrt(2)


def in_room(direct: np.ndarray, level: float) -> np.ndarray:
    """Adds a diffuse tail that decays by 60 dB in 0.4 s, `level` dB from the direct sound."""
    time = np.arange(int(0.4 * MUSIC_RATE)) / MUSIC_RATE
    noise = np.random.default_rng(0).standard_normal((len(direct), 2, len(time)))
    tail = noise * 1e-3 ** (time / 0.4)
    tail[..., time <= 0.005] = 0  # before the first reflection
    tail *= 10 ** (level / 20) / np.linalg.norm(tail, axis=(1, 2), keepdims=True)
    tail[..., : direct.shape[-1]] += direct
    return tail


RIGS = {
    "identical": lambda k: pan([45] * k),
    "dead": lambda k: pan([0] * k),
    "antiphase": lambda k: pan([-45] * k),
    "shared-centre": lambda k: pan([45] * (k - 1) + [15]),
    "spaced": spaced,
    "spaced-in-room": lambda k: in_room(spaced(k), -5),
    "centre-with-reverb": lambda k: in_room(pan([45] * k), -12),
    "panned-with-reverb": lambda k: in_room(pan(list(np.linspace(15, 75, k))), -15),
    "panned-in-room": lambda k: in_room(pan(list(np.linspace(15, 75, k))), -5),
}


def gain(sources: np.ndarray) -> float:
    case = Case("", MUSIC_RATE, sources.astype(np.float32))
    return separation_scores(case, audiosep.separate(case.mix, case.sr, k=len(sources)).sources)["gain"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rigs", nargs="*", default=list(RIGS), help=", ".join(RIGS))
    parser.add_argument("--corpus", type=Path, required=True)
    args = parser.parse_args()
    pieces = [levelled(list(stems.values())) for _, stems in songs(args.corpus)]
    for rig in args.rigs:
        gains = []
        for dry in pieces:
            images = fftconvolve(np.stack([dry, dry], axis=1), RIGS[rig](len(dry)), axes=-1)
            mixed_down = images[:, 0] if rig == "antiphase" else images.mean(axis=1)
            gains.append((gain(images), gain(mixed_down)))
        stereo, mono = np.mean(gains, axis=0)
        print(f"{rig:20} stereo {stereo:5.1f} dB, mono {mono:5.1f} dB", flush=True)


if __name__ == "__main__":
    main()
