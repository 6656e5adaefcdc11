"""`featsieve compare`: several methods on the same outer folds."""

from typing import Any

import click

from featsieve.cli.input_options import input_options
from featsieve.cli.study_options import study_options
from featsieve.files.layout import Layout
from featsieve.files.result_folder import new_folder, result_folder
from featsieve.selectors.registry import METHODS

QUICK_METHODS = ("auto", "relieff", "mrmr", "univariate")


@click.command()
@click.option(
    "--method",
    "methods",
    type=click.Choice(list(METHODS)),
    multiple=True,
    default=QUICK_METHODS,
    metavar="NAME",
    show_default=True,
    help="Repeat for each method.",
)
@study_options
@input_options
def compare(layout: Layout, methods: tuple[str, ...], **options: Any) -> None:
    """Compare methods on DATA, with the same folds and the same model."""
    data, out = options["data"], options["out"] or new_folder()
    with result_folder(
        out, inputs=[data, layout.labels], overwrite=options["overwrite"]
    ) as staging:
        from featsieve.cli import console, results
        from featsieve.cli.job import Job
        from featsieve.runtime.resources import resources

        with console.working(), resources(options["jobs"], options["scheduler"], options["device"]):
            job = Job.read(layout, options)
            summary = results.write_comparison(job, list(methods), staging)
    results.show_comparison(summary, out, options["print_json"])
