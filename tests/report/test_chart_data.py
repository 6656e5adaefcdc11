import json

import numpy as np
import pytest
from sklearn.metrics import average_precision_score, confusion_matrix, roc_auc_score

from featsieve import LocalLDA, XGBoostElimination, evaluate
from featsieve.runtime.packing import plain
from tests.report.pages import QUICK, quickly
from tests.samples import clinic, planted, planted_frame


def test_areas_under_the_curves_are_the_mean_scores_of_the_folds(two_classes):
    charts, y = two_classes.to_dict()["charts"], two_classes.reduced.y
    held_out = [result.held_out for result in two_classes.validation.results]
    for name, score in [("roc", roc_auc_score), ("precision_recall", average_precision_score)]:
        expected = np.mean([score(y[rows], scores[:, 1]) for rows, scores, _ in held_out])
        area = np.trapezoid(charts[name]["mean"], charts[name]["x"])
        assert area == pytest.approx(expected, abs=0.01)


def test_the_confusion_matrix_counts_each_row_once_however_often_folds_repeat():
    result = quickly(*planted(), repeats=2)
    folds = result.validation.results
    true = np.concatenate([result.reduced.y[fold.held_out.rows] for fold in folds])
    expected = confusion_matrix(true, np.concatenate([fold.held_out.decided for fold in folds])) / 2
    assert result.to_dict()["charts"]["confusion"]["rows"] == expected.tolist()


def test_distributions_hold_every_row_by_class(two_classes):
    X, y = clinic()
    found = {one["name"]: one for one in two_classes.to_dict()["charts"]["distributions"]}
    smoker, marker = found["smoker"], found["marker"]
    for strip, label in enumerate(marker["strips"]):
        own = X[y == label]
        assert smoker["counts"][strip] == own["smoker"].value_counts().sort_index().tolist()
        counts, inside = marker["counts"][strip], own["marker"].astype(float).clip(*marker["span"])
        assert counts == np.histogram(inside, len(counts), marker["span"])[0].tolist()


def test_whole_numbers_get_bins_of_whole_width():
    y = np.arange(460) % 2
    (found,) = quickly(np.arange(460)[:, None] // 10 + 0.0, y, n=1).to_dict()["charts"][
        "distributions"
    ]
    assert set(found["counts"][0]) == {10}


def test_the_ranking_gives_the_share_of_folds_and_the_runners_up(two_classes):
    table = two_classes.selector.explain()
    ranking = two_classes.to_dict()["charts"]["ranking"]
    for key, column in [("name", "column"), ("kept",) * 2, ("chosen_in_folds",) * 2]:
        assert [row[key] for row in ranking] == table[column].tolist()


def test_blocks_are_ranked_and_named_as_blocks():
    selector = LocalLDA(blocks={"signal": "c[01]", "rest": "c[2-7]"}, n_features_to_select=1)
    result = evaluate(selector, *planted_frame(), **QUICK)
    rows = result.to_dict()["charts"]["ranking"]
    assert [(r["name"], r["columns"], r["kept"]) for r in rows] == [
        ("signal", 2, True),
        ("rest", 6, False),
    ]
    assert "Kept 1 block, with 2 of 8 columns" in repr(result)
    assert "Best first: signal\n" in repr(result)


def test_an_elimination_path_accounts_for_every_column():
    selector = XGBoostElimination(n_features_to_select=2).fit(*planted(n_columns=20))
    path = selector._overview()["charts"]["details"]["history"]
    left = [r["size"] - r["dropped"] - r["dropped_with"] - r["topped_up"] for r in path]
    assert [20, *left] == [r["size"] for r in path] + [2]


def test_many_classes_and_rows_are_summed_up():
    X, _ = planted(n_rows=450, n_columns=2)
    many = quickly(X, [f"class {row % 35}" for row in range(450)], n_folds=2).to_dict()["charts"]
    assert many["confusion"]["classes"][29:] == ["6 others"]
    assert np.sum(many["confusion"]["rows"]) == np.sum(many["distributions"][0]["counts"]) == 450
    numeric = quickly(X, X.sum(axis=1), n_folds=2).to_dict()["charts"]
    assert (len(numeric["predictions"]["actual"]), sum(numeric["errors"]["counts"])) == (400, 450)


def test_the_ranking_and_details_of_a_wide_table_are_cut_to_their_best():
    selector = LocalLDA(n_features_to_select=500).fit(*planted(n_rows=40, n_columns=600))
    charts = selector._overview()["charts"]
    assert len(json.dumps(plain(charts))) < 100_000
    assert next(iter(charts["details"]["blocks"])) == charts["ranking"][0]["name"]
