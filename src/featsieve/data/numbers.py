"""Numbers and missing values, as people and their programs spell them."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Literal

Mark = Literal[".", ","]

PADDING = " \t\r\n\0\u00a0\u200b\u3000\ufeff"
SPREADSHEET_ERRORS = ("#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!")
MISSING = frozenset(
    ("", "?", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "<NA>", "NaT", r"\N")
).union(SPREADSHEET_ERRORS)
# These are ordinary labels in a column of text.
MISSING_AMONG_NUMBERS = frozenset(
    ("None", "none", "NONE", "Null", "na", "Na", "n.a.", "N.A.", "NAN", "-", "--", "–", "—", ".")
).union(("missing", "Missing", "MISSING"))

LONGEST_NUMBER = 400
WITH_POINT = re.compile(
    r"[+-]?(?=\.?\d)([1-9]\d{0,2}([, '’]\d{3})+|[1-9]\d?(,\d\d)+,\d{3}|\d*)(\.\d*)?(e[+-]?\d+)?"
    r"|[+-]?inf(inity)?",
    re.IGNORECASE,
)
BOUND = re.compile(r"([<>≤≥＜＞])=?\s*(.+)|(.*\d)\+")
SWAP_MARKS = str.maketrans(".,", ",.")
GROUPING = str.maketrans("", "", ", '’")
SIGNS = str.maketrans({"−": "-", "–": "-", "∞": "inf"} | dict.fromkeys("$€£¥"))


@dataclass(frozen=True)
class MissingSpellings:
    """The spellings of a missing value, with the user's additions and exceptions."""

    added: tuple[str, ...] = ()
    excepted: tuple[str, ...] = ()

    @cached_property
    def in_text(self) -> frozenset[str]:
        return MISSING.union(self.added).difference(self.excepted) | {""}

    @cached_property
    def among_numbers(self) -> frozenset[str]:
        return self.in_text | MISSING_AMONG_NUMBERS.difference(self.excepted)

    @cached_property
    def codes(self) -> list[float]:
        """Numbers that stand for a missing value, such as -999."""
        return numbers_among(self.added)


def numbers_among(words: Iterable[str]) -> list[float]:
    return [number for word in words if (number := to_number(word, ".")) is not None]


def bare(cell: str) -> str:
    """A cell without its padding and without quotes around the whole of it."""
    cell = cell.strip(PADDING)
    if len(cell) > 1 and cell[0] == cell[-1] and cell[0] in "'\"" and cell.count(cell[0]) == 2:
        return cell[1:-1].strip(PADDING)
    return cell


@lru_cache(maxsize=1 << 16)
def to_number(cell: str, decimal: Mark) -> float | None:
    """The number that a cell spells with this decimal mark, if it does."""
    if len(cell) > LONGEST_NUMBER:
        return None
    text = unicodedata.normalize("NFKC", bare(cell)).translate(SIGNS).strip()
    if text.startswith("(") and text.endswith(")"):
        text = f"-{text[1:-1]}"
    elif text.endswith("-"):
        text = f"-{text[:-1]}"
    scale = 100 if text.endswith("%") else 1
    text = text.removesuffix("%").rstrip()
    if decimal == ",":
        text = text.translate(SWAP_MARKS)
    return float(text.translate(GROUPING)) / scale if WITH_POINT.fullmatch(text) else None


def split_bound(cell: str) -> tuple[str, str]:
    """The side, "<" or ">", and the rest of a cell such as `<0.4` or `3+`; else "" and the cell."""
    if found := BOUND.fullmatch(bare(cell)):
        return "<" if found[1] in ("<", "≤", "＜") else ">", found[2] or found[3]
    return "", cell


def is_number(cell: str) -> bool:
    return to_number(cell, ".") is not None or to_number(cell, ",") is not None


def shown_mark(cells: Iterable[str]) -> Mark | None:
    """The decimal mark of most cells that can be read in only one way, such as 1,5 or 0.25."""
    votes: Counter[Mark] = Counter()
    for _, cell in map(split_bound, cells):
        with_point, with_comma = to_number(cell, "."), to_number(cell, ",")
        if (with_point is None) != (with_comma is None):
            votes["," if with_point is None else "."] += 1
    return max(votes, key=lambda mark: (votes[mark], mark)) if votes else None


def has_doubtful_comma(cell: str) -> bool:
    """Whether a cell such as 1,234 is a number with either decimal mark."""
    cell = split_bound(cell)[1]
    return "," in cell and None not in (to_number(cell, "."), to_number(cell, ","))
