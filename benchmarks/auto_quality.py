"""`auto` and seven peers on the yardstick, and what `auto` keeps where the truth is known.

All methods see the same folds. Takes about 20 CPU-minutes.
"""

from collections.abc import Sequence
from functools import cache

import numpy as np

from benchmarks import yardstick
from benchmarks.auto_peers import PEERS
from benchmarks.harness import DATA, table
from featsieve import AutoSelector, read_table

YARDSTICK = (
    "z-alizadeh-sani",
    "pd_speech",
    "sonar",
    "Isolet",
    "madelon",
    "colon",
    "Prostate-GE",
    "PCMAC",
    "arrhythmia",
    "oil-spill",
    "gametes 2way",
)
FURTHER = ("secom", "mfeat-zer", "lymphoma")


def run() -> str:
    return "\n\n".join([scores_table(YARDSTICK + FURTHER), gametes()])


def by_auto(X: np.ndarray, y: np.ndarray, groups: np.ndarray | None) -> np.ndarray:
    selector = AutoSelector(n_features_to_select=max(yardstick.SIZES)).fit(X, y, groups)
    return np.argsort(selector.ranking_)


@cache
def scores_on(name: str) -> list[float]:
    """Each peer's score, then that of `auto`."""
    methods = [*(lambda X, y, _, peer=peer: peer(X, y) for peer in PEERS.values()), by_auto]
    return [
        yardstick.score(name, lambda *rows, method=method: yardstick.by_order(method(*rows)))
        for method in methods
    ]


def scores_table(names: Sequence[str]) -> str:
    scores = np.array([scores_on(name) for name in names])
    scores = np.insert(scores, len(PEERS), scores[:, : len(PEERS)].max(axis=1), axis=1)
    lines = zip([*names, "Mean"], [*scores, scores.mean(axis=0)], strict=True)
    rows = [[name, *(f"{score:.1f}" for score in line)] for name, line in lines]
    return table(["Set", *PEERS, "Best peer", "auto"], rows)


def gametes() -> str:
    rows = []
    for path in sorted((DATA / "gametes").iterdir()):
        frame = read_table(path, target="last")
        X, y = frame.iloc[:, :-1], frame.iloc[:, -1]
        true = {name for name in X if not name.startswith("N")}
        kept = set(AutoSelector().fit(X, y).selected_)
        found = f"{len(kept & true)} of {len(true)}"
        rows.append([path.name.partition(".")[0], X.shape[1], found, len(kept - true)])
    return table(["GAMETES file", "Columns", "True ones kept", "Others kept"], rows)
