"""`separate` and `learn`: from arrays, and to no file."""

import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from ..compute.tensors import is_tensor
from ..compute.threads import using_threads
from ..dictionaries.dictionary import RANK, Dictionary, learn_from
from ..errors import InputError
from ..io import Recording
from ..marks import Marks, given_marks
from ..separation import Request, Settings, learn_model
from .examples import chosen_label, marked_sound
from .result import Origin, Separation


def separate(
    audio: Any,
    sr: int,
    k: int | str | None = None,
    *,
    stems: Sequence[str] | None = None,
    dictionaries: Mapping[str, Dictionary] | None = None,
    marks: Any = None,
    everywhere: bool = False,
    rank: int | None = None,
    loss: str = Settings.loss,
    smoothness: float = Settings.smoothness,
    sparsity: float = Settings.sparsity,
    graph_weight: float = Settings.graph_weight,
    init: str = Settings.init,
    restarts: int = Settings.restarts,
    max_iter: int = Settings.max_iter,
    seed: int = Settings.seed,
    n_fft: int | None = None,
    hop_length: int | None = None,
    device: Any = None,
    axis: int | None = None,
    threads: int | None = None,
    progress: Callable[[float], object] | None = None,
) -> Separation:
    """Pull a mixture apart into `k` sources, loudest first.

    Parameters
    ----------
    audio : (samples,), (channels, samples) or (samples, channels). Integers are PCM.
    sr : The sample rate.
    k : A number, or "auto" to count from one to eight. By default what the named sounds need, and at least two.
    stems : Any of "drums", "bass" and "voice". Their sources follow the dictionaries', and "rest" follows them.
    dictionaries : Known sounds by name, from `learn`. Their sources come first, in this order.
    marks : When sounds are heard, as in {"robin": [(3, 5), (11, 12, 2000, 8000)]}: (start, end) in seconds, perhaps
        with the lowest and highest Hz. Or the path of a marks file. Their sources follow any stems, and "rest" is last.
    everywhere : Take the marks as examples, and find the sounds wherever else they are heard.
    rank : One fit of this many components, instead of several pooled. With rank = k, each is a source.
    loss : "is", "kl" or "frobenius". Dictionaries hold magnitudes, so with them "is" gives way to "kl".
    smoothness, sparsity, init, restarts, max_iter, seed, device, threads : As in `factorize`.
    graph_weight : How strongly similar frames are drawn together while templates are learned.
    n_fft, hop_length : By default about 93 ms, and a quarter of that.
    axis : Which one is time; by default the longer.
    progress : Called with the fraction of the sources that has been made.
    """
    began = time.perf_counter()
    settings = Settings(
        k=k,
        stems=() if stems is None else stems,
        rank=rank,
        loss=loss,
        smoothness=smoothness,
        sparsity=sparsity,
        graph_weight=graph_weight,
        init=init,
        restarts=restarts,
        max_iter=max_iter,
        seed=seed,
        n_fft=n_fft,
        hop_length=hop_length,
        device=device,
    )
    request = Request(settings, {} if dictionaries is None else dictionaries, given_marks(marks), everywhere)
    # The result keeps a copy, so it can be regrouped whatever becomes of the caller's array.
    recording, layout = Recording.from_array(audio, sr, axis, copy=True)
    origin = Origin(recording, layout, request.describe(recording.sr))
    with using_threads(threads):
        model = learn_model(recording, request)
        return Separation(model, origin, began, loudest_first=request.is_blind, progress=progress)


def learn(
    audio: Any,
    sr: int,
    *,
    marks: Any = None,
    label: str | None = None,
    rank: int = RANK,
    seed: int = 0,
    axis: int | None = None,
    threads: int | None = None,
) -> Dictionary:
    """A dictionary of a sound, from examples of it alone, or from where it is marked.

    Parameters
    ----------
    audio : (samples,), (channels, samples) or (samples, channels), or a list of such arrays.
    sr : The sample rate.
    marks : Where the sound is heard in one clip, as in `separate`. What lies under it is left out.
    label : Which sound to learn, if the marks have several.
    rank : The most templates to keep.
    seed : Of the draw.
    axis : Which axis is time; by default the longer.
    threads : Defaults to the CPUs available. It never changes the result.
    """
    first = audio[0] if isinstance(audio, list | tuple) and audio else None
    is_list_of_clips = isinstance(first, np.ndarray) or is_tensor(first)
    clips = audio if is_list_of_clips else [audio]
    recordings: Iterable[Recording] = (Recording.from_array(clip, sr, axis)[0] for clip in clips)
    with using_threads(threads):
        if marks is not None:
            recordings = _marked_sounds(list(recordings), given_marks(marks), label, seed)
        return learn_from(recordings, rank, seed)


def _marked_sounds(recordings: list[Recording], marks: Marks, label: str | None, seed: int) -> Iterator[Recording]:
    if len(recordings) > 1:
        raise InputError(f"there are {len(recordings)} clips, but marks are for one: join the clips, or give one")
    yield marked_sound(recordings[0], marks, chosen_label(list(marks), label, "choose one with label="), seed)
