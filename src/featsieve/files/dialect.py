"""Find the separator of delimited text."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from featsieve.errors import InputError
from featsieve.files.numbers import is_number

SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces"}
EXCEL_HINT = re.compile(r'"?sep=(.)"?\s*')


@dataclass(frozen=True)
class Dialect:
    sep: str
    spaced: bool = False

    def rows(self, lines: Iterable[str], strict: bool = False) -> Iterator[list[str]]:
        if self.sep == " ":
            lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
        skip = self.spaced or self.sep == " "
        return csv.reader(lines, delimiter=self.sep, skipinitialspace=skip, strict=strict)


def find_dialect(lines: Sequence[str], given: str | None) -> Dialect:
    lines = [line for line in lines if line.strip()] or [""]
    if given in ('"', "\n", "\r", "\0") or not (given or "").isascii():
        raise InputError(f"{given!r} cannot be the separator. Give another with --sep.")
    hint = EXCEL_HINT.fullmatch(lines[0])
    sep = given or (hint[1] if hint and hint[1] in SEPARATORS else _likeliest_separator(lines))
    last = lines[-1]
    return Dialect(sep, spaced=sep in last and last.count(sep) == last.count(f"{sep} "))


def _likeliest_separator(lines: Sequence[str]) -> str:
    fits = {sep: _fit(lines, sep) for sep in SEPARATORS if sep != " "}
    best = max(fits, key=fits.__getitem__)
    # Spaces also stand between words, so they separate only where nothing else does well.
    if fits[best] < 1.9 and _fit(lines, " ") > max(fits[best] + 0.2, 1.2):
        return " "
    return best if fits[best] else ","


def _fit(lines: Sequence[str], sep: str) -> float:
    """The share of rows that have the usual length, plus the share of cells that are clean."""
    if not any(sep in line for line in lines):
        return 0
    try:
        rows = list(Dialect(sep, spaced=True).rows(lines))
    except csv.Error:
        return 0
    lengths = Counter(map(len, rows))
    usual = max(lengths, key=lambda length: (lengths[length] * min(length, 2), length))
    if usual < 2:
        return 0
    cells = [cell for row in rows[-20:] for cell in row[:50]]
    others = re.compile("[\t;|,]")
    clean = sum(1 if is_number(c) else 0 if others.search(c) else 0.5 for c in cells)
    return lengths[usual] / len(rows) + clean / len(cells)
