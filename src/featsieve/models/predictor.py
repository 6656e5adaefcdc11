"""A fitted model with its calibration: everything needed to score new rows."""

from __future__ import annotations

from typing import NamedTuple, cast

import msgspec
import numpy as np

from featsieve.arrays import Floats, Ints, Objects
from featsieve.models.calibration import Calibration, floor_for
from featsieve.models.catalogue import AnyModel
from featsieve.models.model import Model, fit_or_baseline, for_all_classes
from featsieve.runtime.parallel import map_tasks
from featsieve.table.dataset import Dataset
from featsieve.table.table import Table
from featsieve.table.target import sorted_labels
from featsieve.validation.folds import Fold, make_folds

N_INNER_FOLDS = 3
# Enough held-out rows to calibrate on; further inner folds are then skipped.
ENOUGH_HELD_OUT = 5_000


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
        sensitivity: float | None = None,
        held_out: HeldOut | None = None,
    ) -> Predictor:
        """Fit on all rows, and calibrate on `held_out` or else in inner folds."""
        model = fit_or_baseline(kind, data, seed)
        calibration = (
            calibrate(model, data, seed, sensitivity, held_out) if data.n_classes else None
        )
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
    sensitivity: float | None,
    held_out: HeldOut | None = None,
) -> Calibration:
    """Calibrate `model`, which was fitted on `data`."""
    calibration = Calibration.at_shares(data.class_shares(), floor_for(model))
    if model.__struct_config__.tag == "baseline":
        return msgspec.structs.replace(
            calibration, slope=0.0, threshold=0.0 if sensitivity else 0.5
        )
    if held_out is None:
        folds = make_folds(data, N_INNER_FOLDS, seed=seed)
        if not folds:
            return calibration
        n_before = np.cumsum([0, *(len(fold.test) for fold in folds[:0:-1])])
        needed = folds[::-1][: np.count_nonzero(n_before < ENOUGH_HELD_OUT)]
        held_out = HeldOut.joined(map_tasks(score_fold, needed, type(model), data, seed))
    rows = held_out.rows
    return calibration.refined(held_out.scores, data.y[rows], data.weights[rows], sensitivity)


def score_fold(kind: type[Model], data: Dataset, seed: int, fold: Fold) -> HeldOut:
    train = data.take(fold.train)
    scores = fit_or_baseline(kind, train, seed).predict(data.table.take(fold.test))
    return HeldOut(fold.test, for_all_classes(scores, train))
