"""The recorded clips, sorted into families. One in ten is held out for validation."""

import zlib
from collections import defaultdict
from functools import cache
from pathlib import Path

import numpy as np
import soundfile
import soxr

RATE = 32_000  # of generated sound, and of clips that are used in it
LONGEST = 20  # seconds that are read of a clip

# A folder in music/ belongs to the first family with a word in its name.
MUSIC_FAMILIES = {
    "bass": ("bass",),
    "drums": ("drums",),
    "percussion": ("percussion",),
    "singing": ("voice",),
    "guitar": ("guitar",),
    "keys": ("piano", "keys", "organ", "mallets", "marimba", "vibraphone"),
    "lead": ("cello", "horn", "saxophone", "strings", "winds"),
    "sound": ("tones",),
}
# These folders in sounds/ hold voices or instruments, which would be given the wrong kind.
NOT_SOUNDS = {"banjo", "cheers", "children", "crowd", "cym", "drumming", "guitar", "man", "sax", "vocal"}


class Clips:
    """`folder` holds sounds/, music/ and speech/, each with a folder for every sound, instrument or talker."""

    def __init__(self, folder: Path, held_out: bool) -> None:
        self.families: dict[str, list[list[Path]]] = defaultdict(list)
        for group in sorted(folder.glob("*/*/")):
            paths = [path for path in sorted(group.iterdir()) if _is_held_out(path) == held_out]
            if paths and group.name not in NOT_SOUNDS:
                self.families[_family(group)].append(paths)

    def choose(self, family: str, rng: np.random.Generator) -> Path:
        """A large folder is chosen more often than a small one, but not in proportion."""
        groups = self.families[family]
        odds = np.sqrt([len(paths) for paths in groups])
        paths = groups[rng.choice(len(groups), p=odds / odds.sum())]
        return paths[rng.integers(len(paths))]


@cache
def read_clip(path: Path) -> tuple[np.ndarray, int]:
    """The first channel, peaking at one and in half precision to spare memory, and its rate."""
    with soundfile.SoundFile(path) as file:
        audio = file.read(LONGEST * file.samplerate, "float32", always_2d=True)[:, 0]
        return (audio / (np.abs(audio).max() + 1e-9)).astype(np.float16), file.samplerate


def clip_at_rate(path: Path, speed: float = 1) -> np.ndarray:
    audio, sr = read_clip(path)
    return soxr.resample(audio.astype(np.float32), sr * speed, RATE, "MQ")


def _family(group: Path) -> str:
    if group.parent.name != "music":
        return {"sounds": "sound", "speech": "speech"}[group.parent.name]
    return next(family for family, words in MUSIC_FAMILIES.items() if any(word in group.name for word in words))


def _is_held_out(path: Path) -> bool:
    """Talkers are held out whole."""
    name = path.parent.name if path.parent.parent.name == "speech" else path.name
    return zlib.crc32(name.encode()) % 10 == 0
