"""Making files for the tests of reading, and hearing them independently of audiosep."""

import struct
import warnings

import av
import numpy as np

import audiosep

CLICK = 0.8 * np.hanning(17)


def clicks(times, seconds, sr, channels=1):
    """Silence of (channels, samples), with a click at each of `times`."""
    audio = np.zeros((channels, round(seconds * sr)), np.float32)
    for time in times:
        audio[:, round(time * sr) - 8 : round(time * sr) + 9] = CLICK
    return audio


def click_times(audio, sr, near, reach=0.2):
    """When the loudest sample within `reach` of each time in `near` is. It must be a click."""
    level = np.abs(np.atleast_2d(audio)[0])
    found = []
    for time in near:
        first = max(round((time - reach) * sr), 0)
        part = level[first : round((time + reach) * sr)]
        assert part.max() > 0.3 * level.max() > 0.01
        found.append((first + part.argmax()) / sr)
    return np.array(found)


def tones(pitches, seconds=1, sr=48_000):
    """One pitch in each channel."""
    return np.float32(0.2 * np.sin(2 * np.pi * np.outer(pitches, np.arange(round(seconds * sr)) / sr)))


def pitches_of(audio, sr):
    """Each channel's, to the nearest 10 Hz, or 0 if it is silent."""
    found = []
    for channel in np.atleast_2d(audio):
        pitch = np.abs(np.fft.rfft(channel)).argmax() * sr / len(channel)
        found.append(round(pitch / 10) * 10 if channel.std() > 0.01 else 0)
    return found


def encode(path, codec, pieces, sr, *, format=None, layout=None, picture=0, options=None, codec_options=None):
    """Through FFmpeg. `pieces` are (start in seconds, audio), and `picture` is the seconds of a video from 0."""
    with av.open(str(path), "w", format, container_options=options or {}) as file:
        video = file.add_stream(file.default_video_codec, 25, width=32, height=32) if picture else None
        layout = layout or ("mono", "stereo")[len(pieces[0][1]) - 1]
        track = file.add_stream(codec, sr, layout=layout, options={"strict": "-2", **(codec_options or {})})
        packets = []
        for number in range(round(25 * picture)):
            frame = av.VideoFrame.from_ndarray(np.zeros((48, 32), np.uint8), "yuv420p")
            frame.pts = number
            packets += video.encode(frame)
        if video:
            packets += video.encode(None)
        for start, audio in pieces:
            packets += track.encode(audio_frame(audio, sr, layout, start))
        packets += track.encode(None)
        file.mux(sorted(packets, key=lambda packet: (packet.dts or 0) * packet.time_base) if video else packets)
    return path


def audio_frame(audio, sr, layout, start=0):
    frame = av.AudioFrame.from_ndarray(np.float32(audio.T.reshape(1, -1)), "flt", layout)
    frame.sample_rate = sr
    frame.pts = round(start * sr)
    return frame


def played(path):
    """The pitch that FFmpeg gives to each speaker, by name."""
    with av.open(str(path)) as file:
        to_floats = av.AudioResampler("flt")
        frames = [floats for frame in file.decode(audio=0) for floats in to_floats.resample(frame)]
    audio = np.hstack([frame.to_ndarray().reshape(frame.samples, -1).T for frame in frames])
    names = [channel.name for channel in frames[0].layout.channels]
    return dict(zip(names, pitches_of(audio, frames[0].sample_rate), strict=True))


def load_intact(path, **options):
    """As `load`, but a warning fails."""
    with warnings.catch_warnings(action="error"):
        return audiosep.load(path, **options)


def joined(path, *parts):
    """A file at `path` of these files, or bytes, one after another."""
    path.write_bytes(b"".join(part if isinstance(part, bytes) else part.read_bytes() for part in parts))
    return path


def chunk(name, content):
    return name + struct.pack("<I", len(content)) + content + bytes(len(content) % 2)


def wav_bytes(pcm, sr, before=b"", after=b""):
    """A mono 16-bit WAV, with other chunks around its audio."""
    description = chunk(b"fmt ", struct.pack("<HHIIHH", 1, 1, sr, 2 * sr, 2, 16))
    return chunk(b"RIFF", b"WAVE" + description + before + chunk(b"data", pcm.astype("<i2").tobytes()) + after)
