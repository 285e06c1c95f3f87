"""Each channel stays with its speaker. FFmpeg is the player."""

from pathlib import Path

import av
import numpy as np
import pytest
import soundfile

import audiosep
from audiosep.io import Encoding, Recording

from media import encode, load_intact, pitches_of, played, tones

SR = 48_000
PITCHES = {"FL": 300, "FR": 500, "FC": 700, "LFE": 60, "BL": 900, "BR": 1100, "BC": 1300, "SL": 1500, "SR": 1700}


def surround(path, codec, layout):
    """A file with a pitch for each speaker. Returns them by name."""
    pitches = {channel.name: PITCHES[channel.name] for channel in av.AudioLayout(layout).channels}
    encode(path, codec, [(0, tones(list(pitches.values()), 0.5))], SR, layout=layout)
    return pitches


def copy(source, path):
    recording = Recording.from_file(source)
    encoding = Encoding.for_path(path, 16 if path.suffix == ".aiff" else None)
    encoding.check(recording, path)
    with encoding.writer(path, recording) as write:
        write(recording.read())
    return path


@pytest.mark.parametrize("layout", ["2.1", "3.0", "4.0", "quad", "5.1", "5.1(side)", "6.1", "7.1", "SL+SR", "LFE"])
@pytest.mark.parametrize("name", ["b.wav", "b.flac", "b.aiff"])
def test_a_layout_survives_writing_and_reading(layout, name, tmp_path):
    expected = surround(tmp_path / "a.wav", "pcm_s24le", layout)
    written = copy(tmp_path / "a.wav", tmp_path / name)
    assert played(written) == expected
    if len(expected) > 2 or name != "b.aiff":  # mono and stereo AIFFs are read as plain ones
        assert played(copy(written, tmp_path / "c.wav")) == expected


@pytest.mark.parametrize("layout", ["3.0", "quad", "5.0", "5.1", "6.1", "7.1"])
def test_ogg_keeps_speakers_in_both_directions(layout, tmp_path):
    expected = surround(tmp_path / "a.wav", "pcm_s24le", layout)
    written = copy(tmp_path / "a.wav", tmp_path / "b.ogg")
    assert played(written) == expected
    assert played(copy(written, tmp_path / "c.wav")) == expected


@pytest.mark.parametrize(("name", "codec"), [("a.opus", "libopus"), ("a.m4a", "aac"), ("a.ac3", "ac3")])
def test_surround_loads_in_wavs_order(name, codec, tmp_path):
    expected = surround(tmp_path / name, codec, "5.1")
    assert pitches_of(*load_intact(tmp_path / name)) == list(expected.values())


def test_a_files_own_order_is_put_right(tmp_path):
    surround(tmp_path / "a.mov", "pcm_s16le", "FC+FL+FR+SL+SR+LFE")
    assert pitches_of(*load_intact(tmp_path / "a.mov")) == [300, 500, 700, 60, 1500, 1700]


def test_a_large_wav_keeps_its_layout_or_its_lack_of_one(tmp_path, monkeypatch):
    monkeypatch.setattr("audiosep.io.encoding.MAX_RIFF", 1000)
    expected = surround(tmp_path / "a.wav", "pcm_s24le", "4.0")
    assert played(copy(tmp_path / "a.wav", tmp_path / "b.wav")) == expected
    audiosep.save(tmp_path / "array.wav", tones([300] * 6), SR)
    assert Recording.from_file(tmp_path / "array.wav").speakers == ()


def test_ogg_refuses_what_it_would_misplace_or_muffle(refused):
    surround(Path("a.wav"), "pcm_s24le", "2.1")
    assert "no place for the speakers FL FR LFE" in refused("denoise", "a.wav", "-o", "a.ogg")
    microphones = np.random.default_rng(0).uniform(-0.5, 0.5, (6, 9000))
    with pytest.raises(audiosep.InputError, match="only the fourth's bass"):
        audiosep.save("b.ogg", microphones, SR)
    audiosep.save("c.ogg", tones([300, 500, 700, 60, 900, 1100]), SR)
    assert pitches_of(soundfile.read("c.ogg")[0].T, SR) == [300, 700, 500, 900, 1100, 60]
