"""Mixtures heard through measured rooms: corpus/rooms/<room>/<position>.wav holds a response for each microphone.

A source is its image at all the microphones, reverberation included. Everything is at 16 kHz.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations, count, cycle
from pathlib import Path

import numpy as np
import soundfile as sf
import soxr
from scipy.signal import fftconvolve

from cases import LEVEL, MUSIC_RATE, SPEECH_RATE, Case, gated, read_mono, songs

SECONDS = 10
HISS = 0.003  # of the microphones, relative to a source
# Where sources stand, for rooms that have more than one direction. Pairs take the first two.
PLACES = {
    "reverb": [("near_a", "far_b", "far_a"), ("far_a", "far_b", "near_b")],
    "surrey": [("az315", "az029", "az090"), ("az000", "az045", "az285")],
    "polimi": [("s4", "s6", "s2"), ("s7", "s3", "s5")],
    "air_stairway": [("az060", "az120", "az180"), ("az090", "az150", "az030")],
}


def setups(corpus: Path, microphones: int) -> Iterator[tuple[str, list[np.ndarray]]]:
    """Three responses, (microphones, samples), from every room with that many microphones."""
    for room in sorted(corpus.glob("rooms/*")):
        for places in next((places for name, places in PLACES.items() if room.name.startswith(name)), []):
            responses = [sf.read(room / f"{place}.wav", dtype="float32")[0].T for place in places]
            if step := len(responses[0]) // microphones:
                yield f"{room.name}:{places[0]}", [response[::step] for response in responses]


def voices(corpus: Path) -> list[np.ndarray]:
    clips = defaultdict(list)
    for path in sorted((corpus / "speech").glob("*.flac")):
        clips[path.stem.rpartition("_")[0]].append(read_mono(path, SPEECH_RATE))
    whole = [np.concatenate(parts) for parts in clips.values()]
    return [voice[: SECONDS * SPEECH_RATE] for voice in whole if len(voice) >= SECONDS * SPEECH_RATE]


def heard(sounds: Sequence[np.ndarray], responses: Sequence[np.ndarray]) -> np.ndarray:
    length = min(SECONDS * SPEECH_RATE, *map(len, sounds))
    images = np.array([fftconvolve(x[None, :length], h)[:, :length] for x, h in zip(sounds, responses, strict=False)])
    images /= images.std(axis=(1, 2), keepdims=True)
    return (LEVEL * (images + HISS * np.random.default_rng(0).normal(size=images.shape))).astype(np.float32)


def talking(corpus: Path, talkers: int, microphones: int) -> Iterator[Case]:
    people = cycle(voices(corpus))
    for name, responses in setups(corpus, microphones):
        yield Case(name, SPEECH_RATE, heard([next(people) for _ in range(talkers)], responses))


def meetings(corpus: Path) -> Iterator[Case]:
    """Two people at once, on two microphones."""
    return talking(corpus, 2, 2)


def crowded(corpus: Path) -> Iterator[Case]:
    """Three people on two microphones."""
    return talking(corpus, 3, 2)


def arrays(corpus: Path) -> Iterator[Case]:
    """Three people on four microphones, two of them in one direction."""
    return talking(corpus, 3, 4)


def ensembles(corpus: Path) -> Iterator[Case]:
    """Two instruments of a song, on two microphones."""
    pieces = list(songs(corpus))
    for index, (name, responses) in enumerate(setups(corpus, 2)):
        song, stems = pieces[index % len(pieces)]
        pairs = list(combinations(stems, 2))
        pair = pairs[(5 * index + 2) % len(pairs)]
        sounds = [soxr.resample(stems[instrument], MUSIC_RATE, SPEECH_RATE) for instrument in pair]
        yield Case(f"{name}:{song}:{'+'.join(pair)}", SPEECH_RATE, heard(sounds, responses))


def bleed(corpus: Path) -> Iterator[Case]:
    """An interview: two people take turns and overlap, and each is 8 dB quieter on the other's microphone."""
    people = cycle(voices(corpus))
    for room in sorted(corpus.glob("rooms/reverb*")):
        for channel in (0, 3):
            h = {}
            for path in room.glob("*.wav"):
                response = sf.read(path, 15_000, dtype="float32", fill_value=0)[0][:, channel]
                h[path.stem] = response / np.linalg.norm(response)
            far = {side: 0.4 * np.roll(h[f"far_{side}"], 60) for side in "ab"}
            responses = [np.stack([h["near_a"], far["a"]]), np.stack([far["b"], h["near_b"]])]
            turns = [[(0, 4), (6.5, 8.5)], [(2.5, 10)]]
            sounds = [gated(next(people), spans) for spans in turns]
            yield Case(f"{room.name}:{channel}", SPEECH_RATE, heard(sounds, responses))


def reverberant(corpus: Path, microphones: int) -> Iterator[Case]:
    """One talker at the farthest places. What is wanted is the direct sound and the 50 ms after it."""
    people = cycle(voices(corpus))
    for room in sorted(corpus.glob("rooms/*")):
        for path in sorted(room.glob("far_*.wav")) or sorted(room.glob("d*cm.wav"))[-2:]:
            response = sf.read(path, dtype="float32")[0].T
            if step := len(response) // microphones:
                whole = response[::step]
                early = whole * (np.arange(whole.shape[1]) < abs(whole[0]).argmax() + SPEECH_RATE // 20)
                voice = next(people)
                parts = np.array([fftconvolve(voice[None], h)[:, : len(voice)] for h in (early, whole - early)])
                parts *= LEVEL / parts[0].std()
                yield Case(f"{room.name}:{path.stem}", SPEECH_RATE, parts.squeeze(), dereverb=True)


def halls(corpus: Path) -> Iterator[Case]:
    """Reverberant speech on one microphone."""
    return reverberant(corpus, 1)


def halls4(corpus: Path) -> Iterator[Case]:
    """Reverberant speech on four."""
    return reverberant(corpus, 4)


def lobbies(corpus: Path) -> Iterator[Case]:
    """A talker and two noises from other places, at 0 dB on four microphones."""
    people = voices(corpus)
    noises = [np.resize(read_mono(path, SPEECH_RATE), SECONDS * SPEECH_RATE) for path in sorted(corpus.glob("noise/*"))]
    turns = count()
    for name, responses in setups(corpus, 4):
        for index in (next(turns), next(turns)):
            sounds = [people[index % len(people)], noises[index % len(noises)], noises[(index + 5) % len(noises)]]
            speech, *others = heard(sounds, responses)
            yield Case(f"{name}:{index}", SPEECH_RATE, np.stack([speech, sum(others) * np.float32(0.5**0.5)]))


DENOISING = {track.__name__: track for track in (halls, halls4, lobbies)}
SEPARATION = {track.__name__: track for track in (meetings, crowded, arrays, ensembles, bleed)}
