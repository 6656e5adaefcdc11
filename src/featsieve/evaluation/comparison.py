"""Several selectors on the same outer folds, with the same model."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from os import PathLike
from pathlib import Path
from typing import Any, cast

import joblib
import numpy as np

from featsieve.core.base import Selector
from featsieve.core.display import Plots
from featsieve.core.gpu_use import check_gpu_use
from featsieve.core.parameters import check_parameters
from featsieve.data.dataset import Dataset
from featsieve.data.dependence.search import merge_groups
from featsieve.data.kinds import DECLARATIONS
from featsieve.data.rows import Rows
from featsieve.docstrings import shares_parameters
from featsieve.errors import InputError, listed
from featsieve.evaluation.cross_validation import CrossValidation
from featsieve.evaluation.estimate import (
    evaluate,
    make_plan,
    run_study,
    study_folds,
    study_resources,
    task_for,
)
from featsieve.evaluation.outer import References
from featsieve.evaluation.recommendation import Candidate, Recommendation, recommend
from featsieve.evaluation.result import Evaluation
from featsieve.evaluation.saving import GivenTable, Savable
from featsieve.evaluation.user_study import Given
from featsieve.io.writers.atomic import write_text
from featsieve.io.writers.result_folder import COMPARISON_FILES
from featsieve.methods.loading import as_selector
from featsieve.report.drawing import Chart
from featsieve.report.figures import Figures
from featsieve.report.page import comparison_card, comparison_page
from featsieve.report.plots.comparison import comparison_charts
from featsieve.report.wording import describe_comparison
from featsieve.results.summary import Agreement, ComparisonSummary, MethodSummary
from featsieve.runtime.packing import plain
from featsieve.runtime.progress import bars_on_a_terminal, steps
from featsieve.validation.intervals import Interval

# Bounds the size of the summary.
MOST_AGREEMENT_ROWS = 200


@dataclass(frozen=True, repr=False)
class Comparison(Savable, Plots):
    """The result of `compare`. Print it for a summary, or call `to_html` for the report.

    Attributes
    ----------
    evaluations : dict of str to Evaluation
        By the selector's name, best first.
    recommended : str or None
        The method with the fewest columns among those that score nearly as well as the best. None
        if no method both drops a column and beats guessing.
    best : str
        The name with the highest score. That score is optimistic, since it was picked.
    tied_with_best : list of str
        The names whose difference from the best has an interval that includes zero.
    warnings : list of str
        The notes that change what the result means.
    folder : Path or None
        Where a `*_file` function wrote its files. `save` writes them to any folder.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from featsieve import MRMR, ReliefF, compare
    >>> X, y = load_iris(return_X_y=True, as_frame=True)
    >>> selectors = [ReliefF(n_features_to_select=2), MRMR(n_features_to_select=2)]
    >>> comparison = compare(selectors, X, y, model="logistic")
    >>> difference = comparison.difference("relieff", "mrmr")
    >>> bool(difference.low <= 0 <= difference.high)
    True
    """

    evaluations: dict[str, Evaluation]
    validations: dict[str, CrossValidation]

    _FILES = COMPARISON_FILES

    @property
    def best(self) -> str:
        return next(iter(self.evaluations))

    @property
    def recommended(self) -> str | None:
        return self._recommendation.name

    @cached_property
    def _recommendation(self) -> Recommendation:
        candidates = []
        for name, evaluation in self.evaluations.items():
            selection, folds = evaluation.selector.selection_, self.validations[name]
            lead, n_columns = folds.selected.mean - folds.chance, len(selection.required)
            candidates.append(
                Candidate(name, lead, n_columns, folds.beats_chance, selection.drops_any)
            )
        return recommend(candidates, self.difference)

    def difference(self, first: str, second: str) -> Interval:
        """The first method's score less the second's, paired by fold."""
        one, other = self.validations[first], self.validations[second]
        return one.kept.minus(other.kept)

    @property
    def tied_with_best(self) -> list[str]:
        """The methods that these data cannot tell from the best."""
        others = list(self.evaluations)[1:]
        return [name for name in others if self.difference(name, self.best).high >= 0]

    @property
    def warnings(self) -> list[str]:
        found = list(self.evaluations[self.best].warnings)
        if len(self.evaluations) > 1:
            found.append(
                "A method that is picked for its score on these rows has an optimistic score. "
                "Confirm it on new rows."
            )
        if tied := self.tied_with_best:
            found.append(
                f"{listed(tied, 20)} cannot be told apart from {self.best!r} on these data, which "
                "does not make them equal."
            )
        return found

    def to_dict(self) -> ComparisonSummary:
        """Plain JSON, with the keys of `featsieve compare --json`."""
        best, validation = self.evaluations[self.best], self.validations[self.best]
        summary: ComparisonSummary = {
            "rows": best.reduced.n_rows,
            "columns": best.selector.n_features_in_,
            "target": best._target(),
            "leaks": best.leaks,
            "seed": best.plan.seed,
            "metric": best.plan.metric.name,
            "model": best.plan.model_name,
            "all_features": validation.all_features.to_dict(),
            "chance": validation.chance,
            "folds": len(validation.folds),
            "split_by": validation.split_by,
            "recommended": self.recommended,
            "recommendation": self._worded([self._recommendation.reason])[0],
            "best": self.best,
            "tied_with_best": self.tied_with_best,
            "methods": [self._method(name) for name in self.evaluations],
            "differences": [
                {"first": first, "second": second, **self.difference(first, second).to_dict()}
                for first, second in combinations(self.evaluations, 2)
            ],
            "agreement": self._agreement(),
            "warnings": self.warnings,
            "notes": self._worded(self.warnings + self._remarks()),
        }
        return cast(ComparisonSummary, self.table.describe(plain(summary)))

    def to_html(self, path: str | PathLike[str]) -> None:
        """Write the report, as one self-contained page."""
        write_text(self._page(self.to_dict()), path)

    def _page(self, summary: ComparisonSummary, figures: Figures | None = None) -> str:
        selectors = [repr(evaluation.selector) for evaluation in self.evaluations.values()]
        return comparison_page(summary | {"selectors": selectors}, figures)

    def _write_files(self, summary: ComparisonSummary, folder: Path) -> None:
        write_text(self._page(summary, figures := Figures()), folder / "report.html")
        figures.write(folder)

    def _charts(self) -> dict[str, Chart]:
        return comparison_charts(self.to_dict())

    def _remarks(self) -> list[str]:
        """A note that not all methods make says whose it is."""
        makers: dict[str, list[str]] = {}
        for name, evaluation in self.evaluations.items():
            for note in dict.fromkeys(evaluation.remarks):
                makers.setdefault(note, []).append(name)
        return [
            note if len(names) == len(self.evaluations) else f"{', '.join(names)}: {note}"
            for note, names in makers.items()
        ]

    def _method(self, name: str) -> MethodSummary:
        evaluation, validation = self.evaluations[name], self.validations[name]
        return {
            "name": name,
            "score": validation.selected.to_dict(),
            "difference_from_best": self.difference(name, self.best).to_dict(),
            "gain_over_all_features": validation.kept.minus(validation.everything).to_dict(),
            "seconds": float(np.median([result.seconds for result in validation.results])),
            "curve": validation.curve,
            "selected": evaluation.selected,
            "required": evaluation.selector.required_,
            "stability": validation.stability,
            "overlap": validation.overlap,
            **validation.added_value,
        }

    def _agreement(self) -> list[Agreement]:
        """The input columns that most methods need, each with those methods."""
        chosen_by: dict[Any, list[str]] = {}
        for name, evaluation in self.evaluations.items():
            for column in evaluation.selector.required_:
                chosen_by.setdefault(column, []).append(name)
        commonest = sorted(chosen_by.items(), key=lambda item: -len(item[1]))[:MOST_AGREEMENT_ROWS]
        return [{"column": column, "methods": methods} for column, methods in commonest]

    def __repr__(self) -> str:
        return "\n".join(describe_comparison(self.to_dict()) + self.warnings)

    def _repr_html_(self) -> str:
        return comparison_card(self.to_dict())


@shares_parameters(evaluate)
def compare(
    selectors: Any,
    X: Any,
    y: Any,
    groups: Any = None,
    *,
    sample_weight: Any = None,
    time: Any = None,
    task: str | None = None,
    model: Any = None,
    metric: Any = None,
    cv: Any = None,
    positive: Any = None,
    horizon: Any = None,
    n_folds: int = 5,
    repeats: int | None = None,
    random_state: Any = 0,
    n_jobs: int | None = None,
    client: Any = None,
    device: str | None = None,
) -> Comparison:
    """Evaluate several selectors on the same outer folds, so that their differences are paired.

    Parameters
    ----------
    selectors : list, or dict by name
        Each is one of featsieve's selectors, a method's name, or any scikit-learn selector.
    model : str or estimator, optional
        The one model that scores them all, by name or from scikit-learn. By default "auto".
    n_folds : int, default=5
        Outer folds.

    Returns
    -------
    comparison : Comparison
        Each selector's evaluation, and the differences between them.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from featsieve import Univariate, compare
    >>> X, y = load_iris(return_X_y=True, as_frame=True)
    >>> sizes = {f"best {n}": Univariate(n_features_to_select=n) for n in (1, 2)}
    >>> compare(sizes, X, y, model="logistic").evaluations["best 1"].selected
    ['petal length (cm)']
    """
    named, rows = _named(selectors, task_for(model, task)), Rows(groups, sample_weight, time)
    evaluations, validations = {}, {}
    references: list[References] | None = None
    first = next(iter(named.values()))
    with (
        study_resources(named.values(), n_jobs, client, device),
        bars_on_a_terminal(),
        steps("Methods", len(named)) as advance,
    ):
        notes = check_gpu_use(named.values(), model)
        for selector in named.values():
            check_parameters(selector)
        posed = first._prepare_data(X, y, rows, positive, horizon)
        problems = {
            name: posed
            if _reads_alike(selector, first)
            else selector._prepare_data(X, y, rows, positive, horizon)
            for name, selector in named.items()
        }
        shared = _with_all_groups([problem.data for problem in problems.values()])
        plan = make_plan(shared, "auto" if model is None else model, metric, None, random_state)
        plan = replace(plan, has_user_folds=cv is not None)
        given = Given(X, rows, positive)
        folds, fold_notes = study_folds(
            replace(posed, data=shared), given, plan, cv, n_folds, repeats
        )
        notes += fold_notes
        for name, selector in named.items():
            data = replace(problems[name].data, groups=shared.groups, times=shared.times)
            problem = replace(problems[name], data=data)
            known = references if _same_columns(problem.data, shared) else None
            evaluation = run_study(selector, problem, given, plan, folds, notes, references=known)
            if evaluation.validation is None:
                raise InputError(f"Methods cannot be compared without folds. {' '.join(notes)}")
            evaluations[name] = replace(evaluation, table=GivenTable(X, y))
            validations[name] = evaluation.validation
            references = evaluation.validation.references if selector is first else references
            advance()
    ranked = sorted(named, key=lambda name: -validations[name].selected.mean)
    return Comparison({name: evaluations[name] for name in ranked}, validations)


def _with_all_groups(readings: list[Dataset]) -> Dataset:
    """The first reading, in which rows that any of them keeps together stay together."""
    shared = readings[0]
    for data in readings[1:]:
        if not np.array_equal(data.y, shared.y):
            raise InputError("The selectors read the target differently. Give them one task.")
        if data.groups is not None:
            shared = merge_groups(shared, np.arange(data.n_rows), data.groups)
        shared = replace(shared, times=data.times if shared.times is None else shared.times)
    return shared


def _reads_alike(*selectors: Selector) -> bool:
    """Whether they would all encode the input in the same way."""
    names = ("task", "blocks", *DECLARATIONS)
    return len({joblib.hash([getattr(own, name) for name in names]) for own in selectors}) == 1


def _same_columns(one: Dataset, other: Dataset) -> bool:
    facts = ((data.table.names, data.table.kinds, data.covariates) for data in (one, other))
    return all(map(np.array_equal, *facts))


def _named(selectors: Any, task: str | None) -> dict[str, Selector]:
    if not isinstance(selectors, Mapping | list | tuple) or not selectors:
        raise InputError("Give the selectors to compare as a list, or as a dict by name.")
    if isinstance(selectors, Mapping):
        return {str(name): as_selector(selector, task) for name, selector in selectors.items()}
    named, seen = {}, Counter[str]()
    for selector in (as_selector(item, task) for item in selectors):
        seen[name := selector._method_name] += 1
        named[name if seen[name] == 1 else f"{name}-{seen[name]}"] = selector
    return named
