"""A long table that the page can search, within a fixed number of bytes."""

import gzip
import json
from base64 import b64encode
from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd
from markupsafe import escape

from featsieve.report.drawing import short
from featsieve.results.summary import ComparisonSummary

MOST_PLAIN_ROWS, MOST_PLAIN_BYTES = 1_000, 300_000
MOST_PACKED_ROWS, MOST_PACKED_BYTES = 100_000, 1_000_000
MARKUP_PER_CELL = 10
LONGEST_CELL = 200
MOST_FILTERS, MOST_ANNOTATIONS = 6, 2

Rows = Sequence[Sequence[str]]


class SearchTable(NamedTuple):
    """`rows` are readable without JavaScript. The `n_packed` after them are gzipped JSON."""

    header: Sequence[str]
    rows: Rows
    packed: str
    n_packed: int
    n_rows: int
    filters: dict[str, int]


def columns_table(features: pd.DataFrame, annotations: Sequence[str]) -> SearchTable:
    """From `explain()`: every input column, and why it was kept or dropped.

    `annotations` name what the file itself says about each column, such as a gene's description.
    """
    shown = features.head(MOST_PACKED_ROWS)
    copies = shown["interchangeable_with"].fillna("").str.replace("; ", ", ")
    labels = features["reason_code"].str.replace("_", " ")
    # A filter searches for its label, so each reason must show that.
    pairs = zip(labels.tolist(), shown["reason"].tolist(), strict=False)
    reasons = pd.Series(
        [why if label in why else f"{label}: {why}" for label, why in pairs], shown.index
    )
    cells = {
        "Rank": _formatted(shown["rank"], ",.0f"),
        "Column": _clipped(shown["column"]),
        "Verdict": shown["kept"].map({True: "kept", False: "dropped"}).tolist(),
        "Why": _clipped(reasons + ("; interchangeable with " + copies).where(copies != "", "")),
        "Score": _formatted(shown["score"], "z.3g"),
        "Folds": _formatted(shown["chosen_in_folds"], ".0%"),
        "Kind": shown["kind"].fillna("").tolist(),
    }
    cells |= {name: _clipped(shown[name].fillna("")) for name in annotations[:MOST_ANNOTATIONS]}
    cells = {name: column for name, column in cells.items() if any(column)}
    filters = {str(why): int(n) for why, n in labels.value_counts().head(MOST_FILTERS).items()}
    return _bounded(list(cells), list(zip(*cells.values(), strict=True)), len(features), filters)


def agreement_table(summary: ComparisonSummary) -> SearchTable:
    """Which methods of a comparison keep each column."""
    names = [method["name"] for method in summary["methods"]]
    rows = [
        [short(row["column"], LONGEST_CELL), *("✓" * (name in row["methods"]) for name in names)]
        for row in summary["agreement"]
    ]
    n_rows = len({column for method in summary["methods"] for column in method["required"]})
    return _bounded(["Column", *names], rows, n_rows, {})


def _bounded(header: list[str], rows: Rows, n_rows: int, filters: dict[str, int]) -> SearchTable:
    n_plain, size = 0, 0
    for row in rows[:MOST_PLAIN_ROWS]:
        size += len(escape("".join(row)).encode()) + MARKUP_PER_CELL * len(row)
        n_plain += size <= MOST_PLAIN_BYTES
    rest = rows[n_plain:]
    while len(packed := _packed(rest)) > MOST_PACKED_BYTES:
        rest = rest[: int(0.95 * len(rest) * MOST_PACKED_BYTES / len(packed))]
    return SearchTable(header, rows[:n_plain], packed, len(rest), n_rows, filters)


def _packed(rows: Rows) -> str:
    """Column by column, which compresses better."""
    text = json.dumps(list(zip(*rows, strict=True)), ensure_ascii=False, separators=(",", ":"))
    return b64encode(gzip.compress(text.encode(), 4, mtime=0)).decode() if rows else ""


def _formatted(numbers: "pd.Series[float]", form: str) -> list[str]:
    return [format(n, form) if n == n else "" for n in numbers.astype(float).tolist()]


def _clipped(cells: "pd.Series[str]") -> list[str]:
    texts = map(str, cells.tolist())
    return [text if len(text) <= LONGEST_CELL else short(text, LONGEST_CELL) for text in texts]
