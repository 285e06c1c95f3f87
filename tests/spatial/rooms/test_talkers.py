from dataclasses import replace

import numpy as np
import pytest

from audiosep.spatial.rooms import learning
from audiosep.spatial.rooms.learning import learn_talkers

from acoustics import SR, conversation, gain, meeting, visit


def separated(mix, count):
    """In blocks of eight seconds, each on its own."""
    talkers = learn_talkers(visit(mix), count)
    starts = range(0, mix.shape[1], 8 * SR)
    outputs = np.concatenate([talkers.split(mix[:, start : start + 8 * SR], start) for start in starts], axis=-1)
    np.testing.assert_allclose(outputs.sum(axis=0), mix, atol=1e-6)
    return outputs


@pytest.mark.parametrize(("talkers", "microphones", "least"), [(2, 2, 15), (3, 2, 10), (3, 4, 15), (2, 20, 15)])
def test_people_who_talk_at_once_are_parted(talkers, microphones, least):
    images = meeting(talkers, microphones)
    assert gain(images, separated(images.sum(axis=0), talkers)) > least


def test_a_survey_that_is_unsure_and_wrong_is_outdone_by_a_random_start(monkeypatch):
    images = meeting(3, 4)
    seen = visit(images.sum(axis=0))
    unsure = replace(seen.candidates, novelties=np.array([0.8, 0.7, 0.2]))
    # With equal shares, the places can never come apart.
    monkeypatch.setattr(learning, "_activity", lambda _, places, centres: np.ones((len(centres), places), np.float32))
    talkers = learn_talkers(replace(seen, candidates=unsure), 3)
    assert gain(images, talkers.split(images.sum(axis=0))) > 12


def test_a_far_quieter_microphone_is_as_useful():
    images = meeting()
    gains = np.float32([[1], [1e-3]])
    quieter = separated(images.sum(axis=0) * gains, 2) / gains
    assert gain(images, quieter) == pytest.approx(gain(images, separated(images.sum(axis=0), 2)), abs=0.1)


def test_dead_and_copied_channels_do_no_harm():
    images = meeting()
    left, right = images.sum(axis=0)
    outputs = separated(np.stack([left, 0 * left, right, left]), 2)
    assert gain(images, outputs[:, [3, 2]]) > 15
    assert not outputs[:, 1].any()


def test_a_clipped_channel_still_helps():
    images = meeting()
    mix = images.sum(axis=0)
    mix[1] = mix[1].clip(-mix[1].std(), mix[1].std())
    assert gain(images[:, :1], separated(mix, 2)[:, :1]) > 7


def test_a_block_of_silence_stays_silent():
    images = np.pad(meeting(), ((0, 0), (0, 0), (8 * SR, 0)))
    outputs = separated(images.sum(axis=0), 2)
    assert not outputs[..., : 8 * SR].any()
    assert gain(images, outputs) > 15


def test_one_talker_has_nobody_to_be_parted_from():
    assert learn_talkers(visit(meeting(1).sum(axis=0)), None) is None


def test_spare_places_are_given_whole_to_a_talker():
    images = conversation(range(3), range(3), seconds=18)
    outputs = separated(images.sum(axis=0), 2)
    shares = np.einsum("ict,oct->io", images, outputs) / np.sum(images**2, axis=(1, 2))[:, None]
    assert shares.max(axis=1).min() > 0.95


@pytest.mark.parametrize(("seats_after", "count"), [((2, 1), None), ((1, 0), 2)], ids=["moves", "swap"])
def test_a_talker_keeps_their_file_through_a_change_of_seat(seats_after, count):
    images = conversation((0, 1), seats_after)
    outputs = separated(images.sum(axis=0), count)
    assert len(outputs) == 2
    assert gain(images, outputs) > 12


def test_sharpening_improves_a_poor_guess_and_keeps_its_order():
    images = meeting()
    mix = images.sum(axis=0)
    guess = 0.7 * images + 0.3 * images[::-1]
    sharpened = visit(mix).room.sharpen(mix, guess)
    np.testing.assert_allclose(sharpened.sum(axis=0), mix, atol=1e-6)
    assert np.sum((sharpened - images) ** 2) < np.sum((guess - images) ** 2) / 4


def test_sharpening_gives_nothing_to_a_source_that_is_absent():
    (mix,) = meeting(1)
    _, absent = visit(mix).room.sharpen(mix, np.stack([0.9 * mix, 0.1 * mix]), speech=True)
    assert np.sum(absent**2) < 0.01 * np.sum(mix**2)
