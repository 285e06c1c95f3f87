"""Time dereverberation beside nara_wpe, on one thread and ten seconds of noise bursts at 16 kHz."""

from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

from audiosep.compute.threads import using_threads
from audiosep.spatial.dereverberation import dereverberate

from cases import SPEECH_RATE, Case
from peers import nara_wpe
from timing import best_time


def main() -> None:
    time = np.arange(10 * SPEECH_RATE) / SPEECH_RATE
    for microphones in (1, 4):
        audio = np.float32(np.random.default_rng(0).normal(size=(microphones, len(time))) * np.exp(-9 * (time % 0.4)))
        with using_threads(1), threadpool_limits(1):
            ours = best_time(partial(dereverberate, audio, SPEECH_RATE), 5)
            theirs = best_time(partial(nara_wpe, Case("bursts", SPEECH_RATE, audio[None])), 3)
        print(f"{microphones} microphones: audiosep {ours:.2f} s, nara_wpe {theirs:.2f} s, {theirs / ours:.1f} times")


if __name__ == "__main__":
    main()
