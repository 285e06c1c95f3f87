import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from audiosep.io import Recording
from audiosep.signal.blocks import block_runs, read_blocks
from audiosep.signal.stft import Framing


@given(st.integers(100, 5000), st.integers(1, 5000), st.integers(0, 4))
def test_blocks_of_any_size_make_up_the_whole_spectrogram(length, points, margin):
    audio = np.random.default_rng(length).standard_normal((2, length), np.float32)
    recording, _ = Recording.from_array(audio, 8000)
    framing = Framing(32, 8)
    start, stop = framing.span(0, framing.frame_count(length))
    mirrored = np.pad(audio / np.abs(audio).max(), ((0, 0), (-start, stop - length)), "reflect")
    blocks = read_blocks(recording, framing, block_runs(recording, framing, points, margin), margin)
    spectra = np.concatenate([block.spectra()[:, block.own] for block in blocks], axis=1)
    np.testing.assert_allclose(spectra, framing.analyse(mirrored), atol=1e-5)
