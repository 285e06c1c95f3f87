"""Pictures of fits: convergence, choosing a rank, sweeping a penalty."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ..nmf import History, RankSelection, Sweep
from ..nmf.loop import TOL
from .canvas import grid

COLOURS = 10  # in matplotlib's cycle; then the line style changes
LINE_STYLES = ("-", "--", ":")
SETTLED = 2  # iterations, after which a random start is forgotten
LEAST_FALL = 1e-5  # smaller falls are drawn at the foot of the scale


def plot_convergence(fits: History | Sequence[tuple[str, History]], *, title: str = "", axes: Any = None) -> Figure:
    """How fast each objective is still falling, beside its two terms.

    A curve that ends in a dot has converged, and one that ends in a cross ran out of iterations.
    Each is relative to its own objective, since different losses have different units.

    Parameters
    ----------
    fits : One fit, or pairs of a label and a fit.
    title : The figure's heading.
    axes : Three matplotlib axes to draw on, in place of a new figure.
    """
    curves = [("fit", fits)] if isinstance(fits, History) else fits
    height = max(4.2, 1.4 + 0.17 * len(curves))  # room for the legend
    figure, (panels,) = grid(axes, (1, 3), (12, height), title, left=0.08, right=0.77, wspace=0.3)
    fall_panel, loss_panel, penalty_panel = panels

    for index, (label, fit) in enumerate(curves):
        converged = fit.stopped == "converged"
        style = {
            "label": f"{label}: {'converged' if converged else 'stopped'}",
            "color": f"C{index}",
            "linestyle": LINE_STYLES[index // COLOURS % len(LINE_STYLES)],
            "marker": "o" if converged else "x",
            "markevery": slice(-1, None),
        }
        falls = fit.falls.clip(LEAST_FALL, 1)
        fall_panel.plot(np.arange(1, fit.n_iter + 1), np.log10(falls), **style)
        loss_panel.plot(_progress(fit.cost - fit.penalty), **style)
        penalty_panel.plot(fit.penalty / np.where(fit.cost > 0, fit.cost, 1), **style)

    _mark_falls(fall_panel)
    settled = sum(fit.stopped == "converged" for _, fit in curves)
    fall_panel.set_title(f"{settled} converged, {len(curves) - settled} stopped at the limit", y=1, fontsize="medium")
    loss_panel.set_title("Divergence", y=1, fontsize="medium")
    loss_panel.set(ylabel="Share of its range that is left", ylim=(-0.04, 1.04))
    penalty_panel.set_title("Penalty", y=1, fontsize="medium")
    penalty_panel.set_ylabel("Share of the objective")
    penalty_panel.set_ylim(bottom=0)
    for ax in panels:
        ax.set_xlabel("Iteration")
        ax.xaxis.set_major_locator(MaxNLocator(5, integer=True))
        ax.grid(alpha=0.3)
    penalty_panel.legend(loc="upper left", bbox_to_anchor=(1.02, 1), fontsize=8, frameon=False, labelspacing=0.3)
    return figure


def _mark_falls(ax: Any) -> None:
    """The axis holds logarithms. Matplotlib's own logarithmic scale takes far longer to draw."""
    powers = range(round(np.log10(LEAST_FALL)), 1)
    ax.set_yticks(powers, [f"{100 * 10.0**power:g}%" for power in powers])
    ax.set(ylabel="Fall of the objective, per iteration", ylim=(powers[0] - 0.2, 0.2))
    ax.axhspan(powers[0] - 0.2, np.log10(TOL), color="C2", alpha=0.12, linewidth=0)
    ax.text(0.03, 0.03, "converged", color="C2", transform=ax.transAxes)


def _progress(loss: np.ndarray) -> np.ndarray:
    """On a scale of its own, from 0 to 1, which leaves out a random start: that would flatten all that follows."""
    settled = loss[min(SETTLED, len(loss) - 1) :]
    return (loss - settled.min()) / (np.ptp(settled) or 1)


def plot_rank_selection(selection: RankSelection, *, title: str = "", axes: Any = None) -> Figure:
    """The objective and the stability at each rank.

    Parameters
    ----------
    selection : What `select_rank` returned.
    title : The figure's heading.
    axes : Two matplotlib axes to draw on, in place of a new figure.
    """
    figure, (panels,) = grid(axes, (1, 2), (10, 4), title, wspace=0.25)
    cost_panel, stability_panel = panels

    cost_panel.plot(selection.ranks, selection.cost / (selection.cost.max() or 1), "o-")
    cost_panel.axvline(selection.elbow, color="C1", linestyle="--")
    cost_panel.set(ylabel="Objective, relative", title=f"Elbow at {selection.elbow}")

    stability_panel.plot(selection.ranks, selection.stability, "o-")
    stability_panel.axvline(selection.stable, color="C1", linestyle="--")
    stability_panel.set(ylabel="Agreement of restarts", title=f"Stable up to {selection.stable}")

    for ax in panels:
        ax.set(xlabel="Rank", ylim=(0, 1.05))
        ax.xaxis.set_major_locator(MaxNLocator(integer=True))
        ax.grid(alpha=0.3)
    return figure


def plot_sweep(sweep: Sweep, *, title: str = "", axes: Any = None) -> Figure:
    """What a penalty costs and gains, with each weight marked.

    It is the error against the activations' sparsity for "sparsity", and otherwise the divergence against the penalty.

    Parameters
    ----------
    sweep : What `sweep_penalty` returned.
    title : The figure's heading.
    axes : One matplotlib axes to draw on, in place of a new figure.
    """
    figure, panels = grid(axes, (1, 1), (6, 4), title)
    ax = panels[0, 0]
    if sweep.penalty == "sparsity":
        points = np.column_stack([sweep.sparsity, sweep.relative_error])
        ax.set(xlabel="Sparsity of the activations", ylabel="Relative error")
    else:
        points = np.column_stack([sweep.unweighted_penalty, sweep.divergence])
        ax.set(xlabel="Penalty at a weight of one", ylabel="Divergence")
        if (sweep.unweighted_penalty > 0).all():
            ax.set_xscale("log")  # unpenalised, it can be many orders of magnitude larger
    ax.plot(*points.T, "o-")
    ax.margins(0.1)  # room for the labels
    for weight, point in zip(sweep.weights, points, strict=True):
        ax.annotate(f"{weight:g}", point, xytext=(-4, 6), textcoords="offset points", ha="right")
    ax.set_title(f"By {sweep.penalty}")
    ax.grid(alpha=0.3)
    return figure
