"""Whether denoising helps a speech recogniser. Needs `pip install torch transformers jiwer`, and downloads Whisper.

The corpus has no transcripts, so the reference is what Whisper makes of the clean speech.

python recognition.py --corpus DIR
"""

import argparse
from collections.abc import Callable
from pathlib import Path

import jiwer
import numpy as np
from transformers import WhisperForConditionalGeneration, WhisperProcessor

import audiosep

from cases import SPEECH_RATE, read_mono

WINDOW = 28 * SPEECH_RATE  # Whisper hears 30 s at a time
SNRS = (0, 0, 8, 8)  # dB; each round takes other noises
ATTENUATIONS = (0, 6, 30)
MOST_TOKENS = 140


def talks(corpus: Path) -> list[np.ndarray]:
    """Whole utterances at one level, joined up to a window's length."""
    joined = [np.zeros(0, np.float32)]
    for path in sorted((corpus / "speech").glob("*.flac")):
        utterance = read_mono(path, SPEECH_RATE)[:WINDOW]
        if len(joined[-1]) + len(utterance) > WINDOW:
            joined.append(np.zeros(0, np.float32))
        joined[-1] = np.append(joined[-1], 0.05 * utterance / utterance.std())
    return joined


def recogniser(name: str) -> Callable[[list[np.ndarray]], list[str]]:
    processor = WhisperProcessor.from_pretrained(name)
    model = WhisperForConditionalGeneration.from_pretrained(name)
    plain = jiwer.Compose([jiwer.ToLowerCase(), jiwer.RemovePunctuation(), jiwer.Strip()])

    def transcribe(clips: list[np.ndarray]) -> list[str]:
        features = processor(clips, sampling_rate=SPEECH_RATE, return_tensors="pt").input_features
        tokens = model.generate(features, language="en", task="transcribe", max_new_tokens=MOST_TOKENS)
        return plain(processor.batch_decode(tokens, skip_special_tokens=True))

    return transcribe


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--corpus", type=Path, required=True)
    parser.add_argument("--model", default="openai/whisper-tiny")
    args = parser.parse_args()
    transcribe = recogniser(args.model)
    clean = talks(args.corpus)
    noises = [read_mono(path, SPEECH_RATE) for path in sorted((args.corpus / "noise").glob("*.flac"))]
    references = transcribe(clean) * len(SNRS)

    rounds = []
    for turn, snr in enumerate(SNRS):
        chosen = [np.resize(noises[(index + 3 * turn) % len(noises)], len(talk)) for index, talk in enumerate(clean)]
        level = 0.05 * 10 ** (-snr / 20)
        rounds.append([talk + level * noise / noise.std() for talk, noise in zip(clean, chosen, strict=True)])
    print(sum(len(reference.split()) for reference in references), "words")
    for attenuation in ATTENUATIONS:
        heard = []
        for clips in rounds:
            heard += transcribe([audiosep.denoise(clip, SPEECH_RATE, max_attenuation=attenuation) for clip in clips])
        print(f"max_attenuation {attenuation:2}: word error rate {jiwer.wer(references, heard):.1%}", flush=True)


if __name__ == "__main__":
    main()
