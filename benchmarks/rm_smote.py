"""RM-SMOTE against imbalanced-learn's SMOTE, both filling the rare classes up to the largest.

The methods make different rows, so only the class counts are checked to agree. SMOTE takes neither
missing values nor text, so both get the same complete numbers, as an array and as a frame.
"""

from functools import partial

import numpy as np
import pandas as pd
from imblearn.over_sampling import SMOTE

from benchmarks.harness import DATA, Results, median_seconds, versus
from featsieve import RMSMOTE, read_table


def imbalanced_sets():
    """The name, columns and 0/1 label of each public set, with the rare class as 1."""
    folder = DATA / "imbalanced"
    heart = read_table(DATA / "heart" / "z-alizadeh-sani.xlsx")
    for name, frame, target in [
        ("heart", heart, "Cath"),
        ("oil-spill", pd.read_csv(folder / "oil-spill.csv", header=None).drop(columns=0), 49),
        ("secom", pd.read_csv(folder / "secom-reduced.csv"), "label"),
        ("mammography", pd.read_csv(folder / "mammography.csv", header=None), 6),
    ]:
        labels = frame.pop(target)
        yield name, frame.rename(columns=str), 1 * (labels == labels.value_counts().idxmin())


def cases():
    rng = np.random.default_rng(0)
    for n_rows, n_columns in [(200, 5000), (100_000, 20)]:
        yield "random", rng.normal(size=(n_rows, n_columns)), 1 * (rng.random(n_rows) < 0.1)
    for name, frame, y in imbalanced_sets() if DATA.is_dir() else ():
        numbers = pd.get_dummies(frame, drop_first=True, dtype=int).fillna(0)
        yield f"{name} array", numbers.to_numpy(float), y.to_numpy()
        yield f"{name} frame", numbers, y


def run() -> Results:
    rows = []
    for name, X, y in cases():
        calls = [partial(sampler.fit_resample, X, y) for sampler in (RMSMOTE(), SMOTE())]
        np.testing.assert_array_equal(*(np.bincount(call()[1]) for call in calls))
        ours, theirs = map(median_seconds, calls)
        rows.append(versus(f"{name}, {len(X):,} x {X.shape[1]:,}", ours, "SMOTE", theirs))
    return Results(rows)
