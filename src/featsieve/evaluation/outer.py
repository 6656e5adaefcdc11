"""One outer fold: the whole selection and the model, redone on its training rows."""

from __future__ import annotations

import time
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from featsieve.arrays import Ints
from featsieve.core import count
from featsieve.core.base import Selector
from featsieve.core.choice import Choice
from featsieve.data.dataset import Dataset
from featsieve.data.screening import screen
from featsieve.models.calibration import Aim, Calibration
from featsieve.models.model import Model
from featsieve.models.predictor import Predictor
from featsieve.models.user_model import name_of
from featsieve.validation.folds import Fold, subsample
from featsieve.validation.held_out import HeldOut
from featsieve.validation.metrics import Metric

# About evenly spaced on the chart's logarithmic axis. Each costs a small forest per fold.
CURVE_SIZES = (1, 2, 3, 5, 8, 12, 20, 30, 50, 100)


@dataclass(frozen=True)
class Plan:
    """With the user's own `estimator`, `model` is only what guesses where nothing is kept."""

    model: type[Model]
    metric: Metric
    sensitivity: float | None
    seed: int
    estimator: Any = None
    has_user_folds: bool = False

    @property
    def model_name(self) -> str:
        if self.estimator is not None:
            return name_of(self.estimator)
        return str(self.model.__struct_config__.tag)

    @property
    def aim(self) -> Aim:
        return self.sensitivity or ("accuracy" if self.metric.name == "accuracy" else None)


class FoldResult(NamedTuple):
    held_out: HeldOut
    calibration: Calibration | None
    required: Ints
    n_kept: int
    curve: dict[int, float]
    seconds: float


class References(NamedTuple):
    """A fold's predictions from all usable columns, from none, and from any covariates alone."""

    all_columns: HeldOut
    no_column: HeldOut
    covariates: HeldOut | None
    is_encoded: bool = False  # for the user's model, which refused all columns as they are


def run_fold(selector: Selector, data: Dataset, plan: Plan, fold: Fold) -> FoldResult:
    train, test = data.split(*fold)
    started = time.perf_counter()
    choice = selector.choose(train)
    seconds = time.perf_counter() - started
    predictor = Predictor.fit(plan.model, choice.reduce(train), plan.seed, plan.aim)
    return FoldResult(
        predictor.apply(choice.apply(test.table), fold.test),
        predictor.calibration,
        choice.recipe().columns,
        choice.n_kept,
        _curve(choice, train, test, plan),
        seconds,
    )


def run_references(data: Dataset, plan: Plan, fold: Fold) -> References:
    train, test = data.split(*fold)

    def predicted(columns: Ints) -> HeldOut:
        calibrate = plan.metric.judges_decisions or plan.metric.is_scorer
        predictor = Predictor.fit(plan.model, train.select(columns), plan.seed, plan.aim, calibrate)
        return predictor.apply(test.table.select(columns), fold.test)

    alone = predicted(data.covariates) if len(data.covariates) else None
    return References(predicted(screen(train).usable), predicted(np.arange(0)), alone)


def _curve(choice: Choice, train: Dataset, test: Dataset, plan: Plan) -> dict[int, float]:
    """The held-out score of the count rule's small forest, at several sizes."""
    if plan.metric.is_scorer:  # That forest is neither calibrated nor given a threshold.
        return {}
    rng = np.random.default_rng(plan.seed)
    train, test = (part.take(subsample(part, count.MOST_ROWS, rng)) for part in (train, test))
    largest = choice.cut(CURVE_SIZES[-1])
    trial = count.Trial.of(largest, train, test, plan.seed)
    sizes = {min(size, largest.size) for size in CURVE_SIZES} - {0}
    return {size: trial.score(size, plan.metric) for size in sorted(sizes)}
