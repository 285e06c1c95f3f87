import numpy as np
import pytest

from audiosep import factorize

from support import divergences, planted

LOSSES = {"is": 0, "kl": 1, "frobenius": 2}


@pytest.mark.parametrize("loss", LOSSES)
def test_online_fits_a_memory_mapped_file(loss, tmp_path):
    np.save(tmp_path / "V.npy", np.float32(planted(shape=(30, 8000), noise=0.2)[0]))
    data = np.load(tmp_path / "V.npy", mmap_mode="r")
    fit = factorize(data, 3, loss, solver="online", max_iter=25)
    assert fit.cost[-1] < 1.05 * factorize(data, 3, loss).cost[-1]
    assert fit.cost[-1] == pytest.approx(divergences(data, fit.W @ fit.H, LOSSES[loss]).sum(), rel=1e-3)
