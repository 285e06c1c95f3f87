"""A recording that can be read anywhere at once. A long file is otherwise decoded from its start on every pass."""

import tempfile
from dataclasses import replace

import numpy as np

from ..errors import file_errors
from ..io import Recording
from ..io.decoders import BLOCK
from ..io.recording import KEPT


def spooled(recording: Recording) -> Recording:
    """The same audio, from memory if it is short, and else from a nameless temporary file that goes with it."""
    audio = recording.read() if recording.length * recording.channels <= KEPT else _mapped(recording)
    size = BLOCK // recording.channels
    blocks = [audio[:, first : first + size] for first in range(0, recording.length, size)]
    return replace(recording, blocks=blocks.copy)


def _mapped(recording: Recording) -> np.ndarray:
    with file_errors("write to", tempfile.gettempdir()), tempfile.TemporaryFile() as file:
        for block in recording.blocks():
            file.write(block.T.tobytes())
        file.flush()
        return np.asarray(np.memmap(file, np.float32, "r", shape=(recording.length, recording.channels))).T
