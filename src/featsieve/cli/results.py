"""Run a job, fill its result folder and print its summary."""

from functools import partial
from pathlib import Path

import msgspec
import pandas as pd

from featsieve.cli import console
from featsieve.cli.job import Job, labelled_rows
from featsieve.cli.reduced import reduced_frame
from featsieve.core.base import Selector
from featsieve.data.kinds import IDENTIFIER
from featsieve.errors import InputError
from featsieve.evaluation.comparison import compare
from featsieve.evaluation.estimate import evaluate
from featsieve.io.layout import Layout
from featsieve.io.source import Source
from featsieve.io.streaming import read_like
from featsieve.io.writers.atomic import write_table, write_text
from featsieve.report.page import comparison_page, selection_page
from featsieve.report.wording import describe_coefficients, describe_comparison, describe_selection
from featsieve.results.saved import Origin
from featsieve.runtime.packing import Json


def write_selection(job: Job, folder: Path) -> Json:
    source, options = job.source, job.options
    X, y, notes = labelled_rows(source)
    arguments = job.study_arguments() | {"sensitivity": options["sensitivity"]}
    if options["no_evaluate"]:
        arguments["n_folds"] = 0
    if options["test"]:
        test = _read_test(options["test"], source)
        *arguments["test"], test_notes = labelled_rows(test)
        notes += [f"Test set: {note}" for note in test.notes + test_notes]
    if job.screened:
        selector, arguments["shortlists"] = job.screened.selector, job.screened.shortlists
    else:
        (selector,) = job.selectors([options["method"]]).values()
    evaluation = evaluate(selector, X, y, **arguments)
    selector = evaluation.selector
    origin = Origin(
        msgspec.to_builtins(source.layout), str(source.target), _identifiers(job, selector)
    )
    selector._set_fitted(msgspec.structs.replace(selector.saved_, origin=origin))
    selector.save(folder / "selection.json")
    features = _features(job, selector)
    write_table(features, folder / "features.csv")
    write_table(reduced_frame(selector.saved_, source, origin.identifiers), folder / "reduced.csv")
    summary = job.with_context(evaluation.to_dict(), notes)
    if source.annotations is not None:
        summary["annotations"] = features.columns[
            features.shape[1] - source.annotations.shape[1] :
        ].tolist()
    write_text(console.as_json(summary), folder / "summary.json")
    write_text(selection_page(summary, features, selector._view(summary)), folder / "report.html")
    return summary


def write_comparison(job: Job, methods: list[str], folder: Path) -> Json:
    X, y, notes = labelled_rows(job.source)
    comparison = compare(job.selectors(methods), X, y, **job.study_arguments())
    summary = job.with_context(comparison.to_dict(), notes)
    write_text(console.as_json(summary), folder / "summary.json")
    write_text(comparison_page(summary), folder / "report.html")
    return summary


def show_selection(summary: Json, folder: Path, print_json: bool) -> None:
    _show(summary, describe_selection(summary) + describe_coefficients(summary), folder, print_json)


def show_comparison(summary: Json, folder: Path, print_json: bool) -> None:
    _show(summary, describe_comparison(summary), folder, print_json)


def _show(summary: Json, lines: list[str], folder: Path, print_json: bool) -> None:
    console.show_notes(summary)
    console.show([console.as_json(summary)] if print_json else ["", *lines, ""])
    console.note(f"{folder}. Open {folder / 'report.html'} for the whole story.", "Results")


def _read_test(path: str, training: Source) -> Source:
    """With all training columns, or else with those it has: they may be all that is needed."""
    names = list(training.frame.columns)
    read = partial(read_like, path, training.layout, Layout(), whole=True)
    try:
        (test,) = read(required=names)
    except InputError:
        (present,) = read(required=[str(training.target)], optional=names)
        (test,) = read(required=present.raw.names)
    return test


def _identifiers(job: Job, selector: Selector) -> list[str]:
    """The columns that say which row is which, in the file's order."""
    inputs = selector.selection_.inputs
    roles = {job.role("group"), job.role("time")}
    pairs = zip(inputs.names, inputs.kinds, strict=True)
    found = [name for name, kind in pairs if kind == IDENTIFIER or name in roles]
    return [name for name in found if name not in job.source.ignored]


def _features(job: Job, selector: Selector) -> pd.DataFrame:
    features, source = selector.explain(), job.source
    screened_out = job.screened.left_out if job.screened else []
    for reason, names in {"screened out": screened_out, "ignored": source.ignored}.items():
        if names:
            unread = pd.Index(names).difference(features["column"].tolist(), sort=False)
            more = pd.DataFrame({"column": unread, "kept": False})
            features = pd.concat([features.astype({"rank": "Int64"}), more], ignore_index=True)
            features.loc[features["column"].isin(names), ["reason", "reason_code"]] = (
                reason,
                reason.replace(" ", "_"),
            )
    if source.annotations is not None:
        features = features.merge(
            source.annotations,
            "left",
            left_on="column",
            right_index=True,
            suffixes=("", " (given)"),
        )
    return features
