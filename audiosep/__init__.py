"""Separate and denoise recordings with non-negative matrix factorisation."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .denoising import Denoiser, denoise, split_noise
from .dictionaries.dictionary import Dictionary
from .errors import InputError, InputWarning
from .io import load, save
from .jobs.in_memory import learn, separate
from .jobs.result import Separation
from .nmf import (
    Fit,
    factorize,
    factorize_convolutive,
    factorize_tensor,
    knn_graph,
    match_templates,
    nmf_is,
    nmf_is_smooth,
    select_rank,
    sweep_penalty,
)
from .signal.masks import wiener_masks
from .signal.scoring import score, si_sdr
from .signal.stft import istft, stft
from .version import __version__

if TYPE_CHECKING:
    from .nmf.estimator import NMF as NMF

__all__ = [
    "Denoiser",
    "Dictionary",
    "Fit",
    "InputError",
    "InputWarning",
    "Separation",
    "__version__",
    "denoise",
    "factorize",
    "factorize_convolutive",
    "factorize_tensor",
    "istft",
    "knn_graph",
    "learn",
    "load",
    "match_templates",
    "nmf_is",
    "nmf_is_smooth",
    "save",
    "score",
    "select_rank",
    "separate",
    "si_sdr",
    "split_noise",
    "stft",
    "sweep_penalty",
    "wiener_masks",
]


def __getattr__(name: str) -> Any:
    """What needs scikit-learn or matplotlib is imported when it is first used."""
    if name == "plots":
        return import_module(".plots", __name__)
    if name != "NMF":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    try:
        return import_module(".nmf.estimator", __name__).NMF
    except ModuleNotFoundError as error:
        raise ImportError("audiosep.NMF needs scikit-learn: run `pip install scikit-learn`") from error
