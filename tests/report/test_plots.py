import io
import subprocess
import sys

import pytest
from matplotlib import pyplot
from matplotlib.figure import Figure

from featsieve import MICGini, Univariate, XGBoostElimination, load
from featsieve.errors import InputError
from featsieve.report.drawing import short
from tests.report.pages import ODD_NAMES, Page, odd_table
from tests.samples import planted


@pytest.mark.filterwarnings("ignore:Glyph")  # on a machine without a Chinese font
@pytest.mark.parametrize("fixture", ["odd", "numeric", "comparison"])
def test_every_plot_draws_into_the_given_axes(fixture, request):
    result, n_figures = request.getfixturevalue(fixture), len(pyplot.get_fignums())
    for name in result.available_plots():
        ax = Figure(dpi=30).subplots()
        assert result.plot(name, ax=ax) is ax
        assert ax.has_data()
        ax.figure.savefig(io.BytesIO(), format="raw")  # fails if a name is read as mathematics
    assert len(pyplot.get_fignums()) == n_figures


def test_the_default_plot_is_the_ranking_in_a_new_figure(two_classes):
    ax, table = two_classes.plot(), two_classes.selector.explain()
    assert [label.get_text() for label in ax.get_yticklabels()] == table["column"].tolist()
    assert [bar.get_width() for bar in ax.patches] == table["score"].tolist()
    pyplot.close(ax.figure)


def test_an_unknown_plot_is_refused_with_the_choices(numeric):
    with pytest.raises(InputError, match=r"no plot 'roc'.*'predictions'"):
        numeric.plot("roc")


def test_a_loaded_selector_has_its_methods_plots(tmp_path):
    MICGini(n_features_to_select=3).fit(*odd_table()).save(tmp_path / "selection.json")
    assert load(tmp_path / "selection.json").available_plots() == ["ranking", "mic", "gini"]


def test_a_selector_shows_its_ranking_once_it_is_fitted():
    selector = Univariate(n_features_to_select=7)
    assert "sk-estimator" in selector._repr_mimebundle_()["text/html"]
    card = Page(selector.fit(*odd_table())._repr_mimebundle_()["text/html"])
    assert "Kept 7 of 8 columns, by univariate" in card.text
    assert set(ODD_NAMES) <= set(card.texts["td"])


def test_long_names_keep_both_ends():
    assert short("tqwt_entropy_shannon_dec_12", 15) == "tqwt_en…_dec_12"
    assert short("年龄" * 20 + "甲", 10) == "年龄…龄甲"
    assert short("two\nlines") == "two lines"


def test_matplotlib_is_not_imported_until_something_is_drawn():
    code = "import sys, featsieve.report.page; assert 'matplotlib' not in sys.modules"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_a_subclass_inherits_the_charts_of_its_method():
    class Own(XGBoostElimination):
        pass

    selector = Own(n_features_to_select=2).fit(*planted(n_columns=6))
    assert {"path", "rounds"} <= set(selector.available_plots())
