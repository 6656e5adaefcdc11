"""What a method adds to the report."""

from collections.abc import Sequence
from typing import NamedTuple

from featsieve.report.drawing import Chart


class Listing(NamedTuple):
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]


class View(NamedTuple):
    introduction: str
    charts: dict[str, Chart]
    listing: Listing | None = None
