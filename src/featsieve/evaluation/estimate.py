"""How well does a selection really do? Redo all of it inside outer folds."""

from __future__ import annotations

from collections.abc import Collection
from contextlib import AbstractContextManager
from dataclasses import replace
from typing import Annotated, Any

import msgspec
import numpy as np

from featsieve.arrays import Mask
from featsieve.core.base import Selector
from featsieve.core.final_model import fit_final_model
from featsieve.core.gpu_use import check_gpu_use
from featsieve.core.parameters import check_value
from featsieve.core.verdicts import describe_choice
from featsieve.data.dataset import Dataset
from featsieve.data.problem import Problem
from featsieve.data.rows import Rows
from featsieve.docstrings import shares_parameters
from featsieve.errors import InputError
from featsieve.evaluation import cautions
from featsieve.evaluation.column_screen import Shortlists
from featsieve.evaluation.cross_validation import CrossValidation, at_sensitivity
from featsieve.evaluation.evidence import evidence_table
from featsieve.evaluation.holdout import Holdout
from featsieve.evaluation.leaks import possible_leaks
from featsieve.evaluation.outer import Plan, References, run_fold, run_references
from featsieve.evaluation.result import Evaluation
from featsieve.evaluation.saving import GivenTable
from featsieve.evaluation.stability import fold_shares, stability_of
from featsieve.evaluation.user_folds import user_folds
from featsieve.evaluation.user_study import Given, UserStudy
from featsieve.methods.loading import as_selector
from featsieve.models.catalogue import model_named
from featsieve.models.model import Baseline
from featsieve.models.user_model import task_of
from featsieve.results.saved import Saved
from featsieve.runtime.memory import fits_at_once
from featsieve.runtime.parallel import map_tasks
from featsieve.runtime.progress import bars_on_a_terminal
from featsieve.runtime.resources import resources
from featsieve.runtime.seeds import seed_from
from featsieve.validation.folds import Fold, make_folds
from featsieve.validation.scorers import chosen_metric

N_FOLDS = 5
Run = tuple[Any, Mask | None]  # a fold, or None for all rows, and its eligible columns


@shares_parameters(Selector.fit)
def evaluate(
    selector: Any,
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
    sensitivity: float | None = None,
    horizon: Any = None,
    test: Any = None,
    n_folds: int = N_FOLDS,
    repeats: int | None = None,
    random_state: Any = 0,
    n_jobs: int | None = None,
    client: Any = None,
    device: str | None = None,
    shortlists: Shortlists | None = None,
) -> Evaluation:
    """Estimate by nested cross-validation how well the selected columns predict, and all columns.

    The selection is redone on the training rows of each outer fold. Selector and model are then
    fitted on all rows, as the result's `selector`, which can transform, predict and be saved.

    Parameters
    ----------
    selector : selector
        One of featsieve's, any of scikit-learn's, or a pipeline that ends in one. It is left as it
        is. Those of other libraries get categories as codes, and missing values imputed from the
        training rows. Their `cv` is replaced by folds that respect groups and time, and weights are
        refused if they take none.
    task : {"classification", "regression", "survival"}, optional
        Overrides the selector's own, or the guess.
    model : str or estimator, optional
        What predicts from the selected columns: "auto", "forest", "svm", "balanced-svm",
        "logistic", "cox" or "xgboost". By default the method's own, usually "auto". Or any
        scikit-learn estimator or pipeline, which gets the columns as `transform` gives them.
    metric : str or scorer, optional
        Any of scikit-learn's scoring names, or a scorer. By default "roc_auc" for classes, "r2"
        for a numeric target, and "c_index" for survival.
    cv : splitter, int or list of (train, test), optional
        The outer folds, as `cross_val_score` takes them, in place of `n_folds` and `repeats`.
        Folds that split a known subject are refused.
    positive : label or list, optional
        The positive class, or the classes to merge into it. By default 1, true or yes, or else the
        rarer class. For survival, the value or values that mark the event.
    sensitivity : float, optional
        The share of positives to find. By default the threshold balances the classes' errors.
    horizon : float or list of float, optional
        For survival, the times at which the model gives the chance of no event yet. By default,
        about the median follow-up.
    test : tuple, optional
        A holdout test set, `(X, y)` or `(X, y, groups)`, scored once by the final model.
    n_folds : int, default=5
        Outer folds. 0 fits the model without an estimate.
    repeats : int, optional
        Of the folds. By default 1 from 400 rows, 2 from 150 rows (or groups), and else 3.
    random_state : int, RandomState, Generator or None, default=0
        The seed of the folds and the models.
    n_jobs : int, optional
        The number of threads. By default the selector's.
    client : distributed.Client or str, optional
        A Dask client, or a scheduler's address. By default the selector's.
    device : {"cpu", "gpu"}, optional
        By default the selector's.
    shortlists : Shortlists, optional
        From the screen of a table larger than memory: its folds, and the columns that each may use.

    Returns
    -------
    result : Evaluation
        The estimate, the selection and the fitted model.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from featsieve import ReliefF, evaluate
    >>> X, y = load_iris(return_X_y=True, as_frame=True)
    >>> result = evaluate(ReliefF(n_features_to_select=2), X, y, model="logistic")
    >>> result.selected
    ['petal width (cm)', 'petal length (cm)']
    >>> result.estimate["selected"]["low"] > 0.9
    True
    """
    selector, rows = as_selector(selector, task_for(model, task)), Rows(groups, sample_weight, time)
    model = selector.traits.model if model is None else model
    with study_resources([selector], n_jobs, client, device), bars_on_a_terminal():
        notes = check_gpu_use([selector], model)
        problem = selector._prepare_data(X, y, rows, positive, horizon)
        plan = make_plan(problem.data, model, metric, sensitivity, random_state)
        plan = replace(plan, has_user_folds=cv is not None)
        holdout = None if test is None else Holdout.checked(test, problem, groups)
        problem = shortlists.with_rows(problem) if shortlists else problem
        given = Given(X, rows, positive)
        folds, fold_notes = study_folds(problem, given, plan, cv, n_folds, repeats, shortlists)
        result = run_study(
            selector,
            problem,
            given,
            plan,
            folds,
            notes + fold_notes + cautions.horizon_notes(problem.data, horizon),
            holdout=holdout,
            shortlists=shortlists,
        )
    return replace(result, table=GivenTable(X, y))


def task_for(model: Any, task: str | None) -> str | None:
    """The user's own model says whether it predicts classes or a number."""
    return task if task or model is None or isinstance(model, str) else task_of(model)


def study_resources(
    selectors: Collection[Selector], n_jobs: int | None, client: Any, device: str | None
) -> AbstractContextManager[None]:
    """Those that are given, or else the first that a selector asks for."""

    def chosen(given: Any, name: str) -> Any:
        asked = [given, *(getattr(selector, name) for selector in selectors)]
        return next((value for value in asked if value is not None), None)

    return resources(chosen(n_jobs, "n_jobs"), chosen(client, "client"), chosen(device, "device"))


def make_plan(
    data: Dataset, model: Any, metric: Any, sensitivity: float | None, random_state: Any
) -> Plan:
    check_value("sensitivity", sensitivity, Annotated[float, msgspec.Meta(gt=0, le=1)] | None)
    if sensitivity is not None and data.n_classes != 2:
        raise InputError("A sensitivity needs two classes. Name the positive ones (--positive).")
    seed = seed_from(random_state)
    if isinstance(model, str):
        return Plan(model_named(model), chosen_metric(metric, data), sensitivity, seed)
    if sensitivity is not None:
        raise InputError(
            "Your model makes its own decisions. Leave out sensitivity, and set its threshold "
            "with scikit-learn's FixedThresholdClassifier or TunedThresholdClassifierCV."
        )
    scorer = chosen_metric(metric, data, hasattr(model, "predict_proba"))
    return Plan(Baseline, scorer, None, seed, model)


def study_folds(
    problem: Problem,
    given: Given,
    plan: Plan,
    cv: Any,
    n_folds: int,
    repeats: int | None,
    shortlists: Shortlists | None = None,
) -> tuple[list[Fold], list[str]]:
    """The outer folds, and the notes on them."""
    if cv is not None:
        if n_folds != N_FOLDS or repeats is not None or shortlists:
            raise InputError("cv gives the folds. Leave out n_folds, repeats and shortlists.")
        return user_folds(cv, problem, given.X, given.rows, plan.metric), []
    data = problem.data
    folds = shortlists.folds if shortlists else outer_folds(data, n_folds, repeats, plan.seed)
    return folds, cautions.fold_notes(data, folds, n_folds) if n_folds else []


def outer_folds(data: Dataset, n_folds: int, repeats: int | None, seed: int) -> list[Fold]:
    check_value("repeats", repeats, Annotated[int, msgspec.Meta(ge=1)] | None)
    if n_folds == 0:
        return []
    check_value("n_folds", n_folds, Annotated[int, msgspec.Meta(ge=2)])
    if data.times is not None and (repeats or 1) > 1:
        raise InputError("Folds in time order are always the same. Leave out repeats.")
    if repeats is None:
        repeats = 1 if data.n_rows >= 400 else 2 if data.units.max() >= 149 else 3
    folds = make_folds(data, n_folds, repeats, seed)
    return folds if len(folds) > 1 else []  # one fold has no spread, and so no interval


def run_study(
    selector: Selector,
    problem: Problem,
    given: Given,
    plan: Plan,
    folds: list[Fold],
    notes: list[str],
    *,
    holdout: Holdout | None = None,
    references: list[References] | None = None,
    shortlists: Shortlists | None = None,
) -> Evaluation:
    """Fit `selector` in each fold and on all rows. `references` may be known from another study."""
    data, selector = problem.data, selector.with_fixed_seed()
    eligible = shortlists.masks(data) if shortlists else [None] * (len(folds) + 1)
    runs = list(zip([None, *folds], eligible, strict=True))
    at_once = shortlists.at_once if shortlists else fits_at_once(data.table.values.size)
    own = None if plan.estimator is None else UserStudy.of(plan.estimator, problem, given)
    choice, *results = map_tasks(
        _run, runs, selector, data, plan, own, label="Selecting", divisible=True, at_once=at_once
    )
    selection = describe_choice(problem, choice)
    held_out = [result.held_out for result in results if result.n_kept]
    final = replace(data, eligible=eligible[0])
    predictor = (
        own.final(selection, data)
        if own
        else fit_final_model(selector, choice, final, plan.model, plan.seed, plan.aim, held_out)
    )
    validation = None
    if folds:
        if references is None:
            references = map_tasks(
                _references, runs[1:], data, plan, own, label="Scoring all columns", at_once=at_once
            )
        usable = np.arange(shortlists.n_columns) if shortlists else choice.screening.usable
        chosen = [np.setdiff1d(r.required, data.covariates) for r in results]
        stability = stability_of(problem, chosen, np.setdiff1d(usable, data.covariates))
        if plan.sensitivity:
            results = at_sensitivity(plan.sensitivity, results, data)
        validation = CrossValidation(
            data, plan.metric, folds, results, references, stability, predictor
        )
    saved = msgspec.structs.replace(
        Saved.of(selector, selection),
        predictor=predictor,
        fold_shares=fold_shares(problem, [r.required for r in results]) if results else None,
    )
    best_first = choice.order[choice.order < data.n_columns]
    notes = [*selection.notes, *notes, *cautions.time_notes(problem)]
    notes += own.notes(references or []) if own else []
    tested = None if holdout is None else holdout.score(selection, predictor, data, plan)
    return Evaluation(
        selector=selector._set_fitted(saved),
        reduced=choice.reduce(data),
        plan=plan,
        validation=validation,
        holdout=tested,
        suspects=possible_leaks(data, best_first),
        evidence=evidence_table(problem, plan.seed, shortlists.n_columns if shortlists else None),
        input_rows=problem.input_rows,
        remarks=notes + (tested.notes if tested else []),
    )


def _run(selector: Selector, data: Dataset, plan: Plan, own: UserStudy | None, run: Run) -> Any:
    fold, data = run[0], replace(data, eligible=run[1])
    if fold is None:
        return selector.choose(data)
    return own.run_fold(selector, data, fold) if own else run_fold(selector, data, plan, fold)


def _references(data: Dataset, plan: Plan, own: UserStudy | None, run: Run) -> References:
    fold, data = run[0], replace(data, eligible=run[1])
    return own.run_references(data, fold) if own else run_references(data, plan, fold)
