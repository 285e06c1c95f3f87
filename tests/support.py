"""Signals, matrices and plain reference formulas for the tests."""

import subprocess
import sys
from pathlib import Path

import numpy as np

import audiosep

ROOT = Path(__file__).parent.parent
SAMPLES = ROOT / "samples"
MARKUP = "<img src=x onerror=alert(1)> $(x) it's #1 $data"
COMMAND = [sys.executable, "-m", "audiosep"]


def sample(name):
    """A bundled mixture, its true sources and their rate."""
    mix, sr = audiosep.load(SAMPLES / f"{name}.wav")
    return mix, np.array([audiosep.load(path)[0] for path in sorted((SAMPLES / name).glob("*.flac"))]), sr


def duet(seconds=2.0, sr=8000, seed=0):
    """A gated harmonic tone and bursts of noise, (2, samples)."""
    time = np.arange(round(seconds * sr)) / sr
    tone = sum(np.sin(2 * np.pi * 220 * h * time) / h for h in (1, 2, 3)) * np.sin(2 * np.pi * 0.7 * time) ** 2
    bursts = np.random.default_rng(seed).standard_normal(len(time)) * np.exp(-25 * (time % 0.31))
    return np.float32([0.2 * tone, 0.2 * bursts])


def planted(rank=3, shape=(40, 90), noise=0.0, seed=0):
    """V, and the sparse factors that it was made from."""
    rng = np.random.default_rng(seed)
    W, H = rng.gamma(0.4, size=(shape[0], rank)) + 0.01, rng.gamma(0.4, size=(rank, shape[1])) + 0.01
    return W @ H * np.exp(noise * rng.standard_normal(shape)), W, H


def divergences(V, U, beta):
    V, U = np.asarray(V, float), np.asarray(U, float)
    if beta == 0:
        return V / U - np.log(V / U) - 1
    if beta == 1:
        return V * np.log(V / U) - V + U
    return (V**beta + (beta - 1) * U**beta - beta * V * U ** (beta - 1)) / (beta * (beta - 1))


def never_rises(cost, slack=1e-9):
    return bool(np.all(np.diff(cost) <= slack * np.abs(cost[:-1])))


def snapshot(folder):
    """Every file under a folder, with its content."""
    return {
        path.relative_to(folder).as_posix(): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()
    }


def wavs(folder):
    return {path.stem: audiosep.load(path)[0] for path in sorted(Path(folder).glob("*.wav"))}


def python(code, **options):
    """What a fresh interpreter prints."""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=300, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def archive(*names, seconds=1):
    """Different short recordings with these names, in the folder `in`."""
    for seed, name in enumerate(names):
        audiosep.save(Path("in", name), duet(seconds, seed=seed).sum(axis=0), 8000)


def audio_in(folder):
    return {name: content for name, content in snapshot(folder).items() if name.endswith(".wav")}


def visible(folder):
    """As `snapshot`, without what a killed run leaves hidden."""
    return {name: content for name, content in snapshot(folder).items() if not name.startswith(".audiosep")}


def assert_adds_up(result, audio, k):
    assert result.sources.shape == (k, *audio.shape)
    np.testing.assert_allclose(result.sources.sum(axis=0), audio, atol=1e-5 * np.abs(audio).max() + 1e-43, rtol=0)
