"""Pictures. Each function returns a figure, draws on given axes if there are any, and leaves pyplot alone."""

from .canvas import png, write_png
from .curves import plot_convergence, plot_rank_selection, plot_sweep
from .spectra import ceiling, hz_range, joint_hz_range, on_log_rows, plot_before_after, plot_sources, thumbnail

__all__ = [
    "ceiling",
    "hz_range",
    "joint_hz_range",
    "on_log_rows",
    "plot_before_after",
    "plot_convergence",
    "plot_rank_selection",
    "plot_sources",
    "plot_sweep",
    "png",
    "thumbnail",
    "write_png",
]
