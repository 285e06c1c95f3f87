"""Recordings with several channels."""

import numpy as np
import pytest

import audiosep
from audiosep import separate

from support import sample


@pytest.mark.parametrize("gains", [(1, 1), (1, 0), (1, -1), (0.3, 1)])
def test_stereo_with_one_direction_is_as_good_as_mono(gains):
    mix, truth, sr = sample("mix")
    stereo = separate(np.outer(gains, mix), sr, 4).sources
    mono = audiosep.score(truth, separate(mix, sr, 4).sources).gain.mean()
    assert audiosep.score(truth, stereo[:, 0]).gain.mean() > mono - 0.1


@pytest.mark.parametrize(
    ("angles", "delays"),
    [((45, 45, 45, 15), (0, 0, 0, 0)), ((45, 45, 45, 45), (-12, -4, 4, 12)), ((20, -45, 70, 45), (0, 0, 0, 0))],
)
def test_direction_adds_to_timbre(angles, delays):
    mix, truth, sr = sample("mix")
    places = zip(truth, np.radians(angles), delays, strict=True)
    images = np.array([[np.cos(angle) * dry, np.sin(angle) * np.roll(dry, delay)] for dry, angle, delay in places])
    stereo = audiosep.score(images, separate(images.sum(axis=0), sr, 4).sources).gain.mean()
    assert stereo > audiosep.score(truth, separate(mix, sr, 4).sources).gain.mean()


def test_channels_help_grouping_where_there_are_more_than_two():
    _, truth, sr = sample("stereo")
    dry = truth.sum(axis=1)
    images = dry[:, None] * (np.eye(3) + 0.2)[:, :, None]
    rig = audiosep.score(images, separate(images.sum(axis=0), sr, 3).sources).gain.mean()
    assert rig > audiosep.score(dry, separate(dry.sum(axis=0), sr, 3).sources).gain.mean() + 1


def test_fewer_sources_than_directions_keeps_each_sound_whole():
    mix, truth, sr = sample("stereo")
    sources = separate(mix, sr, 2).sources.reshape(2, -1)
    shares = np.linalg.lstsq(truth.reshape(3, -1).T, sources.T)[0]
    assert shares.max(axis=1).min() > 0.9


@pytest.mark.parametrize("side", [1, -1])
def test_with_spaced_microphones_a_spare_direction_joins_the_nearest(side):
    _, truth, sr = sample("mix")
    dry = truth[1:] / truth[1:].std(axis=1, keepdims=True) * np.c_[[1, 1, 0.3]]
    images = np.array([[x, np.roll(x, delay)] for x, delay in zip(dry, (-12, 12, 7 * side), strict=True)])
    result = separate(images.sum(axis=0), sr, 2)
    owners = np.linalg.lstsq(images.reshape(3, -1).T, result.sources.reshape(2, -1).T)[0].argmax(axis=1)
    assert len(result.model.directions) == 3
    assert owners[0] != owners[1]
    assert owners[2] == owners[int(side > 0)]
