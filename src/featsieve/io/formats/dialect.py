"""Find the separator of delimited text."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from featsieve.data.numbers import is_number
from featsieve.errors import InputError

SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces"}
EXCEL_HINT = re.compile(r'"?sep=(.)"?\s*')
WRAPPED_LINE = re.compile(r'(?<![^\r\n])"((?:[^"\r\n]++|"")*+)"(?![^\r\n])')
QUOTED = re.compile(r'"(?:[^"]++|"")*+"')
# All that R writes without quotes, beside numbers and dates.
BARE_WORD = r"(?!(NA|NaN|Inf|TRUE|FALSE)\b)[^\W\d]"


@dataclass(frozen=True)
class Dialect:
    """`spaced`: a space follows each separator. `wrapped`: whole lines are in quotes."""

    sep: str
    spaced: bool = False
    wrapped: bool = False

    def rows(self, lines: Iterable[str], **options: Any) -> Iterator[list[str]]:
        if self.sep == " ":
            lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
        skip = self.spaced or self.sep == " "
        return csv.reader(lines, delimiter=self.sep, skipinitialspace=skip, **options)

    def unwrapped(self, text: str) -> str:
        return _unwrapped(text) if self.wrapped else text

    def quotes_all_text(self, header: str, body: str) -> bool:
        """Whether, as in R's files, a word without quotes cannot be a label."""
        if '"' not in header and '"' not in body:
            return False
        needless = any(self.sep not in cell[0] for cell in QUOTED.finditer(header + body))
        starts_word = rf"(^|[{re.escape(self.sep)}\r\n]) *{BARE_WORD}"
        return needless and not re.search(starts_word, QUOTED.sub("", body))

    def without_bare_na(self, text: str) -> str:
        ends = (self.sep, "\r", "\n")
        if not (text.endswith("NA") or any(f"NA{end}" in text for end in ends)):
            return text
        other = rf"[^{re.escape(self.sep)}\r\n]"
        return re.sub(rf"({QUOTED.pattern})|(?<!{other})NA(?!{other})", r"\1", text)


def find_dialect(lines: Sequence[str], given: str | None) -> Dialect:
    lines = [line for line in lines if line.strip()] or [""]
    if given in ('"', "\n", "\r", "\0") or not (given or "").isascii():
        raise InputError(f"{given!r} cannot be the separator. Give another with --sep.")
    if inner := _inside_quotes(lines, given):
        return inner
    hint = EXCEL_HINT.fullmatch(lines[0])
    sep = given or (hint[1] if hint and hint[1] in SEPARATORS else _likeliest_separator(lines))
    last = lines[-1]
    return Dialect(sep, spaced=sep in last and last.count(sep) == last.count(f"{sep} "))


def _unwrapped(text: str) -> str:
    return WRAPPED_LINE.sub(lambda line: line[1].replace('""', '"'), text)


def _inside_quotes(lines: Sequence[str], given: str | None) -> Dialect | None:
    """A spreadsheet that had each line in one cell quotes all lines, or those that hold quotes."""
    wrapped = [line[1] for line in map(WRAPPED_LINE.match, lines) if line]
    if len(wrapped) < len(lines) and not any('""' in line for line in wrapped):
        return None
    inner = [_unwrapped(line) for line in lines]
    if any(map(WRAPPED_LINE.match, inner)):
        return None
    dialect = find_dialect(inner, given)
    lengths = [len(row) for row in dialect.rows(inner)]
    usual = lengths[len(lengths) // 2]
    # R's header is one name short.
    fits = usual - 1 <= lengths[0] <= usual and lengths.count(usual) >= 0.9 * (len(lengths) - 1)
    is_table = fits and lengths[0] > 1 and (dialect.sep != " " or given)
    return replace(dialect, wrapped=True) if is_table else None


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
