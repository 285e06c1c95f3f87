"""Mixtures with known sources, built from a corpus folder (layout: README.md)."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations, cycle
from pathlib import Path

import numpy as np
import soundfile as sf
import soxr

MUSIC_RATE = 44_100
SPEECH_RATE = 16_000
KINDS = {"drums": "drums", "bass": "bass", "vocals": "voice"}  # of the tracks with these names
LEVEL = 0.05  # RMS of every source, so that none dominates a mixture
FADE = 0.02  # seconds

Spans = list[tuple[float, float]]


@dataclass(frozen=True)
class Case:
    name: str
    sr: int
    sources: np.ndarray  # (k, samples) or (k, channels, samples); speech first when denoising
    examples: np.ndarray | None = None  # other audio of each source, or of the noise alone
    stems: list[str] | None = None  # the kind of each source but the last
    marks: dict[str, Spans] | None = None  # of each source but the last
    everywhere: bool = False  # whether they are only examples
    dereverb: bool = False

    @property
    def mix(self) -> np.ndarray:
        return self.sources.sum(axis=0)


def read_mono(path: Path, sr: int) -> np.ndarray:
    audio, native = sf.read(path, always_2d=True, dtype="float32")
    mono = soxr.resample(audio.mean(axis=1), native, sr)
    return mono - mono.mean()


def levelled(sources: list[np.ndarray], seconds: int = 8) -> np.ndarray:
    length = min(seconds * MUSIC_RATE, *map(len, sources))
    stack = np.array([source[:length] for source in sources], dtype=np.float32)
    return stack * (LEVEL / stack.std(axis=1, keepdims=True))


def songs(corpus: Path) -> Iterator[tuple[str, dict[str, np.ndarray]]]:
    """Each song's instruments; numbered tracks (guitar1, guitar2) are one instrument."""
    for folder in sorted(corpus.glob("stems/*/")):
        tracks = defaultdict(list)
        for path in sorted([*folder.glob("*.flac"), *folder.glob("*.wav")]):
            tracks[path.stem.rstrip("0123456789")].append(read_mono(path, MUSIC_RATE))
        yield folder.name, {name: np.sum(parts, axis=0) for name, parts in tracks.items()}


def instrument_pairs(corpus: Path) -> Iterator[tuple[str, list[np.ndarray]]]:
    for song, stems in songs(corpus):
        for a, b in combinations(stems, 2):
            yield f"{song}:{a}+{b}", [stems[a], stems[b]]


def duets(corpus: Path) -> Iterator[Case]:
    """Two instruments of one song, mono."""
    for name, pair in instrument_pairs(corpus):
        yield Case(name, MUSIC_RATE, levelled(pair))


def uneven(corpus: Path) -> Iterator[Case]:
    """The duets, with one instrument 10 dB below the other."""
    for index, case in enumerate(duets(corpus)):
        gains = np.roll(np.float32([1, 10**-0.5]), index)
        yield Case(case.name, case.sr, case.sources * gains[:, None])


def medleys(corpus: Path) -> Iterator[Case]:
    """Two minutes of two instruments, going from song to song: each must stay in its own output."""
    pieces = [stems for _, stems in songs(corpus)]
    for a, b in combinations(("bass", "drums", "guitar", "vocals"), 2):
        parts = [levelled([stems[a], stems[b]], seconds=12) for stems in pieces if a in stems and b in stems]
        if not parts:
            continue
        medley = np.hstack(parts)
        yield Case(f"{a}+{b}", MUSIC_RATE, np.array([np.resize(part, 120 * MUSIC_RATE) for part in medley]))


def bands(corpus: Path) -> Iterator[Case]:
    """Every instrument of a song, and every three of them, mono."""
    for song, stems in songs(corpus):
        for size in range(3, len(stems) + 1):
            for names in combinations(stems, size):
                yield Case(f"{song}:{'+'.join(names)}", MUSIC_RATE, levelled([stems[n] for n in names]))


def scenes(corpus: Path) -> Iterator[Case]:
    """Two unrelated sounds (animals, machines, instruments), mono."""
    paths = sorted((corpus / "solo").glob("*.flac"))
    for step in (4, 7):
        for a, b in zip(paths, paths[step:] + paths[:step], strict=True):
            pair = [read_mono(a, MUSIC_RATE), read_mono(b, MUSIC_RATE)]
            yield Case(f"{a.stem}+{b.stem}", MUSIC_RATE, levelled(pair))


def panned(corpus: Path) -> Iterator[Case]:
    """Three or four instruments at different places in a stereo image."""
    rng = np.random.default_rng(0)
    for song, stems in songs(corpus):
        mono = levelled(list(stems.values()))
        angles = np.radians(rng.permutation(np.linspace(12, 78, len(mono))) + rng.uniform(-5, 5, len(mono)))
        gains = np.stack([np.cos(angles), np.sin(angles)], axis=1).astype(np.float32)
        yield Case(song, MUSIC_RATE, gains[:, :, None] * mono[:, None, :])


def notes(corpus: Path) -> Iterator[Case]:
    """Synthetic struck notes, first as a chord and then in every pair: one source a note."""
    rng = np.random.default_rng(len(list(corpus.glob("solo/*"))))  # differs by corpus
    sr = 22_050
    for count in (3, 4, 4, 5):
        midi_numbers = rng.choice(np.arange(55, 76), count, replace=False)
        pitches = 440 * 2 ** ((midi_numbers - 69) / 12)
        score = [tuple(range(count)), *combinations(range(count), 2)]
        sources = []
        for index, pitch in enumerate(pitches):
            note = struck_note(pitch, sr, rng)
            rest = np.zeros_like(note)
            sources.append(np.concatenate([note if index in bar else rest for bar in score]))
        yield Case(f"{count} notes", sr, levelled(sources))


def struck_note(pitch: float, sr: int, rng: np.random.Generator) -> np.ndarray:
    """One second of eight harmonics, the higher ones fading sooner."""
    time = np.arange(sr) / sr
    note = np.zeros(sr)
    for harmonic in range(1, 9):
        wave = np.sin(2 * np.pi * harmonic * pitch * time + rng.uniform(0, 7))
        note += wave * np.exp(-(3 + harmonic / 2) * time) / harmonic
    return note * np.minimum(time * 200, 1) * np.minimum(time[::-1] * 50, 1)


def trained(corpus: Path) -> Iterator[Case]:
    """Duets whose first halves are given apart as examples; the second halves are mixed."""
    for name, pair in instrument_pairs(corpus):
        both = levelled(pair, seconds=12)
        half = both.shape[1] // 2
        first = both[:, :half]
        second = both[:, half:]
        quietest = min(first.std(axis=1).min(), second.std(axis=1).min())
        if quietest > LEVEL / 3:
            yield Case(name, MUSIC_RATE, second, examples=first)


def talkers(corpus: Path) -> Iterator[Case]:
    """Two people at once, with a few earlier seconds of each as examples."""
    voices = defaultdict(list)
    for path in sorted((corpus / "speech").glob("*.flac")):
        voices[path.stem.rpartition("_")[0]].append(read_mono(path, SPEECH_RATE))
    names = list(voices)
    for a, b in zip(names, names[3:] + names[:3], strict=True):
        both = levelled([np.concatenate(voices[a]), np.concatenate(voices[b])])
        split = both.shape[1] * 2 // 3
        yield Case(f"{a}+{b}", SPEECH_RATE, both[:, split:], examples=both[:, :split])


def gated(sound: np.ndarray, spans: Spans, sr: int = SPEECH_RATE) -> np.ndarray:
    """The sound within these spans alone."""
    time = np.arange(len(sound)) / sr
    gate = sum(np.clip(np.minimum(time - start, end - time) / FADE, 0, 1) for start, end in spans)
    return sound * np.float32(gate)


def marked(corpus: Path) -> Iterator[Case]:
    """Three instruments, none ever alone. Two come and go, and marks say when."""
    for song, stems in songs(corpus):
        for turn, trio in enumerate(combinations(stems, 3)):
            names = trio[turn % 3 :] + trio[: turn % 3]
            a, b, rest = levelled([stems[name] for name in names], seconds=12)
            end = len(rest) / MUSIC_RATE
            marks = {"a": [(0, end / 4), (end / 2, end)], "b": [(end / 4, end)]}
            sources = np.stack([gated(a, marks["a"], MUSIC_RATE), gated(b, marks["b"], MUSIC_RATE), rest])
            if sources.std(axis=1).min() > LEVEL / 3:
                yield Case(f"{song}:{'+'.join(names)}", MUSIC_RATE, sources, marks=marks)


def spotted(corpus: Path) -> Iterator[Case]:
    """A sound comes three times over noise, and another twice between. Only its first time is marked."""
    length = 15 * SPEECH_RATE
    piece = 3 * SPEECH_RATE // 2
    solos = sorted((corpus / "solo").glob("*.flac"))
    noises = sorted((corpus / "noise").glob("*.flac"))

    def placed(path: Path, starts: tuple[float, ...]) -> np.ndarray:
        sound = np.resize(read_mono(path, SPEECH_RATE), len(starts) * piece)
        track = np.zeros(length, np.float32)
        for start, part in zip(starts, np.split(sound * (LEVEL / sound.std()), len(starts)), strict=True):
            track[int(start * SPEECH_RATE) :][:piece] = gated(part, [(0, piece / SPEECH_RATE)])
        return track

    for index, (path, noise) in enumerate(zip(solos, cycle(noises))):
        other = solos[(index + 7) % len(solos)]
        (background,) = levelled([np.resize(read_mono(noise, SPEECH_RATE), length)])
        sources = np.stack([placed(path, (1, 6, 11)), placed(other, (3.5, 8.5)) + background])
        name = f"{path.stem}/{other.stem}+{noise.stem}"
        yield Case(name, SPEECH_RATE, sources, marks={"a": [(1, 2.5)]}, everywhere=True)


def stems(corpus: Path) -> Iterator[Case]:
    """Drums, bass and voice asked for by name, mono. What else the song has is the rest."""
    for song, tracks in songs(corpus):
        parts = dict(zip(tracks, levelled(list(tracks.values()), seconds=12), strict=True))
        named = {kind: parts.pop(name) for name, kind in KINDS.items() if name in parts}
        if named and parts:
            yield Case(song, MUSIC_RATE, np.array([*named.values(), sum(parts.values())]), stems=list(named))


def vocals(corpus: Path) -> Iterator[Case]:
    """The voice and its accompaniment as they were really mixed, from songs whose tracks are all in stereo."""
    for folder in sorted(path.parent for path in corpus.glob("stems/*/vocals.flac")):
        tracks = {path.stem: sf.read(path, dtype="float32", always_2d=True)[0].T for path in folder.glob("*.flac")}
        if all(len(track) == 2 for track in tracks.values()):
            sr = sf.info(folder / "vocals.flac").samplerate
            voice = tracks.pop("vocals")
            yield Case(folder.name, sr, np.array([voice, sum(tracks.values())]), stems=["voice"])


def published_pairs(corpus: Path, pattern: str) -> Iterator[Case]:
    for path in sorted((corpus / "pairs" / "noisy").glob(pattern)):
        noisy = read_mono(path, SPEECH_RATE)
        clean = read_mono(corpus / "pairs" / "clean" / path.name, SPEECH_RATE)
        yield Case(path.stem, SPEECH_RATE, np.stack([clean, noisy - clean]))


def voicebank(corpus: Path) -> Iterator[Case]:
    """Noisy speech from the VoiceBank-DEMAND test set."""
    return published_pairs(corpus, "p2*.flac")


def telephone(corpus: Path) -> Iterator[Case]:
    """Telephone-band noisy speech from NOIZEUS, where the corpus has it."""
    return published_pairs(corpus, "noizeus*.flac")


def speech_in_noise(corpus: Path, with_example: bool) -> Iterator[Case]:
    speakers = sorted((corpus / "speech").glob("*.flac"))
    for index, path in enumerate(sorted((corpus / "noise").glob("*.flac"))):
        recording = read_mono(path, SPEECH_RATE)
        split = min(2 * SPEECH_RATE, len(recording) // 3)
        for offset, snr in enumerate((0, 8)):
            speech = read_mono(speakers[(2 * index + offset) % len(speakers)], SPEECH_RATE)
            speech, noise = levelled([speech[: 7 * SPEECH_RATE], recording[split:]])
            gain = np.float32(10 ** (-snr / 20))
            example = recording[:split] * (gain * LEVEL / recording[split:][: len(noise)].std())
            sources = np.stack([speech, noise * gain])
            yield Case(f"{path.stem}@{snr}dB", SPEECH_RATE, sources, example if with_example else None)


def noisy(corpus: Path) -> Iterator[Case]:
    """Speech in steady and unsteady noise at 0 and 8 dB."""
    return speech_in_noise(corpus, with_example=False)


def profiled(corpus: Path) -> Iterator[Case]:
    """The same, with up to two earlier seconds of the noise alone."""
    return speech_in_noise(corpus, with_example=True)


SEPARATION = {
    track.__name__: track
    for track in (
        duets,
        uneven,
        medleys,
        bands,
        scenes,
        notes,
        panned,
        trained,
        talkers,
        marked,
        spotted,
        stems,
        vocals,
    )
}
DENOISING = {track.__name__: track for track in (voicebank, telephone, noisy, profiled)}
