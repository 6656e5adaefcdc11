"""The default answer, end to end, beside scikit-learn's cross-validated lasso.

Each picks its own count and fits its own model, on the same five outer folds. The score is AUC,
balanced accuracy past two classes, or R² floored at 0, times 100. Columns and spread (the largest
count over the smallest) are geometric means. Stability is Nogueira's index, with no credit for
copies. The untouched tables played no part in the design. Takes about 8 CPU-minutes.
"""

import time
import warnings
from collections.abc import Callable, Sequence
from itertools import combinations

import numpy as np
from sklearn.linear_model import LassoCV, LogisticRegressionCV
from sklearn.metrics import balanced_accuracy_score, r2_score, roc_auc_score
from sklearn.model_selection import KFold, StratifiedKFold
from sklearn.multiclass import OneVsRestClassifier

from benchmarks import known_causes, yardstick
from benchmarks.harness import table
from featsieve import AutoSelector, evaluate
from featsieve.evaluation.stability import stability_index

DESIGN = (
    *("z-alizadeh-sani", "sonar", "colon", "Prostate-GE", "arrhythmia", "alzheimer", "meats"),
    *("coffee", "chemical", "ames", "Isolet", "madelon", "PCMAC"),
)
UNTOUCHED = ("lymphoma", "pd_speech", "secom", "oil-spill", "credit-g", "mfeat-fou", "computer")
N_SEEDS = 4

# From training rows and whether the target is a number, to a model and the columns that it uses.
Contender = Callable[[yardstick.Labelled, bool], tuple[object, np.ndarray]]


def by_default(train: yardstick.Labelled, is_number: bool) -> tuple[object, np.ndarray]:
    task = "regression" if is_number else "classification"
    selector = evaluate(AutoSelector(), *train, task=task, n_folds=0).selector
    return selector, selector.get_support(indices=True)


def by_lasso(train: yardstick.Labelled, is_number: bool) -> tuple[object, np.ndarray]:
    folds = (KFold if is_number else StratifiedKFold)(3, shuffle=True, random_state=0)
    options = {"cv": folds, "penalty": "l1", "solver": "liblinear", "scoring": "neg_log_loss"}
    if is_number:
        model = LassoCV(cv=folds)
    elif train.y.max() == 1:
        model = LogisticRegressionCV(Cs=np.logspace(-2, 1, 7), class_weight="balanced", **options)
    else:
        model = OneVsRestClassifier(LogisticRegressionCV(Cs=[0.1, 1, 10], tol=0.01, **options))
    parts = getattr(model.fit(train.X, train.y), "estimators_", [model])
    return model, np.flatnonzero(np.vstack([part.coef_ for part in parts]).any(axis=0))


def measured(name: str, contender: Contender) -> list[float]:
    """The score, the logs of columns and spread, the stability, and CPU seconds a fit."""
    is_number, scores, kept, seconds = yardstick.SETS[name].is_number, [], [], []
    for train, test in yardstick.splits(name, [0]):
        started = time.process_time()
        model, columns = contender(train, is_number)
        seconds.append(time.process_time() - started)
        kept.append(columns)
        if is_number:
            scores.append(max(r2_score(test.y, model.predict(test.X)), 0))
        elif train.y.max() == 1:
            scores.append(roc_auc_score(test.y, model.predict_proba(test.X)[:, 1]))
        else:
            scores.append(balanced_accuracy_score(test.y, model.predict(test.X)))
    sizes = np.log([max(len(columns), 1) for columns in kept])
    stability = stability_index(kept, train.X.shape[1]) or 0.0
    return [100 * np.mean(scores), sizes.mean(), np.ptp(sizes), stability, np.median(seconds)]


def cells(figures: Sequence[float]) -> list[str]:
    score, size, spread, stability, seconds = figures
    shown = f"{score:.1f} {np.exp(size):.0f} {np.exp(spread):.1f} {stability:.2f} {seconds:.1f}"
    return shown.split()


def end_to_end() -> str:
    rows = []
    for label, names in (("Design", DESIGN), ("Untouched", UNTOUCHED)):
        for who, contender in (("featsieve", by_default), ("Lasso", by_lasso)):
            figures = np.mean([measured(name, contender) for name in names], axis=0)
            rows.append([f"{label} ({len(names)})", who, *cells(figures)])
    return table(["Tables", "", "Score", "Columns", "Spread", "Stability", "CPU s a fit"], rows)


def across_seeds(name: str) -> tuple[float, float]:
    """With the seed and the order of the rows changed: the ratio of sizes, and Jaccard overlap."""
    (X, y, groups), sets = yardstick.load(name), []
    for seed in range(N_SEEDS):
        rows = np.random.default_rng(seed).permutation(len(y))
        selector = AutoSelector(random_state=seed)
        sets.append(
            set(
                selector.fit(X[rows], y[rows], groups if groups is None else groups[rows]).selected_
            )
        )
    sizes = [max(len(own), 1) for own in sets]
    overlaps = [len(a & b) / len(a | b) if a | b else 1.0 for a, b in combinations(sets, 2)]
    return max(sizes) / min(sizes), float(np.mean(overlaps))


def steadiness() -> str:
    rows = []
    for label, names in (("Design", DESIGN), ("Untouched", UNTOUCHED)):
        ratios, overlaps = np.array([across_seeds(name) for name in names]).T
        figures = ratios.mean(), ratios.max(), overlaps.mean(), overlaps.min()
        rows.append([label, *(f"{figure:.2f}" for figure in figures)])
    return table(["Tables", "Size ratio", "Worst", "Jaccard overlap", "Worst"], rows)


def causes(n_draws: int = 4) -> str:
    rows = []
    for label, tables in (("Design", known_causes.DESIGN), ("Untouched", known_causes.UNTOUCHED)):
        found = []
        for kind in known_causes.KINDS:
            found.append([])
            for case in known_causes.cases(kind, tables, n_draws):
                selector = AutoSelector().fit(case.X, case.y)
                picks = [
                    [int(name[1:]) for name in own]
                    for own in (selector.selected_, selector.confirmed_)
                ]
                found[-1].append([case.power_and_false_share(own) for own in picks])
        means = np.mean(found, axis=1)
        for at, which in enumerate(("Kept", "Confirmed")):
            pairs = [*means[:, at], means[:, at].mean(axis=0)]
            rows.append([label, which, *(f"{power:.2f} / {false:.2f}" for power, false in pairs)])
    return table(["Tables", "Columns", "Linear", "Curved", "Two classes", "Mean"], rows)


def run() -> str:
    with warnings.catch_warnings(action="ignore"):
        return "\n\n".join([end_to_end(), steadiness(), causes()])
