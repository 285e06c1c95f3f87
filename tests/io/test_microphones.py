"""Several files as the channels of one recording."""

import struct
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import audiosep
from audiosep.io import Recording
from audiosep.io.microphones import read_microphones

from media import chunk, wav_bytes
from support import duet, snapshot, wavs

SR = 8000
DAY = 86_400 * SR
PCM = np.round(duet() * 20_000)
QUICK = ("--rank", 2, "--max-iter", 5, "--no-plots")


def record(path, pcm, timecode=None, sr=SR):
    bext = b"" if timecode is None else chunk(b"bext", struct.pack("<338xQ256x", timecode))
    Path(path).write_bytes(wav_bytes(pcm, sr, bext))
    return Path(path)


@given(
    spans=st.lists(st.tuples(st.integers(0, 700), st.integers(701, 2000)), min_size=2, max_size=4),
    clock=st.sampled_from([1, 2**32 % DAY, DAY - 300]),
    skipped=st.integers(0, 700),
)
def test_files_are_lined_up_by_their_timecodes(spans, clock, skipped, tmp_path, monkeypatch):
    monkeypatch.setattr("audiosep.io.microphones.BLOCK", 600)
    timecodes = [(clock + start) % DAY for start, _ in spans]
    assume(any(timecodes))
    expected = np.zeros((len(spans), 2000))
    paths = []
    for number, (start, stop) in enumerate(spans):
        expected[number, start:stop] = np.arange(start, stop) + 1000 * number
        paths.append(record(tmp_path / f"{number}.wav", expected[number, start:stop], timecodes[number]))
    first = min(start for start, _ in spans)
    last = max(stop for _, stop in spans)
    skipped = min(skipped, last - first - 1)
    recording = read_microphones(paths, start=skipped / SR)
    np.testing.assert_array_equal(recording.read() * 2**15, expected[:, first + skipped : last])
    assert recording.metadata.time_reference == (clock + first) % DAY + skipped


def test_they_separate_as_one_file_with_their_channels_does(cli):
    record("left.wav", PCM[0])
    record("right.wav", PCM[1], timecode=12_345)
    audiosep.save("both.wav", PCM / 2**15, SR)
    cli("separate", "left.wav", "right.wav", "--as-channels", *QUICK)
    cli("separate", "both.wav", *QUICK)
    np.testing.assert_equal(wavs("separated/left"), wavs("separated/both"))
    assert sorted(path.name for path in Path("separated").iterdir()) == ["both", "left"]


def test_their_result_resumes_and_regroups(cli, refused, tmp_path):
    Path("take").mkdir()
    record("take/a.wav", PCM[0, 500:], timecode=1500)
    record("take/b.wav", PCM[1, :-300], timecode=1000)
    separate = ("separate", "take", "--as-channels", "--start", 0.01, "--resume", *QUICK)
    cli(*separate)
    assert "already complete" in cli(*separate)
    assert not any(str(tmp_path).encode() in content for content in snapshot("separated").values())

    expected = PCM / 2**15
    expected[0, :500] = 0
    expected[1, -300:] = 0
    cli("regroup", "separated/a", "all=1,2", "-o", "again")
    np.testing.assert_allclose(wavs("again")["all"], expected[:, 80:], atol=1e-6)
    assert Recording.from_file("again/all.wav").metadata.time_reference == 1080

    Path("take/b.wav").rename("moved.wav")
    regroup = ("regroup", "separated/a", "x=1")
    assert "b.wav is missing" in refused(*regroup)
    assert "each of its 2 files" in refused(*regroup, "--input", "moved.wav")
    record("take/b.wav", PCM[1, :-300], timecode=1001)
    assert "timecodes" in refused(*regroup)
    assert "another recording" in refused(*separate)
    cli(*regroup, "--input", "take/a.wav", "--input", "moved.wav")


@pytest.mark.parametrize(
    ("timecode", "other", "cause"),
    [
        (None, {"pcm": PCM[1], "sr": 16_000}, "at 16000 Hz"),
        (None, {"pcm": PCM[1, :9000]}, "not every file has a timecode"),
        (0, {"pcm": PCM[1, :9000], "timecode": 0}, "not every file has a timecode"),
        (5, {"pcm": PCM[1], "timecode": 5 + PCM.shape[1]}, "a.wav ends before"),
    ],
)
def test_files_that_cannot_be_lined_up_are_refused(timecode, other, cause, refused):
    record("a.wav", PCM[0], timecode)
    record("b.wav", **other)
    assert cause in refused("separate", "a.wav", "b.wav", "--as-channels")
    assert "several files" in refused("separate", "a.wav", "--as-channels")
    assert not Path("separated").exists()


def test_memory_does_not_grow_with_their_length(tmp_path):
    def peak_memory(length):
        paths = [record(tmp_path / f"{number}.wav", np.ones(length, "<i2")) for number in range(2)]
        tracemalloc.start()
        try:
            assert sum(block.shape[1] for block in read_microphones(paths).blocks()) == length
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak_memory(8_000_000) < 1.2 * peak_memory(2_000_000)
