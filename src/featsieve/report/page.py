"""The self-contained HTML page."""

from html import escape
from typing import Any

import pandas as pd

from featsieve.report.wording import describe_comparison, describe_selection


def selection_page(summary: dict[str, Any], features: pd.DataFrame) -> str:
    return _page(describe_selection(summary) + summary["notes"], features.head(200).to_html())


def comparison_page(summary: dict[str, Any]) -> str:
    return _page(describe_comparison(summary) + summary["notes"], "")


def _page(lines: list[str], table: str) -> str:
    text = escape("\n".join(lines))
    return f'<!doctype html><meta charset="utf-8"><title>featsieve</title><pre>{text}</pre>{table}'
