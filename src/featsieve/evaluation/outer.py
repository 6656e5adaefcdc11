"""One outer fold: the whole selection and the model, redone on its training rows."""

from __future__ import annotations

import time
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from featsieve.arrays import Floats, Ints
from featsieve.models.model import Model, fit_or_baseline, for_all_classes
from featsieve.models.predictor import HeldOut, calibrate
from featsieve.selectors import count
from featsieve.selectors.base import Selector
from featsieve.selectors.choice import Choice
from featsieve.table.dataset import Dataset
from featsieve.table.screening import screen
from featsieve.table.table import Table
from featsieve.validation.folds import Fold, subsample
from featsieve.validation.metrics import Metric

CURVE_SIZES = (1, 2, 3, 5, 8, 12, 20, 30, 50, 100)


@dataclass(frozen=True)
class Plan:
    model: type[Model]
    metric: Metric
    sensitivity: float | None
    seed: int


class FoldResult(NamedTuple):
    """`predicted` is calibrated for classes; `decided` is the class or number given to a row."""

    score: float
    held_out: HeldOut
    predicted: Floats
    decided: np.ndarray
    required: Ints
    n_kept: int
    curve: dict[int, float]
    seconds: float


def run_fold(selector: Selector, data: Dataset, plan: Plan, fold: Fold) -> FoldResult:
    train, test = data.take(fold.train), data.take(fold.test)
    started = time.perf_counter()
    choice = selector.choose(train)
    seconds = time.perf_counter() - started
    reduced = train.with_table(choice.apply(train.table))
    model, scores = _fit_and_predict(plan.model, reduced, choice.apply(test.table), plan.seed)
    predicted = scores
    decided: np.ndarray = scores[:, 0]
    if data.n_classes:
        calibration = calibrate(model, reduced, plan.seed, plan.sensitivity)
        predicted = calibration.probabilities(scores)
        decided = calibration.decide(predicted)
    return FoldResult(
        score_of(scores, train.class_shares() if data.n_classes else None, test, plan.metric),
        HeldOut(fold.test, scores),
        predicted,
        decided,
        choice.recipe().columns,
        choice.n_kept,
        _curve(choice, train, test, plan),
        seconds,
    )


def reference_scores(data: Dataset, plan: Plan, fold: Fold) -> tuple[float, float]:
    """The fold's score with all usable columns, and with none."""
    train, test = data.take(fold.train), data.take(fold.test)
    shares = train.class_shares() if data.n_classes else None
    usable = screen(train).usable
    train, table = train.select(usable), test.table.select(usable)
    with_all, with_none = (
        score_of(_fit_and_predict(kind, train, table, plan.seed)[1], shares, test, plan.metric)
        for kind in (plan.model, None)
    )
    return with_all, with_none


def at_real_shares(scores: Floats, shares: Floats | None, metric: Metric) -> Floats:
    """Models weigh classes equally. Plain accuracy is judged at the classes' real shares."""
    return scores * shares if shares is not None and metric.name == "accuracy" else scores


def score_of(scores: Floats, shares: Floats | None, test: Dataset, metric: Metric) -> float:
    return metric.score(test.y, at_real_shares(scores, shares, metric), test.weights)


def _fit_and_predict(
    kind: type[Model] | None, train: Dataset, table: Table, seed: int
) -> tuple[Model, Floats]:
    model = fit_or_baseline(kind, train, seed)
    return model, for_all_classes(model.predict(table), train)


def _curve(choice: Choice, train: Dataset, test: Dataset, plan: Plan) -> dict[int, float]:
    """The held-out score of the count rule's small forest, at several sizes."""
    rng = np.random.default_rng(plan.seed)
    train, test = (part.take(subsample(part, count.MOST_ROWS, rng)) for part in (train, test))
    largest = choice.cut(CURVE_SIZES[-1])
    trial = count.Trial.of(largest, train, test, plan.seed)
    sizes = {min(size, largest.size) for size in CURVE_SIZES} - {0}
    return {size: trial.score(size, plan.metric) for size in sorted(sizes)}
