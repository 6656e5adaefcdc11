"""Stability selection (Meinshausen and Bühlmann 2010) on complementary halves of the rows."""

import math
from dataclasses import replace
from typing import Annotated, Any

import numpy as np
from msgspec import Meta

from featsieve.arrays import Ints
from featsieve.core.base import Selector
from featsieve.core.parameters import Positive, check_parameters
from featsieve.core.ranking import Ranking, best_columns
from featsieve.core.traits import Traits
from featsieve.data.dataset import Dataset
from featsieve.data.kinds import DECLARATIONS
from featsieve.errors import InputError, counted
from featsieve.methods.loading import as_selector
from featsieve.methods.univariate.selector import Univariate
from featsieve.runtime.parallel import map_tasks, threads
from featsieve.validation.folds import make_folds

# The outer selector encodes the table, and decides where the work runs.
OUTER_PARAMETERS = ("task", "rank_target", "blocks", "client", "device", *DECLARATIONS)


class StabilitySelection(Selector):
    """Keep the columns that a selector chooses again and again on random halves of the rows.

    Parameters
    ----------
    selector : selector, optional
        One of featsieve's or any of scikit-learn's. It keeps its own count in each half. By default
        the best columns by F-test, as many as let about one false column through.
    threshold : float, default=0.75
        "auto" keeps the columns that are chosen in this share of the halves. Above 0.5.
    n_splits : int, default=50
        How often the rows are cut in two. Both halves are used, and groups stay whole.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.feature_selection import SelectKBest
    >>> from featsieve import StabilitySelection
    >>> X, y = load_iris(return_X_y=True, as_frame=True)
    >>> StabilitySelection(selector=SelectKBest(k=2), n_splits=10).fit(X, y).scores_
    array([0., 0., 1., 1.])
    """

    selector: Any = None
    threshold: Annotated[float, Meta(gt=0.5, le=1)] = 0.75
    n_splits: Positive = 50

    traits = Traits(
        "stability",
        "Columns that a selector keeps choosing on halves of the rows",
        fits_cox=True,
        stays_sparse=True,
        score="the share of random halves of the rows in which the column was selected",
        procedure="Stability selection (Meinshausen and Bühlmann 2010) ranked columns by how "
        "often they were selected on random halves of the rows.",
    )

    @property
    def _takes_weights(self) -> bool:
        return self.selector is None or as_selector(self.selector)._takes_weights

    def _rank(self, data: Dataset, count: int | None) -> Ranking:
        """Scores are shares of the halves. `details`: `threshold`, `n_halves`, `mean_chosen` per
        half, the bound `expected_false`, and the best `columns` as {name, share}."""
        inner = self._inner(data.n_columns)
        folds = make_folds(replace(data, times=None), 2, self.n_splits, self._seed)
        halves = [fold.train for fold in folds] or [np.arange(data.n_rows)]
        with threads(self.n_jobs or inner.n_jobs):
            results = map_tasks(_choose_on, halves, inner, data, label="Selecting on halves")
        chosen = np.concatenate([kept for kept, _ in results])
        shares = np.bincount(chosen, minlength=data.n_columns) / len(halves)
        order = np.lexsort((np.sum([places for _, places in results], axis=0), -shares))
        n_stable = int(np.count_nonzero(shares >= self.threshold))
        reasons = {
            at: f"chosen in {shares[at]:.0%} of the halves, under {self.threshold:.0%}"
            for at in order[n_stable:].tolist()
        }
        mean_chosen = len(chosen) / len(halves)
        bound = mean_chosen**2 / ((2 * self.threshold - 1) * data.n_columns)
        details = {
            "threshold": float(self.threshold),
            "n_halves": len(folds),
            "mean_chosen": mean_chosen,
            "expected_false": float(bound) if folds else None,
            "columns": best_columns(data.table.names, order, {"share": shares}),
        }
        note = (
            f"{counted(n_stable, 'column')} reached the threshold. If noise columns are all alike, "
            f"at most {bound:.2g} of them are expected to."
            if folds
            else "There are too few rows to halve, so the selector ran once on all of them."
        )
        return Ranking(shares, order, n_stable, reasons, details=details, notes=[note])

    def _inner(self, n_columns: int) -> Selector:
        if self.selector is None:
            size = math.ceil(math.sqrt((2 * self.threshold - 1) * n_columns))
            return Univariate(n_features_to_select=size, random_state=self._seed)
        inner = as_selector(self.selector)
        check_parameters(inner)
        for name in OUTER_PARAMETERS:
            if getattr(inner, name) is not None:
                raise InputError(
                    f"{name} is set on the inner selector. Set it on StabilitySelection instead."
                )
        return inner


def _choose_on(inner: Selector, data: Dataset, rows: Ints) -> tuple[Ints, np.ndarray]:
    """The input columns that are chosen on these rows, and every column's place in the ranking."""
    choice = inner.choose(data.take(rows))
    ranked = choice.order[choice.order < data.n_columns]
    places = np.full(data.n_columns, data.n_columns, np.int32)
    places[ranked] = np.arange(len(ranked))
    return choice.recipe().columns, places
