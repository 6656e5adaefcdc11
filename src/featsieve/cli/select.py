"""`featsieve select`: from a file to a selection, its estimate and its report."""

import re
from typing import Any

import click

from featsieve.cli.input_options import input_options
from featsieve.cli.study_options import study_options
from featsieve.io.layout import Layout
from featsieve.io.writers.result_folder import result_folder
from featsieve.methods.registry import DEFAULT_METHOD, METHODS

UNITS = {"k": 1e3, "m": 1e6, "g": 1e9, "t": 1e12}


def _size(_: click.Context, __: click.Parameter, value: str | None) -> float | None:
    if value is None:
        return None
    found = re.fullmatch(r"(\d+\.?\d*) ?([kmgt])b?", value.lower())
    if not (found and float(found[1])):
        raise click.BadParameter("give a size with its unit, such as 500MB or 2GB.")
    return float(found[1]) * UNITS[found[2]]


@click.command()
@click.option(
    "--method",
    type=click.Choice(list(METHODS)),
    default=DEFAULT_METHOD,
    metavar="NAME",
    show_default=True,
    help="See `featsieve methods`.",
)
@study_options
@click.option(
    "--sensitivity",
    type=click.FloatRange(0, 1, min_open=True),
    help="The share of positives to find, such as 0.95.",
)
@click.option("--test", metavar="FILE", help="A holdout test set, scored once.")
@click.option("--no-evaluate", is_flag=True, help="Skip the outer folds, and so the estimate.")
@click.option(
    "--max-memory",
    metavar="SIZE",
    callback=_size,
    help="Screen a Parquet table that would need more, such as 2GB. Default: what is free.",
)
@input_options
def select(layout: Layout, **options: Any) -> None:
    """Choose the columns of DATA that predict the target, and estimate how well they do.

    Options that name columns can be repeated and take patterns such as 'mfcc_*'.
    """
    inputs = [options["data"], options["test"], layout.labels]
    with result_folder(options["out"], inputs=inputs, overwrite=options["overwrite"]) as folder:
        from featsieve.cli import console, results
        from featsieve.cli.large_files import read_job
        from featsieve.runtime.resources import resources

        with console.working(), resources(options["jobs"], options["scheduler"], options["device"]):
            summary = results.write_selection(read_job(layout, options), folder.staging)
    results.show_selection(summary, folder.path, options["print_json"])
