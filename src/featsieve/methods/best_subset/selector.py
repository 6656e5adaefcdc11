"""Best-subset regression as a selector."""

import numpy as np

from featsieve.arrays import argsort_descending
from featsieve.core.base import Selector
from featsieve.core.ranking import Ranking
from featsieve.core.traits import Traits
from featsieve.data.dataset import Dataset
from featsieve.data.raw import as_text
from featsieve.methods.best_subset.subset import best_subset
from featsieve.stats.score_test import marginal_evidence

MOST_COLUMNS = 100


class BestSubset(Selector):
    """Keep the columns of the additive model with the best extended BIC.

    The search adds, swaps and drops terms, so it finds columns that matter only given others. The
    model is least squares, for classes linear discriminant analysis, and for survival Cox's.

    Parameters
    ----------
    curved : bool, default=True
        Also offer polynomials of each number's rank, up to degree 4, which fit curves and steps.

    Attributes
    ----------
    scores_ : ndarray of shape (n_features_in_,)
        For a column in the subset, the log-likelihood that is lost without it, in nats. Else 0.
    details_ : dict
        `subset` has each column's `name`, `gain`, `p_value` given the rest, and number of `terms`.
        The p-values do not allow for the search.

    Examples
    --------
    >>> import numpy as np
    >>> from featsieve import BestSubset
    >>> X = np.random.default_rng(0).normal(size=(200, 50))
    >>> y = X[:, 4] + np.abs(X[:, 9]) + X[:, 49] / 2
    >>> BestSubset().fit(X[:, :49], y).selected_
    ['x4', 'x9']
    """

    curved: bool = True

    traits = Traits(
        "best-subset",
        "The few columns of the best additive model, curves included",
        fits_cox=True,
        stays_sparse=True,
        score="the log-likelihood that the model loses without the column, and 0 outside the "
        "subset",
        procedure="A search that adds, swaps and drops terms looked for the best additive least-"
        "squares model.",
    )

    def _rank(self, data: Dataset, count: int | None) -> Ranking:
        evidence = marginal_evidence(data)
        most = min(count or MOST_COLUMNS, MOST_COLUMNS)
        subset = best_subset(
            data, evidence, self._seed, MOST_COLUMNS, most * bool(count), self.curved
        )
        scores, rest = np.zeros(data.n_columns), argsort_descending(evidence)
        scores[subset.chosen] = subset.gains
        left_out = np.setdiff1d(rest, subset.chosen).tolist()
        facts = zip(
            as_text(data.table.names[subset.chosen]),
            *(part.tolist() for part in (subset.gains, subset.p_values, subset.n_terms)),
            strict=True,
        )
        keys = ("name", "gain", "p_value", "terms")
        return Ranking(
            scores,
            np.append(subset.columns, rest[~np.isin(rest, subset.columns)]),
            len(subset.chosen),
            rejected=dict.fromkeys(left_out, "adds too little to the best subset"),
            details={"subset": [dict(zip(keys, line, strict=True)) for line in facts]},
        )
