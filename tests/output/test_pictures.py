"""The pictures, and what a notebook shows."""

import matplotlib
import pytest
from matplotlib.figure import Figure

import audiosep
from audiosep import plots

from support import duet, planted, python


def test_plots_use_given_axes_and_leave_global_state_alone():
    settings, result, V = dict(matplotlib.rcParams), audiosep.separate(duet().sum(axis=0), 8000), planted()[0]
    drawings = {
        (3, 3): result.plot,
        (1, 3): result.plot_convergence,
        (1, 2): lambda axes: plots.plot_rank_selection(audiosep.select_rank(V, [1, 2]), axes=axes),
        (1, 1): lambda axes: plots.plot_sweep(audiosep.sweep_penalty(V, 2, "sparsity", [0, 1]), axes=axes),
    }
    for shape, draw in drawings.items():
        figure = Figure()
        assert draw(figure.subplots(*shape)) is figure
        assert figure.axes[-1].lines
        assert draw(None)._repr_png_().startswith(b"\x89PNG")
    assert dict(matplotlib.rcParams) == settings
    assert (
        python(
            "import sys, audiosep; audiosep.separate([1.0] * 9, 8000).plot(); print('matplotlib.pyplot' in sys.modules)"
        )
        == "False"
    )


def test_convergence_tells_fit_from_penalty():
    fit = audiosep.factorize(planted()[0], 2, smoothness=0.1)
    total, loss, penalty = (ax.lines[0].get_ydata() * fit.cost[-1] for ax in plots.plot_convergence(fit).axes)
    assert total == pytest.approx(fit.cost)
    assert penalty == pytest.approx(fit.penalty)
    assert loss + penalty == pytest.approx(total)


def test_a_notebook_gets_players_and_names_stay_text():
    page = audiosep.separate(duet().sum(axis=0), 8000).regroup({"<b>": 1})._repr_html_()
    assert (page.count("<audio"), page.count("<img"), page.count("&lt;b&gt;"), page.count("<b>")) == (2, 1, 1, 0)
