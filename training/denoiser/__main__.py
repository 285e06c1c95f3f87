"""Train the denoiser on a folder of clean speech."""

import argparse
from pathlib import Path

from audiosep.denoising.weights import PATH

from .train import STEPS, train_denoiser

if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m training.denoiser", description=__doc__)
    parser.add_argument("speech", type=Path, help="a folder of mono FLAC files")
    parser.add_argument("--output", type=Path, default=PATH, help="by default, the weights that audiosep uses")
    parser.add_argument("--steps", type=int, default=STEPS)
    args = parser.parse_args()
    train_denoiser(args.speech, args.output, args.steps)
