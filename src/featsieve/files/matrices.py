"""Formats that hold a matrix and its labels: MATLAB and svmlight."""

import io
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.io import loadmat, whosmat

from featsieve.errors import InputError, listed
from featsieve.files.limits import check_shape
from featsieve.files.names import positional_name
from featsieve.files.opening import File, damage_reported
from featsieve.files.raw import Raw, from_frame

# Below this many cells a dense frame is quicker to build and to use.
FEWEST_SPARSE_CELLS = 1 << 22
BYTES_A_SPARSE_COLUMN = 2_000


def matrix_frame(file: File, matrix: Any, names: list[str] | None = None) -> pd.DataFrame:
    """A frame of a dense or sparse matrix. A large sparse one stays sparse."""
    n_rows, n_columns = matrix.shape
    check_shape(file.name, 1, n_columns, BYTES_A_SPARSE_COLUMN)
    names = names or [positional_name(j) for j in range(n_columns)]
    if isinstance(matrix, np.ndarray):
        return pd.DataFrame(matrix, columns=names)
    if n_rows * n_columns < FEWEST_SPARSE_CELLS:
        return pd.DataFrame(matrix.toarray(), columns=names)
    # Built column by column, since pandas' own conversion takes the absent floats for gaps.
    matrix = matrix.tocsc()
    column = np.zeros(n_rows)
    dtype = pd.SparseDtype(np.float64, 0.0)
    columns = {}
    for j in range(n_columns):
        stored = slice(matrix.indptr[j], matrix.indptr[j + 1])
        column[matrix.indices[stored]] = matrix.data[stored]
        columns[j] = pd.arrays.SparseArray(column, dtype=dtype)
        column[matrix.indices[stored]] = 0
    return pd.DataFrame(columns, copy=False).set_axis(names, axis=1)


def read_svmlight(file: File, notes: list[str]) -> Raw:
    """Any `qid`, columns x1, x2, ... by the indices in the file, then `label`."""
    from sklearn.datasets import load_svmlight_file

    with file.text(newline=None) as stream, damage_reported(file, "svmlight"):
        data = io.BytesIO(stream.read().encode())
        matrix, labels, queries = load_svmlight_file(data, zero_based=True, query_id=True)
    if 0 < len(queries) < len(labels):
        raise InputError(f"Only some rows of {file.name} have a qid. Give each row one, or none.")
    frame = matrix_frame(file, matrix)
    if not (matrix.indices == 0).any():
        frame = frame.iloc[:, 1:]
    before = [pd.Series(queries, name="qid")] if len(queries) else []
    frame = pd.concat([*before, frame, pd.Series(labels, name="label")], axis=1)
    return replace(from_frame(frame, notes), identifiers=frozenset(["qid"]))


def read_matlab(file: File, transpose: bool, notes: list[str]) -> pd.DataFrame:
    """The matrix X, or else the largest, then every vector with a value for each of its rows."""
    if file.start.startswith(b"MATLAB 7.3"):
        raise InputError(f"{file.name} is in MATLAB's 7.3 format. Save it with the flag '-v7'.")
    stream: Any
    with file.open() as stream, damage_reported(file, "MATLAB"):
        for _, shape, kind in whosmat(stream):
            check_shape(file.name, int(np.prod(shape)), 1, 0 if kind == "sparse" else 8)
        stream.seek(0)
        loaded: dict[str, Any] = loadmat(stream, spmatrix=False)
        variables = {k: v for k, v in loaded.items() if not k.startswith("__")}
        matrices = [k for k, v in variables.items() if v.ndim == 2 and v.dtype.kind in "biuf"]
        if not matrices:
            raise InputError(f"{file.name} holds no matrix of numbers. Save the table as X and Y.")
        name = max(matrices, key=lambda k: (k == "X", np.prod(variables[k].shape)))
        matrix = variables.pop(name)
        if not isinstance(matrix, np.ndarray):
            matrix.tocsc().check_format()
        vectors = {k: vector for k, v in variables.items() if (vector := _vector(v)) is not None}
    lengths = {len(vector) for vector in vectors.values()}
    if transpose:
        matrix = matrix.T
    elif matrix.shape[0] not in lengths and matrix.shape[1] in lengths:
        notes.append(f"{name} has a column, not a row, for each label; --transpose turns it.")
    columns = {k: vector for k, vector in vectors.items() if len(vector) == matrix.shape[0]}
    if unused := [k for k in variables if k not in columns]:
        notes.append(f"Read the matrix {name}, and left out {listed(unused)}.")
    labels = pd.DataFrame({k: columns[k] for k in sorted(columns, key=lambda k: k in "Yy")})
    return pd.concat([matrix_frame(file, matrix), labels], axis=1)


def _vector(variable: Any) -> pd.Series | None:
    """A row or column of numbers, a character matrix or a cell array of text, as one column."""
    if np.prod(variable.shape) != max(variable.shape):
        return None
    values = (variable if isinstance(variable, np.ndarray) else variable.toarray()).ravel()
    if values.dtype.kind in "biuf":
        return pd.Series(values)
    if values.dtype.kind in "UO":
        return pd.Series(["".join(map(str, np.ravel(cell))) for cell in values], dtype="str")
    return None
