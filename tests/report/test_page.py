import matplotlib
import numpy as np
import pytest

from featsieve import LocalLDA, Univariate, evaluate
from featsieve.methods.registry import METHODS
from featsieve.report.page import selection_page
from tests.report.pages import ODD_CLASSES, ODD_NAMES, QUICK, Page, odd_table, quickly, widened
from tests.samples import planted, planted_frame

OWN_VIEWS = {
    "fused-relieff": ["Redundancy groups", "Training of the autoencoders"],
    "local-lda": ["年龄"],
    "mic-gini": ["MIC against chance", "Gini ranking", "Classes before and after balancing"],
    "xgboost": ["Elimination path", "Why columns left"],
}


def test_the_page_opens_with_the_answer_and_has_every_part(two_classes, tmp_path):
    page, estimate = Page.of(two_classes, tmp_path), two_classes.estimate
    assert page.texts["h1"] == ["Kept 2 of 6 columns"]
    scores = [f"{estimate[key]['mean']:.3f}" for key in ("selected", "all_features")]
    assert page.texts["b"][1:4] == [*scores, f"{two_classes.stability:.2f}"]
    assert page.texts["h3"] == [
        *("Score on unseen rows", "Score against number of columns", "ROC curve"),
        *(
            "Precision and recall",
            "Confusion matrix",
            "Calibration",
            "Decision curve",
            *two_classes.selected,
        ),
    ]
    assert {"pulse", "ranked below the kept columns"} <= set(page.texts["td"])
    assert "The positive class is 'ill'" in page.text
    assert "Seed 0. featsieve 0." in page.text
    assert page.texts["pre"] == ["Univariate(n_features_to_select=2)"]


def test_it_refers_to_nothing_outside_itself(two_classes, tmp_path):
    tags = Page.of(two_classes, tmp_path).tags
    ids = [attributes["id"] for _, attributes in tags if "id" in attributes]
    links = {a[key] for _, a in tags for key in ("href", "xlink:href", "src") if key in a}
    assert len(ids) == len(set(ids))
    assert links - {f"#{name}" for name in ids} == {"data:,"}


def test_it_is_the_same_whatever_matplotlib_is_set_to(numeric, tmp_path):
    numeric.to_html(tmp_path / "plain.html")
    with matplotlib.rc_context({"text.usetex": True, "font.size": 30}):
        numeric.to_html(tmp_path / "styled.html")
        assert matplotlib.rcParams["font.size"] == 30
    html = (tmp_path / "plain.html").read_text(encoding="utf-8")
    assert html == (tmp_path / "styled.html").read_text(encoding="utf-8")
    assert {"Predicted against actual", "Errors"} <= set(Page(html).texts["h3"])


def test_a_leak_comes_before_the_figures():
    X, y = planted_frame()
    html = quickly(X.assign(billed=y + X["c7"] / 100), y)._repr_html_()
    assert 0 < html.index("Possible leak: &#39;billed&#39;") < html.index("AUC, kept columns")


def test_noise_is_called_noise():
    result = quickly(*planted(n_informative=0))
    assert (
        "<strong>This selection does not predict clearly better than guessing."
        in result._repr_html_()
    )


@pytest.mark.parametrize("n_folds", [0, 2])
def test_keeping_nothing_still_gives_a_page(n_folds, tmp_path):
    result = evaluate(Univariate(), np.ones((40, 3)), np.arange(40) % 2, n_folds=n_folds)
    page = Page.of(result, tmp_path)
    assert page.texts["h1"] == ["Kept 0 of 3 columns"]
    assert "no column is usable" in page.text


def test_values_near_the_largest_float_are_drawn(tmp_path):
    X, y = planted()
    result = evaluate(LocalLDA(n_features_to_select=2), X * 3e307, y, n_folds=0)
    page = Page.of(result, tmp_path)
    assert page.texts["h3"][:2] == result.selected


@pytest.mark.parametrize("name", METHODS)
def test_names_are_shown_as_text_by_every_method(name, tmp_path):
    selector = METHODS[name].selector_class()(n_features_to_select=7)
    model = "balanced-svm" if name == "mic-gini" else "logistic"
    result = evaluate(selector, *odd_table(), **QUICK | {"n_folds": 2, "model": model})
    page = Page.of(result, tmp_path)
    assert set(ODD_NAMES) <= set(page.texts["td"])
    assert set(ODD_CLASSES) <= set(page.texts["text"])
    assert set(OWN_VIEWS.get(name, ())) <= set(page.texts["h3"])
    assert (page.count("script"), page.count("img")) == (1, 0)
    for card in map(Page, (result._repr_html_(), result.selector._repr_html_())):
        assert "年龄" in card.texts["td"]
        assert card.count("script") == card.count("img") == 0


@pytest.mark.parametrize(("n_columns", "letters"), [(50_000, 14), (5_000, 400)])
def test_the_page_stays_under_2_mb(odd, n_columns, letters):
    summary = odd.to_dict() | {"command": "featsieve"}
    html = selection_page(summary, widened(odd.selector.explain(), n_columns, letters))
    assert len(html.encode()) < 2_000_000
    assert f"of {n_columns + 8:,} columns." in html


def test_what_the_file_says_about_a_column_is_in_the_table(numeric):
    summary = numeric.to_dict() | {"command": "featsieve", "annotations": ["about"]}
    features = numeric.selector.explain()
    features.loc[0, "about"] = "<Zyxin>"
    assert "<Zyxin>" in Page(selection_page(summary, features)).texts["td"]


def test_a_comparison_lists_the_methods_and_their_agreement(comparison, tmp_path):
    page = Page.of(comparison, tmp_path)
    assert page.texts["h1"] == ["Recommended: <i>best 4, with 4 of 8 columns"]
    assert {"<i>best 1", "<i>best 4"} <= set(page.texts["th"]) & set(page.texts["text"])
    assert page.texts["td"].count("✓") == 1 + 4
    assert "has an optimistic score" in page.text
    assert "<i>best 4" in Page(comparison._repr_html_()).texts["th"]
