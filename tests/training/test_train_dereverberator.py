import numpy as np
import pytest
import soundfile

from audiosep.compute.networks import Network
from audiosep.spatial.reverberation.post_filter import BAND_OF_BIN, BANDS, POST_FILTER

from support import duet

pytest.importorskip("torch")

from training import dereverberator
from training.material import Material
from training.material.rooms import ONSET, Room

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")


def test_a_room_has_the_decay_and_wetness_that_were_asked_for():
    room = Room(np.zeros((1, 3)), np.full(4, 0.6), 0.02)
    power = room.response(6, 16_000, np.random.default_rng(0))[0] ** 2
    direct = round(ONSET * 16_000)
    assert 10 * np.log10(power[direct + 1 :].sum() / power[direct]) == pytest.approx(6, abs=0.5)
    assert 10 * np.log10(power[1600:3200].sum() / power[4800:6400].sum()) == pytest.approx(20, abs=1)


def test_training_writes_a_network_like_the_shipped_one(tmp_path, monkeypatch):
    for name, audio in zip(("speech/talker/a.wav", "sounds/bursts/b.wav"), duet(3), strict=True):
        (tmp_path / name).parent.mkdir(parents=True)
        soundfile.write(tmp_path / name, audio, 8000)
    for name, value in {"STEPS": 2, "LESSONS": 2, "HELD_OUT": 2, "BATCH": 2, "lessons.SECONDS": (2, 2)}.items():
        monkeypatch.setattr(f"training.dereverberator.{name}", value)
    material = Material(tmp_path, tmp_path)
    dereverberator.train_dereverberator(material, material, tmp_path, tmp_path / "new.onnx")

    inputs = {"of_bands": np.ones((1, 5, len(BANDS), 7)), "of_bins": np.ones((1, 3, len(BAND_OF_BIN), 7))}
    for network in (Network(tmp_path / "new.onnx"), POST_FILTER):
        shares = np.array(network(**inputs, band_of_bin=BAND_OF_BIN[None]))
        assert shares.shape == (2, 1, len(BAND_OF_BIN), 7)
        assert ((shares >= 0) & (shares <= 1)).all()
