"""The kinds of column, and how a user declares them."""

from dataclasses import dataclass
from typing import Any

NUMERIC, CATEGORICAL, COUNT, TEXT = "numeric", "categorical", "count", "text"
DATETIME, IDENTIFIER, CONSTANT = "datetime", "identifier", "constant"
DECLARABLE = (NUMERIC, CATEGORICAL, COUNT, TEXT, IDENTIFIER)
# The parameters of a selector that list columns.
COLUMN_LISTS = (*DECLARABLE, "force", "adjust")
# All that decide how a table is read.
DECLARATIONS = (*COLUMN_LISTS, "not_missing", "max_missing")


@dataclass(frozen=True)
class Declared:
    """What the user says of columns, by name, pattern or position. It overrides every guess."""

    numeric: Any = None
    categorical: Any = None
    count: Any = None
    text: Any = None
    identifier: Any = None
    force: Any = None
    adjust: Any = None
    not_missing: Any = None
    max_missing: float | None = None
