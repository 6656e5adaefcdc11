"""`featsieve demo`: the whole job on data that scikit-learn ships."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import click

from featsieve.cli.console import note
from featsieve.cli.select import select
from featsieve.cli.study_options import out_options


@click.command()
@out_options
@click.pass_context
def demo(context: click.Context, /, out: Path | None, **options: Any) -> None:
    """Run `select` on the Wisconsin breast cancer data."""
    from sklearn.datasets import load_breast_cancer

    note(
        "Which of 30 measurements tell malignant tumours from benign ones? "
        "Data: Wolberg, Street and Mangasarian.",
        "Demo",
    )
    cancer = load_breast_cancer(as_frame=True)
    flags = ["--overwrite"] * options["overwrite"] + ["--json"] * options["print_json"]
    with TemporaryDirectory() as folder:
        data = Path(folder) / "breast-cancer.csv"
        table = cancer.data.assign(diagnosis=cancer.target_names[cancer.target])
        table.sample(frac=1, random_state=0).to_csv(data, index=False)
        arguments = [str(data), "--target", "diagnosis", *flags, *([f"--out={out}"] if out else [])]
        with select.make_context("select", arguments, parent=context) as inner:
            select.invoke(inner)
