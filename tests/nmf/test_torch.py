"""The PyTorch path, on CPU tensors and, where there is one, a GPU."""

import numpy as np
import pytest

import audiosep

from support import duet, planted

torch = pytest.importorskip("torch")
V = planted(noise=0.2)[0]
DEVICES = ["cpu"] + ["cuda"] * torch.cuda.is_available()


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(
    "options",
    [
        {"loss": "is"},
        {"loss": "kl", "smoothness": 0.1, "sparsity": 0.1, "l2": 1, "orthogonality": 1},
        {"loss": 0.5, "weights": V > 0.1},
        {"loss": "is", "graph": audiosep.knn_graph(V), "graph_weight": 0.1},
        {"loss": "frobenius", "sparsity": 0.1, "l2": 1},
        {"loss": "frobenius", "solver": "als", "init": "nndsvda"},
        {"loss": "kl", "solver": "online"},
        {"loss": "kl", "W": V[:, :2], "fixed": True},
        {"loss": "frobenius", "W": V[:, :2], "fixed": True},
    ],
)
def test_tensors_in_give_the_same_tensors_out(device, options):
    expected = audiosep.factorize(V, 3, max_iter=12, **options)
    fit = audiosep.factorize(torch.tensor(V, device=device, requires_grad=True), 3, max_iter=12, **options)
    assert (fit.W.device.type, fit.H.dtype) == (device, torch.float64)
    np.testing.assert_allclose(fit.cost, expected.cost, rtol=1e-7)
    np.testing.assert_allclose(fit.H.cpu(), expected.H, rtol=1e-5, atol=1e-9)
    assert (fit.relative_error, fit.sparsity) == pytest.approx((expected.relative_error, expected.sparsity))


@pytest.mark.parametrize("device", DEVICES)
def test_arrays_come_back_as_arrays(device):
    ours, expected = (audiosep.factorize(np.float32(V), 3, max_iter=5, device=d).W for d in (device, None))
    assert (type(ours), ours.dtype) == (np.ndarray, np.float32)
    np.testing.assert_allclose(ours, expected, rtol=1e-3)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("loss", ["kl", "frobenius"])
def test_tensor_factorisation(device, loss):
    T = V.reshape(4, 10, 90)
    fit = audiosep.factorize_tensor(torch.tensor(T, device=device), 2, loss, max_iter=8)
    np.testing.assert_allclose(
        fit.reconstruct().cpu(), audiosep.factorize_tensor(T, 2, loss, max_iter=8).reconstruct(), atol=1e-6
    )


@pytest.mark.parametrize("device", DEVICES)
def test_separation(device):
    ours, expected = (audiosep.separate(duet().sum(axis=0), 8000, device=d).sources for d in (device, None))
    assert audiosep.score(expected, ours).si_sdr.min() > 30


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("loss", ["is", "kl", "frobenius"])
def test_convolutive_factorisation(device, loss):
    options = {"loss": loss, "sparsity": 0.1, "max_iter": 8}
    fit = audiosep.factorize_convolutive(torch.tensor(V, device=device), 2, 4, **options)
    expected = audiosep.factorize_convolutive(V, 2, 4, **options)
    np.testing.assert_allclose(fit.reconstruct([1]).cpu(), expected.reconstruct([1]), atol=1e-6)


@pytest.mark.parametrize(
    "options",
    [
        {"loss": "is", "smoothness": 0.1},
        {"loss": "kl", "sparsity": 0.1, "l2": 1, "orthogonality": 1},
        {"loss": "kl", "W": V[:, :2], "fixed": True},
        {"loss": "frobenius", "solver": "als"},
    ],
)
def test_an_iteration_waits_for_the_device_once(options):
    """These calls bring a result to the host, or send data to the device."""
    waiting = {"__float__", "__bool__", "__int__", "item", "tolist", "numpy", "new_tensor", "linalg_solve"}
    counts = [0]

    class Counter(torch.overrides.TorchFunctionMode):
        def __torch_function__(self, function, types, args=(), kwargs=None):
            counts[-1] += function.__name__ in waiting
            return function(*args, **(kwargs or {}))

    with Counter():
        audiosep.factorize(torch.tensor(V), 3, max_iter=4, progress=lambda *_: counts.append(0), **options)
    assert counts[1:-1] == [1, 1, 1]


def test_a_missing_device_is_one_line(refused):
    assert "no such device" in refused("separate", "mix.wav", "--device", "cuda:99")
