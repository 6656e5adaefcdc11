"""Turn one column's cells into numbers: levels, exact integers, dates and terms."""

from __future__ import annotations

import re
from collections.abc import Sequence
from decimal import Decimal, InvalidOperation
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from featsieve.arrays import Floats, Ints, Objects
from featsieve.errors import InputError

_UNSPACED = "\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff"
_TOKEN = re.compile(rf"([{_UNSPACED}]+)|([^\W_{_UNSPACED}]{{2,}})")
_PLAIN_NUMBER = re.compile(r"-?(0|[1-9]\d*)(\.\d*)?")


def level_name(value: Any) -> str:
    """The text by which a level or label is known, the same for 1 and 1.0."""
    return str(value) if isinstance(value, str) else str(value).removesuffix(".0")


def loosely(name: str) -> str:
    """A level's name without its case, padding or trailing decimal zeros."""
    name = name.strip().casefold()
    return name.rstrip("0").rstrip(".") if "." in name and _PLAIN_NUMBER.fullmatch(name) else name


def distinct(cells: pd.Series[Any]) -> tuple[Ints, Objects]:
    """Each cell's index into the distinct values (-1 for a missing value), and those values."""
    try:
        codes, values = cells.array.factorize()
    except TypeError:  # lists and dicts cannot be hashed
        codes, values = cells.astype(str).array.factorize()
    return codes, np.asarray(values, dtype=object)


def learn_levels(values: Objects) -> list[str]:
    """The levels of distinct values: numbers in numeric order, then text in alphabetical order."""
    names = {level_name(value) for value in values}
    return sorted(names, key=lambda n: (float(n) if _PLAIN_NUMBER.fullmatch(n) else np.inf, n))


def level_codes(cells: pd.Series[Any], levels: Sequence[str]) -> Floats:
    """Each cell's index into `levels`. A missing value or an unknown level is NaN."""
    return codes_into(levels, *distinct(cells))


def codes_into(levels: Sequence[str], codes: Ints, values: Objects) -> Floats:
    """`level_codes` for cells that are split as by `distinct`.

    A spelling that is not a level still matches one that is `loosely` the same, if only one is.
    """
    known = {name: code for code, name in enumerate(levels)}
    alike: dict[str, float] = {}
    for name, code in known.items():
        key = loosely(name)
        alike[key] = np.nan if key in alike else code
    names = (level_name(value) for value in values)
    found = [known.get(name, alike.get(loosely(name), np.nan)) for name in names]
    return np.array([*found, np.nan], np.float64)[codes]


def is_dated(cells: pd.Series[Any]) -> bool:
    return pd.api.types.infer_dtype(cells) in {"datetime64", "datetime", "date"}


def learn_offset(cells: pd.Series[Any]) -> int:
    """What to subtract from integers too large for float64, so that their differences survive."""
    numbers = [_decimal(value) for value in distinct(cells)[1]]
    return int(min((n for n in numbers if n is not None and n.is_finite()), default=0))


def numbers_of(cells: pd.Series[Any], name: object, offset: int = 0) -> Floats:
    """The cells less `offset`. Dates count in days since 1970."""
    if is_dated(cells):
        since = pd.to_datetime(cells, utc=True) - pd.Timestamp(0, tz="UTC")
        return since.dt.total_seconds().to_numpy(np.float64) / 86400
    codes, values = distinct(cells)
    numbers = []
    for code, value in enumerate(values):
        number = _decimal(value)
        if number is None:
            raise InputError(
                f"Column {str(name)!r} should hold numbers, but row {np.argmax(codes == code) + 1} "
                f"has {str(value)!r}. Correct or empty that cell."
            )
        numbers.append(float(number - offset))
    return np.array([*numbers, np.nan])[codes]


def _decimal(value: Any) -> Decimal | None:
    try:
        return Decimal(int(value) if isinstance(value, bool | np.bool_) else str(value))
    except InvalidOperation:
        return None


def count_words(text: str) -> float:
    """Roughly: two characters make a word where there are no spaces."""
    return len(text.split()) + sum(len(run) for run, _ in _TOKEN.findall(text)) / 2


def terms_in(text: str) -> list[str]:
    """Lower-cased words. Chinese and Japanese, which have no spaces, give characters and pairs."""
    terms: list[str] = []
    for run, word in _TOKEN.findall(text.casefold()):
        terms += [word] if word else [*run, *map(str.__add__, run, run[1:])]
    return terms


def count_terms(
    cells: pd.Series[Any], vocabulary: Sequence[str] | None = None
) -> tuple[sparse.csc_array, list[str]]:
    """A column of counts per term, and the terms: `vocabulary`, or else all that occur."""
    from sklearn.feature_extraction.text import CountVectorizer

    documents = [terms_in(text) for text in cells.astype(str).fillna("")]
    if vocabulary is None:
        vocabulary = sorted({term for document in documents for term in document})
    if not vocabulary:
        return sparse.csc_array((len(cells), 0)), []
    counts = CountVectorizer(analyzer=iter, vocabulary=vocabulary).transform(documents)
    return sparse.csc_array(counts, dtype=np.float64), list(vocabulary)
