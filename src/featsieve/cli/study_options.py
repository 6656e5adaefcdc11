"""The options that `select` and `compare` share."""

import json
from pathlib import Path
from typing import Any

import click

from featsieve.cli.column_options import column_options, columns, stacked


def _keep(_: click.Context, __: click.Parameter, value: str | None) -> int | float | str | None:
    if value is None or value == "auto":
        return value
    try:
        number = float(value[:-1]) / 100 if value.endswith("%") else int(value)
    except ValueError:
        number = 0
    if not (number > 0 and (isinstance(number, int) or number <= 1)):
        raise click.BadParameter("give 'auto', a count such as 10, or a share such as 25%.")
    return number


def _pairs(
    _: click.Context, option: click.Parameter, values: tuple[str, ...]
) -> list[tuple[str, str]]:
    pairs = [value.partition("=") for value in values]
    if not all(name and value for name, _, value in pairs):
        raise click.BadParameter(f"give {option.metavar}.")
    return [(name, value) for name, _, value in pairs]


def _settings(
    context: click.Context, option: click.Parameter, values: tuple[str, ...]
) -> list[tuple[str, str]]:
    settings: dict[str, str] = {}
    for name, value in _pairs(context, option, values):
        if settings.setdefault(name, value) != value:
            raise click.BadParameter(
                f"{name} was given as {settings[name]!r} and as {value!r}. Give it once."
            )
    return list(settings.items())


def parsed_value(text: str) -> Any:
    """JSON, also with Python's spelling of its three words; anything else is text."""
    try:
        return json.loads({"True": "true", "False": "false", "None": "null"}.get(text, text))
    except json.JSONDecodeError:
        return text


out_options = stacked(
    click.option(
        "--out",
        metavar="DIR",
        type=click.Path(path_type=Path),
        help="Folder for the results. A new one by default.",
    ),
    click.option("--overwrite", is_flag=True, help="Replace an earlier result in --out."),
    click.option("--json", "print_json", is_flag=True, help="Print the summary as JSON."),
)

study_options = stacked(
    click.argument("data"),
    click.option(
        "--target", metavar="COL", required=True, help="The column to predict, or 'last'."
    ),
    click.option("--keep", metavar="auto|N|P%", callback=_keep, help="How many columns to keep."),
    out_options,
    column_options,
    columns("--force", help="Always keep these columns."),
    click.option(
        "--block",
        metavar="NAME=PATTERN",
        multiple=True,
        callback=_pairs,
        help="Keep or drop these columns together.",
    ),
    click.option("--model", metavar="NAME", help="forest, svm, balanced-svm, logistic or xgboost."),
    click.option(
        "--metric",
        metavar="NAME",
        help="roc_auc, average_precision, balanced_accuracy, accuracy, "
        "r2 or neg_mean_absolute_error.",
    ),
    click.option(
        "--folds", type=click.IntRange(2), default=5, show_default=True, help="Outer folds."
    ),
    click.option(
        "--set",
        "settings",
        metavar="PARAM=VALUE",
        multiple=True,
        callback=_settings,
        help="Set a parameter of the method.",
    ),
    click.option("--seed", type=click.IntRange(0, 2**31 - 1), default=0, show_default=True),
    click.option("--jobs", type=int, metavar="N", help="Threads. All cores by default."),
    click.option(
        "--device", type=click.Choice(["cpu", "gpu"]), help="Where to compute. The CPU by default."
    ),
    click.option("--scheduler", metavar="ADDRESS", help="Send the work to this Dask cluster."),
)
