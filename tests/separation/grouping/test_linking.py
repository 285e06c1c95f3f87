"""Groups from many passages find their sources."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from audiosep.separation.grouping.linking import Passage, link
from audiosep.separation.rows import unit_rows


def passages_of(sounds, rng):
    """`sounds` says which sound each group of each passage truly is."""
    for own in map(np.array, sounds):
        identities = unit_rows(np.eye(16)[own] + 0.1 * rng.standard_normal((len(own), 16)))
        affinities = np.where(own[:, None] == own, 2.0, -3.0) * (1 - np.eye(len(own)))
        yield Passage(identities, affinities, np.full(len(own), 1 / len(own)))


def linked(sounds, k, most, seed=0):
    rng = np.random.default_rng(seed)
    return link(list(passages_of(sounds, rng)), k, rng, most).argmax(axis=1)


def assert_same_partition(found, truth):
    found, truth = np.ravel(found), np.ravel(truth)
    np.testing.assert_array_equal(found[:, None] == found, truth[:, None] == truth)


@given(st.integers(2, 5), st.integers(2, 12), st.integers(0, 99))
def test_each_sound_keeps_one_source_in_any_order(k, passages, seed):
    rng = np.random.default_rng(seed)
    sounds = [rng.permutation(k) for _ in range(passages)]
    assert_same_partition(linked(sounds, k, k, seed), sounds)


def test_a_sound_that_is_heard_once_gets_the_spare_source():
    sounds = [[0, 0, 1]] * 20 + [[2, 0, 1]] + [[0, 1, 1]] * 20
    assert_same_partition(linked(sounds, 3, most=3), sounds)


def test_a_stranger_is_one_more_source_only_where_that_is_allowed():
    sounds = [[2, 2]] + [[0, 1]] * 9
    assert_same_partition(linked(sounds, 2, most=8), sounds)
    assert linked(sounds, 2, most=2).max() == 1


def test_no_source_is_left_empty():
    assert set(linked([[0, 0, 0]] * 4, 3, most=3).ravel()) == {0, 1, 2}
