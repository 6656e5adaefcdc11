"""Empty a frame's missing codes, as a selector would before it looks at the values."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from featsieve.data.inference.identifier_names import names_identifier
from featsieve.data.missing_codes import codes_by_column, codes_note, suspect_columns
from featsieve.data.numbers import numbers_among


def empty_missing_codes(
    frame: pd.DataFrame, not_missing: Collection[str], spared: Collection[str], notes: list[str]
) -> dict[str, list[float]]:
    """Change `frame` in place, and return each changed column's codes."""
    names = []
    for dtype in ("float64", "float32", "integer"):
        part = frame.select_dtypes(dtype, exclude="timedelta")
        values = part.to_numpy()
        low, high = (end.reduce(values).astype(np.float64) for end in (np.fmin, np.fmax))
        names += part.columns[suspect_columns(values, low, high)].tolist()
    names = [name for name in names if name not in spared and not names_identifier(name)]
    found = codes_by_column(
        lambda at: frame[names[at]].to_numpy(np.float64),
        range(len(names)),
        numbers_among(not_missing),
    )
    codes = {names[at]: list(own) for at, own in found.items()}
    for name, own in codes.items():
        frame[name] = frame[name].mask(frame[name].isin(own))
    if codes:
        notes.append(codes_note(sorted(set().union(*found.values())), list(codes)))
    return codes
