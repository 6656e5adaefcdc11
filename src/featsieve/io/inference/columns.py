"""Decide whether each column holds numbers, dates or text, and read its cells as that."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from featsieve.arrays import Floats, Ints, Mask
from featsieve.data.labels import PLACEHOLDERS, placeholders_among
from featsieve.data.numbers import (
    Mark,
    MissingSpellings,
    bare,
    has_doubtful_comma,
    is_number,
    shown_mark,
    split_bound,
)
from featsieve.data.text_numbers import (
    SAMPLED_CELLS,
    check_words,
    commonest,
    first_code,
    holds_numbers,
    parse_numbers,
    sampled,
)
from featsieve.errors import InputError, listed
from featsieve.io.inference.dates import looks_like_date, shown_order, to_dates
from featsieve.io.inference.grid import at_rows
from featsieve.io.inference.labels import classes_spelled_as_missing, label, usual_spellings
from featsieve.io.layout import Layout
from featsieve.io.raw import Raw

MOST_STRAY_SHARE = 0.05
MOST_LABELS = 1_000


@dataclass(frozen=True)
class Column:
    """A column's distinct cells, and which of them each row holds. The first is the empty one."""

    name: str
    distinct: list[str]
    codes: Ints
    counts: Ints
    rows: Ints

    @classmethod
    def of(cls, raw: Raw, name: str) -> Column:
        encoded = pc.dictionary_encode(raw.text[name]).combine_chunks()
        codes = encoded.indices.fill_null(-1).to_numpy() + 1
        distinct = ["", *encoded.dictionary.to_pylist()]
        counts = np.bincount(codes, minlength=len(distinct))
        return cls(name, distinct, codes, counts, raw.rows)


@dataclass
class ColumnReader:
    """Reads the columns of one file, and keeps what they show about its conventions."""

    layout: Layout
    target: str | None
    notes: list[str]
    # The mark for numbers such as 1,234, in a column whose other cells do not settle it.
    decimal: Mark | None
    day_first: bool | None = None
    spellings: dict[str, tuple[str, ...]] = field(default_factory=dict)
    words: dict[str, tuple[str, ...]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.missing = MissingSpellings(self.layout.missing, self.layout.not_missing)

    def guess(self, column: Column, strays_allowed: bool) -> Any:
        """Read a column as whatever most of its cells are."""
        sample = sampled(column.distinct, column.codes[column.codes > 0], self.missing)
        if not sample:
            has_labels = any(bare(cell) not in self.missing.in_text for cell in column.distinct)
            return self.text(column) if has_labels else self.numbers(column)
        if holds_numbers(column.name, sample, column.name == self.target):
            if not self._holds_codes(column):
                numbers, strays = self._numbers(column)
                if strays_allowed or not (strays.any() or _bounds(column)):
                    return self._reported(column, numbers, strays, "number")
        elif 2 * sum(n for cell, n in sample if looks_like_date(cell)) > sum(n for _, n in sample):
            dates, strays = self._dates(column)
            if self._are_slips(column, strays, strays_allowed):
                return self._reported(column, dates, strays, "date")
        return self.text(column)

    def numbers(self, column: Column) -> Any:
        return self._reported(column, *self._numbers(column), "number")

    def dates(self, column: Column) -> Any:
        return self._reported(column, *self._dates(column), "date")

    def text(self, column: Column, known: Sequence[str] = ()) -> Any:
        labels = [label(cell) for cell in column.distinct]
        missing = self.missing.in_text.difference(known)
        if len(labels) <= MOST_LABELS:
            counts: Counter[str] = Counter()
            for text, count in zip(labels, column.counts.tolist(), strict=True):
                counts[text] += count
            if column.name == self.target and not known:
                missing = self._missing_in_target(counts)
            missing |= self._placeholders(column, counts, known)
            filled = {text: count for text, count in counts.items() if text not in missing}
            usual = self._respellings(column, filled, known)
            labels = [usual.get(text, text) for text in labels]
            self.spellings[column.name] = tuple(sorted(filled.keys() - usual.keys()))
        values = [None if text in missing else text for text in labels]
        return pd.array(pa.array(values, pa.large_string()).take(column.codes), dtype="str")

    def _holds_codes(self, column: Column) -> bool:
        if (example := first_code(column.distinct, column.name == self.target)) is None:
            return False
        self.notes.append(
            f"{column.name!r} holds codes such as {example}, so it is read as text; "
            "--numeric overrides that."
        )
        return True

    def _are_slips(self, column: Column, strays: Mask, allowed: bool) -> bool:
        n_strays = column.counts[strays].sum()
        most = max(MOST_STRAY_SHARE * column.counts[1:].sum(), 1) if allowed else 0
        if n_strays > most and allowed:
            cells = [column.distinct[i] for i in np.flatnonzero(strays)]
            self.notes.append(
                f"{column.name!r} is read as text, since {n_strays:,} of its cells are like "
                f"{listed(cells, 3)}; write them as dates, or empty them."
            )
        return bool(n_strays <= most)

    def _reported(self, column: Column, values: Any, strays: Mask, noun: str) -> Any:
        if strays.any():
            cells = [column.distinct[i][:40] for i in np.flatnonzero(strays)]
            counts = column.counts * strays
            self.words[column.name] = commonest(column.distinct, counts)
            if seen := self.layout.seen:
                known = seen.words.get(column.name, ())
                check_words(column.name, column.distinct, counts, len(column.rows), known, noun)
            self.notes.append(
                f"{column.name!r} has {listed(cells, 3)} in "
                f"{at_rows(column.rows[strays[column.codes]])}, which is not a {noun} and is "
                "read as a missing value"
                + ("." if self.layout.seen else "; --categorical would keep it.")
            )
        return values[column.codes]

    def _strays(self, column: Column, unread: Mask) -> Mask:
        strays = unread.copy()
        for i in np.flatnonzero(unread):
            strays[i] = bare(column.distinct[i]) not in self.missing.among_numbers
        return strays

    def _numbers(self, column: Column) -> tuple[Floats, Mask]:
        mark = self.layout.decimal or self._mark(column)
        numbers, strays = parse_numbers(column.distinct, mark, self.missing)
        if bounds := _bounds(column):
            self.notes.append(f"Read {listed(bounds, 3)} in {column.name!r} as the number named.")
        return numbers, strays

    def _mark(self, column: Column) -> Mark:
        marked = [cell for cell in column.distinct if "," in cell or "." in cell]
        if mark := shown_mark(marked[:SAMPLED_CELLS]) or self.decimal:
            return mark
        if doubtful := next(filter(has_doubtful_comma, marked), None):
            raise InputError(
                f"{self._place(column, doubtful)} could have a decimal comma or a thousands "
                "comma. Name the decimal mark with --decimal , or --decimal ."
            )
        return "."

    def _dates(self, column: Column) -> tuple[Any, Mask]:
        cells = [bare(cell) for cell in column.distinct]
        day_first = self.layout.day_first
        if day_first is None:
            day_first, doubtful = shown_order(cells)
            if day_first is not None:
                self.day_first = day_first
            elif doubtful and self.day_first is None:
                place = self._place(column, column.distinct[cells.index(doubtful)])
                raise InputError(
                    f"{place} could have the day or the month first. Say which with --day-first "
                    "or --month-first, or leave the column out with --ignore."
                )
            elif doubtful:
                day_first = self.day_first
            if day_first is not None:
                self.notes.append(
                    f"Read the dates in {column.name!r} with the {'day' if day_first else 'month'} "
                    "first; --day-first and --month-first override that."
                )
        dates = to_dates(cells, bool(day_first)).to_numpy()
        return dates, self._strays(column, np.isnat(dates))

    def _place(self, column: Column, cell: str) -> str:
        row = column.rows[np.argmax(column.codes == column.distinct.index(cell))]
        return f"{cell!r} in row {row} of {column.name!r}"

    def _missing_in_target(self, counts: Counter[str]) -> frozenset[str]:
        classes = [w for w in classes_spelled_as_missing(counts) if w not in self.layout.missing]
        missing = self.missing.in_text.difference(classes)
        if guessed := [word for word in classes if word not in self.layout.not_missing]:
            self.notes.append(
                f"{listed(guessed)} is common in the target, so it is read as a class; "
                "--missing would make it a missing value."
            )
        if words := [word for word in counts if word in missing and word.isalpha()]:
            self.notes.append(
                f"{listed(words)} in the target is read as missing; --not-missing would make it "
                "a class."
            )
        return missing

    def _placeholders(self, column: Column, counts: Counter[str], known: Sequence[str]) -> set[str]:
        if self.layout.seen:
            return set(PLACEHOLDERS.difference(known)) if known else set()
        if self.layout.exact_labels:
            return set()
        filled = {text: count for text, count in counts.items() if text not in self.missing.in_text}
        if found := set(placeholders_among(filled)).difference(self.layout.not_missing):
            self.notes.append(
                f"Read {listed(sorted(found))} in {column.name!r} as missing; --not-missing would "
                "make it a label."
            )
        return found

    def _respellings(
        self, column: Column, counts: dict[str, int], known: Sequence[str]
    ) -> dict[str, str]:
        if self.layout.exact_labels:
            return {}
        usual = usual_spellings(counts, known)
        # Codes that hardly repeat, such as hashes, may well differ by case alone.
        if not known and len(counts) - len(usual) > max(sum(counts.values()) / 2, 10):
            return {}
        if usual:
            pairs = ", ".join(f"{text!r} as {usual[text]!r}" for text in sorted(usual)[:3])
            self.notes.append(f"Read {pairs} in {column.name!r}; --exact-labels keeps them apart.")
        return usual


def _bounds(column: Column) -> list[str]:
    """The cells such as `<0.4`."""
    sides = zip(column.distinct, map(split_bound, column.distinct), strict=True)
    return [cell for cell, (side, number) in sides if side and is_number(number)]
