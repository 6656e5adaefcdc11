"""With covariates, the result says what the selection adds to them."""

import json

import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import KFold, cross_val_score

from featsieve import Univariate, compare, evaluate
from featsieve.cli.main import main
from tests.samples import confounded


def test_the_baseline_is_the_model_of_the_covariates_alone():
    X, y = confounded("line", "number")
    result = evaluate(Univariate(adjust="z"), X, y, model=LinearRegression(), cv=KFold(4))
    estimate = result.estimate
    alone = cross_val_score(LinearRegression(), X[["z"]], y, cv=KFold(4)).mean()
    assert estimate["baseline"]["mean"] == pytest.approx(alone)
    gain = estimate["gain_over_baseline"]
    assert gain["mean"] == pytest.approx(estimate["selected"]["mean"] - alone)
    assert 0 < gain["low"] < gain["mean"] < gain["high"]


def test_bystanders_add_nothing_and_have_no_evidence():
    X, y = confounded("curve", "classes", effect=0)
    result = evaluate(Univariate(adjust="z"), X, y, repeats=1)
    assert result.selected == ["z"]
    assert result.estimate["gain_over_baseline"]["low"] <= 0
    assert repr(result).startswith("No column was found to add to z")
    fixed = evaluate(Univariate(adjust="z", n_features_to_select=2), X, y, n_folds=0)
    assert fixed.explain()["q_value"].min() > 0.05


def test_a_comparison_has_each_gain():
    X, y = confounded("batch", "number")
    selectors = {"adjusted": Univariate(adjust="z"), "plain": Univariate()}
    comparison = compare(selectors, X, y, model="logistic", repeats=1)
    assert comparison.evaluations["adjusted"].estimate["gain_over_baseline"]["low"] > 0
    assert "baseline" not in comparison.evaluations["plain"].estimate
    assert "adjusted adds +0." in repr(comparison)


def test_the_command_leads_with_the_added_value(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    X, y = confounded("batch", "classes", effect=1.2)
    X.loc[:150, "noise0"], X.loc[:9, "real0"] = None, None
    X.assign(y=y).to_csv("study.csv", index=False)
    options = "--method univariate --adjust z --max-missing 30% --metric neg_log_loss --out out"
    run = CliRunner().invoke(main, f"select study.csv --target y {options}")
    assert run.exit_code == 0, run.stderr
    assert run.stdout.lstrip().startswith("The kept columns add to z: negative log loss goes")
    assert "290 of 300 rows have a value in every kept column" in run.output
    summary = json.loads((tmp_path / "out/summary.json").read_text())
    assert summary["covariates"] == ["z"]
    assert summary["estimate"]["gain_over_baseline"]["low"] > 0
    assert "The kept columns add to z" in (tmp_path / "out/report.html").read_text()
    assert "adjusted for 'z'" in (tmp_path / "out/methods.md").read_text()
    reasons = pd.read_csv("out/features.csv", index_col="column")["reason_code"]
    assert (reasons["z"], reasons["noise0"]) == ("covariate", "too_many_missing")
