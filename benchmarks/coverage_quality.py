"""How often the 95% interval of `evaluate` holds the procedure's expected score.

The expected score is that of ReliefF and the model, fitted on as many rows as a fold trains on
and scored on a large fresh sample, averaged over many such fits.
"""

import numpy as np

from benchmarks.harness import table
from featsieve import ReliefF
from featsieve.evaluation.estimate import make_plan, outer_folds
from featsieve.models.model import fit_or_baseline
from featsieve.table.dataset import Dataset
from featsieve.table.rows import Rows
from featsieve.validation.intervals import fold_interval

# Rows, columns, positive share (0 for a numeric target), shift of three columns, rows per subject.
SETTINGS = [
    (40, 30, 0.5, 1.2, 1),
    (100, 200, 0.5, 0.7, 1),
    (100, 50, 0.5, 0.0, 1),
    (300, 30, 0.1, 0.8, 1),
    (500, 20, 0.5, 0.5, 1),
    (240, 20, 0.5, 0.8, 4),
    (200, 20, 0.0, 0.6, 1),
]
SELECTOR = ReliefF(n_features_to_select=3)


def draw(setting: tuple, n_rows: int, rng: np.random.Generator) -> Dataset:
    _, n_columns, share, shift, rows_each = setting
    n_subjects = n_rows // rows_each
    y = np.arange(n_subjects) < share * n_subjects if share else rng.normal(size=n_subjects)
    X = rng.normal(size=(n_subjects, n_columns))
    X[:, :3] += shift * y[:, None]
    groups = np.repeat(np.arange(n_subjects), rows_each)
    X = X[groups] + 0.3 * rng.normal(size=(len(groups), n_columns))
    return SELECTOR.pose(X, y[groups], Rows(groups if rows_each > 1 else False), None).data


def score(train: Dataset, test: Dataset) -> float:
    plan, choice = make_plan(train, "forest", None, None, 0), SELECTOR.choose(train)
    model = fit_or_baseline(plan.model, train.with_table(choice.apply(train.table)), 0)
    return plan.metric.score(test.y, model.predict(choice.apply(test.table)), test.weights)


def coverage(setting: tuple, n_runs: int) -> list[str]:
    rng = np.random.default_rng(0)
    n_rows = setting[0]
    truth = np.mean(
        [
            score(draw(setting, n_rows * 4 // 5, rng), draw(setting, 1000, rng))
            for _ in range(n_runs)
        ]
    )
    ours, plain = [], []
    for seed in range(n_runs):
        data = draw(setting, n_rows, rng)
        folds = outer_folds(data, 5, None, seed)
        scores = np.array([score(data.take(train), data.take(test)) for train, test in folds])
        interval = fold_interval(
            scores, folds, make_plan(data, "forest", None, None, 0).metric, data
        )
        ours.append(interval.low <= truth <= interval.high)
        plain.append(abs(scores.mean() - truth) <= 1.96 * scores.std(ddof=1) / np.sqrt(len(scores)))
    target = f"{setting[2]:.0%} positive" if setting[2] else "a number"
    data_name = f"{n_rows} x {setting[1]}, {target}" + ", 4 rows a subject" * (setting[4] > 1)
    return [data_name, f"{truth:.2f}", f"{np.mean(ours):.0%}", f"{np.mean(plain):.0%}"]


def run(n_runs: int = 150) -> str:
    header = ["Data", "Expected score", "Our interval", "Plain fold spread"]
    return table(header, [coverage(setting, n_runs) for setting in SETTINGS])
