"""Targets that are made from known columns of real tables, and how many of those are found.

Columns are made normal by rank. Ten causes, correlated under 0.6, get weights of 0.5 to 1.5 and
either sign, at a signal-to-noise ratio of 2 to 6. A pick is true if it is a cause, or correlates
with one at 0.8 or more.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri
from scipy.stats import rankdata

from benchmarks import yardstick

KINDS = ("linear", "curved", "two classes")
N_CAUSES = 10
# A table of the yardstick, and the most rows and columns that are drawn from it.
DESIGN = (
    ("Prostate-GE", 102, 200),
    ("Isolet", 400, 617),
    ("alzheimer", 160, 130),
    ("arrhythmia", 226, 200),
)
UNTOUCHED = (("pd_speech", 252, 700), ("dlbcl", 240, 1500), ("secom", 700, 300))
CURVES = (np.square, np.abs, np.tanh, lambda x: np.sin(2 * x), lambda x: x > 0.5, np.positive)


class Case(NamedTuple):
    X: np.ndarray
    y: np.ndarray
    matches: np.ndarray  # columns by causes

    def power_and_false_share(self, picks: Sequence[int]) -> tuple[float, float]:
        found = self.matches[list(picks)]
        return found.any(axis=0).mean(), (~found.any(axis=1)).sum() / max(len(picks), 1)


def cases(kind: str, tables: Sequence[tuple[str, int, int]], n_draws: int) -> Iterator[Case]:
    for name, n_rows, n_columns in tables:
        whole = yardstick.load(name).X
        whole = whole[:: len(whole) // n_rows][:n_rows]
        whole = np.where(np.isnan(whole), np.nanmedian(whole, axis=0), whole)
        whole = whole[:, [len(np.unique(column)) > 20 for column in whole.T]]
        for seed in range(n_draws):
            rng = np.random.default_rng([seed, KINDS.index(kind)])
            X = whole[rng.permutation(len(whole))][:, rng.permutation(whole.shape[1])[:n_columns]]
            yield _case(ndtri((rankdata(X, axis=0) - 0.5) / len(X)), kind, rng)


def _case(X: np.ndarray, kind: str, rng: np.random.Generator) -> Case:
    related, causes = np.abs(np.corrcoef(X.T)), []
    for column in rng.permutation(X.shape[1]):
        if len(causes) < N_CAUSES and (related[column, causes] < 0.6).all():
            causes.append(column)
    effects = X[:, causes].T
    if kind == "curved":
        effects = np.array([CURVES[rng.integers(len(CURVES))](own) * 1.0 for own in effects])
    weights = rng.uniform(0.5, 1.5, len(causes)) * rng.choice([-1, 1], len(causes))
    signal = weights / effects.std(axis=1).clip(1e-9) @ effects
    y = signal + rng.normal(0, signal.std() / np.sqrt(rng.uniform(2, 6)), len(X))
    return Case(
        X, (y > np.median(y)) * 1 if kind == "two classes" else y, related[:, causes] >= 0.8
    )
