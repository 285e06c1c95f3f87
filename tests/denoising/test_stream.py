"""What only live audio has: chunks, latency and state. test_denoising.py covers its quality."""

import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from audiosep import InputError, load
from audiosep.denoising import Denoiser
from audiosep.denoising.analysis import Analysis, Magnitudes
from audiosep.denoising.context import Moment, Passage
from audiosep.denoising.noise_filter import NoiseFilter

from support import SAMPLES, python

SPEECH, SR = load(SAMPLES / "speech.wav")
AUDIO = SPEECH[SR : 2 * SR]


def run(stream, chunks, axis=-1):
    outputs = [stream.process(chunk) for chunk in chunks]
    assert [output.shape for output in outputs] == [chunk.shape for chunk in chunks]
    return np.concatenate([*outputs, stream.flush()], axis=axis)


@settings(max_examples=15)
@given(st.lists(st.integers(0, len(AUDIO)) | st.integers(318, 322), max_size=30))
def test_chunk_sizes_never_matter(cuts):
    np.testing.assert_array_equal(run(Denoiser(SR), np.split(AUDIO, sorted(cuts))), run(Denoiser(SR), [AUDIO]))


def test_one_sample_at_a_time():
    audio = AUDIO[:2000]
    np.testing.assert_array_equal(run(Denoiser(SR), audio[:, None]), run(Denoiser(SR), [audio]))


@pytest.mark.parametrize("sr", [4000, 8000, 11_025, 44_100, 96_000])
def test_latency_is_as_stated(sr):
    stream = Denoiser(sr, max_attenuation=0)
    assert stream.latency <= 0.064 * sr
    np.testing.assert_array_equal(run(stream, [AUDIO]), np.pad(AUDIO, (stream.latency, 0)))


def test_a_pickled_stream_carries_on():
    stream = Denoiser(SR, noise=SPEECH[:SR])
    stream.process(AUDIO[:5001])
    copy = pickle.loads(pickle.dumps(stream))
    np.testing.assert_array_equal(run(copy, [AUDIO[5001:]]), run(stream, [AUDIO[5001:]]))


def test_flush_starts_a_new_stream():
    stream = Denoiser(SR, noise=SPEECH[:SR])
    assert not stream.flush().any()
    np.testing.assert_array_equal(run(stream, [AUDIO]), run(stream, [AUDIO]))


def test_a_noise_clip_works_from_the_first_moment():
    room = SPEECH[: SR + SR // 5]
    blind, told = (run(Denoiser(SR, noise=clip), [room[SR:]]) for clip in (None, room[:SR]))
    assert told.std() < 0.7 * blind.std()


def test_tiny_chunks_keep_the_stated_layout():
    stereo = np.stack([AUDIO, AUDIO[::-1]])[:, :1500]
    by_rows = run(Denoiser(SR, channels=2, axis=0), np.split(stereo.T, [1, 1, 3]), axis=0)
    np.testing.assert_array_equal(by_rows.T, run(Denoiser(SR, channels=2), [stereo]))


def test_a_refused_chunk_leaves_the_stream_as_it_was():
    stream = Denoiser(SR)
    head = stream.process(AUDIO[:1000])
    with pytest.raises(InputError, match="NaN at sample 1002"):
        stream.process([0, 0, np.nan])
    with pytest.raises(InputError, match=r"shape \(9, 2\), but channels=1: make the Denoiser with channels=2, axis=0"):
        stream.process(np.zeros((9, 2)))
    np.testing.assert_array_equal(np.append(head, run(stream, [AUDIO[1000:]])), run(Denoiser(SR), [AUDIO]))


@pytest.mark.parametrize("channels", [1, 2])
def test_chunks_work_as_sounddevice_gives_them(channels):
    audio = np.stack([AUDIO, AUDIO[::-1]])[:channels, :3000]
    chunks = np.split(audio.T, [480, 482, 483, 1000])
    expected = run(Denoiser(SR, channels=channels), [audio])
    np.testing.assert_array_equal(run(Denoiser(SR, channels=channels), chunks, axis=0).T, expected)


def test_no_chunk_waits_for_anything_to_load():
    code = """
import sys, numpy, audiosep
stream = audiosep.Denoiser(16000)
before = set(sys.modules)
stream.process(numpy.ones(4000, "f4"))
print(set(sys.modules) - before, "onnxruntime" in before)
"""
    assert python(code) == "set() True"


def test_frame_by_frame_gains_are_those_that_training_sees():
    analysis = Analysis(SR)
    noise_filter = NoiseFilter.choose(SR, noise=SPEECH[:SR], target=None, keep="auto", max_attenuation=30)
    magnitudes = np.array(analysis.magnitudes(analysis.framing.analyse(SPEECH[None].astype(float))))[:, None]
    gains = []
    memory = {}
    for frame in np.split(magnitudes, magnitudes.shape[2], axis=2):
        moment = Moment(memory)
        gains.append(noise_filter.gains(Magnitudes(*frame), moment)[0])
        memory = moment.memory
    together, _ = noise_filter.gains(Magnitudes(*magnitudes), Passage(live=True))
    np.testing.assert_allclose(np.hstack(gains), together, atol=1e-4)
