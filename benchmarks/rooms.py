"""Rooms beyond the tracks of quality.py: other rates, simulated rooms, faulty channels, speed and memory.

python rooms.py --corpus DIR [PART ...]
"""

import argparse
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import chdir
from dataclasses import replace
from itertools import cycle
from pathlib import Path

import numpy as np
import pyroomacoustics as pra
import soundfile as sf
import soxr

import audiosep

from cases import SPEECH_RATE, Case
from quality import separation_scores
from room_cases import SEPARATION, heard, meetings, talking, voices
from timing import measured


def gain(case: Case) -> float:
    return separation_scores(case, audiosep.separate(case.mix, case.sr, k=len(case.sources)).sources)["gain"]


def resampled(case: Case, sr: int) -> Case:
    return replace(case, sr=sr, sources=np.array([soxr.resample(image.T, case.sr, sr).T for image in case.sources]))


def rates(corpus: Path) -> None:
    for name, track in SEPARATION.items():
        print(f"{name:10} at 48 kHz {np.mean([gain(resampled(case, 48_000)) for case in track(corpus)]):5.1f} dB")


def simulated_rooms(corpus: Path, talkers: int, microphones: int) -> Iterator[Case]:
    """Talkers 1.2 m from a ring of microphones 20 cm across, in rooms that ring for 0.2 to 0.5 s."""
    people = cycle(voices(corpus))
    size = (6, 5, 3)
    centre = np.array([2.9, 2.3, 1.3])
    ring = np.arange(microphones) * 2 * np.pi / microphones
    for seconds in (0.2, 0.3, 0.4, 0.5):
        absorption, order = pra.inverse_sabine(seconds, size)
        room = pra.ShoeBox(size, SPEECH_RATE, materials=pra.Material(absorption), max_order=order)
        for angle in np.radians(np.linspace(40, 130, talkers)):
            room.add_source(centre + 1.2 * np.array([np.cos(angle), np.sin(angle), 0]))
        room.add_microphone_array(centre[:, None] + 0.1 * np.array([np.cos(ring), np.sin(ring), 0 * ring]))
        room.compute_rir()
        taps = min(len(response) for responses in room.rir for response in responses)
        responses = [np.array([row[talker][:taps] for row in room.rir]) for talker in range(talkers)]
        yield Case(f"{seconds} s", SPEECH_RATE, heard([next(people) for _ in responses], responses))


def simulated(corpus: Path) -> None:
    for talkers, microphones in ((2, 2), (3, 2), (3, 4), (4, 8), (3, 16)):
        gains = [gain(case) for case in simulated_rooms(corpus, talkers, microphones)]
        print(f"{talkers} talkers on {microphones:2} simulated microphones {np.mean(gains):5.1f} dB")


FAULTS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "none": lambda mix: mix,
    "mono": lambda mix: mix[:1],
    "second channel dead": lambda mix: mix * np.float32([[1], [0]]),
    "second channel a copy": lambda mix: mix[[0, 0]],
    "second channel 40 dB down": lambda mix: mix * np.float32([[1], [0.01]]),
    "second channel clipped": lambda mix: np.stack([mix[0], mix[1].clip(-mix[1].std(), mix[1].std())]),
    "a dead and a copied extra": lambda mix: mix[[0, 1, 0, 1]] * np.float32([[1], [1], [0], [0.5]]),
}


def faults(corpus: Path) -> None:
    """Scored on the first channel, which is sound."""
    cases = list(meetings(corpus))
    for name, spoil in FAULTS.items():
        gains = []
        for case in cases:
            outputs = audiosep.separate(spoil(case.mix), case.sr, k=2).sources
            gains.append(separation_scores(replace(case, sources=case.sources[:, 0]), outputs[:, 0])["gain"])
        print(f"{name:28} {np.mean(gains):5.1f} dB")


def speed(corpus: Path) -> None:
    """The first case of each track, by the processor time of all threads."""
    from peers import pra_fastmnmf2

    def seconds(method: Callable[[Case], object], case: Case) -> float:
        start = time.process_time()
        method(case)
        return time.process_time() - start

    def ours(case: Case) -> None:
        audiosep.separate(case.mix, case.sr, k=len(case.sources))

    for name, track in SEPARATION.items():
        case = next(track(corpus))
        our_seconds = min(seconds(ours, case) for _ in range(3))
        ratio = seconds(pra_fastmnmf2, case) / our_seconds
        print(f"{name:10} {our_seconds:.2f} s, {ratio:.0f} times as fast as FastMNMF2", flush=True)


def hours(corpus: Path) -> None:
    for case in (resampled(next(meetings(corpus)), 48_000), next(talking(corpus, 3, 8))):
        channels, length = case.mix.shape
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            with sf.SoundFile("hour.wav", "w", case.sr, channels) as file:
                for _ in range(3600 * case.sr // length):
                    file.write(case.mix.T)
            usage = measured(sys.executable, "-m", "audiosep", "separate", "hour.wav", "-k", len(case.sources))
        print(
            f"an hour of {channels} channels at {case.sr} Hz: {usage.seconds:.0f} s, {usage.megabytes} MB", flush=True
        )


def main() -> None:
    parts = {part.__name__: part for part in (rates, simulated, faults, speed, hours)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts), help=", ".join(parts))
    parser.add_argument("--corpus", type=Path, required=True)
    args = parser.parse_args()
    for name in args.parts:
        parts[name](args.corpus.resolve())


if __name__ == "__main__":
    main()
