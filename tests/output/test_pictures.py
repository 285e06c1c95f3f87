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


def test_convergence_shows_which_fits_have_settled():
    V = planted(noise=0.1)[0]
    done = audiosep.factorize(V, 2, smoothness=0.1)
    cut = audiosep.factorize(V, 3, init="random", max_iter=8)
    unmoved = audiosep.factorize(V * 0, 1, max_iter=0)
    figure = plots.plot_convergence([("done", done), ("cut", cut), ("unmoved", unmoved)])
    falls, _, penalties = figure.axes
    assert falls.get_title() == "1 converged, 2 stopped at the limit"
    assert [line.get_marker() for line in falls.lines] == ["o", "x", "x"]
    assert falls.lines[0].get_ydata()[-1] <= -4 < falls.lines[1].get_ydata()[-1]
    assert 10 ** falls.lines[1].get_ydata()[-1] == pytest.approx((cut.cost[3] / cut.cost[8] - 1) / 5)
    assert penalties.lines[0].get_ydata() * done.cost == pytest.approx(done.penalty)
    assert figure._repr_png_()


def test_a_notebook_gets_players_and_names_stay_text():
    page = audiosep.separate(duet().sum(axis=0), 8000).regroup({"<b>": 1})._repr_html_()
    assert (page.count("<audio"), page.count("<img"), page.count("&lt;b&gt;"), page.count("<b>")) == (2, 1, 1, 0)
