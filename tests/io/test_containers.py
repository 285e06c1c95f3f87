"""Headers that are wrong, files that are cut, and names that mislead."""

import os
import socketserver
import struct
import threading

import numpy as np
import pytest
import soundfile

import audiosep
from audiosep.io import Recording
from audiosep.io.containers import survey_file

from media import chunk, encode, load_intact, tones, wav_bytes
from support import python

SR = 48_000
PCM = np.random.default_rng(0).integers(-9000, 9000, 5001)
NOISE = np.random.default_rng(0).uniform(-0.3, 0.3, (2, SR))


def with_data_size(content, size):
    return (
        content[:4]
        + struct.pack("<I", min(size + 36, 2**32 - 1))
        + content[8:40]
        + struct.pack("<I", size)
        + content[44:]
    )


@pytest.mark.parametrize("stated", [2, 1000, 9000])
@pytest.mark.parametrize("pcm", [PCM, np.r_[0 * PCM, PCM], np.full(5001, 0x4141)], ids=["noise", "pause", "letters"])
def test_a_header_that_was_last_updated_early_is_read_past(stated, pcm, tmp_path):
    (path := tmp_path / "a.wav").write_bytes(with_data_size(wav_bytes(pcm, SR), stated))
    with pytest.warns(audiosep.InputWarning, match="more audio than its header says"):
        np.testing.assert_array_equal(audiosep.load(path)[0] * 2**15, pcm)


@pytest.mark.parametrize(
    ("format", "subtype"), [("AIFF", "PCM_16"), ("AIFF", "PCM_24"), ("AIFF", "FLOAT"), ("RF64", "FLOAT")]
)
def test_other_formats_are_read_past_an_early_header_too(format, subtype, tmp_path):
    soundfile.write(early := tmp_path / "early", NOISE.T[:1000], 44_100, subtype, format=format)
    soundfile.write(path := tmp_path / "a", NOISE.T, 44_100, subtype, format=format)
    expected, _ = load_intact(path)
    with path.open("r+b") as file:
        file.write(early.read_bytes())
    with pytest.warns(audiosep.InputWarning, match="more audio than its header says"):
        np.testing.assert_equal(audiosep.load(path), (expected, 44_100))


@pytest.mark.parametrize(
    "trailer",
    [
        chunk(b"LIST", b"INFO" * 50),
        chunk(b"Xy_1", b"\7" * 501),
        b"TAG" + b"x" * 125,
        b"ID3\3" + b"x" * 999,
        bytes(5000),
        b"\n",
    ],
    ids=["list", "unknown", "id3v1", "id3v2", "zeros", "newline"],
)
def test_what_follows_the_audio_is_not_taken_for_more(trailer, tmp_path):
    (path := tmp_path / "a.wav").write_bytes(wav_bytes(PCM, SR) + trailer)
    np.testing.assert_array_equal(load_intact(path)[0] * 2**15, PCM)


@pytest.mark.skipif(os.name == "nt", reason="it needs a sparse file")
@pytest.mark.parametrize("stated", [0xFFFFFFFF, 0x7FFFF000, 2 * len(PCM)], ids=["ffmpeg", "sox", "wrapped"])
def test_a_wav_past_4_gib_is_read_to_its_end(stated, tmp_path):
    with (path := tmp_path / "a.wav").open("wb") as file:
        file.write(with_data_size(wav_bytes(PCM, SR), stated))
        file.seek(44 + 2**32)
        file.write(PCM.astype("<i2").tobytes())
    survey = survey_file(path)  # decoding it all would take a while, and is as for any header that counts too little
    assert survey.parts == ((0, path.stat().st_size),)
    assert (survey.library.name, survey.damaged, survey.unfinished) == ("FFMPEG", False, False)


@pytest.mark.parametrize("promised", [2**31 + 4096, 3 * 2**30, 2**32 - 2**20])
def test_a_large_wav_that_is_cut_short_says_so(promised, tmp_path):
    (path := tmp_path / "a.wav").write_bytes(with_data_size(wav_bytes(PCM, SR), promised))
    with pytest.warns(audiosep.InputWarning, match="cut short"):
        assert len(audiosep.load(path)[0]) == len(PCM)


@pytest.mark.parametrize(
    ("name", "codec", "options"),
    [
        ("a.mkv", "aac", {}),
        ("a.webm", "libopus", {}),
        ("a.webm", "libopus", {"live": "1"}),
        ("a.mp4", "aac", {"movflags": "faststart"}),
        ("a.avi", "pcm_s16le", {}),
        ("a.asf", "mp2", {}),
        ("a.mp3", "mp3", {}),
        ("a.mp3", "mp3", {"write_xing": "0"}),
        ("a.opus", "libopus", {"page_duration": "100000"}),
    ],
)
@pytest.mark.parametrize("kept", [0.6, 0.93])
def test_a_cut_shows_in_any_container_and_decoders_print_nothing(name, codec, options, kept, tmp_path, capfd):
    picture = 0.2 if name in ("a.mkv", "a.mp4", "a.avi") else 0
    path = encode(tmp_path / name, codec, [(0, NOISE)], SR, picture=picture, options=options)
    capfd.readouterr()
    load_intact(path)
    os.truncate(path, int(kept * path.stat().st_size))
    with pytest.warns(audiosep.InputWarning, match="cut short"):
        assert 0.4 * SR < audiosep.load(path)[0].shape[1] < 1.02 * SR
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("name", ["a.mp3", "a.wav"])
def test_damage_inside_mpeg_audio_prints_nothing(name, tmp_path, capfd):
    content = bytearray(encode(path := tmp_path / name, "mp3", [(0, NOISE)], SR).read_bytes())
    content[5000:7000] = np.random.default_rng(0).bytes(2000)
    path.write_bytes(content)
    recording = Recording.from_file(path)
    assert recording.duration > 0.7
    assert "damaged" in recording.warning
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("by_descriptor", [True, False], ids=["posix", "windows"])
@pytest.mark.parametrize("name", ["x.mp3", "x.raw", "x.RAW", "x.au", "x.gsm"])
def test_a_name_never_decides_the_format(by_descriptor, name, tmp_path, monkeypatch, capfd):
    monkeypatch.setattr("audiosep.io.sndfile.SHARES_DESCRIPTORS", by_descriptor)
    audiosep.save(tmp_path / "a.wav", tones([440]), SR)
    encode(tmp_path / "a.m4a", "aac", [(0, tones([440]))], SR)
    for true_name in ("a.wav", "a.m4a"):
        expected, _ = load_intact(tmp_path / true_name)
        assert len(expected) >= SR
        np.testing.assert_array_equal(load_intact((tmp_path / true_name).replace(tmp_path / name))[0], expected)
    assert capfd.readouterr() == ("", "")


def test_a_name_is_never_taken_for_an_address(tmp_path):
    path = encode(tmp_path / "a.mp3", "mp3", [(0, tones([440]))], SR)
    expected, _ = load_intact(path)
    np.testing.assert_array_equal(load_intact(path.rename(tmp_path / "é,,end,5 #%20.mp3"))[0], expected)


def test_plain_files_need_no_ffmpeg(tmp_path):
    for name in ("a.wav", "a.flac"):
        soundfile.write(tmp_path / name, tones([300] * 6).T, SR)
    code = "import sys, audiosep; audiosep.load('a.wav'); audiosep.load('a.flac'); print('av' in sys.modules)"
    assert python(code, cwd=tmp_path) == "False"


PLAYLISTS = {
    "a.m3u8": "#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\n{}\n#EXT-X-ENDLIST\n",
    "a.ffconcat": "ffconcat version 1.0\nfile {}\n",
    "a.mpd": '<MPD xmlns="urn:mpeg:dash:schema:mpd:2011" profiles="urn:mpeg:dash:profile:isoff-on-demand:2011" '
    'type="static" mediaPresentationDuration="PT1S"><Period><AdaptationSet mimeType="audio/mp4">'
    '<Representation id="1" bandwidth="1"><BaseURL>{}</BaseURL></Representation></AdaptationSet></Period></MPD>',
}


@pytest.mark.parametrize("name", PLAYLISTS)
def test_a_file_cannot_send_the_reader_elsewhere(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    encode("other.m4a", "aac", [(0, tones([440]))], SR)
    visits = []

    class Visitor(socketserver.BaseRequestHandler):
        def handle(self):
            visits.append(self.client_address)

    with socketserver.TCPServer(("127.0.0.1", 0), Visitor) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            for place in ("other.m4a", f"http://127.0.0.1:{server.server_address[1]}/other.m4a"):
                (tmp_path / name).write_text(PLAYLISTS[name].format(place))
                with pytest.raises(audiosep.InputError):
                    audiosep.load(name)
        finally:
            server.shutdown()
    assert not visits
