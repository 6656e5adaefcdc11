"""`featsieve apply` and `featsieve predict`: use a saved selection on a new file."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from featsieve.cli.column_options import stacked
from featsieve.cli.input_options import input_options
from featsieve.io.layout import Layout
from featsieve.io.writers.atomic import check_output, table_suffix

if TYPE_CHECKING:
    from featsieve.cli.new_rows import NewRows

shared_options = stacked(
    click.argument("selection", type=click.Path(path_type=Path)),
    click.argument("data"),
    click.option(
        "--out",
        metavar="FILE",
        required=True,
        type=click.Path(path_type=Path),
        help="A .csv, .csv.gz, .tsv, .xlsx or .parquet file.",
    ),
    click.option("--overwrite", is_flag=True, help="Replace --out if it exists."),
    click.option("--strict", is_flag=True, help="Fail if DATA is unlike the training data."),
    click.option(
        "--id",
        "identifiers",
        metavar="COL",
        multiple=True,
        help="Also copy this column of DATA to the output. Repeatable.",
    ),
    input_options,
)


@click.command()
@shared_options
def apply(**options: Any) -> None:
    """Reduce DATA to the columns of SELECTION, a selection.json or its folder.

    DATA needs only the required columns, in any order and any format.
    """
    _new_rows(**options).write_reduced()


@click.command()
@shared_options
def predict(**options: Any) -> None:
    """Predict the target of each row of DATA with the model in SELECTION.

    DATA needs only the required columns, in any order and any format.
    """
    _new_rows(**options).write_predictions()


def _new_rows(
    selection: Path, data: str, out: Path, overwrite: bool, layout: Layout, **options: Any
) -> NewRows:
    """Check the output before anything slow is imported or read."""
    inputs = (selection, selection / "selection.json", data, layout.labels)
    check_output(out, inputs=inputs, overwrite=overwrite)
    table_suffix(out)
    from featsieve.cli.new_rows import NewRows
    from featsieve.results.saved import read_saved

    return NewRows(read_saved(selection), data, layout, out, **options)
