import numpy as np
import pytest
from scipy.signal import fftconvolve

from audiosep.spatial.rooms.microphones import MOST_MICROPHONES, Microphones

from acoustics import SR, conversation, heard, meeting, visit
from support import sample


@pytest.mark.parametrize("microphones", [2, 4])
@pytest.mark.parametrize("talkers", [1, 2, 3])
def test_talkers_are_counted(talkers, microphones):
    found = visit(meeting(talkers, microphones).sum(axis=0))
    assert found.candidates.count == talkers
    assert not found.steady


def test_four_talkers_who_take_turns_are_counted():
    assert visit(conversation(range(4), range(4), seconds=24).sum(axis=0)).candidates.count == 4


def test_instruments_in_a_room_are_steady():
    _, (bass, _, flute, _), sr = sample("mix")
    assert visit(heard(bass, 0) + heard(flute, 1), sr).steady


def test_a_production_with_reverb_is_no_room():
    mix, _, sr = sample("stereo")
    reverb = np.random.default_rng(0).standard_normal((2, sr)) * 1e-3 ** (np.arange(sr) / sr)
    reverb *= 0.3 / np.linalg.norm(reverb)
    assert visit(mix + fftconvolve(mix.mean(axis=0)[None], reverb)[:, : mix.shape[1]], sr) is None


@pytest.mark.parametrize("other", ["silence", "hiss", "copy", "inverted and quieter"])
def test_one_real_channel_is_no_room(other):
    channel = meeting().sum(axis=0)[0]
    hiss = np.random.default_rng(0).normal(0, 1e-3, len(channel))
    others = {"silence": 0 * channel, "hiss": hiss, "copy": channel, "inverted and quieter": -0.1 * channel}
    assert visit(np.stack([channel, others[other]])) is None


@pytest.mark.parametrize("length", [3, 600, SR // 2])
def test_a_moment_is_no_room(length):
    assert visit(meeting().sum(axis=0)[:, SR : SR + length]) is None


def test_silence_is_no_room():
    assert visit(np.zeros((2, 4 * SR))) is None


def test_dead_channels_are_left_out_and_copies_noted():
    left, right = meeting().sum(axis=0)
    hum = 0.1 * np.sin(np.arange(len(left)) * 2 * np.pi * 50 / SR)
    found = Microphones.find([np.stack([hum, left, 0 * left, left / 10, right / 1000])])
    assert found.channels.tolist() == [1, 3, 4]
    assert found.distinct.tolist() == [0, 2]
    assert found.gains[1] / found.gains[0] == pytest.approx(10, rel=1e-3)


def test_a_large_array_is_thinned_evenly():
    found = Microphones.find([meeting(1, 31)[0]])
    assert found.channels.tolist() == list(range(0, 2 * MOST_MICROPHONES, 2))
