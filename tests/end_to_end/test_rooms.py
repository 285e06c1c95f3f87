"""Recordings made in rooms, through the public functions and the command."""

import json
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.signal import fftconvolve, resample_poly

import audiosep
from audiosep import separate
from audiosep.separation.storage import read_model
from audiosep.spatial import Meeting

from support import SAMPLES, sample, wavs


@pytest.fixture(scope="module")
def meeting():
    mix, truth, sr = sample("meeting")
    return mix, truth, sr, separate(mix, sr, "auto", threads=1)


def in_a_room(pair, sr):
    """Each of two sounds with its own delay and its own echoes."""
    responses = np.random.default_rng(0).standard_normal((2, 2, sr // 3)) * 1e-3 ** np.linspace(0, 1, sr // 3) * 0.03
    responses[[0, 0, 1, 1], [0, 1, 0, 1], [0, 9, 7, 0]] = 1
    return fftconvolve(np.array(pair)[:, None], responses, axes=-1)[..., : len(pair[0])].astype(np.float32)


@pytest.fixture(scope="module")
def ensemble():
    _, (bass, _, flute, _), sr = sample("mix")
    truth = in_a_room([bass, flute], sr)
    return truth.sum(axis=0), truth, sr, separate(truth.sum(axis=0), sr, 2)


def gain(truth, sources):
    return audiosep.score(truth, sources).gain.mean()


def test_talkers_are_counted_and_parted(meeting):
    mix, truth, _, result = meeting
    assert result.model.places.kind == "meeting"
    assert_allclose(result.sources.sum(axis=0), mix, atol=1e-5)
    assert gain(truth, result.sources) > 17


def test_level_and_threads_change_nothing(meeting):
    mix, _, sr, result = meeting
    assert_array_equal(separate(mix / 1024, sr, "auto", threads=2).sources * 1024, result.sources)


def test_a_long_recording_at_another_rate(meeting):
    _, truth, sr, _ = meeting
    truth = np.tile(resample_poly(truth, 3, 2, axis=-1), 2)
    assert gain(truth, separate(truth.sum(axis=0), sr * 3 // 2, 2).sources) > 17


def test_dictionaries_name_the_talkers_and_the_room_sharpens_them(meeting):
    mix, truth, sr, _ = meeting
    known = {name: audiosep.learn(image[0, : 4 * sr], sr) for name, image in zip("ab", truth, strict=True)}
    with_room = separate(mix, sr, dictionaries=known).sources[:, 0]
    without = separate(mix[0], sr, dictionaries=known).sources
    assert np.sum((with_room - truth[:, 0]) ** 2) < np.sum((without - truth[:, 0]) ** 2) / 3


def test_place_adds_to_timbre_for_instruments(ensemble):
    mix, truth, sr, result = ensemble
    assert result.model.places.kind == "room"
    assert_allclose(result.sources.sum(axis=0), mix, atol=1e-5)
    assert gain(truth[:, 0], result.sources[:, 0]) > gain(truth[:, 0], separate(mix[0], sr, 2).sources) + 2


def test_instruments_that_pass_for_talkers_are_parted_by_timbre(monkeypatch):
    monkeypatch.setattr("audiosep.spatial.rooms.visit.STEADY", 1)
    _, (bass, drums, *_), sr = sample("mix")
    assert separate(in_a_room([bass, drums], sr).sum(axis=0), sr, 2).model.places.kind == "room"


def test_talkers_without_echoes_are_parted_by_direction():
    _, truth, sr = sample("meeting")
    truth = np.array([[voice, np.roll(voice, delay)] for voice, delay in zip(truth[:, 0], (5, -4), strict=True)])
    result = separate(truth.sum(axis=0), sr, 2)
    assert result.model.places.kind == "panned"
    assert gain(truth, result.sources) > 22


def test_a_moved_component_takes_its_sound_along_and_leaves_the_rest(ensemble):
    *_, result = ensemble
    component = np.argmax(result.model.membership[0] * result._overview.component_energies) + 1
    moved = result.regroup(first=1, second=2, part=f"c{component}")
    assert moved.energy_shares[2] > 0.01
    assert_allclose(moved.sources.sum(axis=0), result.sources.sum(axis=0), atol=1e-5)
    assert np.std(moved.sources[1] - result.sources[1]) < 0.1 * np.std(moved.sources[2])


@pytest.mark.parametrize("case", ["meeting", "ensemble"])
def test_a_saved_room_regroups_to_the_same_sound(case, request, cli):
    mix, _, sr, _ = request.getfixturevalue(case)
    audiosep.save("room.wav", mix, sr)
    assert "Found a room" in cli("separate", "room.wav", "--no-plots")
    before = wavs("separated/room")
    cli("regroup", "separated/room", "a=2", "b=1")
    assert_allclose(wavs("separated/room")["a"], before["source_2"], atol=1e-6)


@pytest.mark.parametrize("name", ["covariances", "analysis", "synthesis", "gains", "places", "talkers"])
def test_a_room_with_a_part_cut_short_is_refused(meeting, name):
    arrays = meeting[-1].model.places.to_arrays()
    with pytest.raises(ValueError, match="do not fit"):
        Meeting.from_arrays(arrays | {name: arrays[name][..., :-1]}, channels=2)


def test_a_room_with_other_channels_is_refused(meeting):
    with pytest.raises(ValueError, match="do not fit"):
        Meeting.from_arrays(meeting[-1].model.places.to_arrays(), channels=1)


def test_the_command_says_which_kind_of_place_it_found(cli):
    assert "panned mix, with 3 directions" in cli("separate", SAMPLES / "stereo.wav", "--no-plots", "--duration", 6)
    assert "Found" not in cli("separate", "mix.wav", "--no-plots")
    mix, sr = audiosep.load("mix.wav")
    audiosep.save("twice.wav", np.stack([mix, mix]), sr)
    assert "no place" in cli("separate", "twice.wav", "--no-plots")


def test_mono_takes_each_talker_from_their_own_microphone(meeting, cli):
    _, truth, sr, _ = meeting
    images = truth * np.float32([[1, 0.4], [0.4, 1]])[:, :, None]
    near_first, near_second = images.sum(axis=0)
    hiss = np.random.default_rng(0).normal(0, 1e-3, len(near_first))
    audiosep.save("talk.wav", np.stack([hiss, near_second / 5, near_first]), sr)

    assert "2 places, on 2 microphones" in cli("separate", "talk.wav", "--mono")
    folder = Path("separated/talk")
    written = {source["channel"]: source["name"] for source in json.loads((folder / "run.json").read_text())["sources"]}
    for channel, expected in {3: images[0, 0], 2: images[1, 1] / 5}.items():
        assert np.std(wavs(folder)[written[channel]] - expected) < 0.2 * expected.std()

    cli("regroup", folder, "host=1", "guest=2")
    assert wavs(folder)["host"].shape == near_first.shape
    assert read_model(folder / "model.npz").settings["mono"]
