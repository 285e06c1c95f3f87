"""Samples to files."""

import errno
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import BinaryIO

import numpy as np
import soundfile

from ..errors import InputError, check_choice
from .containers import aiff, flac, wav
from .containers.chunks import MAX_METADATA
from .metadata import Metadata
from .recording import Recording
from .sndfile import SoundFile
from .speakers import Speakers, in_vorbis_order, to_mask, usual_speakers

# Each extension's bit depths, with the default first, and libsndfile's names for them.
_PCM = {"24": "PCM_24", "16": "PCM_16"}
FORMATS = {
    "wav": {"float": "FLOAT", "32": "FLOAT", **_PCM},
    "flac": _PCM,
    "aiff": {"float": "FLOAT", "32": "FLOAT", **_PCM},
    "ogg": {"lossy": "VORBIS"},
    "mp3": {"lossy": "MPEG_LAYER_III"},
}
BIT_DEPTHS = ("16", "24", "32", "float")
SAMPLE_BYTES = {"PCM_16": 2, "PCM_24": 3, "FLOAT": 4}
MAX_RIFF = 2**32 - 2**16 - MAX_METADATA  # bytes of audio that a WAV or AIFF header can count
MAX_VORBIS_RATE = 200_000  # libsndfile crashes above it
PIECE = 1 << 16  # frames in a write; libsndfile crashes on long Vorbis ones
# At these rates Vorbis takes six channels for 5.1, and keeps only the bass of the subwoofer's.
VORBIS_SURROUND_RATES = range(40_000, 70_001)
SUBWOOFER = 3  # its channel
SUBWOOFER_HZ = 250
NEGLIGIBLE = 1e-4  # of a recording's energy


@dataclass(frozen=True)
class Encoding:
    """How audio is written. With `metadata`, a WAV gets that of the recording it was made from."""

    extension: str
    subtype: str
    metadata: bool = True

    @classmethod
    def choose(cls, format: str = "wav", bit_depth: int | str | None = None, metadata: bool = True) -> Encoding:
        """The encoding for a `format` and a `bit_depth`, with or without `metadata`."""
        subtypes = FORMATS[check_choice("format", format, FORMATS)]
        depth = next(iter(subtypes)) if bit_depth is None else str(bit_depth)
        if depth not in subtypes:
            raise InputError(f"bit depth is {bit_depth}, but {format} offers {', '.join(subtypes)}: leave it out")
        return cls(format, subtypes[depth], metadata)

    @classmethod
    def for_path(cls, path: Path, bit_depth: int | str | None = None, metadata: bool = True) -> Encoding:
        """As `choose`, for the format that the extension of `path` names."""
        extension = "aiff" if path.suffix.lower() == ".aif" else path.suffix[1:].lower()
        if extension not in FORMATS:
            raise InputError(f"cannot write {path}: end its name in one of .{', .'.join(FORMATS)}")
        return cls.choose(extension, bit_depth, metadata)

    @property
    def clips(self) -> bool:
        """Whether samples beyond ±1 would be lost."""
        return self.subtype != "FLOAT"

    def gain(self, peak: float) -> float:
        """What keeps audio with this `peak` from clipping."""
        return 0.999 / peak if self.clips and peak > 1 else 1.0

    def check(self, like: Recording, scratch: Path) -> None:
        """Find out now, rather than after the work, whether audio `like` this can be written. It tries at `scratch`."""
        if self.extension == "ogg" and _vorbis_would_muffle(like):
            raise InputError("ogg takes six channels for 5.1, and would keep only the fourth's bass: use wav or flac")
        with self.writer(scratch, like) as write:
            write(np.zeros((like.channels, 1), np.float32))
        scratch.unlink()

    @contextmanager
    def writer(self, path: Path, like: Recording) -> Iterator[Callable[[np.ndarray], None]]:
        """A function that appends (channels, samples) to a new file at `path`.

        The file gets the rate, the speakers and the metadata of `like`.
        """
        speakers = _speakers_to_name(like)
        order = self._channel_order(like)
        with path.open("wb", buffering=0) as raw:
            with _write_errors(), self._open(raw, like, speakers) as file:
                if file.format in ("WAV", "WAVEX"):
                    file.omit_timestamp()
                if self._needs_flac_tag(speakers, like.channels):
                    file.comment = flac.ROOM_FOR_MASK
                yield partial(_append, file, order)
            # Encoders flush when they close, and say nothing if the disk was full. One more byte tells.
            size = raw.seek(0, os.SEEK_END)
            raw.write(b"\0")
            raw.truncate(size)
        with path.open("r+b") as finished:
            if self.extension == "wav":
                wav.finish(finished, speakers, like.metadata if self.metadata else Metadata())
            elif self.extension == "aiff" and speakers:
                aiff.set_speakers(finished, speakers)
            elif self._needs_flac_tag(speakers, like.channels):
                flac.set_speakers(finished, speakers)

    def _needs_flac_tag(self, speakers: Speakers, channels: int) -> bool:
        return self.extension == "flac" and speakers not in ((), usual_speakers(channels))

    def _channel_order(self, like: Recording) -> list[int]:
        if self.extension != "ogg":
            return list(range(like.channels))
        order = in_vorbis_order(like.speakers, like.channels)
        if order is None:
            raise InputError(f"ogg has no place for the speakers {' '.join(like.speakers)}: use wav or flac")
        return order

    def _open(self, raw: BinaryIO, like: Recording, speakers: Speakers) -> SoundFile:
        unfit = InputError(
            f"{self.extension} cannot hold {like.duration:.0f} s of {like.channels} channels at {like.sr} Hz: use wav"
        )
        large = like.length * like.channels * SAMPLE_BYTES.get(self.subtype, 0) > MAX_RIFF
        container = self.extension.upper()
        if (container == "AIFF" and large) or (container == "OGG" and like.sr > MAX_VORBIS_RATE):
            raise unfit
        if container == "WAV" and large:
            container = "RF64"
        elif container == "WAV" and speakers:
            container = "WAVEX"
        try:
            return SoundFile(raw, "w", like.sr, like.channels, self.subtype, format=container)
        except soundfile.SoundFileError:
            if self.extension == "wav":  # it takes any audio, so the fault is the disk's
                raise
            raise unfit from None


def _speakers_to_name(like: Recording) -> Speakers:
    """Plain mono and stereo go without saying, and so keep the header that every program reads."""
    plain = like.channels <= 2 and like.speakers == usual_speakers(like.channels)
    if plain or len(like.speakers) > like.channels or not to_mask(like.speakers):
        return ()
    return like.speakers


def _vorbis_would_muffle(like: Recording) -> bool:
    """Whether a channel that is not known to be a subwoofer's would be cut down to one."""
    if like.channels != 6 or like.speakers or like.sr not in VORBIS_SURROUND_RATES:
        return False
    lost = 0.0
    energy = 0.0
    for block in like.blocks():
        length = block.shape[1]
        power = np.abs(np.fft.rfft(block * np.hanning(length))) ** 2
        lost += power[SUBWOOFER, np.fft.rfftfreq(length, 1 / like.sr) > SUBWOOFER_HZ].sum()
        energy += power.sum()
    return lost > NEGLIGIBLE * energy


def _append(file: SoundFile, order: list[int], audio: np.ndarray) -> None:
    for first in range(0, audio.shape[1], PIECE):
        file.write(np.stack([audio[channel, first : first + PIECE] for channel in order], axis=1))


@contextmanager
def _write_errors() -> Iterator[None]:
    try:
        yield
    except (soundfile.SoundFileError, AssertionError) as error:  # soundfile asserts that all was written
        raise OSError(errno.ENOSPC, "the disk refused the data") from error
