"""Reading and writing audio, on files that the tests make."""

import os
import struct
import warnings
from pathlib import Path

import av
import numpy as np
import pytest
import soundfile

import audiosep
from audiosep.io import Recording, encoding

from support import duet, wavs

SR = 16_000
STEREO = np.round(duet(3, SR) * 2**15).clip(-(2**15), 2**15 - 1) / np.float32(2**15)


def encode(path, codec, video=False, sr=48_000):
    """Through FFmpeg. Without a codec there is no sound track."""
    with av.open(str(path), "w") as container:
        picture = container.add_stream("mpeg4", 5, width=32, height=32) if video else None
        if codec:
            stream = container.add_stream(codec, sr, layout="stereo")
            frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(STEREO), "fltp", "stereo")
            frame.sample_rate, frame.pts = sr, 0
            container.mux([*stream.encode(frame), *stream.encode(None)])
        if picture:
            container.mux([*picture.encode(av.VideoFrame(32, 32, "yuv420p")), *picture.encode(None)])


@pytest.mark.parametrize(
    ("container", "subtype", "endian"),
    [
        ("WAV", "PCM_16", "FILE"),
        ("WAV", "PCM_24", "BIG"),
        ("WAVEX", "PCM_32", "FILE"),
        ("WAV", "DOUBLE", "FILE"),
        ("RF64", "FLOAT", "FILE"),
        ("W64", "PCM_16", "FILE"),
        ("AIFF", "PCM_24", "FILE"),
        ("CAF", "ALAC_16", "FILE"),
        ("FLAC", "PCM_16", "FILE"),
    ],
)
@pytest.mark.parametrize("name", ["sound.WAV", "sound.mp3", "sound.raw", "sound"])
@pytest.mark.filterwarnings("error")
def test_lossless_files_load_alike_under_any_name(container, subtype, endian, name, tmp_path):
    soundfile.write(tmp_path / name, STEREO.T, SR, subtype, endian, container)
    audio, sr = audiosep.load(tmp_path / name)
    assert (sr, audio.dtype) == (SR, np.float32)
    np.testing.assert_array_equal(audio, STEREO)


@pytest.mark.parametrize(
    ("name", "subtype"),
    [("a.ogg", "VORBIS"), ("a.ogg", "OPUS"), ("a.mp3", None), ("a.wav", "ULAW"), ("a.wav", "IMA_ADPCM")],
)
@pytest.mark.filterwarnings("error")
def test_lossy_files_load(name, subtype, tmp_path):
    soundfile.write(tmp_path / name, STEREO.T, SR, subtype)
    assert audiosep.si_sdr(STEREO[0], audiosep.load(tmp_path / name)[0][0, : STEREO.shape[1]]) > 15


@pytest.mark.parametrize(
    ("name", "codec", "video"),
    [("a.m4a", "aac", False), ("a.m4a", "alac", False), ("a.webm", "libopus", False), ("a.mp4", "aac", True)],
)
@pytest.mark.filterwarnings("error")
def test_ffmpegs_formats_load(name, codec, video, tmp_path):
    encode(tmp_path / name, codec, video)
    audio, sr = audiosep.load(tmp_path / name)
    assert sr == 48_000
    assert audiosep.si_sdr(STEREO[0], audio[0, : STEREO.shape[1]]) > 15


def test_tags_that_are_not_utf8_do_no_harm(tmp_path):
    encode(path := tmp_path / "a.m4a", "alac")
    path.write_bytes(path.read_bytes().replace(b"Lavf", b"L\xe9v\xff"))
    np.testing.assert_array_equal(audiosep.load(path)[0], STEREO)


def test_every_container_gives_the_same_sources(cli):
    for name in ("a.wav", "b.flac", "c.aiff"):
        audiosep.save(name, STEREO, 48_000, bit_depth=16)
    encode("d.m4a", "alac")
    cli("separate", "a.wav", "b.flac", "c.aiff", "d.m4a", "--no-plots")
    assert len({Path("separated", name, "source_1.wav").read_bytes() for name in "abcd"}) == 1


@pytest.mark.parametrize("size", [0, 0x7FFFFFFF, 0xFFFFFFFF])
@pytest.mark.filterwarnings("error")
def test_a_header_of_unknown_length_loads_whole(size, tmp_path):
    audiosep.save(path := tmp_path / "piped.wav", STEREO, SR, bit_depth=16)
    content = bytearray(path.read_bytes())
    content[4:8] = content[40:44] = struct.pack("<I", size)
    path.write_bytes(content)
    np.testing.assert_array_equal(audiosep.load(path)[0], STEREO)


@pytest.mark.parametrize("name", ["a.wav", "a.aiff", "a.flac", "a.ogg", "a.mp3", "a.rf64", "a.w64", "a.webm"])
def test_a_truncated_file_gives_what_is_there_and_warns(name, tmp_path):
    path = tmp_path / name
    encode(path, "libopus") if name == "a.webm" else soundfile.write(path, np.tile(STEREO, 3).T, SR)
    whole = audiosep.load(path)[0]
    os.truncate(path, path.stat().st_size * 2 // 3)
    with pytest.warns(audiosep.InputWarning, match="cut short"):
        audio = audiosep.load(path)[0]
    assert 0.5 < audio.shape[1] / whole.shape[1] < 0.7
    np.testing.assert_allclose(audio[:, :-5000], whole[:, : audio.shape[1] - 5000], atol=1e-4)


def test_a_long_file_is_decoded_again_and_a_change_is_noticed(tmp_path, monkeypatch):
    monkeypatch.setattr("audiosep.io.recording.KEPT", 0)
    audiosep.save(path := tmp_path / "a.flac", long := np.tile(STEREO, 14), SR)
    recording = Recording.from_file(path, start=1)
    spans = [(-5, 9), (3, 300_000), (299_000, 299_001), (600_000, recording.length + 4)]
    padded = np.pad(long[:, SR:], ((0, 0), (5, 4)), "reflect")
    for (start, stop), window in zip(spans, recording.windows(spans), strict=True):
        np.testing.assert_array_equal(window, padded[:, start + 5 : stop + 5])
    audiosep.save(path, STEREO, SR)
    with pytest.raises(audiosep.InputError, match="changed"):
        recording.read()


@pytest.mark.parametrize(("sr", "channels"), [(4000, 32), (384_000, 1), (44_100, 6)])
def test_rates_and_channels_are_kept(cli, sr, channels):
    audio = np.random.default_rng(0).uniform(-1, 1, (9001, channels))
    soundfile.write("a.wav", audio, sr, "FLOAT")
    cli("separate", "a.wav", "-o", ".")
    cli("denoise", "a.wav", "-o", "b/a.wav", "--removed", "--plot")
    for folder in "ab":
        parts = [soundfile.read(path, always_2d=True) for path in Path(folder).glob("*.wav")]
        assert [rate for _, rate in parts] == [sr, sr]
        np.testing.assert_allclose(sum(part for part, _ in parts), audio, atol=1e-5)


def test_timecode_carries_over_shifted_by_the_start(cli):
    content, timecode = Path("mix.wav").read_bytes(), 2**32 + 12_345
    bext = b"bext" + struct.pack("<I338xQ256x", 602, timecode)
    Path("bwf.wav").write_bytes(
        b"RIFF" + struct.pack("<I", len(content) + len(bext) - 8) + b"WAVE" + bext + content[12:]
    )
    cli("separate", "bwf.wav", "--start", 0.5, "--duration", 1, "--no-plots")
    cli("regroup", "separated/bwf", "a=1", "-o", "again")
    cli("denoise", "bwf.wav", "--start", 0.5)
    for path in ("separated/bwf/source_2.wav", "again/a.wav", "denoised/bwf.wav"):
        with av.open(path) as written:
            assert int(written.metadata["time_reference"]) == timecode + 4000
    np.testing.assert_allclose(sum(wavs("separated/bwf").values()), audiosep.load("mix.wav")[0][4000:12_000], atol=1e-6)


def test_output_past_the_riff_limit_is_rf64(tmp_path, monkeypatch):
    monkeypatch.setattr(encoding, "MAX_RIFF", 1000)
    audiosep.save(tmp_path / "a.wav", STEREO, SR)
    assert soundfile.info(tmp_path / "a.wav").format == "RF64"
    np.testing.assert_array_equal(audiosep.load(tmp_path / "a.wav")[0], STEREO)


def test_saving_never_clips(tmp_path):
    assert audiosep.save(tmp_path / "a.wav", 100 * STEREO.T, SR) == 1
    np.testing.assert_array_equal(audiosep.load(tmp_path / "a.wav")[0], 100 * STEREO)
    gain = audiosep.save(tmp_path / "a.flac", 100 * STEREO, SR)
    np.testing.assert_allclose(audiosep.load(tmp_path / "a.flac")[0], gain * 100 * STEREO, atol=1e-6)


def test_pcm_arrays_survive_saving(tmp_path):
    pcm = np.int16([-32768, -1, 0, 1, 32767])
    audiosep.save(tmp_path / "a.wav", pcm, SR, bit_depth=16)
    np.testing.assert_array_equal(soundfile.read(tmp_path / "a.wav", dtype="int16")[0], pcm)


@pytest.mark.parametrize(
    ("name", "channels", "sr"), [("a.flac", 9, SR), ("a.ogg", 1, 384_000), ("a.mp3", 1, 96_000), ("a.xyz", 1, SR)]
)
def test_what_a_format_cannot_hold_is_refused(name, channels, sr, tmp_path):
    with pytest.raises(audiosep.InputError, match="wav"):
        audiosep.save(tmp_path / name, np.zeros((channels, 99)), sr)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("command", [["separate"], ["denoise"], ["rank"], ["learn", "-o", "a.npz"]])
def test_files_without_audio_get_their_true_reason(refused, command):
    Path("empty.wav").touch()
    Path("notes.wav").write_text("not audio at all\n" * 50)
    Path("list.m3u8").write_text("#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\nmix.wav\n#EXT-X-ENDLIST\n")
    soundfile.write("header.wav", np.zeros(0), SR)
    soundfile.write("nan.wav", [0, 0, np.nan], SR, "FLOAT")
    encode("film.mp4", None, video=True)
    reasons = {
        "missing.wav": "No such file",
        "empty.wav": "is empty",
        "notes.wav": "not audio",
        "list.m3u8": "not audio",
        "header.wav": "holds no audio",
        "nan.wav": "NaN at sample 2",
        "film.mp4": "no sound track",
    }
    for name, reason in reasons.items():
        line = refused(*command, name)
        assert name in line
        assert reason in line
    assert "lasts 2.000 s" in refused(*command, "mix.wav", "--start", 9)


def damaged_copies(content, count, rng):
    for _ in range(count):
        copy, kind = bytearray(content), rng.integers(4)
        reach = len(copy) if kind == 0 else min(len(copy), 120)
        for position in rng.integers(reach, size=rng.integers(1, 5)):
            copy[-position if kind == 1 else position] = rng.choice([0, 255, rng.integers(256)])
        yield copy[: rng.integers(len(copy))] if kind == 2 else copy


@pytest.mark.parametrize("name", ["a.wav", "a.aiff", "a.flac", "a.ogg", "a.mp3", "a.m4a", "d.npz", "model.npz"])
def test_damaged_files_load_or_are_refused(name, cli):
    """AUDIOSEP_DAMAGED_COPIES sets how many copies of each are tried."""
    from audiosep.separation.storage import read_model

    path, short = Path(name), STEREO[:, :4000]
    if name == "model.npz":
        audiosep.separate(short, SR, rank=2).save(".", plots=False)
        use = read_model
    elif name == "d.npz":
        audiosep.learn(short, SR, rank=2).save(path)
        use = audiosep.Dictionary.load
    else:
        encode(path, "aac") if name == "a.m4a" else audiosep.save(path, short, SR)
        use = audiosep.load
    refusals = 0
    for copy in damaged_copies(
        path.read_bytes(), int(os.environ.get("AUDIOSEP_DAMAGED_COPIES", 300)), np.random.default_rng(0)
    ):
        path.write_bytes(copy)
        try:
            with warnings.catch_warnings(action="ignore", category=audiosep.InputWarning):
                use(path)
        except audiosep.InputError as error:
            assert name in str(error)
            refusals += 1
    assert refusals
