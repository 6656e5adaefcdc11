"""One outer fold: the whole selection and the model, redone on its training rows."""

from __future__ import annotations

import time
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from featsieve.arrays import Floats, Ints
from featsieve.models.calibration import Calibration
from featsieve.models.model import Model, fit_or_baseline, for_all_classes
from featsieve.models.predictor import Aim, HeldOut, calibrate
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

    @property
    def aim(self) -> Aim:
        return self.sensitivity or ("accuracy" if self.metric.name == "accuracy" else None)


class FoldResult(NamedTuple):
    """`decided` is the class or number given to a row."""

    score: float
    held_out: HeldOut
    decided: np.ndarray
    calibration: Calibration | None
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
    calibration = None
    decided: np.ndarray = scores[:, 0]
    if data.n_classes:
        calibration = calibrate(model, reduced, plan.seed, plan.aim)
        decided = calibration.decide(calibration.probabilities(scores))
    return FoldResult(
        score_of(scores, calibration, test, plan.metric),
        HeldOut(fold.test, scores),
        decided,
        calibration,
        choice.recipe().columns,
        choice.n_kept,
        _curve(choice, train, test, plan),
        seconds,
    )


def reference_scores(data: Dataset, plan: Plan, fold: Fold) -> tuple[float, float]:
    """The fold's score with all usable columns, and with none."""
    train, test = data.take(fold.train), data.take(fold.test)
    usable = screen(train).usable
    train, table = train.select(usable), test.table.select(usable)

    def score(kind: type[Model] | None) -> float:
        model, scores = _fit_and_predict(kind, train, table, plan.seed)
        decides = plan.metric.judges_decisions
        calibration = calibrate(model, train, plan.seed, plan.aim) if decides else None
        return score_of(scores, calibration, test, plan.metric)

    return score(plan.model), score(None)


def as_judged(scores: Floats, calibration: Calibration | None, metric: Metric) -> Floats:
    """An accuracy judges the very decisions that `predict` makes; other metrics the scores."""
    if calibration is None or not metric.judges_decisions:
        return scores
    return np.eye(scores.shape[1])[calibration.decide(calibration.probabilities(scores))]


def score_of(
    scores: Floats, calibration: Calibration | None, test: Dataset, metric: Metric
) -> float:
    return metric.score(test.y, as_judged(scores, calibration, metric), test.weights)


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
