"""Cut and extend the user's own container, so that they get back the kind they gave."""

from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
from narwhals.stable.v2.dependencies import is_into_dataframe
from scipy import sparse

from featsieve.data.table import Table


def pick_columns(X: Any, positions: list[int]) -> Any:
    if isinstance(X, pd.DataFrame):
        return X.iloc[:, positions]
    if isinstance(X, np.ndarray):
        return X[:, positions]
    if is_into_dataframe(X):
        return nw.from_native(X, eager_only=True)[:, positions].to_native()
    return (X if X.format in ("csr", "csc") else X.tocsr())[:, positions].asformat(X.format)


def append_columns(X: Any, new: Table) -> Any:
    if isinstance(X, np.ndarray):
        floats = X.dtype if X.dtype.kind == "f" else np.float64
        return np.hstack(
            [X.astype(object) if X.dtype.kind in "SU" else X, new.dense().astype(floats)]
        )
    if isinstance(X, pd.DataFrame):
        return pd.concat([X, pd.DataFrame(new.dense(), X.index, new.names)], axis=1)
    if not is_into_dataframe(X):
        return type(X)(sparse.hstack([X, sparse.csc_array(new.values)], format=X.format))
    frame = nw.from_native(X, eager_only=True)
    added = nw.from_numpy(new.dense(), list(new.names), backend=frame.implementation)
    return (nw.concat([frame, added], how="horizontal") if frame.columns else added).to_native()
