"""Small seeded tables with known answers."""

import numpy as np
import pandas as pd

from featsieve.data.kinds import Declared
from featsieve.data.problem import prepare_problem
from featsieve.data.rows import Rows


def planted(n_rows=120, n_columns=8, n_informative=2, shift=1.6, seed=0):
    """Two classes that differ in the mean of the first columns."""
    rng = np.random.default_rng(seed)
    y = rng.permutation(n_rows) % 2
    X = rng.normal(size=(n_rows, n_columns))
    X[:, :n_informative] += shift * y[:, None]
    return X, y


def planted_frame(**options):
    X, y = planted(**options)
    return pd.DataFrame(X, columns=[f"c{at}" for at in range(X.shape[1])]), y


def clinic(n_rows=300, seed=0):
    """Mixed dtypes. `marker` and `smoker` predict the outcome."""
    rng = np.random.default_rng(seed)
    ill = rng.permutation(n_rows) < 0.4 * n_rows
    frame = pd.DataFrame(
        {
            "age": rng.integers(20, 80, n_rows),
            "marker": (rng.normal(size=n_rows) + 2 * ill).round(3).astype(np.float32),
            "smoker": ill ^ (rng.random(n_rows) < 0.15),
            "ward": pd.Categorical(rng.choice(["north", "south", "east"], n_rows)),
            "sex": pd.array(rng.choice(["F", "M"], n_rows), dtype="string"),
            "pulse": rng.normal(70, 9, n_rows).round(1),
        },
        index=rng.permutation(n_rows) + 1000,
    )
    return frame, pd.Series(np.where(ill, "ill", "well"), index=frame.index, name="outcome")


def subjects(n_subjects=50, rows_each=10, seed=0):
    """Columns that only tell subjects apart, and a label fixed per subject."""
    rng = np.random.default_rng(seed)
    groups = np.repeat(np.arange(n_subjects), rows_each)
    X = rng.normal(size=(n_subjects, 8))[groups] + 0.1 * rng.normal(size=(len(groups), 8))
    return X, (rng.permutation(n_subjects) % 2)[groups], groups


def dataset(X, y, categorical=None, **rows):
    """The encoded form that methods and models take."""
    return prepare_problem(X, y, Rows(**rows), Declared(categorical=categorical)).data


def confounded(confounder, task, n_rows=300, n_bystanders=30, n_noise=60, effect=0.8, seed=0):
    """The covariate `z` drives the target and the bystanders. Only `real0` to `real2` add to it."""
    rng = np.random.default_rng(seed)
    z = rng.choice(list("abcd"), n_rows) if confounder == "batch" else rng.normal(size=n_rows)
    if confounder == "batch":
        drive = pd.Series(z).map({"a": -1.3, "b": 1.3, "c": -0.5, "d": 0.5}).to_numpy()
    else:
        drive = z if confounder == "line" else 1.6 * np.cos(1.5 * z) - 0.5
    own = rng.normal(size=(n_rows, 3 + n_bystanders + n_noise))
    y = 2 * drive + effect * own[:, :3].sum(axis=1) + rng.logistic(size=n_rows)
    own[:, 2 : 3 + n_bystanders] += 1.5 * drive[:, None]
    counts = {"real": 3, "bystander": n_bystanders, "noise": n_noise}
    X = pd.DataFrame(own, columns=[f"{kind}{at}" for kind, n in counts.items() for at in range(n)])
    return pd.concat([pd.Series(z, name="z"), X], axis=1), y > 0 if task == "classes" else y
