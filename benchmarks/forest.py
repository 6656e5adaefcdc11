"""The forest that judges selections, against scikit-learn's, with 200 trees on all cores.

Both balance the classes and have leaves of at least 2 rows. Each is fitted on three quarters of the
rows and predicts the rest. Over all four such folds our mean AUC must not be over 0.02 under the
peer's; the first fold is timed. Ours tries 16 cuts of a column and the peer all, so trees differ.
"""

from functools import partial
from statistics import fmean

from sklearn.ensemble import RandomForestClassifier

from benchmarks import yardstick
from benchmarks.harness import Results, median_seconds, table, versus
from featsieve import Univariate
from featsieve.data.rows import Rows
from featsieve.models.trees.forest import Forest
from featsieve.validation.folds import make_folds
from featsieve.validation.metrics import metric_for

SETS = ("z-alizadeh-sani", "secom", "madelon", "Isolet", "PCMAC")


def ours(train, test):
    return Forest.fit(train, 0).predict(test.table)


def theirs(train, test):
    peer = RandomForestClassifier(
        200, min_samples_leaf=2, class_weight="balanced", n_jobs=-1, random_state=0
    )
    return peer.fit(train.table.dense(), train.y).predict_proba(test.table.dense())


def mean_auc(forest, folds):
    return fmean(
        metric_for(test).score(test.y, forest(train, test), test.weights) for train, test in folds
    )


def run() -> Results:
    compared, scores = [], []
    for name in SETS:
        X, y, _ = yardstick.load(name)
        data = Univariate()._prepare_data(X, y, Rows()).data
        folds = [tuple(map(data.take, fold)) for fold in make_folds(data, 4)]
        own, other = (mean_auc(forest, folds) for forest in (ours, theirs))
        assert own > other - 0.02, (name, own, other)
        work = f"{name}, {len(X):,} x {X.shape[1]:,}"
        times = [median_seconds(partial(forest, *folds[0])) for forest in (ours, theirs)]
        compared.append(versus(work, times[0], "scikit-learn", times[1]))
        scores.append([name, f"{own:.3f}", f"{other:.3f}"])
    return Results(compared, table(["Set", "Our AUC", "scikit-learn's"], scores))
