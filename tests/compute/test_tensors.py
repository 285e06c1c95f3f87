"""Tensors as people really hold them, and devices that fail."""

import numpy as np
import pytest
from scipy import sparse

import audiosep
from audiosep.nmf.views import TileView

from support import duet, planted

torch = pytest.importorskip("torch")
pytestmark = pytest.mark.filterwarnings("ignore:Sparse")
V = planted(noise=0.2)[0]
GAPPY = V * (V > 0.5)
AUDIO = duet(0.5).sum(axis=0)


@pytest.mark.parametrize("layout", ["to_sparse_coo", "to_sparse_csr", "to_sparse_csc"])
@pytest.mark.parametrize("loss", ["kl", "frobenius"])
def test_a_sparse_tensor_fits_as_a_sparse_matrix_does(layout, loss):
    tensor = getattr(torch.tensor(GAPPY), layout)().requires_grad_()
    fit = audiosep.factorize(tensor, 3, loss, max_iter=5)
    assert torch.is_tensor(fit.W)
    np.testing.assert_array_equal(fit.H, audiosep.factorize(sparse.csc_array(GAPPY), 3, loss, max_iter=5).H)


def test_sparse_tensors_serve_as_weights_and_graphs():
    options = {"weights": GAPPY, "graph": audiosep.knn_graph(V).toarray()}
    tensors = {name: torch.tensor(value).to_sparse() for name, value in options.items()}
    ours, expected = (audiosep.factorize(V, 3, graph_weight=0.1, max_iter=5, **given) for given in (tensors, options))
    np.testing.assert_allclose(ours.cost, expected.cost)


def test_sparse_tensors_that_cannot_be_fitted_name_the_remedy():
    with pytest.raises(audiosep.InputError, match="to_dense"):
        audiosep.factorize(torch.tensor(GAPPY).to_sparse(), 3, "is")
    with pytest.raises(audiosep.InputError, match="to_dense"):
        audiosep.factorize_tensor(torch.ones(2, 3, 4).to_sparse(), 1)


CALLS = {
    "separate": (AUDIO, lambda x: audiosep.separate(x, 8000).sources),
    "denoise": (AUDIO, lambda x: audiosep.denoise(x, 8000, noise=x)),
    "Denoiser": (AUDIO, lambda x: audiosep.Denoiser(8000).process(x)),
    "learn": (AUDIO, lambda x: audiosep.learn(x, 8000).patches),
    "learn from a list": (AUDIO, lambda x: audiosep.learn([x, x[:900]], 8000).patches),
    "stft": (AUDIO, audiosep.stft),
    "istft": (audiosep.stft(AUDIO), audiosep.istft),
    "si_sdr": (AUDIO, lambda x: audiosep.si_sdr(x, AUDIO + 1)),
    "start": (V[:, :3], lambda x: audiosep.factorize(V, 3, W=x, max_iter=3).H),
    "knn_graph": (V, lambda x: audiosep.knn_graph(x).toarray()),
    "wiener_masks": (V, lambda x: audiosep.wiener_masks(x, V.T)),
    "NMF": (V, lambda x: audiosep.NMF(2, max_iter=3).fit_transform(x)),
}


@pytest.mark.parametrize("name", CALLS)
def test_a_tensor_that_requires_gradients_gives_what_its_array_gives(name):
    array, call = CALLS[name]
    np.testing.assert_array_equal(call(torch.tensor(array, requires_grad=True)), call(array))


def test_a_list_of_such_tensors_is_one_line():
    rows = list(torch.ones(2, 3, requires_grad=True))
    with pytest.raises(audiosep.InputError, match="one tensor"):
        audiosep.factorize(rows, 1)
    with pytest.raises(audiosep.InputError, match="give samples"):
        audiosep.score(rows, rows)


def fail_on_a_gpu(*_, **__):
    raise torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 20.00 GiB.\nSee the documentation.")


def fail_on_the_cpu(*_, **__):
    torch.empty(1 << 60, dtype=torch.uint8)


@pytest.mark.parametrize("failure", [fail_on_a_gpu, fail_on_the_cpu])
def test_running_out_of_memory_is_one_line(failure, refused, monkeypatch):
    monkeypatch.setattr(TileView, "_sums", failure)
    assert "ran out of memory" in refused("separate", "mix.wav", "--device", "cpu")
    with pytest.raises(audiosep.InputError, match="ran out of memory"):
        audiosep.factorize_tensor(torch.ones(2, 3, 4), 1)


def test_other_errors_are_not_taken_for_a_lack_of_memory(monkeypatch):
    monkeypatch.setattr(TileView, "_sums", lambda *_, **__: torch.ones(2) @ torch.ones(3))
    with pytest.raises(RuntimeError, match="size"):
        audiosep.factorize(V, 3, device="cpu")


def test_a_device_without_float64_is_one_line(refused, monkeypatch):
    tensor = torch.ones(2, 3)

    def zeros_as_on_mps(*_, **__):
        raise TypeError("Cannot convert a MPS Tensor to float64 dtype")

    monkeypatch.setattr(torch, "zeros", zeros_as_on_mps)
    assert "float64" in refused("separate", "mix.wav", "--device", "cpu")
    with pytest.raises(audiosep.InputError, match=r"float64.*use the CPU"):
        audiosep.factorize(tensor, 1)
