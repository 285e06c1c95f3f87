"""Making other sources from a model."""

import numpy as np
import pytest

import audiosep
from audiosep import separate

from support import assert_adds_up, duet, sample

SR = 8000
MIX = duet().sum(axis=0)


@pytest.mark.parametrize("name", ["mix", "stereo"])
def test_a_source_left_over_from_the_others_is_what_its_own_mask_gives(name):
    mix, truth, sr = sample(name)
    result = separate(np.tile(mix, 3), sr, len(truth))
    for number, source in enumerate(result.sources, 1):  # beside all the rest, it is no longer the loudest
        np.testing.assert_allclose(result.regroup(alone=number).sources[0], source, atol=2e-6)


@pytest.mark.parametrize(("name", "k"), [("mix", 4), ("stereo", 4)])
def test_regrouping_merges_renames_and_splits(name, k):
    mix, _, sr = sample(name)
    result = separate(mix, sr, k)
    one, two, three, four = result.sources
    np.testing.assert_array_equal(result.regroup(a=1, b=2, c=3, d="source_4").sources, result.sources)
    merged = result.regroup({"low end": [1, 3]}, tune=2)
    assert merged.names == ["low end", "tune", "rest"]
    np.testing.assert_allclose(merged.sources, [one + three, two, four], atol=1e-6)
    split = result.regroup(moved=f"c{result.model.membership[0].argmax() + 1}", first=1)
    assert_adds_up(split, mix, 3)
    assert split.sources[0].std() > 1e-4
    assert split.sources[1].std() < one.std()


@pytest.mark.parametrize(
    ("groups", "message"),
    [
        ({"a": 3}, "no 3"),
        ({"a": "c0"}, "no 'c0'"),
        ({"a": 1, "b": 1}, "twice"),
        ({"a": []}, "empty"),
        ({"../a": 1}, "cannot name a file"),
        ({"a": 1, "A": 2}, "two sources"),
    ],
)
def test_bad_groups_are_refused(groups, message):
    with pytest.raises(audiosep.InputError, match=message):
        separate(MIX, SR).regroup(groups)
