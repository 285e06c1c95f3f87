"""Results of the first release belong to the samples that it read, even where those were wrong."""

from pathlib import Path

import av
import numpy as np
import pytest
import soundfile

import audiosep
from audiosep.io import Recording

from media import encode, joined, tones, wav_bytes
from support import duet

SR = 48_000
MIX = duet(0.5, SR).sum(axis=0)


def by_libsndfile(path):
    return path, soundfile.read(path, dtype="float32")[0].T


def joined_mp3():
    part = encode(Path("part.mp3"), "mp3", [(0, MIX[None])], SR)
    return by_libsndfile(joined(Path("a.mp3"), part, part))


def surround_ogg():
    soundfile.write("a.ogg", (MIX + tones([300, 500, 700, 900, 1100, 60], 0.5)).T, SR)
    return by_libsndfile(Path("a.ogg"))


def stale_wav():
    pcm = (MIX * 20_000).astype("<i2")
    return by_libsndfile(joined(Path("a.wav"), wav_bytes(pcm, SR), pcm.tobytes()))


def late_video():
    path = encode(Path("a.mkv"), "aac", [(0.3, MIX[None])], SR, picture=0.2)
    with av.open(path) as file:
        return path, np.hstack([frame.to_ndarray()[0] for frame in file.decode(audio=0)])


@pytest.mark.parametrize("make", [joined_mp3, surround_ogg, stale_wav, late_video])
def test_they_regroup_to_the_same_audio_and_can_be_made_anew(make, cli, monkeypatch):
    path, as_first_read = make()
    assert not np.array_equal(Recording.from_file(path).read().squeeze(), as_first_read)
    result = audiosep.separate(as_first_read, SR, rank=3, max_iter=5)
    describe = Recording.describe
    with monkeypatch.context() as patch:
        first_keys = ("sha256", "sample_rate", "channels", "offset", "length")
        patch.setattr(Recording, "describe", lambda self: {key: describe(self)[key] for key in first_keys})
        result.save("separated/a", plots=False)

    cli("regroup", "separated/a", "x=1", "-o", "once", "--input", path)
    cli("regroup", "once", "y=1", "-o", "twice")
    for written in ("once/x.wav", "twice/y.wav"):
        np.testing.assert_allclose(soundfile.read(written)[0].T, result.sources[0], atol=1e-5)

    options = ("--rank", 3, "--max-iter", 5, "--no-plots", "--resume")
    assert "another recording" in cli("separate", path, "--start", 0.1, *options, status=1)
    assert "Wrote" in cli("separate", path, *options)
