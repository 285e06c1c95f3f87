"""Non-negative factorisation: arrays in, factors out. It knows nothing of audio."""

from .convolutive import ConvolutiveFit, factorize_convolutive
from .fevotte import nmf_is, nmf_is_smooth
from .fit import Fit
from .graph import knn_graph
from .loop import History
from .matrix import factorize
from .selection import RankSelection, Sweep, match_templates, select_rank, sweep_penalty
from .tensor import TensorFit, factorize_tensor

__all__ = [
    "ConvolutiveFit",
    "Fit",
    "History",
    "RankSelection",
    "Sweep",
    "TensorFit",
    "factorize",
    "factorize_convolutive",
    "factorize_tensor",
    "knn_graph",
    "match_templates",
    "nmf_is",
    "nmf_is_smooth",
    "select_rank",
    "sweep_penalty",
]
