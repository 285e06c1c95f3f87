"""What we need from libsndfile that soundfile does not offer."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import soundfile

SHARES_DESCRIPTORS = os.name != "nt"  # on Windows, libsndfile may have a table of its own
_SET_ADD_PEAK_CHUNK = 0x1050


class SoundFile(soundfile.SoundFile):
    """Opens what a Python file has open, and takes no format from its name."""

    def __init__(self, file: BinaryIO, *arguments: Any, **options: Any) -> None:
        self._python_file = file
        super().__init__(file.fileno(), *arguments, **options)

    def _open(self, _: int, *arguments: Any) -> Any:
        """libsndfile closes a descriptor even on failure, so it gets a copy."""
        file = self._python_file
        return super()._open(os.dup(file.fileno()) if SHARES_DESCRIPTORS else file.name, *arguments)

    def seekable(self) -> bool:
        """soundfile seeks after every read, which corrupts MP3 and fails on streams of unknown length."""
        return False

    def float_blocks(self, size: int) -> Iterator[np.ndarray]:
        """The rest of the audio as float32 (channels, samples), about `size` numbers at a time."""
        while len(block := self.read(size // self.channels, "float32", always_2d=True)):
            yield block.T

    def omit_timestamp(self) -> None:
        """A float WAV's PEAK chunk holds the time of writing, so equal audio would give unequal files."""
        soundfile._snd.sf_command(self._file, _SET_ADD_PEAK_CHUNK, soundfile._ffi.NULL, 0)


@contextmanager
def reading(path: Path) -> Iterator[SoundFile]:
    """The file at `path`, open in libsndfile."""
    with path.open("rb") as raw, SoundFile(raw) as file:
        yield file
