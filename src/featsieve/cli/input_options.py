"""The options that say how to read DATA, shared by every command that reads a table."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import click

from featsieve.io.layout import Layout

SEPARATOR_NAMES = {"tab": "\t", r"\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}


def _header(_: click.Context, __: click.Parameter, value: str | None) -> int | str | None:
    if value is None or value.lower() == "none":
        return value and "none"
    if not value.isdecimal() or int(value) < 1:
        raise click.BadParameter("give the row of column names, counted from 1, or 'none'.")
    return int(value)


def _separator(_: click.Context, __: click.Parameter, value: str | None) -> str | None:
    sep = value and SEPARATOR_NAMES.get(value.lower(), value)
    if sep is not None and len(sep) != 1:
        raise click.BadParameter("give one character, 'tab' or 'space'.")
    return sep


OPTIONS: dict[str, dict[str, Any]] = {
    "--sheet": {
        "metavar": "NAME",
        "help": "Sheet of a workbook (name or number), or file in a zip.",
    },
    "--header": {
        "metavar": "N|none",
        "callback": _header,
        "help": "Row of column names, counted from 1.",
    },
    "--transpose": {"is_flag": True, "help": "Rows are features and columns are samples."},
    "--names": {"metavar": "COL", "help": "With --transpose: the column of feature names."},
    "--labels": {"metavar": "FILE", "help": "Another file, or sheet, that holds the target."},
    "--key": {"metavar": "COL[=COL]", "help": "With --labels: the identifier to join on."},
    "--ignore": {"metavar": "COL", "multiple": True, "help": "Leave out these columns."},
    "--sep": {"metavar": "CHAR", "callback": _separator, "help": "Separator, such as ';' or tab."},
    "--encoding": {"metavar": "NAME", "help": "Text encoding, such as gbk or cp1252."},
    "--decimal": {"type": click.Choice([".", ","]), "help": "Decimal mark."},
    "--day-first/--month-first": {"default": None, "help": "How to read 01/02/2024."},
    "--missing": {
        "metavar": "TEXT",
        "multiple": True,
        "help": "Also missing, such as -999.",
    },
    "--not-missing": {
        "metavar": "TEXT",
        "multiple": True,
        "help": "Not missing, such as NA.",
    },
    "--exact-labels": {"is_flag": True, "help": "Keep 'Yes' and 'yes' apart."},
}


def input_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the reading options to a command, which gets them as one argument, `layout`.

    If the command has `--numeric` or `--categorical` of its own, the layout gets those too.
    """
    fields = [flag.partition("/")[0].removeprefix("--").replace("-", "_") for flag in OPTIONS]

    @wraps(command)
    def with_layout(**arguments: Any) -> None:
        reading = {field: arguments.pop(field) for field in fields}
        reading |= {kind: tuple(arguments.get(kind, ())) for kind in ("numeric", "categorical")}
        # A group or an identifier such as 17b must not be lost among numbers.
        reading["categorical"] += (
            *arguments.get("identifier", ()),
            *filter(None, [arguments.get("group")]),
        )
        command(layout=Layout(**reading), **arguments)

    decorated: Callable[..., None] = with_layout
    for flag, settings in reversed(OPTIONS.items()):
        decorated = click.option(flag, **settings)(decorated)
    return decorated
