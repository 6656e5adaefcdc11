"""How well MRMR's forms select, and how far iterated removal takes the Relief methods.

MRMR is scored by the yardstick's protocol. The Relief methods rank the columns of the GAMETES
files, where the true ones act only together; the figure is the worst rank of a true column.
"""

from functools import partial

import numpy as np

from benchmarks import yardstick
from benchmarks.harness import DATA, table
from featsieve import MRMR, MultiSURF, ReliefF, read_table

SETS = ("pd_speech", "arrhythmia", "oil-spill", "madelon")
FORMS = {
    "quotient": {},
    "quotient, as published": {"relevant_first": False},
    "difference": {"form": "difference"},
    "jmi": {"form": "jmi"},
}


def by_mrmr(parameters: dict, X: np.ndarray, y: np.ndarray, groups: object) -> yardstick.Reduce:
    selector = MRMR(n_features_to_select=max(yardstick.SIZES), **parameters).fit(X, y, groups)
    return yardstick.by_order(np.argsort(selector.ranking_))


def mrmr_table() -> str:
    rows = [
        [form, *(f"{yardstick.score(name, partial(by_mrmr, parameters)):.1f}" for name in SETS)]
        for form, parameters in FORMS.items()
    ]
    return table(["Form", *SETS], rows)


def relief_table() -> str:
    selectors = {
        f"{kind.__name__}{suffix}": kind(n_features_to_select=2, drop_fraction=fraction)
        for kind in (MultiSURF, ReliefF)
        for suffix, fraction in (("", None), (", drop 0.3", 0.3))
    }
    rows = []
    for path in sorted((DATA / "gametes").iterdir()):
        frame = read_table(path)
        X, y = frame.iloc[:, :-1], frame.iloc[:, -1]
        is_true = ~X.columns.str.startswith("N")
        worst = [selector.fit(X, y).ranking_[is_true].max() for selector in selectors.values()]
        rows.append([path.name.split(".")[0], f"{is_true.sum()} of {len(is_true):,}", *worst])
    return table(["File", "True columns", *selectors], rows)


def run() -> str:
    return f"{mrmr_table()}\n\n{relief_table()}"
