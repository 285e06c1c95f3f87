import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from audiosep.denoising.context import Moment, Passage
from audiosep.denoising.kernels import leaky_sum


@given(st.integers(1, 60), st.floats(0.1, 0.999), st.booleans())
def test_the_leaky_sum_is_a_matrix_of_decays(frames, decay, future):
    x = np.random.default_rng(frames).random((2, frames, 5))
    age = np.subtract.outer(np.arange(frames), np.arange(frames))
    seen = (age >= 0) | future
    np.testing.assert_allclose(leaky_sum(x, decay, future), np.where(seen, decay ** abs(age), 0) @ x)


@given(st.integers(1, 40), st.integers(0, 60))
def test_the_floor_is_scipys_opening_or_trailing_minimum(width, spare_frames):
    x = np.random.default_rng(width).random((width + spare_frames, 3))
    opening = ndimage.grey_opening(x, size=(width, 1), mode="constant", cval=0)
    np.testing.assert_array_equal(Passage().floor(x, width / 50, "floor"), opening)
    trailing = ndimage.minimum_filter1d(x, width, axis=0, mode="nearest", origin=(width - 1) // 2)
    np.testing.assert_array_equal(Passage(live=True).floor(x, width / 50, "floor"), trailing)


def test_a_stream_may_be_asked_in_any_order():
    rng = np.random.default_rng(0)
    x = rng.random((30, 4))
    questions = [
        lambda context, x: context.sum(x, 0.1, "sum"),
        lambda context, x: context.mean(x, 0.2, "mean"),
        lambda context, x: context.floor(x, 0.1, "floor"),
        lambda context, x: context.before(x, "before"),
    ]
    expected = [question(Passage(live=True), x) for question in questions]
    memory = {}
    for n, frame in enumerate(x):
        moment = Moment(memory)
        for index in rng.permutation(len(questions)):
            np.testing.assert_allclose(questions[index](moment, frame[None])[0], expected[index][n])
        memory = moment.memory


def test_a_name_cannot_serve_two_questions():
    moment = Moment({})
    moment.sum(np.ones((1, 3)), 1, "level")
    with pytest.raises(ValueError, match="two questions"):
        moment.before(np.ones((1, 3)), "level")
