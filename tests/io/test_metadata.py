"""A recorder's metadata reaches WAV outputs, and nothing else."""

import struct
import zipfile
from pathlib import Path
from xml.etree import ElementTree

import av
import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from audiosep.io.metadata import Metadata

from media import chunk, wav_bytes
from support import duet, snapshot

SR = 8000
PLACE = b"51.4779 -0.0015"
TIMECODE = 2**32 - 100
BEXT = struct.pack("<338sQH64x5h180x", b"Wren at " + PLACE, TIMECODE, 2, -2300, 0, 0, 0, 0) + b"A=PCM\r\n"
IXML = b"""<BWFXML><NOTE>%s</NOTE><SPEED>
<TIMESTAMP_SAMPLES_SINCE_MIDNIGHT_HI>0</TIMESTAMP_SAMPLES_SINCE_MIDNIGHT_HI>
<TIMESTAMP_SAMPLES_SINCE_MIDNIGHT_LO>%d</TIMESTAMP_SAMPLES_SINCE_MIDNIGHT_LO></SPEED>
<SYNC_POINT_LIST><SYNC_POINT_COUNT>2</SYNC_POINT_COUNT>
<SYNC_POINT><SYNC_POINT_TYPE>RELATIVE</SYNC_POINT_TYPE><SYNC_POINT_LOW>10</SYNC_POINT_LOW></SYNC_POINT>
<SYNC_POINT><SYNC_POINT_TYPE>RELATIVE</SYNC_POINT_TYPE><SYNC_POINT_LOW>5000</SYNC_POINT_LOW></SYNC_POINT>
</SYNC_POINT_LIST></BWFXML>""" % (PLACE, TIMECODE)
GUANO = b"GUANO|Version:1.0\nTimestamp: 2024-06-01T23:59:59.750+01:00\nLength: 2.00\nLoc Position: %s\n" % PLACE
COMMENT = b"INFO" + chunk(b"ICMT", b"Recorded at " + PLACE + b"\0")


def cue(*samples):
    points = (struct.pack("<II4sIII", number, sample, b"data", 0, 0, sample) for number, sample in samples)
    return struct.pack("<I", len(samples)) + b"".join(points)


def label(number, text):
    return chunk(b"labl", struct.pack("<I", number) + text + b"\0")


def region(number, length):
    return chunk(b"ltxt", struct.pack("<II4s8x", number, length, b"rgn "))


MARKERS = cue((1, 100), (2, 3000), (3, 6000), (4, 15_000))
LABELS = b"adtl" + label(1, b"slate") + region(2, 12_000) + label(2, b"song") + label(3, b"call") + label(4, b"car")


@pytest.fixture
def field_recording(cli):
    before = chunk(b"bext", BEXT) + chunk(b"iXML", IXML) + chunk(b"LIST", COMMENT)
    after = chunk(b"cue ", MARKERS) + chunk(b"LIST", LABELS) + chunk(b"guan", GUANO)
    Path("wren.wav").write_bytes(wav_bytes(duet().sum(axis=0) * 20_000, SR, before, after))


def chunks_of(path):
    content = Path(path).read_bytes()
    assert struct.unpack_from("<I", content, 4)[0] == len(content) - 8
    found = {}
    position = 12
    while position < len(content):
        name, size = struct.unpack_from("<4sI", content, position)
        body = content[position + 8 : position + 8 + size]
        found[body[:4] if name == b"LIST" else name] = body
        position += 8 + size + size % 2
    return found


def test_a_whole_recording_keeps_it_byte_for_byte(cli, field_recording):
    cli("denoise", "wren.wav", "-o", "out.wav")
    found = chunks_of("out.wav")
    names = (b"iXML", b"guan", b"cue ", b"adtl", b"INFO")
    assert [found[name] for name in names] == [IXML, GUANO, MARKERS, LABELS, COMMENT]
    assert found[b"bext"] == BEXT[:412] + struct.pack("<5h", *[0x7FFF] * 5) + BEXT[422:]  # loudness is now unknown


def test_an_excerpt_has_its_times_shifted(cli, field_recording):
    cli("separate", "wren.wav", "--start", 0.5, "--duration", 1, "--no-plots", "--rank", 2, "--bit-depth", 24)
    cli("regroup", "separated/wren", "a=1", "-o", "again")
    for path in ("separated/wren/source_1.wav", "again/rest.wav"):
        found = chunks_of(path)
        assert soundfile.info(path).frames == SR
        with av.open(path) as file:
            assert int(file.metadata["time_reference"]) == TIMECODE + 4000
        xml = ElementTree.fromstring(found[b"iXML"])
        assert [word.text for word in xml.find("SPEED")] == ["1", "3900"]
        assert [point.text for point in xml.iter("SYNC_POINT_LOW")] == ["1000"]
        assert xml.findtext(".//SYNC_POINT_COUNT") == "1"
        assert b"Timestamp: 2024-06-02T00:00:00.250000+01:00\nLength: 1.000000\n" in found[b"guan"]
        assert found[b"cue "] == cue((2, 0), (3, 2000))
        assert found[b"adtl"] == b"adtl" + region(2, SR) + label(2, b"song") + label(3, b"call")


def test_a_slowed_recording_is_shifted_in_real_time():
    metadata = Metadata(((b"guan", b"TE: 10\nTimestamp: 2024-06-01T21:00:00Z\n"),))
    assert b"T21:00:03Z" in metadata.excerpt(30 * SR, SR, SR).chunks[0][1]


def test_rf64_carries_it_too(cli, field_recording, monkeypatch):
    monkeypatch.setattr("audiosep.io.encoding.MAX_RIFF", 1000)
    cli("denoise", "wren.wav", "-o", "once.wav")
    assert "warning" not in cli("denoise", "once.wav", "-o", "twice.wav")
    content = Path("twice.wav").read_bytes()
    assert (content[:4], struct.unpack_from("<Q", content, 20)[0]) == (b"RF64", len(content) - 8)
    assert GUANO in content
    assert soundfile.info("twice.wav").frames == 2 * SR


def files_with_the_place(folder):
    contents = snapshot(folder)
    for model in Path(folder).glob("*.npz"):
        with zipfile.ZipFile(model) as archive:
            contents[model.name] = b"".join(map(archive.read, archive.namelist())).replace(b"\0", b"")
    return sorted(name for name, content in contents.items() if PLACE in content)


def test_only_the_audio_holds_the_place_and_no_metadata_leaves_it_out(cli, field_recording):
    separate = ("separate", "wren.wav", "--rank", 2, "--resume")
    cli(*separate)
    assert files_with_the_place("separated/wren") == ["source_1.wav", "source_2.wav"]
    cli("regroup", "separated/wren", "a=1", "-o", "shared", "--no-metadata")
    assert not files_with_the_place("shared")
    cli("regroup", "shared", "b=1")
    assert not files_with_the_place("shared")

    cli("denoise", "wren.wav")
    assert files_with_the_place("denoised") == ["wren.wav"]
    cli("denoise", "wren.wav", "--no-metadata", "--resume")
    assert not files_with_the_place("denoised")
    cli(*separate, "--no-metadata")
    assert not files_with_the_place("separated/wren")


@given(seed=st.integers(0, 2**32), offset=st.integers(0, 2**50))
def test_damaged_metadata_never_stops_a_run(seed, offset):
    rng = np.random.default_rng(seed)
    chunks = []
    for name, content in ((b"bext", BEXT), (b"iXML", IXML), (b"guan", GUANO), (b"cue ", MARKERS), (b"LIST", LABELS)):
        damaged = bytearray(content[: rng.integers(1, 2 * len(content))])
        damaged[rng.integers(len(damaged))] = rng.integers(256)
        chunks.append((name, bytes(damaged)))
    shifted = Metadata(tuple(chunks)).excerpt(offset, SR, SR)
    assert [name for name, _ in shifted.chunks] == [name for name, _ in chunks]
