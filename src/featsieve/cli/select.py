"""`featsieve select`: from a file to a selection, its estimate and its report."""

from typing import Any

import click

from featsieve.cli.input_options import input_options
from featsieve.cli.study_options import study_options
from featsieve.files.layout import Layout
from featsieve.files.writing import new_folder, result_folder
from featsieve.selectors.registry import DEFAULT_METHOD, METHODS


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
@click.option("--test", metavar="FILE", help="An outside test set, scored once.")
@click.option("--no-evaluate", is_flag=True, help="Skip the outer folds, and so the estimate.")
@input_options
def select(data: str, layout: Layout, **options: Any) -> None:
    """Choose the columns of DATA that predict the target, and estimate how well they do.

    Options that name columns can be repeated and take patterns such as 'mfcc_*'.
    """
    out = options["out"] or new_folder()
    inputs = [data, options["test"], layout.labels]
    with result_folder(out, inputs=inputs, overwrite=options["overwrite"]) as staging:
        from featsieve.cli import console, results
        from featsieve.cli.job import Job
        from featsieve.files.reading import read_source

        with console.working():
            job = Job(read_source(data, layout, target=options["target"]), options)
            summary = results.write_selection(job, staging)
    results.show_selection(summary, out, options["print_json"])
