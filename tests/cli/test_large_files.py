"""`select` on a Parquet file that is over the memory limit."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn.feature_selection import f_classif

from featsieve import ReliefF, Univariate, load
from featsieve.cli.main import main
from featsieve.evaluation.column_screen import Screen
from featsieve.io.formats.parquet_columns import ParquetColumns
from featsieve.validation.folds import make_folds
from tests.samples import confounded, dataset, planted_frame

SMALL = "--max-memory=1MB"


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def select(frame, folder, *options, method="univariate"):
    frame.to_parquet(folder / "wide.parquet", row_group_size=150)
    arguments = ["--target=label", f"--method={method}", "--json", "--overwrite", *options]
    result = run("select", folder / "wide.parquet", "--out", folder / "out", *arguments)
    assert result.exit_code == 0, result.stderr
    return json.loads(result.stdout)


@pytest.fixture
def wide():
    frame, y = planted_frame(n_rows=400, n_columns=200, n_informative=3, shift=1.0)
    return frame.assign(label=y)


def test_the_signal_is_found_a_block_at_a_time_and_applies_as_usual(wide, tmp_path, monkeypatch):
    widths, read = [], ParquetColumns.read

    def recording(table, names, *arguments, **options):
        widths.append(len(names))
        return read(table, names, *arguments, **options)

    monkeypatch.setattr(ParquetColumns, "read", recording)
    summary = select(wide, tmp_path, SMALL, "--keep=3", method="relieff")
    assert sorted(summary["selected"]) == ["c0", "c1", "c2"]
    assert max(widths) <= 53
    assert max(widths[1:]) < 10
    assert summary["columns"] == 200
    assert any("screened" in note and "interactions" in note for note in summary["notes"])
    features = pd.read_csv(tmp_path / "out" / "features.csv")
    assert sorted(features["column"]) == sorted(wide.columns.drop("label"))
    assert (features["reason"] == "screened out").sum() in range(200 - 52, 200 - 52 // 4)
    run("apply", tmp_path / "out", tmp_path / "wide.parquet", "--out", tmp_path / "again.csv")
    assert (tmp_path / "again.csv").read_bytes() == (tmp_path / "out" / "reduced.csv").read_bytes()
    assert list(load(tmp_path / "out").transform(wide)) == ["c0", "c1", "c2"]


def test_a_column_wise_method_gives_the_estimate_of_the_whole_table(wide, tmp_path):
    whole, screened = (select(wide, tmp_path, "--keep=8", *limit) for limit in ([], [SMALL]))
    assert not any("screened" in note for note in whole["notes"])
    assert screened["selected"] == whole["selected"]
    assert screened["validation"]["fold_scores"] == whole["validation"]["fold_scores"]


def test_the_screen_starts_by_itself_past_the_machines_limit(wide, tmp_path, monkeypatch):
    monkeypatch.setattr("featsieve.workflows.large_files.available_memory", lambda: 1e6)
    summary = select(wide, tmp_path, "--no-evaluate")
    assert any("false-discovery rate of 0.05 passed" in note for note in summary["notes"])
    assert sorted(summary["selected"][:3]) == ["c0", "c1", "c2"]
    assert len(summary["selected"]) < 6


def test_a_table_that_fits_in_the_free_memory_is_not_screened(wide, tmp_path, monkeypatch):
    monkeypatch.setattr("featsieve.workflows.large_files.available_memory", lambda: 50 * wide.size)
    assert not any("screened" in note for note in select(wide, tmp_path, "--no-evaluate")["notes"])


@pytest.fixture
def interacting():
    frame, _ = planted_frame(n_rows=2000, n_columns=100, n_informative=0)
    return frame.assign(label=(frame["c7"] > 0) ^ (frame["c93"] > 0))


@pytest.mark.parametrize("keep", ["auto", 2])
def test_the_screen_passes_an_interaction_in_every_fold(interacting, keep, tmp_path, monkeypatch):
    monkeypatch.setattr("featsieve.workflows.large_files.available_memory", lambda: 4.04e6)
    summary = select(interacting, tmp_path, f"--keep={keep}", "--folds=3", method="auto")
    assert sorted(summary["selected"]) == ["c7", "c93"]
    assert min(summary["validation"]["fold_scores"]) > 0.95
    assert any("fit in 4MB" in note and "sampled rows" in note for note in summary["notes"])


def test_the_room_is_filled_without_a_look_at_held_out_labels():
    frame, _ = planted_frame(n_rows=600, n_columns=60, n_informative=0)
    y = (frame["c0"] + frame["c1"]).to_numpy()
    folds = make_folds(dataset(frame, y), 2)

    def shortlists(labels):
        data = dataset(frame, labels)
        screen = Screen(frame.__getitem__, np.arange(600), data, ReliefF(), folds)
        return screen.run(list(frame), width=25, room=30).shortlists.names

    changed = np.array(y)
    changed[folds[0].test] = np.random.default_rng(0).permutation(changed[folds[0].test])
    lists, other = shortlists(y), shortlists(changed)
    assert 25 < len(set().union(*lists)) <= 30
    assert lists[1][:15] == other[1][:15]
    assert {"c0", "c1"} <= set(lists[1][:15])


@pytest.mark.parametrize("has_code", [False, True])
def test_repeated_measurements_are_kept_together_in_a_screened_table(has_code, tmp_path):
    rng = np.random.default_rng(0)
    subjects = rng.permutation(np.repeat(np.arange(80), 5))
    values = rng.normal(size=(80, 200))[subjects] + rng.normal(scale=0.1, size=(400, 200))
    frame = pd.DataFrame(values).add_prefix("c").assign(label=subjects % 2)
    if has_code:
        frame.insert(0, "case_no", subjects + 100)
    options = [SMALL, "--keep=10", "--folds=3"]
    summary = select(frame, tmp_path, *options)
    assert (summary["groups"], summary["validation"]["split_by"]) == (80, "groups")
    assert sum("kept together" in note for note in summary["notes"]) == 1
    assert summary["estimate"]["selected"]["mean"] < 0.7
    assert "case_no" not in summary["selected"]
    assert ("case_no" in pd.read_csv(tmp_path / "out" / "reduced.csv")) == has_code
    assert select(frame, tmp_path, *options, "--no-group")["estimate"]["selected"]["mean"] > 0.9


def test_each_fold_is_screened_on_its_own_training_rows():
    frame, y = planted_frame(n_rows=60, n_columns=100, n_informative=0)
    data = dataset(frame, y)
    folds, selector = make_folds(data), Univariate(n_features_to_select=5)
    screen = Screen(frame.__getitem__, np.arange(60), data, selector, folds)
    shortlists = screen.run(list(frame), width=30, room=20).shortlists
    one_longer = set()
    for rows, names in zip([range(60), *(f.train for f in folds)], shortlists.names, strict=True):
        ranked = frame.columns[np.argsort(-f_classif(frame.iloc[rows], y[rows])[0])]
        assert names == list(ranked[: len(names)])
        one_longer.update(ranked[: len(names) + 1])
    assert len(set().union(*shortlists.names)) <= 20 < len(one_longer)


def test_noise_scores_chance_and_nothing_is_kept_unasked(tmp_path):
    frame, y = planted_frame(n_rows=400, n_columns=2000, n_informative=0)
    frame = frame.assign(label=y)
    estimate = select(frame, tmp_path, "--max-memory=8MB", "--keep=20")["estimate"]
    assert estimate["selected"]["mean"] < 0.58
    assert estimate["all_features"]["mean"] < 0.58
    assert select(frame, tmp_path, "--max-memory=8MB")["selected"] == []
    assert (
        select(frame, tmp_path, "--max-memory=16MB", "--no-evaluate", method="auto")["selected"]
        == []
    )


def test_roles_kinds_and_unlabelled_rows_work_as_in_a_table_that_fits(wide, tmp_path):
    rng = np.random.default_rng(0)
    wide = wide.assign(
        patient_id=np.arange(400) // 2 * 7,
        code=[f"k{at}" for at in range(400)],
        ward=np.where(wide["label"] ^ (rng.random(400) < 0.2), "north", "south"),
        w=rng.integers(0, 3, 400),
        level=rng.integers(0, 4, 400),
        c1=wide["c1"].mask(rng.random(400) < 0.1),
        label=wide["label"].mask(rng.random(400) < 0.1),
    )
    options = ["--weight=w", "--ignore=c2", "--force=c5?", "--block=pair=c[07]", "--keep=14"]
    options += ["--categorical=lev*", "--folds=2"]
    whole = select(wide, tmp_path, *options)
    expected = (tmp_path / "out" / "reduced.csv").read_text().splitlines()[0].split(",")
    screened = select(wide, tmp_path, SMALL, *options)
    assert {"ward", "c0", "c7", "c1", "c55"} <= set(screened["selected"])
    assert set(screened["selected"]) == set(whole["selected"])
    assert screened["validation"]["split_by"] == "groups"
    assert screened["rows"] == whole["rows"] < 300
    assert set(pd.read_csv(tmp_path / "out" / "reduced.csv")) == set(expected)
    reasons = pd.read_csv(tmp_path / "out" / "features.csv", index_col="column")["reason"]
    assert reasons["c2"] == "ignored"


@pytest.mark.parametrize(("method", "name"), [("mic-gini", "MIC"), ("local-lda", "local LDA")])
def test_mic_and_local_lda_screen_with_their_own_score(wide, tmp_path, method, name):
    """The classes differ in the spread of c9, which an F-test cannot see."""
    wide = wide.iloc[:, 3:].assign(c9=wide["c9"] / 4 + 3 * wide["label"] * np.resize([1, -1], 400))
    summary = select(wide, tmp_path, "--max-memory=3MB", "--keep=1", "--no-evaluate", method=method)
    assert summary["selected"] == ["c9"]
    assert any(f"screened by {name}" in note for note in summary["notes"])


def test_a_numeric_target_and_an_outside_test_set(wide, tmp_path):
    wide = wide.assign(label=wide["c8"] - wide["c9"])
    wide[:100].to_parquet(tmp_path / "test.parquet")
    options = [SMALL, "--keep=2", "--no-evaluate", "--test", tmp_path / "test.parquet"]
    summary = select(wide[100:], tmp_path, *options)
    assert sorted(summary["selected"]) == ["c8", "c9"]
    assert summary["test"]["score"] > 0.8


@pytest.mark.parametrize(
    ("limit", "message"), [("1MB", "only to a plain Parquet file"), ("12", "with its unit")]
)
def test_a_limit_that_cannot_be_kept_is_refused(wide, tmp_path, limit, message):
    wide.to_csv(tmp_path / "wide.csv")
    options = ["--target=label", f"--max-memory={limit}", "--out", tmp_path / "out"]
    result = run("select", tmp_path / "wide.csv", *options)
    assert result.exit_code == 2
    assert message in result.stderr


def test_the_screen_is_adjusted_for_covariates(tmp_path):
    X, y = confounded("curve", "classes", n_rows=400, n_bystanders=150, effect=1.2)
    summary = select(X.assign(label=y), tmp_path, SMALL, "--adjust=z", "--model=logistic")
    assert set(summary["selected"]) == {"z", "real0", "real1", "real2"}
    (note,) = (note for note in summary["notes"] if "were screened" in note)
    assert int(re.search(r"Of \d+, (\d+) columns", note)[1]) < 10
