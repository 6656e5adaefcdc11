import numpy as np
import pandas as pd
import polars as pl
import pytest

from featsieve import (
    GuessWarning,
    InputError,
    Univariate,
    evaluate,
    inspect_file,
    load,
    predict_file,
    select_file,
)
from tests.survival.cohorts import cohort

X, Y = cohort(120, 4)
QUICK = {"target": "died", "duration": "months", "method": "univariate", "model": "cox"}


def flagged(no, yes):
    return Y.assign(died=np.where(Y["died"], yes, no))


@pytest.mark.parametrize(
    "y",
    [
        Y.to_records(index=False),
        Y.iloc[:, ::-1],
        pl.DataFrame(Y.to_dict("list")),
        Y.assign(months=pd.to_timedelta(Y["months"], "D")),
        *(flagged(*pair) for pair in [(0, 1), (1, 2), ("Alive", "Dead"), ("censored", "relapse")]),
        flagged("0:LIVING", "1:DECEASED"),
    ],
)
def test_every_spelling_of_the_target_gives_the_same_result(y):
    assert Univariate().fit(X, y).scores_ == pytest.approx(Univariate().fit(X, Y).scores_)


@pytest.mark.parametrize(
    ("y", "options", "message"),
    [
        (Y.assign(months=Y["months"] - 3), {}, "must be a finite number from zero"),
        (Y.assign(months=Y["months"].mask(Y.index == 4)), {}, "missing in row 5"),
        (Y.assign(months=Y["months"].mask(Y.index == 4, np.inf)), {}, "is inf in row 5"),
        (Y.assign(months=pd.date_range("2020", periods=120)), {}, "holds dates"),
        (Y.assign(died=True, months=3), {}, "No row was followed for longer"),
        (Y.assign(died=Y.index < 3), {}, "3 events, and selection needs at least 5"),
        (Y.assign(died=False), {}, "0 events"),
        (Y.assign(died=Y.index % 3), {}, "not clear which rows had the event"),
        (flagged("A", "B"), {}, "positive="),
        (Y, {"horizon": 1e4}, "up to the longest follow-up"),
        (Y, {"task": "regression"}, "is a survival target"),
        (Y, {"metric": "roc_auc"}, "not a metric for survival"),
        (Y["died"], {"task": "survival"}, "needs an event flag and a follow-up time"),
        (Y["died"], {"horizon": 5}, "A horizon is for survival"),
        (Y["died"], {"model": "cox"}, "The Cox model is for survival"),
        (Y, {"test": (X[:20] + 1, Y[:20].assign(died=False))}, "has no event"),
    ],
)
def test_bad_input_is_refused_with_its_cause(y, options, message):
    with pytest.raises(InputError, match=message):
        evaluate(Univariate(), X, y, **options)


def test_other_causes_count_as_censored():
    y = Y.assign(died=np.where(Y["died"], 2, Y.index % 2))
    result = evaluate(Univariate(), X, y, positive=2, n_folds=0)
    assert result.summary()["target"]["events"] == Y["died"].sum()


def test_a_result_from_memory_is_saved_with_both_parts_of_the_target(tmp_path):
    result = evaluate(Univariate(n_features_to_select=1), X, Y.to_records(index=False), repeats=1)
    reduced = pd.read_csv(result.save(tmp_path / "out") / "reduced.csv")
    pd.testing.assert_frame_equal(reduced.iloc[:, 1:], Y)


def test_a_study_on_files(tmp_path):
    table = pd.concat(cohort(260, 4), axis=1).astype({"died": int})
    table.loc[3, "months"] = np.nan
    table[:200].to_csv(train := tmp_path / "train.csv", index=False)
    table[200:].to_csv(test := tmp_path / "test.csv", index=False)
    result = select_file(train, **QUICK, horizon=[12, 24.5], test=test, out=tmp_path / "out")
    assert "Left out 1 row without an event flag or a follow-up time." in result.notes
    assert result.test["low"] > 0.6
    assert list(pd.read_csv(result.folder / "reduced.csv"))[-2:] == ["died", "months"]
    page = (result.folder / "report.html").read_text("utf-8")
    assert all(part in page for part in ("Number at risk", "Calibration at 24.5", "Hazard ratios"))
    assert "Breslow" in (result.folder / "methods.md").read_text("utf-8")

    table[200:].drop(columns=["died", "months"]).to_csv(test, index=False)
    written = pd.read_csv(predict_file(result.folder, test, out=tmp_path / "a.csv").path)
    assert list(written) == ["risk", "survival_at_12", "survival_at_24.5"]
    assert written["risk"].tolist() == pytest.approx(result.selector.predict(table[200:]))
    later = pd.read_csv(predict_file(result.folder, test, out=tmp_path / "b.csv", horizon=30).path)
    saved = load(result.folder).predict_survival(table[200:], 30)
    assert later["survival_at_30"].tolist() == pytest.approx(saved[:, 0])
    assert inspect_file(train, target="died", duration="months")["classes"]["event"] > 100


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"target": "months", "duration": "died"}, "Name the event flag with"),
        ({"duration": "died"}, "beside the target"),
        ({"duration": "month"}, "Did you mean 'months'"),
        ({"force": "months"}, "is the follow-up time"),
    ],
)
def test_columns_that_are_named_wrongly(tmp_path, options, message):
    pd.concat([X, Y], axis=1).to_csv(path := tmp_path / "t.csv", index=False)
    with pytest.raises(InputError, match=message):
        select_file(path, **QUICK | options)


def test_a_parquet_table_that_is_screened(tmp_path):
    pd.concat(cohort(200, 400), axis=1).to_parquet(path := tmp_path / "t.parquet")
    result = select_file(path, **QUICK, max_memory="1MB", keep=2, out=tmp_path / "out")
    assert sorted(result.selected) == ["c0", "c1"]
    assert result.estimate["metric"] == "c_index"


@pytest.mark.parametrize(
    ("flag", "time"),
    [
        ("status", "rfstime"),
        ("DEATH_EVENT", "time"),
        ("OS", "OS.time"),
        ("OS_STATUS", "OS_MONTHS"),
        ("vital_status", "days_to_last_follow_up"),
        ("fustat", "futime"),
        ("fstat", "lenfol"),
        ("died", "Survival (years)"),
    ],
)
def test_a_follow_up_time_is_no_candidate_for_its_event_flag(flag, time):
    table, y = X.assign(**{time: Y["months"]}), Y["died"].rename(flag)
    with pytest.warns(GuessWarning, match="For a survival analysis"):
        selector = Univariate().fit(table, y)
    assert selector.explain().set_index("column")["reason_code"][time] == "follow_up"
    assert time in Univariate(numeric=time).fit(table, y).selected_


@pytest.mark.parametrize(
    ("flag", "column"),
    [("status", "protime"), ("status", "years"), ("died", "age_years"), ("class", "duration")],
)
def test_other_times_stay(flag, column):
    selector = Univariate().fit(X.assign(**{column: Y["months"]}), Y["died"].rename(flag))
    assert column in selector.selected_


def test_a_second_outcome_is_no_candidate():
    with pytest.warns(GuessWarning, match="'recur', 'rtime': part of the follow-up"):
        selector = Univariate().fit(X.assign(recur=Y["died"] * 1, rtime=Y["months"] / 2), Y)
    assert not {"recur", "rtime"} & set(selector.selected_)
