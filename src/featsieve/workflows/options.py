"""Each option, declared once: a flag of the command and a keyword of the `*_file` function.

`Job` passes an option on to `Layout`, `Selector` or `evaluate` if that has a parameter of its name.
"""

from __future__ import annotations

import shlex
import sys
from collections.abc import Callable, Mapping
from functools import wraps
from inspect import Parameter, cleandoc, signature
from typing import Any, NamedTuple, ParamSpec, TypeVar

from msgspec import ValidationError

from featsieve.errors import InputError, Wording, current_wording, worded_for
from featsieve.io.layout import Layout
from featsieve.methods.registry import DEFAULT_METHOD, METHODS
from featsieve.runtime.progress import bars_on_a_terminal
from featsieve.workflows import values
from featsieve.workflows.values import COLUMN, COLUMNS, FILE, NAME, SWITCH, TEXTS, Kind

P = ParamSpec("P")
R = TypeVar("R")


class Option(NamedTuple):
    """`opposite` is the flag that turns a switch off."""

    name: str
    kind: Kind
    help: str
    default: Any = None
    required: bool = False
    opposite: str | None = None

    @property
    def flag(self) -> str:
        return f"--{self.name.replace('_', '-')}"

    def checked(self, value: Any) -> Any:
        if value is None and self.required:
            raise InputError(f"{self.flag} is required. Give {self.kind.wanted}.")
        if value is None and self.default is None:
            return self.kind.convert(()) if self.kind.repeatable else None
        try:
            return self.kind.convert(value)
        except InputError:
            raise
        except (ValueError, ValidationError):
            raise InputError(f"{self.flag} cannot be {value!r}. Give {self.kind.wanted}.") from None

    def arguments(self, value: Any) -> list[str]:
        """How the command would be given this checked value."""
        if self.kind is SWITCH:
            return [self.flag] if value else [self.opposite] if self.opposite else []
        if self.kind is values.BLOCKS:
            value = [f"{name}={pattern}" for name, own in value.items() for pattern in own]
        elif self.kind is values.SETTINGS:
            value = [f"{name}={setting}" for name, setting in value.items()]
        elif isinstance(value, float):
            value = f"{value / 1e6:.10g}MB" if self.kind is values.SIZE else f"{value * 100:.10g}%"
        items = value if self.kind.repeatable else [value]
        return [f"{self.flag}={item}" for item in items]


READING = (
    Option("sheet", NAME, "Sheet of a workbook (name or number), or file in a zip."),
    Option("header", values.HEADER, "Row of column names, counted from 1.", "auto"),
    Option("transpose", SWITCH, "Rows are features and columns are samples."),
    Option("names", NAME, "With --transpose: the column of feature names."),
    Option("labels", FILE, "Another file, or sheet, that holds the target."),
    Option("key", NAME._replace(metavar="COL[=COL]"), "With --labels: the identifier to join on."),
    Option("ignore", COLUMNS, "Leave out these columns."),
    Option("sep", values.SEPARATOR, "Separator, such as ';' or tab."),
    Option("encoding", NAME, "Text encoding, such as gbk or cp1252."),
    Option("decimal", values.one_of(".", ","), "Decimal mark."),
    Option("day_first", SWITCH, "Whether 01/02/2024 is in February.", opposite="--month-first"),
    Option("missing", TEXTS, "Also missing, such as -999."),
    Option("not_missing", TEXTS, "Not missing, such as NA."),
    Option("exact_labels", SWITCH, "Keep 'Yes' and 'yes' apart."),
)
TASK = values.one_of("classification", "regression", "survival", metavar="TASK")
HORIZON = Option("horizon", values.TIMES, "For survival: predict the chance of no event by then.")
DESCRIBING = (
    Option("task", TASK, "classification, regression or survival. Guessed from the target."),
    Option("duration", COLUMN, "For survival: the follow-up time. The target is the event flag."),
    Option("positive", TEXTS, "The positive class or the event, or several to merge into it."),
    Option("group", COLUMN, "Rows that share this column stay together in every split."),
    Option("no_group", SWITCH, "Do not take a repeating identifier for the group."),
    Option("time", COLUMN, "Train on the past, test on the future. 'row' means row order."),
    Option("weight", COLUMN, "The column of row weights."),
    Option("id", COLUMNS, "Identifiers: carried along, never selected."),
    Option("numeric", COLUMNS, "Columns to take for numbers."),
    Option("categorical", COLUMNS, "Columns to take for categories."),
    Option("count", COLUMNS, "Columns to take for term counts."),
    Option("text", COLUMNS, "Free text, to be turned into term counts."),
)
TARGET = Option("target", NAME._replace(metavar="COL"), "The column to predict, or 'last'.")
WRITING = (
    Option("out", values.FOLDER, "Folder for the results."),
    Option("overwrite", SWITCH, "Replace an earlier result in that folder."),
)
STUDYING = (
    Option("keep", values.KEEP, "How many columns to keep."),
    *WRITING,
    *DESCRIBING,
    Option("force", COLUMNS, "Always keep these columns."),
    Option("adjust", COLUMNS, "Covariates: kept, and other columns must add to them."),
    Option("max_missing", values.SHARE_OR_ZERO, "Leave out columns with more missing values."),
    Option("block", values.BLOCKS, "Keep or drop these columns together."),
    Option("model", NAME, "auto, forest, svm, balanced-svm, logistic, cox or xgboost."),
    Option(
        "metric",
        NAME,
        "A scoring name of scikit-learn, such as neg_log_loss or f1. By default roc_auc, r2 "
        "or c_index.",
    ),
    HORIZON,
    Option("folds", values.whole_number(2), "Outer folds.", 5),
    Option("set", values.SETTINGS, "Set a parameter of the method."),
    Option("seed", values.whole_number(0), "The seed of everything random.", 0),
    Option(
        "jobs",
        values.whole_number(-1024)._replace(wanted="a count"),
        "Threads. All cores by default.",
    ),
    Option("device", values.one_of("cpu", "gpu"), "Where to compute. The CPU by default."),
    Option("scheduler", Kind("ADDRESS", "an address", lambda given: given), "A Dask cluster."),
)
METHOD = values.one_of(*METHODS, metavar="NAME")
QUICK_METHODS = (DEFAULT_METHOD, "relieff", "mrmr", "univariate")

INSPECT = (TARGET, *DESCRIBING, *READING)
SELECT = (
    TARGET._replace(required=True),
    Option("method", METHOD, "See `featsieve methods`.", DEFAULT_METHOD),
    *STUDYING,
    Option("sensitivity", values.SHARE, "The share of positives to find, such as 0.95."),
    Option("test", FILE, "A holdout test set, scored once."),
    Option("no_evaluate", SWITCH, "Skip the outer folds, and so the estimate."),
    Option(
        "max_memory",
        values.SIZE,
        "Screen a Parquet table that would need more, such as 2GB. Default: what is free.",
    ),
    *READING,
)
COMPARE = (
    TARGET._replace(required=True),
    Option("method", values.several(METHOD), "The methods to compare.", QUICK_METHODS),
    *STUDYING,
    *READING,
)
NEW_ROWS = (
    Option("out", FILE, "A .csv, .csv.gz, .tsv, .xlsx or .parquet file.", required=True),
    Option("overwrite", SWITCH, "Replace that file if it exists."),
    Option("strict", SWITCH, "Fail if the rows are unlike the training data."),
    Option("id", COLUMNS, "Also copy these columns to the output."),
    *READING,
)
PREDICT = (*NEW_ROWS, HORIZON)
KINDS = {option.name: option.kind for option in SELECT}


def takes(declared: tuple[Option, ...]) -> Callable[[Callable[P, R]], Callable[P, R]]:
    """Give a function all `declared` options, checked, and show them in its signature and help."""

    def decorate(function: Callable[P, R]) -> Callable[P, R]:
        own = signature(function)
        keywords = [
            Parameter(
                o.name, Parameter.KEYWORD_ONLY, default=Parameter.empty if o.required else o.default
            )
            for o in declared
        ]
        whole = own.replace(parameters=[*list(own.parameters.values())[:-1], *keywords])

        @wraps(function)
        def checked(*arguments: P.args, **given: P.kwargs) -> R:
            bound = whole.bind(*arguments, **given)
            with worded_for(current_wording(Wording.FILES)), bars_on_a_terminal():
                options = {o.name: o.checked(given.get(o.name, o.default)) for o in declared}
                return function(*bound.args, **options)

        lines = [f"{o.name} : {o.kind.wanted}\n    {Wording.FILES(o.help)}" for o in declared]
        before, _, after = cleandoc(function.__doc__ or "").partition("\n\nReturns\n")
        checked.__doc__ = "\n".join([before, *lines, "", "Returns", after])
        checked.__signature__ = whole  # type: ignore[attr-defined]
        return checked

    return decorate


def layout_of(options: Mapping[str, Any]) -> Layout:
    reading = {o.name: options[o.name] for o in READING if options[o.name] is not None}
    if "categorical" in options:
        # A group or an identifier such as 17b must not be lost among numbers.
        labels = (*options["categorical"], *options["id"], *filter(None, [options["group"]]))
        reading |= {"numeric": options["numeric"], "categorical": labels}
    return Layout(**reading)


def command_line(name: str, path: str, options: Mapping[str, Any]) -> str:
    """The command that is running or, in Python, the one that would do the same."""
    if current_wording() is Wording.COMMAND:
        return shlex.join(["featsieve", *sys.argv[1:]])
    arguments = ["featsieve", name, path]
    for option in {"select": SELECT, "compare": COMPARE}[name]:
        if options[option.name] not in (None, option.default):
            arguments += option.arguments(options[option.name])
    return shlex.join(arguments)
