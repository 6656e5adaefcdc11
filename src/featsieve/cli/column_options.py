"""The options that say what columns are, shared by `select`, `compare` and `inspect`."""

from collections.abc import Callable
from typing import Any

import click

Decorator = Callable[[Callable[..., None]], Callable[..., None]]


def stacked(*options: Decorator) -> Decorator:
    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def columns(*names: str, help: str) -> Any:
    return click.option(*names, metavar="COL", multiple=True, help=help)


column_options = stacked(
    click.option(
        "--task",
        type=click.Choice(["classification", "regression"]),
        help="Guessed from the target.",
    ),
    click.option(
        "--positive",
        metavar="LABEL",
        multiple=True,
        help="The positive class; repeat to merge several.",
    ),
    click.option(
        "--group", metavar="COL", help="Rows that share this stay together in every split."
    ),
    click.option(
        "--no-group", is_flag=True, help="Do not take a repeating identifier for the group."
    ),
    click.option("--time", metavar="COL|row", help="Train on the past and test on the future."),
    click.option("--weight", metavar="COL", help="Row weights."),
    columns("--id", "identifier", help="Identifiers: carried along, never selected."),
    columns("--numeric", help="Columns to take for numbers."),
    columns("--categorical", help="Columns to take for categories."),
    columns("--count", help="Columns to take for term counts."),
    columns("--text", help="Free text, to be turned into term counts."),
)
