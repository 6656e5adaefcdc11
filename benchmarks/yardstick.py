"""The data sets and the protocol by which the quality of a selection is scored.

Five shuffled, stratified folds, grouped where rows share a subject. In each, NaNs take the
training medians, columns are standardised, and 5, 10 and 20 columns are selected from the training
rows. A class-balanced RBF SVM and a class-balanced random forest (60 trees, leaves of 2) are
fitted on them. The score is the balanced accuracy on the held-out rows, in per cent, averaged over
folds, sizes and both models. Sets under 400 rows are split three times, with seeds 0 to 2.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import KFold, StratifiedGroupKFold, StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from benchmarks.harness import DATA
from featsieve import read_table

SIZES = (5, 10, 20)
SMALL_SET_ROWS = 400
SMALL_SET_SEEDS = (0, 1, 2)

# Gives the best `size` columns of some rows: `reduce(X, size)`.
Reduce = Callable[[np.ndarray, int], np.ndarray]
# Learns from the training rows: `select(X, y, groups)`. The classes are 0, 1, 2, ...
Select = Callable[[np.ndarray, np.ndarray, np.ndarray | None], Reduce]


class Source(NamedTuple):
    path: str
    target: str = "last"
    group: str | None = None
    first_feature: int = 0
    against_the_rest: int | None = None
    drop: tuple[str, ...] = ()
    is_number: bool = False


class Labelled(NamedTuple):
    X: np.ndarray
    y: np.ndarray
    groups: np.ndarray | None


SETS = {
    "z-alizadeh-sani": Source("heart/z-alizadeh-sani.xlsx", "Cath"),
    "pd_speech": Source("speech/pd_speech_features.csv", "class", group="id"),
    "sonar": Source("speech/sonar.csv"),
    "Isolet": Source("speech/Isolet.mat", "Y"),
    "madelon": Source("wide/madelon.mat", "Y"),
    "colon": Source("wide/colon.mat", "Y"),
    "Prostate-GE": Source("wide/Prostate-GE.mat", "Y"),
    "PCMAC": Source("wide/PCMAC.mat", "Y"),
    "arrhythmia": Source("heart/arrhythmia.data", against_the_rest=1),  # 1 is normal
    "oil-spill": Source("imbalanced/oil-spill.csv", first_feature=1),  # 0 is a patch number
    "gametes 2way": Source("gametes/2way.tsv.gz"),
    "secom": Source("imbalanced/secom-reduced.csv", "label"),
    "mfeat-zer": Source("digits/mfeat-zer.csv"),
    "lymphoma": Source("wide/lymphoma.mat", "Y", against_the_rest=1),  # 1 is the largest class
    "alzheimer": Source("clinical/alzheimer-csf.csv.gz", "Class"),
    "hepatic": Source("clinical/hepatic-injury.csv.gz", "class"),
    "credit-g": Source("mixed/credit-g.arff"),
    "mfeat-fou": Source("digits/mfeat-fou.csv"),
    "coffee": Source("spectra/coffee.csv", "Coffee Type"),
    "dlbcl": Source("survival/dlbcl.csv.gz", "event", drop=("time",)),
    "meats": Source("spectra/meats.csv", "fat", is_number=True),
    "ames": Source("regression/ames.csv.gz", "price", drop=("Order", "PID"), is_number=True),
    "chemical": Source("regression/chemical-yield.csv", "yield", is_number=True),
    "computer": Source("regression/computer-activity.csv.gz", "usr", is_number=True),
}


@cache
def load(name: str) -> Labelled:
    """One of `SETS` as numbers: text columns become level codes, and constant ones are dropped."""
    source = SETS[name]
    frame = read_table(DATA / source.path, target=source.target).iloc[:, source.first_feature :]
    labels = frame.pop(frame.columns[-1] if source.target == "last" else source.target)
    if source.against_the_rest is not None:
        labels = labels.astype(int) != source.against_the_rest
    groups = None if source.group is None else _codes(frame.pop(source.group))
    X = np.column_stack([_numbers(frame[name]) for name in frame if name not in source.drop])
    y = _numbers(labels) if source.is_number else _codes(labels)
    return Labelled(X[:, np.nanmin(X, axis=0) < np.nanmax(X, axis=0)], y, groups)


def by_order(order: np.ndarray) -> Reduce:
    """The `Reduce` of a method that gives column numbers, best first."""
    return lambda X, size: X[:, order[:size]]


def splits(name: str, seeds: Sequence[int] | None = None) -> Iterator[tuple[Labelled, Labelled]]:
    """The training and held-out rows of each fold, filled and standardised."""
    X, y, groups = load(name)
    splitter = StratifiedKFold if groups is None else StratifiedGroupKFold
    splitter = KFold if SETS[name].is_number else splitter
    for seed in seeds or (SMALL_SET_SEEDS if len(y) < SMALL_SET_ROWS else (0,)):
        for train, test in splitter(5, shuffle=True, random_state=seed).split(X, y, groups):
            imputer = SimpleImputer(strategy="median", keep_empty_features=True)
            prepare = make_pipeline(imputer, StandardScaler()).fit(X[train]).transform
            yield (
                Labelled(prepare(X[train]), y[train], None if groups is None else groups[train]),
                Labelled(prepare(X[test]), y[test], None),
            )


def score(name: str, select: Select, seeds: Sequence[int] | None = None) -> float:
    """The yardstick score of a method on one of `SETS`."""
    scores = []
    for train, test in splits(name, seeds):
        reduce = select(*train)
        for size in SIZES:
            seen, unseen = reduce(train.X, size), reduce(test.X, size)
            for model in (
                SVC(class_weight="balanced"),
                RandomForestClassifier(
                    60, min_samples_leaf=2, class_weight="balanced", random_state=0
                ),
            ):
                predicted = model.fit(seen, train.y).predict(unseen)
                scores.append(balanced_accuracy_score(test.y, predicted))
    return 100 * float(np.mean(scores))


def _codes(column: pd.Series) -> np.ndarray:
    return pd.factorize(column, sort=True)[0]


def _numbers(column: pd.Series) -> np.ndarray:
    if pd.api.types.is_numeric_dtype(column):
        return column.to_numpy(np.float64, na_value=np.nan)
    return np.where(column.isna(), np.nan, _codes(column))
