"""Every sample is read, and plays when it should."""

import warnings
from io import BytesIO

import av
import numpy as np
import pytest
import soundfile
from hypothesis import Phase, given, note, settings
from hypothesis import strategies as st

import audiosep
from audiosep.io import Recording

from media import audio_frame, click_times, clicks, encode, joined, load_intact, pitches_of, tones

COMMON_CODECS = {"aac", "ac3", "alac", "flac", "libopus", "mp2", "mp3", "pcm_s16le", "vorbis"}
FORMS = ((48_000, 2), (44_100, 2), (22_050, 2), (16_000, 1), (8000, 1))
# These store no rate or channels, so no program can know what was written. FFmpeg cannot read asf_stream's files.
UNREADABLE = {"alaw", "mulaw", "s8", "s16be", "s16le", "u8", "u16be", "u16le", "dfpwm", "g722", "asf_stream"}
# FFmpeg writes these pairs with false times or without the means to decode them.
MISWRITTEN = {("asf", "flac"), ("wtv", "flac"), ("wtv", "aac")} | {
    (format, codec) for format in ("wav", "w64") for codec in ("aac", "vorbis")
}
ENDS_IN_AN_ERROR = {"wsaud"}  # FFmpeg reports one at the end of every such file
ENCODER_DELAY = 2048  # samples at most, where the container does not record it
EXACT = {"pcm_s16le", "pcm_s16be", "flac", "alac", "wavpack", "tta"}


def writable_pairs():
    """Each container that FFmpeg can write sound to, with its own codec and the common ones that it takes."""
    for format in sorted(av.formats_available - UNREADABLE):
        try:
            muxer = av.ContainerFormat(format, "w")
        except ValueError:
            continue
        if muxer.extensions and not muxer.no_file:
            with av.open(BytesIO(), "w", format) as file:
                codecs = {file.default_audio_codec, *(COMMON_CODECS & file.supported_codecs)} - {"none"}
            extension = min(muxer.extensions)
            yield from ((format, extension, codec) for codec in sorted(codecs) if (format, codec) not in MISWRITTEN)


@settings(max_examples=2, phases=[Phase.generate])
@given(first=st.floats(0.1, 0.2), second=st.floats(0.6, 0.78))
def test_clicks_are_where_they_were_put_in_every_format(first, second, tmp_path):
    times = np.array([first, second])
    tried = set()
    for format, extension, codec in writable_pairs():
        for sr, channels in FORMS:
            path = tmp_path / f"a.{extension}"
            try:
                encode(path, codec, [(0, clicks(times, 0.8, sr, channels))], sr, format=format)
            except av.FFmpegError, ValueError:
                continue
            note(f"{codec} in {format}")
            with warnings.catch_warnings(action="ignore" if format in ENDS_IN_AN_ERROR else "error"):
                audio, found_sr = audiosep.load(path)
            assert (found_sr, len(np.atleast_2d(audio))) == (sr, channels), (format, codec)
            lateness = (click_times(audio, sr, times) - times) * sr
            assert -2 < lateness[0] < (1 if codec in EXACT else ENCODER_DELAY), (format, codec)
            assert abs(lateness[1] - lateness[0]) < 3, (format, codec)
            tried.add((format, codec))
            break
    assert len(tried) > 100


@pytest.mark.parametrize(
    ("name", "codec"),
    [("a.mp4", "aac"), ("a.mov", "aac"), ("a.mkv", "aac"), ("a.mkv", "pcm_s16le"), ("a.ts", "ac3"), ("a.flv", "mp3")],
)
@settings(max_examples=3)
@given(start=st.floats(0.1, 0.5), gap=st.floats(0.1, 0.5))
def test_a_videos_sound_keeps_a_late_start_and_a_gap(name, codec, start, gap, tmp_path):
    sr = 48_000
    whole_frames = 18_432 / sr  # of every codec here
    sound = clicks([0.2], whole_frames, sr)
    starts = np.array([start, start + whole_frames + gap])
    # An encoder holds some samples back, so a gap falls a little after where it was asked for.
    encode(tmp_path / name, codec, [(time, sound) for time in starts], sr, picture=0.2)
    audio, _ = load_intact(tmp_path / name)
    np.testing.assert_allclose(click_times(audio, sr, starts + 0.2), starts + 0.2, atol=0.002)


def test_uneven_timestamps_leave_no_holes(tmp_path):
    """Browsers stamp each frame with the time at which it happened to arrive."""
    sound = tones([440], 1)
    lateness = np.random.default_rng(0).uniform(0, 0.015, 50)
    pieces = [(n * 0.02 + lateness[n], sound[:, n * 960 : (n + 1) * 960]) for n in range(50)]
    encode(tmp_path / "a.mka", "pcm_f32le", pieces, 48_000)
    np.testing.assert_array_equal(load_intact(tmp_path / "a.mka")[0], sound[0])


def test_a_gap_of_hours_is_taken_for_damage(tmp_path):
    encode(tmp_path / "a.mka", "pcm_f32le", [(0, tones([440], 0.1)), (9000, tones([440], 0.1))], 48_000)
    with pytest.warns(audiosep.InputWarning, match="damaged"):
        assert len(audiosep.load(tmp_path / "a.mka")[0]) == 9600


@pytest.mark.parametrize(
    ("extension", "codec"), [("mp3", "mp3"), ("opus", "libopus"), ("ogg", None), ("flac", "flac"), ("wav", "pcm_s16le")]
)
def test_joined_files_are_their_parts_in_a_row(extension, codec, tmp_path):
    parts = []
    for number, seconds in enumerate((1.3, 1.1, 2.1)):
        path = tmp_path / f"{number}.{extension}"
        sound = tones([300 + 100 * number, 900], seconds)
        encode(path, codec, [(0, sound)], 48_000) if codec else soundfile.write(path, sound.T, 48_000)
        parts.append(path)
    expected = np.hstack([soundfile.read(path, dtype="float32")[0].T for path in parts])
    audio, _ = load_intact(joined(tmp_path / f"all.{extension}", *parts))
    np.testing.assert_allclose(audio, expected, atol=2e-3)


def test_tags_between_joined_mp3s_are_not_sound(tmp_path):
    part = encode(tmp_path / "a.mp3", "mp3", [(0, tones([440]))], 48_000)
    # Cover art can hold anything, even what looks like frames.
    picture = part.read_bytes()[:4000]
    id3v2 = b"ID3\3\0\0\0\0" + bytes(divmod(len(picture), 128)) + picture
    id3v1 = b"TAG" + b"\xff" * 125
    audio, _ = load_intact(joined(tmp_path / "b.mp3", id3v2, part, id3v1, id3v2, part, b"APETAGEX" + bytes(24), id3v1))
    np.testing.assert_array_equal(audio, np.tile(load_intact(part)[0], 2))


@pytest.mark.parametrize(("name", "codec"), [("a.mp3", "mp3"), ("a.aac", "aac")])
@pytest.mark.parametrize("noisy", [slice(0, 44_100), slice(44_100, None)])
def test_a_varying_bit_rate_without_a_stated_length_loads_whole(name, codec, noisy, tmp_path):
    sound = np.zeros((1, 6 * 44_100), np.float32)
    sound[0, noisy] = np.random.default_rng(0).normal(0, 0.1, sound[0, noisy].shape)
    varying = {"flags": "+qscale", "global_quality": "236"}
    bare = {"write_xing": "0"} if codec == "mp3" else {}
    encode(tmp_path / name, codec, [(0, sound)], 44_100, options=bare, codec_options=varying)
    assert 0 <= len(load_intact(tmp_path / name)[0]) - sound.shape[1] < 2400


@pytest.mark.parametrize(("extension", "codec"), [("aac", "aac"), ("mp3", "mp3"), ("ts", "mp2"), ("oga", "flac")])
@pytest.mark.parametrize("order", [1, -1])
def test_a_change_of_rate_and_channels_loses_nothing(extension, codec, order, tmp_path, monkeypatch):
    monkeypatch.setattr("audiosep.io.recording.KEPT", 0)
    narrow = encode(tmp_path / f"a.{extension}", codec, [(0, tones([440], 1, 32_000))], 32_000)
    wide = encode(tmp_path / f"b.{extension}", codec, [(0, tones([700, 900], 1))], 48_000)
    recording = Recording.from_file(joined(tmp_path / f"both.{extension}", *[narrow, wide][::order]))
    assert (recording.sr, recording.channels, recording.warning) == (48_000, 2, None)
    assert recording.duration == pytest.approx(2, abs=0.11)
    audio = recording.read()
    from_narrow, from_wide = [audio[:, 12_000:36_000], audio[:, 66_000:90_000]][::order]
    assert pitches_of(from_narrow, 48_000) == [440, 440]
    assert pitches_of(from_wide, 48_000) == [700, 900]
    assert from_narrow.std() == pytest.approx(0.2 / 2**0.5, rel=0.1)


def two_tracks(path):
    """440 Hz, and then the default track of 1000 Hz."""
    with av.open(path, "w") as file:
        tracks = [file.add_stream("flac", 8000, layout="mono") for _ in range(2)]
        tracks[1].disposition = av.stream.Disposition.default.value
        for track, pitch in zip(tracks, (440, 1000), strict=True):
            file.mux([*track.encode(audio_frame(tones([pitch], 1, 8000), 8000, "mono")), *track.encode(None)])


def test_the_default_track_is_read_unless_another_is_chosen(cli, refused):
    two_tracks("two.mkv")
    assert [pitches_of(*load_intact("two.mkv", track=track)) for track in (None, 1, 2)] == [[1000], [440], [1000]]
    assert "has 2 sound tracks" in refused("rank", "two.mkv", "--track", 3)
    assert "only one sound track" in refused("learn", "mix.wav", "--track", 2, "-o", "a.npz")
    with pytest.raises(audiosep.InputError, match="track is 0"):
        audiosep.load("two.mkv", track=0)


def test_results_remember_their_track(cli, refused):
    two_tracks("two.mkv")
    cli("separate", "two.mkv", "--track", 1, "--rank", 2, "--no-plots")
    assert "already complete" in cli("separate", "two.mkv", "--track", 1, "--rank", 2, "--no-plots", "--resume")
    assert "another recording" in refused("separate", "two.mkv", "--rank", 2, "--no-plots", "--resume")
    cli("regroup", "separated/two", "all=1,2")
    assert pitches_of(*audiosep.load("separated/two/all.wav")) == [440]
    cli("denoise", "two.mkv", "--track", 1, "--noise-range", "0:0.5", "-o", "clean.wav")
    audiosep.save("first.wav", *audiosep.load("two.mkv", track=1))
    cli("denoise", "first.wav", "--noise-range", "0:0.5", "-o", "expected.wav")
    np.testing.assert_array_equal(audiosep.load("clean.wav")[0], audiosep.load("expected.wav")[0])
