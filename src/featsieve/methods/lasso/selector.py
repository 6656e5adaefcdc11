"""The lasso (Tibshirani 1996) and the elastic net (Zou and Hastie 2005) as a selector."""

from typing import Annotated, Any

import numpy as np
from msgspec import Meta

from featsieve.arrays import Floats, argsort_descending
from featsieve.core.base import Selector
from featsieve.core.ranking import Ranking
from featsieve.core.traits import Traits
from featsieve.data.dataset import Dataset
from featsieve.data.raw import as_text
from featsieve.methods.lasso.matrix import sparse_if_cheaper
from featsieve.methods.lasso.path import Path, ridge_ratio, with_standard_target
from featsieve.methods.lasso.tuning import held_out_losses, scorable_folds, within_one_error

GIVEN_TOLERANCE, TUNED_TOLERANCE = 1e-6, 1e-3
TOO_FEW_ROWS = "There are too few rows to cross-validate the penalty. Give alpha, or a count."
NOT_CONVERGED = "The lasso did not fully converge, so its coefficients are rough. Raise alpha."


class LassoSelector(Selector):
    """Keep the columns that have a coefficient in a lasso or elastic-net model.

    The model is least squares for a numeric target, logistic regression for two classes,
    multinomial past two, and Cox's for survival.
    Columns are standardised, categories are one-hot encoded and missing
    values are imputed, all on training rows. Forced columns are not penalised.

    Parameters
    ----------
    l1_ratio : float, default=1.0
        The L1 share of the penalty, above 0. 1 is the lasso. Less is the elastic net, which keeps
        correlated columns together.
    alpha : float, optional
        The penalty on the mean loss, as in scikit-learn's `Lasso` and `ElasticNet`. For classes it
        is `1 / (C * n_rows)`. By default it is the largest penalty whose cross-validated loss is
        within one standard error of the best.
    n_features_to_select : int, float or "auto", default="auto"
        "auto" keeps the columns with a coefficient. A count or a fraction keeps those that enter
        the model first as the penalty falls, and needs no cross-validation. With `alpha` as well,
        the columns that have a coefficient come first.

    Attributes
    ----------
    selected_ : list
        The kept columns' names, in order of entry.
    scores_ : ndarray of shape (n_features_in_,)
        The penalty at which each column enters, as a share of that at which the first does.
    details_ : dict
        `alpha` and `l1_ratio` give the same model when passed back. `coefficients` maps each column
        in the model to an array, as lists, of its terms by the model's outputs, per standard
        deviation. After cross-validation, `alphas` and `losses` trace the held-out loss.

    See Also
    --------
    Selector : The parameters and attributes that all selectors share.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from featsieve import LassoSelector
    >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
    >>> LassoSelector(alpha=10).fit(X, y).selected_
    ['bmi', 's5', 'bp', 's3']
    """

    l1_ratio: Annotated[float, Meta(gt=0, le=1)] = 1.0
    alpha: Annotated[float, Meta(gt=0, lt=1e308)] | None = None

    traits = Traits(
        "lasso",
        "The columns of a sparse linear, logistic or Cox model",
        fits_cox=True,
        stays_sparse=True,
        score="the penalty at which the column enters the model, as a share of the first column's",
        procedure="The columns were those of a linear model with a lasso or elastic-net penalty "
        "(Tibshirani 1996).",
    )

    def _rank(self, data: Dataset, count: int | None) -> Ranking:
        data, spread = with_standard_target(sparse_if_cheaper(data))
        # A given penalty is in the target's units. Otherwise those units must not matter.
        path = Path.of(data, ridge_ratio(self.l1_ratio) * (spread if self.alpha else 1.0))
        if self.alpha:
            return _fit_at(self.alpha * self.l1_ratio / spread, GIVEN_TOLERANCE, path, data, spread)
        if count is not None:
            path.lower_until(count)
            return Ranking(path.scores())
        folds = scorable_folds(data, self._seed)
        if not folds:
            return Ranking(path.scores(), count=0, notes=[TOO_FEW_ROWS])
        losses = held_out_losses(data, folds, path.penalties, path.solver.ridge)
        l1 = path.penalties[within_one_error(losses)]
        curve = {
            "alphas": [_alpha(tried, path, spread) for tried in path.penalties[: len(losses)]],
            "losses": (losses.mean(axis=1) / (losses[0].mean() or 1.0)).tolist(),
        }
        return _fit_at(l1, TUNED_TOLERANCE, path, data, spread, **curve)


def _alpha(l1: float, path: Path, spread: float) -> float:
    """The sum of the L1 and L2 penalties, in the target's own units."""
    return l1 * (spread + path.solver.ridge)


def _fit_at(
    l1: float, tolerance: float, path: Path, data: Dataset, spread: float, **details: Any
) -> Ranking:
    for larger in path.penalties[1:]:
        if larger > l1:
            path.lower_to(larger)
    converged = l1 >= path.largest or path.lower_to(l1, tolerance)
    coefficients, scores = path.solver.coefficients * spread, path.scores()
    sizes = path.terms.largest_per_column(np.abs(coefficients).max(axis=0))
    is_kept = (sizes > 0) | data.forced
    details |= {
        "alpha": _alpha(l1, path, spread),
        "l1_ratio": spread / (spread + path.solver.ridge),
        "coefficients": _by_name(coefficients, path, data, np.flatnonzero(is_kept)),
    }
    return Ranking(
        scores,
        argsort_descending(scores + 2 * is_kept),
        count=int(is_kept.sum()),
        rejected=dict.fromkeys(np.flatnonzero(~is_kept).tolist(), "its coefficient is zero"),
        details=details,
        notes=[] if converged else [NOT_CONVERGED],
    )


def _by_name(coefficients: Floats, path: Path, data: Dataset, kept: np.ndarray) -> dict[str, Any]:
    per_term, source = coefficients.T[1:], path.terms.source
    names = as_text(data.table.names[kept])
    return {name: per_term[source == at].tolist() for name, at in zip(names, kept, strict=True)}
