"""`featsieve compare`: several methods on the same outer folds."""

from typing import Any

import click

from featsieve.cli.input_options import input_options
from featsieve.cli.study_options import study_options
from featsieve.io.layout import Layout
from featsieve.io.writers.result_folder import COMPARISON_FILES, result_folder
from featsieve.methods.registry import METHODS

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
    out, inputs, overwrite = options["out"], [options["data"], layout.labels], options["overwrite"]
    with result_folder(out, COMPARISON_FILES, inputs=inputs, overwrite=overwrite) as folder:
        from featsieve.cli import console, results
        from featsieve.cli.job import Job
        from featsieve.runtime.resources import resources

        with console.working(), resources(options["jobs"], options["scheduler"], options["device"]):
            job = Job.read(layout, options)
            summary = results.write_comparison(job, list(methods), folder.staging)
    results.show_comparison(summary, folder.path, options["print_json"])
