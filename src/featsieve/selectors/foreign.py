"""Let any scikit-learn selector stand where one of ours is expected."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags
from sklearn.utils.validation import has_fit_parameter

from featsieve.arrays import Floats, Ints
from featsieve.errors import InputError, listed
from featsieve.selectors.base import Selector
from featsieve.selectors.ranking import Ranking
from featsieve.selectors.registry import method_named, method_of
from featsieve.table.dataset import Dataset
from featsieve.table.design import filled
from featsieve.validation.folds import make_folds


class Foreign(Selector):
    """Runs `selector`, a scikit-learn selector or a pipeline that ends in one.

    It gets categories as codes, and gaps filled from the training rows.
    """

    selector: Any = None

    def _rank(self, data: Dataset, count: int | None) -> Ranking:
        fitted = self._fitted(data)
        last = fitted[-1] if isinstance(fitted, Pipeline) else fitted
        if isinstance(fitted, Pipeline):
            kept = _positions(fitted.get_feature_names_out(), data)
            seen = (
                _positions(fitted[:-1].get_feature_names_out(), data) if len(fitted) > 1 else None
            )
        else:
            kept, seen = np.flatnonzero(fitted.get_support()), None
        seen = np.arange(data.n_columns) if seen is None else seen
        scores = np.zeros(data.n_columns)
        scores[seen] = _scores(last)
        order = np.lexsort((-scores, ~np.isin(np.arange(data.n_columns), kept)))
        return Ranking(scores, order, len(kept))

    def _fitted(self, data: Dataset) -> Any:
        selector = clone(self.selector)
        last = selector[-1] if isinstance(selector, Pipeline) else selector
        given: dict[str, Any] = {}
        if data.is_weighted:
            takes_extras = hasattr(last, "estimator") and has_fit_parameter(
                last.estimator, "sample_weight"
            )
            if not (has_fit_parameter(last, "sample_weight") or takes_extras):
                raise InputError(
                    f"{type(last).__name__} takes no sample weights. Leave them out, or use one "
                    "of featsieve's selectors."
                )
            given["sample_weight"] = data.weights / data.weights.mean()
        if "cv" in last.get_params(deep=False) and not (data.groups is None and data.times is None):
            last.set_params(cv=make_folds(data, seed=self._seed))
        if isinstance(selector, Pipeline):
            given = {f"{selector.steps[-1][0]}__{name}": value for name, value in given.items()}
        table = filled(data.table)
        if table.is_sparse and get_tags(selector).input_tags.sparse:
            return selector.fit(sparse.csr_array(table.values), data.y, **given)
        frame = pd.DataFrame(table.dense(), columns=table.names.astype(str))
        return selector.fit(frame, data.y, **given)


def as_selector(selector: Any) -> Selector:
    """An unfitted copy of one of ours, the method of that name, or a wrapper around any other."""
    if isinstance(selector, str):
        return method_named(selector).selector_class()()
    if isinstance(selector, Selector):
        return clone(selector)  # type: ignore[no-any-return]
    last = selector[-1] if isinstance(selector, Pipeline) else selector
    if isinstance(selector, type) or not hasattr(last, "get_support"):
        raise InputError(
            f"{selector!r} is not a feature selector. Give an instance that has get_support(), "
            "such as ReliefF() or SelectKBest(), or a pipeline that ends in one."
        )
    return Foreign(selector=selector)


def method_name(selector: Selector) -> str:
    method = method_of(selector)
    inner = selector.selector if isinstance(selector, Foreign) else selector
    return method.name if method else type(inner).__name__


def _positions(names: Any, data: Dataset) -> Ints:
    own = [f"x{at}" for at in range(data.n_columns)] if data.table.is_sparse else []
    known = {
        name: at for labels in (own, data.table.names.astype(str)) for at, name in enumerate(labels)
    }
    if unknown := [name for name in names if name not in known]:
        raise InputError(
            f"The pipeline makes new columns, such as {listed(unknown, 2)}. Only one that keeps "
            "some of the input columns can be evaluated as a selector."
        )
    return np.array([known[name] for name in names], np.intp)


def _scores(selector: Any) -> Floats:
    """The selector's own scores where it has any, else 1 for a kept column."""
    support = selector.get_support()
    model = getattr(selector, "estimator_", selector)
    if np.shape(getattr(selector, "scores_", ())) == support.shape:
        scores = selector.scores_
    elif hasattr(selector, "ranking_"):
        scores = 1 / selector.ranking_
    elif np.shape(getattr(model, "feature_importances_", ())) == support.shape:
        scores = model.feature_importances_
    elif np.shape(getattr(model, "coef_", ()))[-1:] == support.shape:
        scores = np.abs(np.atleast_2d(model.coef_)).sum(axis=0)
    else:
        scores = support
    return np.nan_to_num(np.asarray(scores, np.float64))
