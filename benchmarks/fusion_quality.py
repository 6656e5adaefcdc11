"""What fusion adds to ReliefF, and whether it flatters fused columns when there is no signal.

Each method is scored by `benchmarks.yardstick`, with its defaults but for `fusion`. The
defaults were chosen on pd_speech, Isolet and oil-spill; sonar and secom played no part in that.

For the null study the labels are shuffled (by speaker in pd_speech) and all columns are ranked.
A fused column that is treated fairly beats an untouched one half of the time.
"""

from functools import partial

import numpy as np

from benchmarks import harness, yardstick
from featsieve import FusedReliefF, ReliefF
from featsieve.validation.permutation import null_orders

SETS = ("pd_speech", "Isolet", "oil-spill", "sonar", "secom")
NULL_SHUFFLES = {"pd_speech": 8, "oil-spill": 20, "sonar": 20}
METHODS = {
    "ReliefF": ReliefF,
    "keep-one": partial(FusedReliefF, fusion="keep-one"),
    "pca": partial(FusedReliefF, fusion="pca"),
    "undercomplete": partial(FusedReliefF, fusion="undercomplete"),
    "multi-task": FusedReliefF,
}


def selecting_with(method) -> yardstick.Select:
    def select(X: np.ndarray, y: np.ndarray, groups: np.ndarray | None) -> yardstick.Reduce:
        selector = method(n_features_to_select=max(yardstick.SIZES)).fit(X, y, groups=groups)
        order = np.argsort(-selector.output_scores_, kind="stable")
        return lambda X, size: selector.transform(X)[:, order[:size]]

    return select


def quality_table() -> str:
    scores = {
        name: [yardstick.score(name, selecting_with(method)) for method in METHODS.values()]
        for name in SETS
    }
    scores["Mean"] = np.mean(list(scores.values()), axis=0)
    rows = [[name, *(f"{score:.1f}" for score in row)] for name, row in scores.items()]
    return harness.table(["Set", *METHODS], rows)


def fused_win_share(selector: FusedReliefF) -> float:
    """The share of pairs of a fused and an untouched column in which the fused one is ahead."""
    is_fused = np.char.startswith(selector.get_feature_names_out().astype(str), "fused(")
    scores = selector.output_scores_
    return float(np.mean(scores[is_fused, None] > scores[~is_fused]))


def null_table() -> str:
    rows = []
    for name, n_shuffles in NULL_SHUFFLES.items():
        X, y, groups = yardstick.load(name)
        orders, row = (
            null_orders(y, groups, n_shuffles, np.random.default_rng(0)),
            [name, n_shuffles],
        )
        for fusion in ("pca", "multi-task"):
            selector = FusedReliefF(n_features_to_select=1.0, fusion=fusion)
            shares = [fused_win_share(selector.fit(X, y[order], groups=groups)) for order in orders]
            row.append(
                f"{np.mean(shares):.2f} ± {np.std(shares, ddof=1) / np.sqrt(n_shuffles):.2f}"
            )
        rows.append(row)
    return harness.table(["Set", "Shuffles", "pca", "multi-task"], rows)


def run() -> str:
    return f"{quality_table()}\n\n{null_table()}"
