"""Pictures of fits: convergence, choosing a rank, sweeping a penalty."""

from collections.abc import Sequence
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ..nmf import History, RankSelection, Sweep
from .canvas import grid

COLOURS = 10  # in matplotlib's cycle; then the line style changes
LINE_STYLES = ("-", "--", ":")
SETTLED = 2  # iterations. A random start is often far higher than all that follows, and would flatten it.


def plot_convergence(fits: History | Sequence[tuple[str, History]], *, title: str = "", axes: Any = None) -> Figure:
    """The objective beside its two terms.

    Each curve is relative to its own final objective, since different losses have different units.

    Parameters
    ----------
    fits : One fit, or pairs of a label and a fit.
    title : The figure's heading.
    axes : Three matplotlib axes to draw on, in place of a new figure.
    """
    curves = [("fit", fits)] if isinstance(fits, History) else fits
    height = max(4.2, 1.4 + 0.17 * len(curves))  # room for the legend
    figure, (panels,) = grid(axes, (1, 3), (12, height), title, right=0.82, wspace=0.25)
    objective_panel, loss_panel, penalty_panel = panels

    lowest_losses = []
    highest = 1.01
    for index, (label, fit) in enumerate(curves):
        unit = fit.cost[-1] or 1
        loss = (fit.cost - fit.penalty) / unit
        style = {"label": label, "color": f"C{index}", "linestyle": LINE_STYLES[index // COLOURS % len(LINE_STYLES)]}
        objective_panel.plot(fit.cost / unit, **style)
        loss_panel.plot(loss, **style)
        penalty_panel.plot(fit.penalty / unit, **style)
        lowest_losses.append(loss.min())
        highest = max(highest, fit.cost[min(SETTLED, fit.n_iter)] / unit)

    for ax, name in zip(panels, ("Objective = fit + penalty", "Fit", "Penalty"), strict=True):
        ax.set_title(name, y=1, fontsize="medium")
        ax.set_xlabel("Iteration")
        ax.xaxis.set_major_locator(MaxNLocator(5, integer=True))
        ax.grid(alpha=0.3)
    lowest = min(lowest_losses)
    for ax in (objective_panel, loss_panel):
        ax.set_ylim(min(lowest, 1) - 0.04 * (highest - lowest), highest * 1.04)
    objective_panel.set_ylabel("Relative to the final objective")
    penalty_panel.set_ylim(bottom=0, top=min(penalty_panel.get_ylim()[1], highest))
    penalty_panel.legend(loc="upper left", bbox_to_anchor=(1.02, 1), fontsize=8, frameon=False, labelspacing=0.3)
    return figure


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
    """Error against sparsity, with each weight marked.

    Parameters
    ----------
    sweep : What `sweep_penalty` returned.
    title : The figure's heading.
    axes : One matplotlib axes to draw on, in place of a new figure.
    """
    figure, panels = grid(axes, (1, 1), (6, 4), title)
    ax = panels[0, 0]
    ax.plot(sweep.sparsity, sweep.relative_error, "o-")
    for weight, sparsity, error in zip(sweep.weights, sweep.sparsity, sweep.relative_error, strict=True):
        ax.annotate(f"{weight:g}", (sparsity, error), xytext=(-4, 6), textcoords="offset points", ha="right")
    ax.set(xlabel="Sparsity of the activations", ylabel="Relative error", title=f"By {sweep.penalty}")
    ax.grid(alpha=0.3)
    return figure
