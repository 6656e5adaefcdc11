"""ARFF files, dense or sparse."""

import re
from collections.abc import Sequence
from typing import Any

import arff
import numpy as np
import pandas as pd
from scipy import sparse

from featsieve.files.matrices import matrix_frame
from featsieve.files.numbers import to_number
from featsieve.files.opening import File, damage_reported

# The parser knows no dates and rounds "integer" values, so both are read as their plain kin.
DATE = re.compile(r"""^(\s*@attribute\s+('.*?'|".*?"|\S+)\s+)date\b.*$""", re.I | re.M)
INTEGER = re.compile(r"^(\s*@attribute\s.*\s)integer\s*$", re.I | re.M)
SPARSE_DATA = re.compile(r"^\s*@data\s*(%.*\s*)*\{", re.I | re.M)


def read_arff(file: File) -> pd.DataFrame:
    with file.text(newline=None) as stream, damage_reported(file, "ARFF"):
        text = INTEGER.sub(r"\1numeric", DATE.sub(r"\1string", stream.read()))
        is_sparse = bool(SPARSE_DATA.search(text))
        parsed = arff.loads(text, True, arff.LOD if is_sparse else arff.DENSE)
    kinds, rows = dict(parsed["attributes"]), parsed["data"]
    if is_sparse:
        return _sparse_frame(file, kinds, rows)
    columns = zip(kinds.items(), zip(*rows, strict=True), strict=False)
    return pd.DataFrame({name: _column(values, kind) for (name, kind), values in columns})


def _column(values: Sequence[Any], kind: str | list[str]) -> pd.Series:
    if kind == "STRING":
        return pd.Series(values, dtype="str")
    if isinstance(kind, str):
        return pd.Series(values, dtype=np.float64)
    codes = np.array([-1 if code is None else code for code in values])
    if all(level and re.fullmatch(r"0|-?[1-9]\d{0,8}", level) for level in kind):
        # Declared as categories, so not to be taken for quantities.
        levels = pd.Series([*map(int, kind), None], dtype="Int64")
        return levels.iloc[codes].astype("category").reset_index(drop=True)
    return pd.Series(np.array([*kind, None], dtype=object)[codes], dtype="str")


def _sparse_frame(file: File, kinds: dict[str, Any], rows: list[dict[int, Any]]) -> pd.DataFrame:
    """An absent cell is 0, or a category's first level. Only 0/1 categories can stay sparse."""
    is_number = [
        kind != "STRING" if isinstance(kind, str) else [to_number(k, ".") for k in kind] == [0, 1]
        for kind in kinds.values()
    ]
    cells = [(i, j, v) for i, row in enumerate(rows) for j, v in row.items() if is_number[j]]
    i, j, values = np.array(cells, dtype=np.float64).reshape(-1, 3).T
    matrix = sparse.coo_array((values, (i.astype(int), j.astype(int))), (len(rows), len(kinds)))
    frame = matrix_frame(file, matrix, list(kinds))
    for position, (name, kind) in enumerate(kinds.items()):
        if not is_number[position]:
            absent = None if kind == "STRING" else 0
            frame[name] = _column([row.get(position, absent) for row in rows], kind)
    return frame
