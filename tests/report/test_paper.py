"""methods.md and the figures of a result folder."""

import re
import shutil
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from markdown_it import MarkdownIt

from featsieve import InputError, Univariate, evaluate, select_file
from featsieve.core.traits import Traits
from featsieve.methods.registry import METHODS
from featsieve.report import markdown
from featsieve.report.references import cited_in
from tests.samples import clinic, planted_frame

ODD = [
    "<script>x</script>",
    "a|b *c* `d`",
    "[e](http://f.g)",
    "_h_ &amp;",
    "../I\n# j",
    "../i\n# j",
]


def run(X, y, keep=2, **options):
    return evaluate(Univariate(n_features_to_select=keep), X, y, model="logistic", **options)


def texts_of(file):
    return [text.text for text in ElementTree.parse(file).iterfind(".//{*}text")]


def rendered(text):
    return ElementTree.fromstring(f"<p>{MarkdownIt().enable('table').render(text)}</p>")


@pytest.fixture(scope="module")
def tested(tmp_path_factory):
    result = run(*clinic(), test=clinic(seed=1))
    return result, result.save(tmp_path_factory.mktemp("paper"))


def test_the_text_has_the_runs_own_numbers_and_its_references(tested):
    result, folder = tested
    text, score, test = (
        (folder / "methods.md").read_text(),
        result.estimate["selected"],
        result.test,
    )
    for fact in (
        "300 rows and 6 columns",
        "'ill' (n = 120)",
        "5 outer folds, stratified by class, repeated 2 times",
        "fixed beforehand",
        f"{score['mean']:.3f} (95% CI {score['low']:.3f} to {score['high']:.3f})",
        f"Brier score {result.calibration['brier']:#.3g}",
        f"sensitivity was {test['sensitivity']['mean']:.1%}",
        "| if 'smoker' is 'True' |",
        "- Vickers AJ, Elkin EB (2006)",
    ):
        assert fact in text
    assert "Breiman" not in text


def test_nothing_is_claimed_that_was_not_done(tmp_path):
    X, _ = planted_frame()
    result = evaluate(Univariate(), X.iloc[:, 3:], X["c2"], n_folds=0)
    text = (result.save(tmp_path) / "methods.md").read_text()
    assert "kept 0 of 5 columns." in text
    assert not re.search("nested|Brier|calibrat|CI|stability", text)


def test_every_chart_has_a_file_with_its_title(tested):
    result, folder = tested
    names = {name.replace(":", "-") for name in result.available_plots()}
    assert {"ranking", "calibration", "decision_curve", "test_roc", "test_calibration"} <= names
    assert {file.stem for file in (folder / "figures").iterdir()} == names
    assert {"Calibration, test set", "Observed share"} <= {
        *texts_of(folder / "figures/test_calibration.svg")
    }
    assert f"slope {result.calibration['slope']:#.3g}" in texts_of(
        folder / "figures/calibration.svg"
    )


def test_users_text_stays_text(tmp_path):
    X, y = planted_frame(n_columns=6)
    folder = run(X.set_axis(ODD, axis=1), np.array(ODD)[y], keep=6).save(tmp_path / "r")
    page = rendered((folder / "methods.md").read_text())
    assert not {"script", "a", "em"} & {element.tag for element in page.iter()}
    assert {name.replace("\n", " ") for name in ODD} <= {cell.text for cell in page.iter("td")}
    files = list((folder / "figures").glob("distribution*"))
    assert len({file.name.lower() for file in files}) == 6
    assert ODD[0] in {texts_of(file)[0] for file in files}
    assert list(tmp_path.iterdir()) == [folder]


def test_any_text_survives_markdown():
    rng, signs = np.random.default_rng(0), list("ab_ *`\\[]()<>&|!#~:/.@;-1")
    for _ in range(300):
        text = f"x {''.join(rng.choice(signs, 12))} x"
        assert next(rendered(markdown.table(["h"], [[text]])).iter("td")).text == text


def test_overwriting_takes_earlier_figures_and_leaves_the_users(tested, tmp_path):
    figures = shutil.copytree(tested[1], tmp_path / "r") / "figures"
    shutil.copy(figures / "roc.svg", figures / "roc-edited.svg")
    (figures / "own.svg").write_text("<svg/>")
    run(*planted_frame(), keep=1, n_folds=0).save(tmp_path / "r", overwrite=True)
    left = {re.sub(r"-c\d", "", file.stem) for file in figures.iterdir()}
    assert left == {"roc-edited", "own", "ranking", "distribution"}


def test_a_users_figure_of_the_same_name_is_not_replaced(tested, tmp_path):
    (own := tmp_path / "r/figures/roc.svg").parent.mkdir(parents=True)
    own.write_text("mine")
    with pytest.raises(InputError, match=r"already holds.*roc\.svg"):
        tested[0].save(tmp_path / "r")
    assert own.read_text() == "mine"


def test_a_transposed_files_descriptions_reach_the_charts(tmp_path):
    X, y = planted_frame(shift=3)
    genes = X.T.add_prefix("s").rename_axis("probe").reset_index()
    genes.insert(1, "about", ["Zyxin", "Leptin", "Actin", "Actin", *"wxyz"])
    genes.to_csv(tmp_path / "genes.csv", index=False)
    labels = pd.DataFrame({"sample": genes.columns[2:], "y": y})
    labels.to_csv(tmp_path / "labels.csv", index=False)
    options = {"labels": tmp_path / "labels.csv", "method": "univariate", "no_evaluate": True}
    result = select_file(tmp_path / "genes.csv", target="y", transpose=True, **options)
    folder = result.save(tmp_path / "r")
    for figure in ("ranking", "distribution-c0"):
        assert "Zyxin (c0)" in texts_of(folder / f"figures/{figure}.svg")
    assert "| Zyxin (c0) |" in (folder / "methods.md").read_text()


@pytest.mark.parametrize("method", METHODS.values(), ids=list(METHODS))
def test_each_method_defines_its_score_and_has_its_references(method):
    assert method.score != Traits().score
    assert method.procedure.endswith(".")
    assert len(cited_in(method.procedure)) == len(re.findall(r"\d{4}\)", method.procedure))
