"""RM-SMOTE as a sampler that takes and returns the user's own containers."""

from __future__ import annotations

from collections.abc import Mapping
from numbers import Integral, Real
from typing import Any, Self

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
from narwhals.stable.v2.dependencies import is_into_dataframe, is_into_series
from scipy import sparse
from sklearn.base import BaseEstimator, OneToOneFeatureMixin

from featsieve.arrays import LARGEST_EXACT_INTEGER, Ints, Mask, Objects
from featsieve.errors import InputError, listed
from featsieve.sampling.boxes import Oversampled, oversample
from featsieve.table.cells import is_dated
from featsieve.table.encoding import encode_table
from featsieve.table.problem import per_row
from featsieve.table.raw import as_container, container_names
from featsieve.table.table import Table
from featsieve.table.target import encode_target


class RMSMOTE(OneToOneFeatureMixin, BaseEstimator):  # type: ignore[misc]
    """Fill up rare classes with rows drawn from inside their k-means clusters.

    Use it on training rows only, for example as a step of an imbalanced-learn pipeline.

    Parameters
    ----------
    sampling_strategy
        "auto" fills every class up to the largest, and a number from 0 to 1 up to that share of
        it. A dict gives the number of rows that the named classes end with.
    n_clusters
        Clusters per class. By default one per 10 rows, and at most 5.
    categorical
        Names, patterns or positions of columns whose numbers are codes. Text, booleans and
        categories are always categorical.
    random_state
        The seed.

    Attributes
    ----------
    sampling_strategy_
        The number of rows added to each class.
    clusters_
        Each cluster's `members` (row numbers), the `centre` and `reach` of its box in the columns'
        own units, and the slice of the result that was `made` from it.
    """

    def __init__(
        self,
        *,
        sampling_strategy: str | float | Mapping[Any, int] = "auto",
        n_clusters: int | None = None,
        categorical: Any = None,
        random_state: Any = 0,
    ) -> None:
        self.sampling_strategy = sampling_strategy
        self.n_clusters = n_clusters
        self.categorical = categorical
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        """Check the input and set the attributes."""
        self.fit_resample(X, y)
        return self

    def fit_resample(self, X: Any, y: Any) -> tuple[Any, Any]:
        """The given rows followed by the made-up ones, in the same containers and dtypes."""
        n_clusters = self.n_clusters
        if n_clusters is not None and (not isinstance(n_clusters, Integral) or n_clusters < 1):
            raise InputError(f"n_clusters is {n_clusters!r}. Give a whole number from 1 up.")
        X = as_container(X)
        table = encode_table(X, self.categorical)
        codes, classes, _ = encode_target(per_row(y, "y", X), "classification")
        assert classes is not None
        n_new = _rows_to_add(self.sampling_strategy, classes, np.bincount(codes))
        copied = table.categorical | _cannot_be_drawn(X, table)
        made = oversample(table, codes, n_new, _generator(self.random_state), n_clusters, copied)
        self.sampling_strategy_ = dict(zip(classes.tolist(), n_new.tolist(), strict=True))
        self.clusters_, self.n_features_in_ = made.clusters, table.n_columns
        self.__dict__.pop("feature_names_in_", None)
        names = container_names(X)
        if names is not None and all(isinstance(name, str) for name in names):
            self.feature_names_in_ = names
        return _in_container(X, made, copied), _labels(y, made.sources)


def _generator(random_state: Any) -> np.random.Generator:
    """Always of the default kind, since the draws rely on its 64 random bits at a time."""
    try:
        return np.random.default_rng(np.random.default_rng(random_state).integers(1 << 63))
    except (TypeError, ValueError):
        raise InputError(
            f"random_state cannot be {random_state!r}. Give a whole number, 0 or more."
        ) from None


def _rows_to_add(strategy: Any, classes: Objects, counts: Ints) -> Ints:
    if isinstance(strategy, Mapping):
        wanted = dict(zip(classes.tolist(), counts.tolist(), strict=True))
        for label, count in strategy.items():
            if label not in wanted:
                raise InputError(f"There is no class {label!r}. Use one of {listed([*wanted])}.")
            if not isinstance(count, Integral) or count < wanted[label]:
                raise InputError(
                    f"Class {label!r} has {wanted[label]:,} rows and cannot be oversampled to "
                    f"{count!r}. Ask for a whole number that is no smaller."
                )
            wanted[label] = count
        return np.array([*wanted.values()], np.intp) - counts
    share = 1.0 if strategy == "auto" else strategy
    if not isinstance(share, Real) or not 0 < float(share) <= 1:
        raise InputError(
            f"sampling_strategy is {strategy!r}. Give 'auto', a share of the largest class above "
            "0 and up to 1, or a dict from class to number of rows."
        )
    return np.asarray(np.maximum(int(float(share) * counts.max()) - counts, 0))


def _cannot_be_drawn(X: Any, table: Table) -> Mask:
    """Dates, durations and integers that a float would round take real values, as categories do."""
    if sparse.issparse(X) or (isinstance(X, np.ndarray) and X.dtype.kind in "fb"):
        return np.zeros(table.n_columns, bool)
    frame = _as_pandas(X)
    kinds = np.array([dtype.kind for dtype in frame.dtypes])
    integers = np.flatnonzero(np.isin(kinds, ["i", "u"]))
    inexact = np.isin(kinds, ["m", "M"])
    for column in np.flatnonzero((kinds == "O") & ~table.categorical).tolist():
        inexact[column] = is_dated(frame.iloc[:, column])
    sizes = np.abs(frame.iloc[:, integers].to_numpy(np.float64, na_value=0.0))
    inexact[integers] = sizes.max(axis=0) >= LARGEST_EXACT_INTEGER
    return inexact


def _as_pandas(X: Any) -> pd.DataFrame:
    if isinstance(X, pd.DataFrame):
        return X
    if isinstance(X, np.ndarray):
        return pd.DataFrame(X, copy=False)
    frame: pd.DataFrame = nw.from_native(X, eager_only=True).to_pandas()
    return frame


def _in_container(X: Any, made: Oversampled, copied: Mask) -> Any:
    if isinstance(X, pd.DataFrame):
        return _extended_frame(X, made, copied)
    if isinstance(X, np.ndarray):
        return _extended_array(X, made, copied)
    extend = _extended_sparse if sparse.issparse(X) else _extended_foreign_frame
    return extend(X, made, copied)


def _extended_array(X: np.ndarray, made: Oversampled, copied: Mask) -> np.ndarray:
    if X.dtype == np.float64 and not copied.any():
        return made.values
    new = made.values[len(X) :].astype(X.dtype if X.dtype.kind in "fiub" else object)
    new[:, copied] = np.take_along_axis(np.asarray(X)[:, copied], made.donors, axis=0)
    return np.concatenate([X, new.astype(str) if X.dtype.kind == "U" else new])


def _extended_sparse(X: Any, made: Oversampled, copied: Mask) -> Any:
    new = made.values[X.shape[0] :]
    new[:, copied] = np.take_along_axis(X.tocsc()[:, copied].toarray(), made.donors, axis=0)
    return type(X)(sparse.vstack([X, sparse.coo_array(new)], dtype=X.dtype))


def _extended_foreign_frame(X: Any, made: Oversampled, copied: Mask) -> Any:
    given = nw.from_native(X, eager_only=True)
    new = _extended_frame(given.to_pandas(), made, copied).iloc[len(given) :]
    rows = nw.from_arrow(nw.from_native(new).to_arrow(), backend=given.implementation)
    rows = rows.select(nw.col(name).cast(dtype) for name, dtype in given.schema.items())
    return nw.concat([given, rows]).to_native()


def _extended_frame(X: pd.DataFrame, made: Oversampled, copied: Mask) -> pd.DataFrame:
    """Made-up rows have no labels of their own, so the index is numbered anew."""
    dtypes = X.dtypes.tolist()
    if len(set(dtypes)) == 1 and isinstance(dtypes[0], np.dtype) and not copied.any():
        return pd.DataFrame(made.values, columns=X.columns, copy=False).astype(dtypes[0])
    donors = iter(made.donors.T)
    columns: dict[int, Any] = {}
    for position, (_, cells) in enumerate(X.items()):
        values = made.values[:, position]
        if copied[position]:
            rows = np.concatenate([np.arange(len(X)), next(donors)])
            columns[position] = cells.take(rows).reset_index(drop=True)
        elif isinstance(cells.dtype, np.dtype) and cells.dtype.kind != "O":
            columns[position] = values.astype(cells.dtype)
        else:
            new = pd.Series(values[len(X) :]).astype(cells.dtype)
            columns[position] = pd.concat([cells, new], ignore_index=True)
    return pd.DataFrame(columns).set_axis(X.columns, axis=1)


def _labels(y: Any, rows: Ints) -> Any:
    if isinstance(y, pd.Series | pd.DataFrame):
        return y.take(rows).reset_index(drop=True)
    if not isinstance(y, np.ndarray) and (is_into_series(y) or is_into_dataframe(y)):
        return nw.from_native(y, allow_series=True, eager_only=True)[rows].to_native()
    return [y[row] for row in rows] if isinstance(y, list) else np.asarray(y)[rows]
