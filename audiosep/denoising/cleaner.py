"""All that is done to one passage of a recording, in order: tones, reverberation, and then noise."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..io import Recording
from ..signal.blocks import block_runs, read_blocks
from ..spatial.relatedness import related_channels
from .analysis import BANDS, Analysis, Magnitudes
from .context import Passage
from .factors import learn_noise
from .noise_filter import NoiseFilter
from .tones import steady_tones

CLIP_SECONDS = 20  # of a noise clip are searched for tones
LEAST_TALK = 0.01  # a chance of it, below which there is no talker to work on
LEAST_NOISE = 3e-5  # of the power. Under it, a spatial filter would find only the talker's own echoes.
SECOND_LOOK = 0.75  # its weight, beside the first


@dataclass(frozen=True, eq=False)
class Cleaner:
    sr: int
    noise_filter: NoiseFilter
    dereverb: bool

    def __call__(self, audio: np.ndarray) -> np.ndarray:
        """Audio (channels, samples) that peaks at one or less, without all that is unwanted."""
        if self.noise_filter.target is None or self.noise_filter.clip:  # a target may itself be a tone
            audio = audio - steady_tones(audio, self.sr, self._clip)
        clean = np.empty_like(audio)
        for channels in related_channels(audio, self.sr):
            clean[channels] = self._clean_scene(audio[channels])
        return clean

    def _clean_scene(self, audio: np.ndarray) -> np.ndarray:
        """For channels that hear the same sounds."""
        if self.dereverb:
            from ..spatial.dereverberation import dereverberate  # like the next, it imports the compiler

            audio = dereverberate(audio, self.sr)
        masked, talk = self._masked(audio)
        if len(audio) == 1 or talk.max() < LEAST_TALK or np.var(audio - masked) < LEAST_NOISE * np.var(audio):
            return masked

        from ..spatial.beamforming import wanted_image

        steered, _ = self._masked(wanted_image(audio, masked, self.sr))
        return masked + talk * (steered - masked)

    def _masked(self, audio: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """With one gain for all the channels, so that their image stays put; and each sample's chance of talk."""
        analysis = Analysis(self.sr)
        framing = analysis.framing
        recording, _ = Recording.from_array(audio, self.sr, axis=1)
        runs = block_runs(recording, framing)
        pieces = [analysis.magnitudes(block.spectra()) for block in read_blocks(recording, framing, runs, margin=0)]
        magnitudes = Magnitudes(*np.concatenate(pieces, axis=1)[:, None])
        (gains,), (talk,) = self._gains(magnitudes)

        blocks = read_blocks(recording, framing, runs, margin=0)
        noise = (framing.synthesise(block.spectra() * analysis.spread(1 - gains[block.frames])) for block in blocks)
        removed = recording.at_own_level(np.hstack(list(framing.join(noise, recording.length))))
        centres = (np.arange(len(talk)) + 0.5) * framing.hop_length - framing.overlap / 2
        return audio - removed, np.interp(np.arange(recording.length), centres, talk[:, 0]).astype(np.float32)

    def _gains(self, magnitudes: Magnitudes) -> tuple[np.ndarray, np.ndarray]:
        """Where someone talks, what a first look removes is the example of the noise for a second."""
        first, talk = self.noise_filter.gains(magnitudes, Passage())
        if talk.max() < LEAST_TALK:
            return first, talk
        removed = (talk * (1 - first) * magnitudes.whole)[0, :, :BANDS]
        informed = replace(self.noise_filter, keep="speech", noise=learn_noise(removed))
        second, _ = informed.gains(magnitudes, Passage())
        return first + SECOND_LOOK * talk * (second - first), talk

    @cached_property
    def _clip(self) -> np.ndarray | None:
        """The start of the noise clip, at the recording's rate."""
        clip = self.noise_filter.clip
        if clip is None:
            return None
        audio = next(clip.windows([(0, min(clip.length, CLIP_SECONDS * clip.sr))])) * clip.gain
        if clip.sr == self.sr:
            return audio
        length = max(audio.shape[1] * self.sr // clip.sr, 1)
        return np.fft.irfft(np.fft.rfft(audio), length).astype(np.float32)
