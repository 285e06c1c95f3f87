"""Make the bundled samples: music from FluidSynth, speech from Piper, and synthetic noise, a room and a bird."""

import argparse
import subprocess
import tempfile
from collections.abc import Iterable
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

import mido
import numpy as np
import onnxruntime
import pyroomacoustics
import soundfile
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from piper import PiperVoice
from scipy import signal

Audio = NDArray[np.float64]

MUSIC_RATE = 22_050
SPEECH_RATE = 16_000
STEP = 0.25  # Seconds in one step of a score: an eighth note at 120 beats a minute.
PEAK = 0.89  # -1 dBFS
VOICE = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
DRUMS = {"kick": 36, "snare": 38, "hat": 42}
DRUM_CHANNEL = 9
TICKS_A_SECOND = 960  # At MIDI's default tempo.


class Part(NamedTuple):
    """A General MIDI program (None for the drum kit) and its score.

    A score has one word a step: a note such as ``C4`` or ``kick``, a chord such as ``C4+E4``,
    ``-`` to hold the last step or ``.`` to rest. Bar lines are ignored.
    """

    program: int | None
    score: str


MIX = {
    "bass": Part(33, "A2 - . A2 . . E2 . | F2 - . F2 . . C3 . | C3 - . C3 . . . . | G2 - . G2 . . E2 . | A2 - - -"),
    "drums": Part(
        None,
        "kick hat snare hat kick kick snare hat | kick hat snare hat . kick snare . |"
        "kick hat snare hat kick kick snare hat | . . . . kick hat snare snare | kick . snare",
    ),
    "flute": Part(73, ". . . . E5 - D5 C5 | A4 - - C5 D5 - . . | . . E5 - G5 - E5 D5 | D5 - - . . . C5 D5 | A4 - - -"),
    "glockenspiel": Part(9, ". . B6 - . . . . | . . . . . . A6 F6 | G6 - . . . . . . | . B6 - G6 - . . . | . C7 A6 -"),
}
STEREO = {
    "guitar": Part(25, "G3 D4 B3 D4 G3 - . . | E3 B3 G3 B3 E3 - . . | . . C4 E4 D4 - A3 . | G3+B3+D4 - - -"),
    "bass": Part(33, "G2 - . . . D2 G2 - | E2 - . . . B2 E2 - | C3 - . . D3 - . D2 | G2 - - -"),
    "trumpet": Part(56, ". . . D5 B4 - A4 . | . G4 B4 - - . . . | E5 - D5 . . A4 B4 A4 | . G4 - - -"),
}
PAN_DEGREES = {"guitar": 15, "bass": 45, "trumpet": 75}  # 0 is hard left and 90 is hard right.
PIANO_NOTES = ("Db4", "F4", "Ab4", "C5")
FLUTE_EXAMPLE = Part(73, "G4 A4 B4 C5 D5 - F5 E5 | G5 - A5 G5 F5 D5 E5 - | C5 - B4 G4 A4 -")
SPEECH = "The last train left the harbour just before six, so we shared a fresh loaf and walked home along the shore."
SPEECH_EXAMPLE = (
    "Please choose a bright yellow jacket for the voyage, because thick fog usually covers the southern bridge."
)
# In metres.
ROOM = (6.0, 4.5, 2.8)
MICROPHONES = ((2.9, 2.0, 0.9), (3.1, 2.0, 0.9))
SEATS = {"first": (2.2, 2.8, 1.2), "second": (3.7, 3.0, 1.2)}
REVERBERATION_SECONDS = 0.35
DAWN_SECONDS = 12
SONG_STARTS = (1.0, 3.9, 6.4, 9.8)


def pitch(name: str) -> int:
    """Return the MIDI number of a drum or of a note such as ``Db4``."""
    if name in DRUMS:
        return DRUMS[name]
    semitone = "C D EF G A B".index(name[0]) - name.count("b")
    octave = int(name[-1])
    return 12 * (octave + 1) + semitone


def to_midi(part: Part, rng: np.random.Generator) -> mido.MidiFile:
    """Turn a score into MIDI, with a little variation in velocity."""
    channel = DRUM_CHANNEL if part.program is None else 0
    track = mido.MidiTrack([mido.Message("program_change", channel=channel, program=part.program or 0)])
    held: list[int] = []
    for word in [*part.score.replace("|", " ").split(), "."]:
        if word != "-":
            track += [mido.Message("note_off", channel=channel, note=note) for note in held]
            held = [] if word == "." else [pitch(name) for name in word.split("+")]
            velocity = int(rng.integers(88, 101))
            track += [mido.Message("note_on", channel=channel, note=note, velocity=velocity) for note in held]
        track.append(mido.MetaMessage("marker", time=round(STEP * TICKS_A_SECOND)))
    track.append(mido.MetaMessage("end_of_track", time=2 * TICKS_A_SECOND))
    return mido.MidiFile(tracks=[track])


def placed(audio: Audio, rate: int, seconds: float, start: float) -> Audio:
    """Delay audio to ``start``, pad or cut it to ``seconds``, and fade out the last 0.1 s."""
    length = round(seconds * rate)
    audio = np.pad(audio, (round(start * rate), length))[:length]
    return audio * np.minimum(np.arange(length)[::-1] / (0.1 * rate), 1)


def unit(audio: Audio) -> Audio:
    """Scale audio to an RMS of one."""
    return audio / np.sqrt(np.mean(audio**2))


def play(part: Part, seconds: float, soundfont: Path, rng: np.random.Generator) -> Audio:
    """Render a part in mono, without reverb or chorus, at unit RMS."""
    with tempfile.TemporaryDirectory() as folder:
        midi = Path(folder, "part.mid")
        wav = Path(folder, "part.wav")
        to_midi(part, rng).save(midi)
        options = ["-niq", "-R0", "-C0", "-O", "float", "-r", str(2 * MUSIC_RATE), "-F", str(wav)]
        subprocess.run(["fluidsynth", *options, soundfont, midi], check=True)
        audio = signal.resample_poly(soundfile.read(wav)[0].mean(axis=1), 1, 2)
    return unit(placed(audio, MUSIC_RATE, seconds, start=0.1))


def say(voice: PiperVoice, text: str, seconds: float, start: float) -> Audio:
    """Speak text from ``start`` onwards, at unit RMS."""
    audio = np.concatenate([chunk.audio_float_array for chunk in voice.synthesize(text)], dtype=np.float64)
    audio = signal.resample_poly(audio, SPEECH_RATE, voice.config.sample_rate)
    if start + len(audio) / SPEECH_RATE > seconds:
        raise ValueError(f"{text!r} takes {len(audio) / SPEECH_RATE:.1f} s and would be cut short")
    return unit(placed(audio, SPEECH_RATE, seconds, start))


def room_noise(seconds: float, rng: np.random.Generator) -> Audio:
    """Make fan rumble, moving air, hiss and mains hum, each drifting in level, at unit RMS."""
    time = np.arange(round(seconds * SPEECH_RATE)) / SPEECH_RATE

    def band(low: float, high: float) -> Audio:
        sos = signal.butter(2, (low, high), "bandpass", fs=SPEECH_RATE, output="sos")
        return unit(signal.sosfilt(sos, rng.standard_normal(len(time))))

    def wave(frequency: float) -> Audio:
        return np.sin(2 * np.pi * (frequency * time + rng.random()))

    rumble = band(40, 250) * (1 + 0.2 * wave(19))
    hum = unit(np.sum([wave(50 * k) / np.sqrt(k) for k in (1, 2, 3, 4, 6, 8, 12)], axis=0))
    layers = (rumble, 0.7 * band(250, 1200), 0.4 * band(1500, 7000), 0.9 * hum)
    return unit(np.sum([layer * (1 + 0.3 * wave(rng.uniform(0.08, 0.3))) for layer in layers], axis=0))


def quantise(sources: Iterable[Audio]) -> NDArray[np.int16]:
    """Round sources to 16 bits, with one gain that keeps each of them and their sum from clipping."""
    stack = np.stack(list(sources))
    peak = max(np.abs(stack).max(), np.abs(stack.sum(axis=0)).max())
    return np.round(stack * (PEAK * 2**15 / peak)).astype(np.int16)


def write_sources(folder: Path, sources: dict[str, Audio], rate: int) -> NDArray[np.int16]:
    """Write each source as FLAC and return their exact sum."""
    folder.mkdir(parents=True, exist_ok=True)
    stack = quantise(sources.values())
    for name, audio in zip(sources, stack, strict=True):
        soundfile.write(folder / f"{name}.flac", audio, rate)
    return stack.sum(axis=0, dtype=np.int16)


def write_mixture(folder: Path, sources: dict[str, Audio], rate: int) -> None:
    """Write the sources into a folder and their sum beside it, as WAV."""
    soundfile.write(folder.with_suffix(".wav"), write_sources(folder, sources, rate), rate)


def piano_parts() -> dict[str, Part]:
    """One part a note. They sound all together, and then in every pair."""
    chords = [PIANO_NOTES, *combinations(PIANO_NOTES, 2)]
    parts = {}
    for note in PIANO_NOTES:
        bars = [f"{note} - - ." if note in chord else ". . . ." for chord in chords]
        parts[note] = Part(0, " ".join(bars))
    return parts


def panned(audio: Audio, degrees: float) -> Audio:
    """Place mono audio in a stereo image, (samples, 2)."""
    angle = np.radians(degrees)
    return np.outer(audio, [np.cos(angle), np.sin(angle)])


def in_room(audio: Audio, seat: tuple[float, float, float]) -> Audio:
    """Simulate mono audio at the microphones by the image-source method, (samples, 2), at unit RMS."""
    absorption, order = pyroomacoustics.inverse_sabine(REVERBERATION_SECONDS, ROOM)
    room = pyroomacoustics.ShoeBox(ROOM, SPEECH_RATE, materials=pyroomacoustics.Material(absorption), max_order=order)
    room.add_source(seat, signal=audio)
    room.add_microphone_array(np.transpose(MICROPHONES))
    room.simulate()
    return unit(room.mic_array.signals.T[: len(audio)])


def write_meeting(out: Path) -> None:
    """Both recorded sentences at once. One is slowed down, which deepens it into another voice."""
    first, _ = soundfile.read(out / "speech" / "voice.flac")
    second, _ = soundfile.read(out / "examples" / "voice.flac")
    deeper = placed(signal.resample_poly(second, 5, 4), SPEECH_RATE, len(first) / SPEECH_RATE, start=0)
    talkers = {"first": in_room(first, SEATS["first"]), "second": in_room(deeper, SEATS["second"])}
    write_mixture(out / "meeting", talkers, SPEECH_RATE)


def warble(rng: np.random.Generator) -> Audio:
    """A second of quick whistles, each sliding through its own part of 2.5 to 6 kHz."""
    notes = []
    while sum(map(len, notes)) < MUSIC_RATE:
        time = np.arange(round(rng.uniform(0.06, 0.16) * MUSIC_RATE)) / MUSIC_RATE
        hertz = np.geomspace(*rng.uniform(2500, 6000, 2), len(time)) * (1 + 0.03 * np.sin(2 * np.pi * 45 * time))
        notes.append(np.sin(2 * np.pi * np.cumsum(hertz) / MUSIC_RATE) * np.hanning(len(time)) ** 0.5)
        notes.append(np.zeros(round(0.03 * MUSIC_RATE)))
    return np.concatenate(notes)


def write_dawn(out: Path) -> None:
    """A bird sings four times over wind and a passing engine, and marks give each song."""
    rng = np.random.default_rng(1)
    time = np.arange(DAWN_SECONDS * MUSIC_RATE) / MUSIC_RATE
    songs = {start: warble(rng) for start in SONG_STARTS}
    bird = np.sum([placed(song, MUSIC_RATE, DAWN_SECONDS, start) for start, song in songs.items()], axis=0)

    gusts = 1 + 0.4 * np.sin(2 * np.pi * 0.23 * time) + 0.2 * np.sin(2 * np.pi * 0.61 * time)
    wind = unit(signal.sosfilt(signal.butter(1, 400, fs=MUSIC_RATE, output="sos"), rng.standard_normal(len(time))))
    turns = np.cumsum(62 - 5 * np.tanh(time - 6)) / MUSIC_RATE
    engine = unit(signal.sawtooth(2 * np.pi * turns) / (1 + ((time - 6) / 2) ** 2))
    write_mixture(out / "dawn", {"bird": unit(bird), "rest": 2 * wind * gusts + engine}, MUSIC_RATE)

    marks = [f"{start:.6f}\t{start + len(song) / MUSIC_RATE:.6f}\tbird\n" for start, song in songs.items()]
    (out / "dawn.txt").write_text("".join(marks), newline="\n")
    (out / "dawn-first.txt").write_text(marks[0], newline="\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--soundfont", type=Path, default=Path("/usr/share/sounds/sf2/FluidR3_GM.sf2"))
    parser.add_argument("--output", type=Path, default=Path(__file__).resolve().parents[1] / "samples")
    args = parser.parse_args()
    if not args.soundfont.is_file():
        parser.error(f"no soundfont at {args.soundfont}: install fluid-soundfont-gm or pass --soundfont")
    out = args.output
    font = args.soundfont
    rng = np.random.default_rng(0)

    mix = {name: play(part, 10, font, rng) for name, part in MIX.items()}
    write_mixture(out / "mix", mix, MUSIC_RATE)

    piano = {note: play(part, 7.2, font, rng) for note, part in piano_parts().items()}
    write_mixture(out / "piano", piano, MUSIC_RATE)

    stereo = {name: panned(play(part, 8, font, rng), PAN_DEGREES[name]) for name, part in STEREO.items()}
    write_mixture(out / "stereo", stereo, MUSIC_RATE)

    onnxruntime.set_seed(0)
    model = hf_hub_download("rhasspy/piper-voices", VOICE)
    config = hf_hub_download("rhasspy/piper-voices", f"{VOICE}.json")
    voice = PiperVoice.load(model, config)
    speech = {"voice": say(voice, SPEECH, 8, start=1.5), "noise": room_noise(8, rng) * 10 ** (-5 / 20)}
    write_mixture(out / "speech", speech, SPEECH_RATE)

    write_sources(out / "examples", {"flute": play(FLUTE_EXAMPLE, 6, font, rng)}, MUSIC_RATE)
    write_sources(out / "examples", {"voice": say(voice, SPEECH_EXAMPLE, 6.5, start=0)}, SPEECH_RATE)

    write_meeting(out)
    write_dawn(out)


if __name__ == "__main__":
    main()
