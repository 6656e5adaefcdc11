"""The readers' way to `table.numbers`, whose rules also apply to frames."""

from featsieve.table.numbers import (
    GAPS,
    Gaps,
    Mark,
    bare,
    has_doubtful_comma,
    is_number,
    shown_mark,
    to_number,
)

__all__ = [
    "GAPS",
    "Gaps",
    "Mark",
    "bare",
    "has_doubtful_comma",
    "is_number",
    "shown_mark",
    "to_number",
]
