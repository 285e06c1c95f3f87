"""What quality.py does not show of the denoiser: harm to clean sound, streaming and speed.

python denoising.py --corpus DIR [harm] [streaming] [speed]
"""

import argparse
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np

from audiosep.compute.threads import using_threads
from audiosep.denoising import Denoiser, denoise

from cases import DENOISING, MUSIC_RATE, SPEECH_RATE, Case, read_mono
from timing import best_time


def offline(case: Case) -> np.ndarray:
    return denoise(case.mix, case.sr, noise=case.examples)


def live(case: Case) -> np.ndarray:
    stream = Denoiser(case.sr, noise=case.examples)
    return np.concatenate([stream.process(case.mix), stream.flush()])[stream.latency :]


def clean(folder: Path, sr: int) -> Iterator[Case]:
    for path in sorted(folder.glob("*.flac")):
        yield Case(path.stem, sr, read_mono(path, sr)[None])


def in_steady_noise(case: Case, slope: float, rng: np.random.Generator) -> Case:
    """At 5 dB, with two other seconds of the noise as the clip. Its power falls like 1 / f^slope."""
    clip = 2 * case.sr
    length = clip + len(case.mix)
    shape = np.maximum(np.fft.rfftfreq(length, 1 / case.sr), 20) ** (-slope / 2)
    noise = np.fft.irfft(np.fft.rfft(rng.standard_normal(length)) * shape, length).astype(np.float32)
    noise *= case.mix.std() / noise.std() * 10 ** (-5 / 20)
    return Case(case.name, case.sr, np.stack([case.mix, noise[clip:]]), noise[:clip])


def harm(corpus: Path) -> None:
    from quality import si_sdr

    def report(title: str, cases: list[Case], baseline: Callable[[Case], float] = lambda case: 0) -> None:
        for method in offline, live:
            scores = {case.name: si_sdr(case.sources[0], method(case)) - baseline(case) for case in cases}
            values = list(scores.values())
            worst = min(scores, key=scores.get)
            print(
                f"{title:28} {method.__name__:8} mean {np.mean(values):5.1f}  median {np.median(values):5.1f}"
                f"  worst {scores[worst]:5.1f} dB ({worst})"
            )

    solos = list(clean(corpus / "solo", MUSIC_RATE))
    rng = np.random.default_rng(0)
    report("clean speech, SI-SDR", list(clean(corpus / "speech", SPEECH_RATE)))
    report("clean solos, SI-SDR", solos)
    for colour, slope in ("white", 0), ("pink", 1):
        noisy = [in_steady_noise(case, slope, rng) for case in solos]
        report(f"solos in {colour} noise, gain", noisy, lambda case: si_sdr(case.sources[0], case.mix))


def streaming(corpus: Path) -> None:
    from quality import denoising_scores

    for track, build in DENOISING.items():
        cases = list(build(corpus))
        if not cases:
            continue
        for method in offline, live:
            rows = [denoising_scores(case, method(case)) for case in cases]
            figures = "  ".join(f"{name} {np.mean([row[name] for row in rows]):6.3f}" for name in rows[0])
            print(f"{track:10} {method.__name__:8} {figures}")


def minute_of_speech(corpus: Path, sr: int) -> np.ndarray:
    speech = np.concatenate([case.mix for case in clean(corpus / "speech", sr)])
    noise = read_mono(min((corpus / "noise").glob("*.flac")), sr)
    return np.resize(speech, 60 * sr) + np.resize(noise, 60 * sr)


def speed(corpus: Path) -> None:
    from noisereduce import reduce_noise

    def stream_in_chunks(audio: np.ndarray, sr: int) -> None:
        stream = Denoiser(sr)
        for chunk in audio.reshape(-1, sr // 100):
            stream.process(chunk)

    for sr in SPEECH_RATE, 48_000:
        audio = minute_of_speech(corpus, sr)
        with using_threads(1):
            ours = best_time(partial(denoise, audio, sr), 3)
            theirs = best_time(partial(reduce_noise, audio, sr), 3)
            pace = 20 / best_time(partial(stream_in_chunks, audio[: 20 * sr], sr), 3)
        print(f"{sr} Hz, 60 s in {ours:.3f} s, noisereduce {theirs:.3f} s; live {pace:.0f}× real time")


def main() -> None:
    parts = {part.__name__: part for part in (harm, streaming, speed)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", default=["harm", "streaming", "speed"], help=", ".join(parts))
    parser.add_argument("--corpus", type=Path, required=True)
    args = parser.parse_args()
    for name in args.parts:
        parts[name](args.corpus)


if __name__ == "__main__":
    main()
