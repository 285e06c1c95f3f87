import numpy as np
import pytest

import audiosep

from support import planted


@pytest.mark.parametrize("exponent", [1, 2])
def test_masks_are_each_groups_share(exponent):
    _, W, H = planted()
    parts = np.array([W[:, [0, 2]] @ H[[0, 2]], W[:, [1]] @ H[[1]]]) ** exponent
    for groups in ([[0, 2], [1]], [0, 1, 0]):
        np.testing.assert_allclose(audiosep.wiener_masks(W, H, groups, exponent=exponent), parts / parts.sum(axis=0))


def test_masks_share_silence_evenly():
    np.testing.assert_array_equal(audiosep.wiener_masks(np.zeros((3, 4)), np.ones((4, 2)), exponent=2), 0.25)


def test_a_component_that_does_not_exist_is_refused():
    with pytest.raises(audiosep.InputError, match="components from 0 to 1"):
        audiosep.wiener_masks(np.ones((2, 2)), np.ones((2, 2)), [[0], [2]])
