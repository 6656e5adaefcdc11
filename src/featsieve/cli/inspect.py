"""`featsieve inspect`: show how a file is read, without selecting anything."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING, Any

import click

from featsieve.cli import console
from featsieve.cli.column_options import column_options
from featsieve.cli.input_options import input_options
from featsieve.errors import InputError, counted
from featsieve.io.layout import Layout

if TYPE_CHECKING:
    from featsieve.cli.job import Job

MOST_COLUMNS_SHOWN = 60
MOST_CLASSES_SHOWN = 30


@click.command()
@click.argument("data")
@click.option("--target", metavar="COL", help="The column to predict, or 'last'.")
@click.option("--json", "print_json", is_flag=True, help="Print every column as JSON.")
@column_options
@input_options
def inspect(layout: Layout, **options: Any) -> None:
    """Show the rows, columns and classes of DATA, and every guess that was made about it."""
    if options["target"] is None and (options["task"] or options["positive"]):
        raise InputError("--task and --positive describe the target. Name it with --target.")
    from featsieve.cli.job import Job

    with console.working():
        summary = _summary(Job.read(layout, options))
    for text in summary["notes"]:
        console.note(text)
    console.show([console.as_json(summary)] if options["print_json"] else _lines(summary))


def _summary(job: Job) -> dict[str, Any]:
    from featsieve.cli.job import labelled_rows
    from featsieve.core.inspection import inspect_table
    from featsieve.data.kinds import CATEGORICAL, NUMERIC, Declared
    from featsieve.data.rows import Rows

    frame, target, options = job.source.frame, job.source.target, job.options
    X, y, notes = frame, None, []
    if target is not None:
        X, y, notes = frame.drop(columns=target), frame[target], labelled_rows(job.source)[2]
    rows = Rows(job.groups(), job.role("weight"), job.role("time"))
    positive = list(options["positive"]) or None
    summary = inspect_table(X, y, Declared(**job.kinds()), rows, options["task"], positive)
    if y is not None:
        kind = CATEGORICAL if summary["classes"] else NUMERIC
        column = {"name": target, "kind": kind, "missing": int(y.isna().sum())}
        summary["columns"].insert(frame.columns.tolist().index(str(target)), column)
        summary["target"] = target
    summary["blocks"] = job.source.blocks
    summary["notes"] = [*job.source.notes, *notes, *summary["notes"]]
    return summary


def _lines(summary: dict[str, Any]) -> list[str]:
    from rich.cells import cell_len, set_cell_size

    columns = summary["columns"]
    kinds = ", ".join(f"{n:,} {kind}" for kind, n in Counter(c["kind"] for c in columns).items())
    lines = [f"{counted(summary['rows'], 'row')}, {counted(len(columns), 'column')}: {kinds}", ""]
    shown = _columns_shown(columns)
    table = [
        ("Column", "Kind", "Missing"),
        *((c["name"], c["kind"], c["missing"]) for c in shown),
    ]
    width = min(max(cell_len(name) for name, _, _ in table), 50)
    lines += [
        f"{set_cell_size(name, width)}  {kind:<11}  {missing:>7}" for name, kind, missing in table
    ]
    if len(shown) < len(columns):
        lines.append(f"... and {len(columns) - len(shown):,} more; --json lists all.")
    if classes := summary.get("classes"):
        lines += ["", f"Classes of {summary['target']}:"]
        lines += [f"{n:>8,}  {label}" for label, n in list(classes.items())[:MOST_CLASSES_SHOWN]]
        if len(classes) > MOST_CLASSES_SHOWN:
            lines.append(f"... and {len(classes) - MOST_CLASSES_SHOWN:,} more.")
    return lines


def _columns_shown(columns: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """In a wide table, the columns of the rarer kinds are those worth a look."""
    counts = Counter(column["kind"] for column in columns)
    by_rarity = sorted(range(len(columns)), key=lambda at: counts[columns[at]["kind"]])
    return [columns[at] for at in sorted(by_rarity[:MOST_COLUMNS_SHOWN])]
