import numpy as np
import pytest

from audiosep.compute.jit import kernel
from audiosep.compute.lanes import BYTES, at_least, clip, interleave, load, log, repeat, sqrt, store, unzip


@kernel
def apply_all(x, out):
    a = load(x, 0, 0)
    b = load(x, 1, 0)
    even, odd = unzip(a, b)
    first, second = interleave(a, b)
    results = (log(a), a**0.7, a**-1.0, sqrt(a), (2 - a) / b, at_least(a, 1), clip(a, 0.5, 2), repeat(x, 1, 3))
    for row, result in enumerate((*results, even, odd, first, second)):
        store(out, row, 0, result)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("decades", [0.5, 15])
def test_every_operation_agrees_with_numpy(dtype, decades):
    width = BYTES // np.dtype(dtype).itemsize
    x = (10 ** np.random.default_rng(0).uniform(-decades, decades, (2, width))).astype(dtype)
    a, b = x.astype(float)
    plain = [np.log(a), a**0.7, 1 / a, np.sqrt(a), (2 - a) / b, np.maximum(a, 1), a.clip(0.5, 2), np.full(width, b[3])]
    plain += [x.ravel()[::2], x.ravel()[1::2], *x.T.reshape(2, width)]
    out = np.empty((len(plain), width), dtype)
    apply_all(x, out)
    np.testing.assert_allclose(out, plain, rtol=(4 + 4 * decades) * np.finfo(dtype).eps)
