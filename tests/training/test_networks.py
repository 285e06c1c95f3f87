"""The whole path from clips to an exported network, on very little."""

import numpy as np
import pytest
import soundfile

from audiosep.compute.networks import Network
from audiosep.denoising.factors import speech_templates
from audiosep.denoising.network import blank_memory

from support import SAMPLES, duet

torch = pytest.importorskip("torch")

from training import denoiser, grouper, loop, refiner  # noqa: E402
from training.denoiser import sounds  # noqa: E402
from training.examples import example_paths, ideal_masks, read_takes, write_examples  # noqa: E402
from training.material import Material, scenes  # noqa: E402
from training.material.composition import Piece  # noqa: E402
from training.material.singer import sing  # noqa: E402

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")


@pytest.fixture(scope="module")
def material(tmp_path_factory):
    folder = tmp_path_factory.mktemp("training")
    for name, audio in zip(("speech/talker/a.wav", "sounds/bursts/b.wav"), duet(12), strict=True):
        (folder / name).parent.mkdir(parents=True)
        soundfile.write(folder / name, audio, 8000)
    material = Material(folder, tmp_path_factory.mktemp("work"))
    material.folder.mkdir(parents=True)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(scenes, "STYLES", {"sounds": 1})
        patch.setattr(scenes, "RATES", {8000: 1})
        patch.setattr(scenes, "CAST_SIZES", {2: 1})
        patch.setattr(scenes, "CAST_FAMILIES", {"sound": 0.5, "speech": 0.5})
        write_examples(material, range(3))
    return material


def assert_same_outputs(network, path, inputs):
    """The stored weights are rounded to half precision."""
    with torch.no_grad():
        expected = network(**inputs)
    found = Network(path)(**{name: tensor.numpy() for name, tensor in inputs.items()})
    for ours, theirs in zip(found, expected if isinstance(expected, tuple) else [expected], strict=True):
        np.testing.assert_allclose(ours, theirs, atol=5e-3)


def test_a_lessons_sums_give_the_error_of_the_masks_themselves(material):
    take = read_takes(example_paths(material)[2])[0]
    W, H, power = (np.exp(log, dtype=float) for log in (take.log_W, take.log_H, take.log_power))
    membership, scores = grouper.matched(np.eye(2)[take.lesson.overlaps.argmax(axis=0)].T, take.lesson)
    masks = np.array([W * weights @ H for weights in membership]) / (W @ H)
    ideal = ideal_masks(take.coded_masks)
    power *= take.gains
    energies = (ideal**2 * power).sum(axis=(1, 2)) + take.residuals @ take.gains
    explained = (masks * ideal * power).sum(axis=(1, 2)) ** 2 / (masks**2 * power).sum(axis=(1, 2)) / energies
    np.testing.assert_allclose(scores, 10 * np.log10(explained / (1 - explained)), atol=2)


@pytest.mark.parametrize(("module", "train"), [(grouper, "train_grouper"), (refiner, "train_refiner")])
def test_the_exported_network_is_the_trained_one_at_any_size(module, train, material, monkeypatch, tmp_path):
    exported = []
    monkeypatch.setattr(module, "export", lambda *arguments: exported.extend(arguments) or loop.export(*arguments))
    monkeypatch.setattr(module, "_scores", lambda *_: "")
    monkeypatch.setattr(grouper, "SCENES", 1)
    monkeypatch.setattr(refiner, "GROUPS", 1)
    getattr(module, train)(material, material, tmp_path / "network.onnx", steps=1)
    network, inputs, axes, path = exported

    sizes = {"components": 7, "groups": 3, "frames": 8}
    for name, example in inputs.items():
        shape = list(example.shape)
        for axis, label in enumerate(axes[name]):
            shape[axis] = sizes.get(label, shape[axis])
        inputs[name] = torch.rand(shape)
    assert_same_outputs(network, path, inputs)


def test_the_exported_denoiser_is_the_trained_one(material, monkeypatch, tmp_path):
    voice = SAMPLES / "speech" / "voice.flac"
    families = {family: [[SAMPLES / "mix" / "flute.flac"]] for family in ("singing", *sounds.INSTRUMENTS)}
    noises = [SAMPLES / "mix" / "drums.flac", SAMPLES / "speech.wav", tmp_path / "hiss.wav"]
    soundfile.write(noises[-1], np.random.default_rng(0).uniform(-1, 1, 32_000), 16_000)
    monkeypatch.setattr(material.clips, "families", families | {"speech": [[voice]], "sound": [noises]})
    monkeypatch.setattr(sounds, "_song", lambda *_: duet(2)[0])
    monkeypatch.setattr(denoiser, "BATCH", 2)
    monkeypatch.setattr(denoiser, "TEMPLATE_CLIPS", 3)
    networks = []
    monkeypatch.setattr(denoiser, "export", lambda *given: networks.append(given[0]) or loop.export(*given))
    denoiser.train_denoiser(material, material, [], tmp_path / "network.onnx", steps=1, loops=1)
    assert np.load(tmp_path / "speech.npy").shape == speech_templates().shape

    inputs = {"cells": torch.randn(5, 3, 128, 14), "hints": torch.rand(3, 3)}
    inputs |= {name: torch.rand(states.shape) for name, states in blank_memory(3).items()}
    assert_same_outputs(networks[0], tmp_path / "network.onnx", inputs)


def test_the_singer_holds_a_note():
    rng = np.random.default_rng(0)
    note = Piece(2, rng).melody(60, 1, breathes=False)[0]._replace(start=0.1, end=1.9, pitch=69)
    song = sing([note], duet(2, 32_000)[0], 64_000, rng)
    assert np.abs(np.fft.rfft(song[16_000:48_000])).argmax() == pytest.approx(440, rel=0.04)
