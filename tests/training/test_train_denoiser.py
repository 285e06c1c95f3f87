import numpy as np
import pytest

from audiosep.denoising.weights import shipped_weights

from support import SAMPLES

torch = pytest.importorskip("torch")


@pytest.mark.parametrize("live", [False, True])
def test_the_leaky_sum_gives_its_true_gradient(live):
    from training.denoiser.train import DifferentiablePassage

    x = torch.linspace(0, 1, 14, dtype=torch.float64).reshape(7, 2).requires_grad_()
    assert torch.autograd.gradcheck(lambda x: DifferentiablePassage(live).sum(x, 0.1, "sum"), x)


def test_training_writes_weights_of_the_shipped_shapes(tmp_path, monkeypatch):
    from training.denoiser import train_denoiser

    monkeypatch.setattr("training.denoiser.sounds.LOOPS", 1)
    monkeypatch.setattr(torch, "set_num_threads", lambda count: None)
    train_denoiser(SAMPLES / "examples", tmp_path / "weights.npz", steps=2)
    with np.load(tmp_path / "weights.npz") as trained:
        for name, shipped in vars(shipped_weights(np.dtype(np.float32))).items():
            assert trained[name].shape == shipped.shape
            assert np.isfinite(trained[name]).all()
        assert trained["shrinkages"].std() > 0  # they all start at one
