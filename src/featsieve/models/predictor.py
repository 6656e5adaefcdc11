"""A fitted model with its calibration: everything needed to score new rows."""

from __future__ import annotations

from typing import Literal, NamedTuple, TypeAlias, cast

import msgspec
import numpy as np
from msgspec.structs import replace

from featsieve.arrays import Floats, Ints, Objects
from featsieve.models.calibration import Calibration, floor_for
from featsieve.models.catalogue import AnyModel
from featsieve.models.model import Baseline, Model, fit_or_baseline, for_all_classes
from featsieve.runtime.parallel import map_tasks
from featsieve.table.dataset import Dataset
from featsieve.table.table import Table
from featsieve.table.target import sorted_labels
from featsieve.validation.folds import Fold, make_folds

N_INNER_FOLDS = 3
# Enough held-out rows to calibrate on; further inner folds are then skipped.
ENOUGH_HELD_OUT = 5_000

# What decisions aim at: a sensitivity, plain accuracy, or by default balanced accuracy.
Aim: TypeAlias = float | Literal["accuracy"] | None


class HeldOut(NamedTuple):
    """A model's scores for rows that it was not fitted on."""

    rows: Ints
    scores: Floats

    @classmethod
    def joined(cls, parts: list[HeldOut]) -> HeldOut:
        return cls(np.concatenate([p.rows for p in parts]), np.vstack([p.scores for p in parts]))


class Predictor(msgspec.Struct, frozen=True):
    """`classes` are the labels in the model's order, where the second of two is positive."""

    model: AnyModel
    classes: Objects | None
    calibration: Calibration | None

    @classmethod
    def fit(
        cls,
        kind: type[Model],
        data: Dataset,
        seed: int,
        aim: Aim = None,
        held_out: HeldOut | None = None,
    ) -> Predictor:
        """Fit on all rows, and calibrate on `held_out` or else in inner folds."""
        model = fit_or_baseline(kind, data, seed)
        calibration = calibrate(model, data, seed, aim, held_out) if data.n_classes else None
        return cls(cast(AnyModel, model), data.classes, calibration)

    @property
    def sorted_classes(self) -> np.ndarray:
        """The labels in sorted order, typed as they were given."""
        classes = np.empty(0, object) if self.classes is None else self.classes
        ordered = classes[sorted_labels(classes)]
        return ordered if any(isinstance(c, str) for c in ordered) else np.array(ordered.tolist())

    def predict(self, table: Table) -> tuple[np.ndarray, Floats]:
        """Labels or numbers, and a probability for each of `sorted_classes`."""
        scores = self.model.predict(table)
        if self.classes is None or self.calibration is None:
            return scores[:, 0], scores[:, :0]
        order = sorted_labels(self.classes)
        probabilities = self.calibration.probabilities(scores)
        decided = self.calibration.decide(probabilities)
        return self.sorted_classes[np.argsort(order)[decided]], probabilities[:, order]


def calibrate(
    model: Model,
    data: Dataset,
    seed: int,
    aim: Aim,
    held_out: HeldOut | None = None,
) -> Calibration:
    """Calibrate `model`, which was fitted on `data`."""
    calibration = Calibration.at_shares(data.class_shares(), floor_for(model))
    sensitivity = None if isinstance(aim, str) else aim
    if isinstance(model, Baseline):
        calibration = replace(calibration, slope=0.0, threshold=0.0 if sensitivity else 0.5)
    elif held_out := held_out or _inner_scores(type(model), data, seed):
        y, weights = data.y[held_out.rows], data.weights[held_out.rows]
        calibration = calibration.refined(held_out.scores, y, weights, sensitivity)
    if aim == "accuracy":
        return replace(calibration, shares=np.ones(data.n_classes), threshold=0.5)
    return calibration


def _inner_scores(kind: type[Model], data: Dataset, seed: int) -> HeldOut | None:
    folds = make_folds(data, N_INNER_FOLDS, seed=seed)[::-1]
    n_before = np.cumsum([0, *(len(fold.test) for fold in folds)])
    needed = folds[: np.count_nonzero(n_before < ENOUGH_HELD_OUT)]
    return HeldOut.joined(map_tasks(_score_fold, needed, kind, data, seed)) if folds else None


def _score_fold(kind: type[Model], data: Dataset, seed: int, fold: Fold) -> HeldOut:
    train = data.take(fold.train)
    scores = fit_or_baseline(kind, train, seed).predict(data.table.take(fold.test))
    return HeldOut(fold.test, for_all_classes(scores, train))
