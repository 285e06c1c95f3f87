"""Remake the weights that audiosep ships, or score it on held-out scenes. docs/training.md says what that needs."""

import argparse
from pathlib import Path

import torch

from audiosep.compute.threads import using_threads
from audiosep.denoising.network import DENOISER
from audiosep.separation.grouping.grouper import GROUPER
from audiosep.separation.refinement import REFINER, REFINERS
from audiosep.spatial.reverberation.post_filter import POST_FILTER

from .denoiser import train_denoiser
from .dereverberator import train_dereverberator
from .examples import write_examples
from .grouper import train_grouper
from .material import Material
from .material.songs import write_songs
from .refiner import train_refiner
from .validation import TRIALS, validate

STAGES = ("songs", "examples", "grouper", "refiner", "dereverberator", "denoiser")
SOUNDFONTS = [Path("/usr/share/sounds/sf2/FluidR3_GM.sf2"), Path("/usr/share/sounds/sf3/MuseScore_General_Full.sf3")]
SONGS, HELD_OUT_SONGS = 900, 60
SCENES, HELD_OUT_SCENES = 9000, 300


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m training", description=__doc__)
    parser.add_argument("recordings", type=Path, help="a folder with sounds/, music/ and speech/")
    parser.add_argument("--speech", type=Path, help="a folder of clean speech, for the dereverberator and the denoiser")
    parser.add_argument("--work", type=Path, default=Path("build/training"), help="for songs, examples and checkpoints")
    parser.add_argument("--soundfonts", type=Path, nargs="+", default=SOUNDFONTS)
    parser.add_argument("--stages", nargs="+", choices=STAGES, default=STAGES)
    parser.add_argument("--validate", nargs="*", choices=TRIALS, help="score these trials, or all, and train nothing")
    parser.add_argument("--scenes", type=int, default=60, help="in each trial")
    args = parser.parse_args()
    if args.validate is None and {"dereverberator", "denoiser"} & set(args.stages) and not args.speech:
        parser.error("the dereverberator and the denoiser need --speech")

    material = Material(args.recordings, args.work)
    held_out = Material(args.recordings, args.work, held_out=True)
    write_songs(held_out.folder / "songs", held_out.seeds(HELD_OUT_SONGS), held_out.clips, args.soundfonts)
    if args.validate is not None:
        validate(held_out, args.validate or list(TRIALS), args.scenes)
        return

    torch.set_num_threads(1)  # with more, sums would be taken in another order on each machine
    with using_threads(1):
        if "songs" in args.stages:
            write_songs(material.folder / "songs", material.seeds(SONGS), material.clips, args.soundfonts)
        if "examples" in args.stages:
            write_examples(material, material.seeds(SCENES))
            write_examples(held_out, held_out.seeds(HELD_OUT_SCENES))
        if "grouper" in args.stages:
            train_grouper(material, held_out, GROUPER.path)
        if "refiner" in args.stages:
            train_refiner(material, held_out, REFINERS[REFINER].path)
        if "dereverberator" in args.stages:
            train_dereverberator(material, held_out, args.speech, POST_FILTER.path)
        if "denoiser" in args.stages:
            train_denoiser(material, held_out, sorted(args.speech.glob("*.flac")), DENOISER.path)


if __name__ == "__main__":
    main()
