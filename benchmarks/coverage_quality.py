"""How often each 95% interval of a default `evaluate` holds the saved model's score on new rows.

Its width is given against the least that would cover 95%, were the errors normal: 3.92 times their
root mean square.
"""

import warnings
from typing import NamedTuple

import numpy as np
from sklearn.metrics import r2_score, recall_score, roc_auc_score

from benchmarks.harness import table
from featsieve import AutoSelector, evaluate


class Setting(NamedTuple):
    """Four columns shift with the target. A `share` of 0 positives makes it a number."""

    n_rows: int
    n_columns: int
    share: float
    shift: float
    rows_each: int = 1

    def __str__(self) -> str:
        target = f"{self.share:.0%} positive" if self.share else "a number"
        subjects = f", {self.rows_each} rows a subject" * (self.rows_each > 1)
        return f"{self.n_rows:,} x {self.n_columns}, {target}{subjects}"


SETTINGS = [
    Setting(100, 60, 0.4, 0.8),
    Setting(300, 12, 0.5, 0.8, 3),
    Setting(500, 12, 0.5, 0.25),
    Setting(700, 12, 0.15, 0.6),
    Setting(2000, 8, 0.3, 0.4),
    Setting(500, 12, 0.0, 0.4),
]


def draw(setting: Setting, n_rows: int, rng: np.random.Generator) -> tuple[np.ndarray, ...]:
    n_subjects = n_rows // setting.rows_each
    y = (
        (rng.random(n_subjects) < setting.share) * 1
        if setting.share
        else rng.normal(size=n_subjects)
    )
    X = rng.normal(size=(n_subjects, setting.n_columns))
    X[:, :4] += setting.shift * np.outer(y, [1.3, 1.0, 0.8, 0.6])
    groups = np.repeat(np.arange(n_subjects), setting.rows_each)
    return X[groups] + 0.3 * rng.normal(size=(len(groups), setting.n_columns)), y[groups], groups


def one_run(setting: Setting, seed: int) -> list[list[float]]:
    """For the score, and then sensitivity and specificity: the truth, estimate, low and high."""
    rng = np.random.default_rng(seed)
    X, y, groups = draw(setting, setting.n_rows, rng)
    new, actual, _ = draw(setting, 20_000, rng)
    result = evaluate(AutoSelector(), X, y, groups if setting.rows_each > 1 else None)
    with warnings.catch_warnings(action="ignore"):
        predicted = result.selector.predict(new)
        if not setting.share:
            return [[r2_score(actual, predicted), *result.estimate["selected"].values()]]
        auc = roc_auc_score(actual, result.selector.predict_proba(new)[:, 1])
    point = result.summary()["operating_point"]
    return [
        [auc, *result.estimate["selected"].values()],
        [recall_score(actual, predicted), *point["sensitivity"].values()],
        [recall_score(actual, predicted, pos_label=0), *point["specificity"].values()],
    ]


def coverage(setting: Setting, n_runs: int) -> list[str]:
    truth, mean, low, high = np.array([one_run(setting, seed) for seed in range(n_runs)]).T
    held = ((low <= truth) & (truth <= high)).mean(axis=1)
    width = (high - low).mean(axis=1) / (3.92 * np.sqrt(((mean - truth) ** 2).mean(axis=1)))
    cells = [f"{share:.0%}, {ratio:.2f}x" for share, ratio in zip(held, width, strict=True)]
    return [str(setting), f"{truth[0].mean():.2f}", *cells, *[""] * (3 - len(cells))]


def run(n_runs: int = 50) -> str:
    header = ["Data", "True score", "Score", "Sensitivity", "Specificity"]
    return table(header, [coverage(setting, n_runs) for setting in SETTINGS])
