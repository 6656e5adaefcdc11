"""A fitted model with its calibration: everything needed to score new rows."""

from __future__ import annotations

from typing import cast

import msgspec
import numpy as np
import pandas as pd
from msgspec.structs import replace

from featsieve.arrays import Floats, Ints, Objects
from featsieve.data.cells import level_name
from featsieve.data.dataset import Dataset
from featsieve.data.table import Table
from featsieve.data.target import sorted_labels
from featsieve.models.calibration import Aim, Calibration, is_sensitivity, threshold_for
from featsieve.models.catalogue import AnyModel
from featsieve.models.model import Baseline, Model, fit_or_baseline, for_all_classes
from featsieve.runtime.parallel import map_tasks
from featsieve.validation.folds import Fold, make_folds
from featsieve.validation.held_out import HeldOut

N_INNER_FOLDS = 3
# Enough held-out rows to calibrate on; further inner folds are then skipped.
ENOUGH_HELD_OUT = 5_000


class Predictor(msgspec.Struct, frozen=True):
    """`classes` are the labels in the model's order, where the second of two is positive."""

    model: AnyModel
    classes: Objects | None
    calibration: Calibration | None

    @classmethod
    def fit(
        cls, kind: type[Model] | None, data: Dataset, seed: int, aim: Aim, calibrate: bool = True
    ) -> Predictor:
        """Fit on all rows, and calibrate in inner folds."""
        model, held_out = fit_or_baseline(kind, data, seed)
        calibration = Calibration.by_bayes_rule(model, data, aim) if data.n_classes else None
        if calibration and held_out:
            scores, y, weights = held_out
            calibration = calibration.refined(
                for_all_classes(scores, data), np.unique(data.y)[y], weights
            )
        elif calibration and calibrate and not isinstance(model, Baseline):
            calibration = _refined_in_folds(calibration, type(model), data, seed)
        return cls(cast(AnyModel, model), data.classes, calibration)

    @property
    def knows_columns(self) -> bool:
        return not isinstance(self.model, Baseline)

    def corrected(self, held_out: HeldOut, data: Dataset, aim: Aim) -> Predictor:
        """Inner folds had a say in the selection. `held_out` had none, so it has the last word."""
        if self.calibration is None or not self.knows_columns:
            return self
        calibration = self.calibration
        seen = held_out.predicted, data.y[held_out.rows], data.weights[held_out.rows]
        if is_sensitivity(aim):
            calibration = replace(calibration, threshold=threshold_for(cast(float, aim), *seen))
        return replace(self, calibration=calibration.tempered(*seen, aim))

    @property
    def sorted_classes(self) -> np.ndarray:
        """The labels in sorted order, typed as they were given."""
        classes = np.empty(0, object) if self.classes is None else self.classes
        ordered = classes[sorted_labels(classes)]
        return ordered if any(isinstance(c, str) for c in ordered) else np.array(ordered.tolist())

    def apply(self, table: Table, rows: Ints) -> HeldOut:
        """The predictions for `table`, which holds these `rows`, with classes as codes."""
        scores = self.model.predict(table)
        if self.calibration is None:
            return HeldOut(rows, scores, scores[:, 0])
        # A fold's training rows may lack a class.
        widened = np.zeros((len(scores), len(self.calibration.offsets)))
        widened[:, np.sort(np.argsort(-self.calibration.offsets)[: scores.shape[1]])] = scores
        probabilities = self.calibration.probabilities(widened)
        return HeldOut(rows, probabilities, self.calibration.decide(probabilities))

    def predict(self, table: Table) -> tuple[np.ndarray, Floats]:
        """Labels or numbers, and a probability for each of `sorted_classes`."""
        _, predicted, decided = self.apply(table, np.arange(table.n_rows))
        return self.labels(decided), predicted[:, self._sorting]

    def labels(self, y: np.ndarray) -> np.ndarray:
        """Codes of classes as their labels. Numbers stay as they are."""
        return y if self.classes is None else self.sorted_classes[np.argsort(self._sorting)[y]]

    def frame(self, held_out: HeldOut) -> pd.DataFrame:
        """The columns that `featsieve predict` writes."""
        names = [f"probability_{level_name(label)}" for label in self.sorted_classes]
        probabilities = dict(zip(names, held_out.predicted.T[self._sorting], strict=True))
        return pd.DataFrame({"prediction": self.labels(held_out.decided), **probabilities})

    @property
    def _sorting(self) -> list[int]:
        return [] if self.classes is None else sorted_labels(self.classes)


def calibration_folds(data: Dataset, seed: int) -> list[Fold]:
    folds = make_folds(data, N_INNER_FOLDS, seed=seed)[::-1]
    n_before = np.cumsum([0, *(len(fold.test) for fold in folds)])
    return folds[: np.count_nonzero(n_before < ENOUGH_HELD_OUT)]


def _refined_in_folds(
    start: Calibration, kind: type[Model], data: Dataset, seed: int
) -> Calibration:
    if not (folds := calibration_folds(data, seed)):
        return start
    rows = np.concatenate([fold.test for fold in folds])
    scores = np.vstack(map_tasks(_score_fold, folds, kind, data, seed))
    return start.refined(scores, data.y[rows], data.weights[rows])


def _score_fold(kind: type[Model], data: Dataset, seed: int, fold: Fold) -> Floats:
    train, test = data.split(*fold)
    return for_all_classes(fit_or_baseline(kind, train, seed).model.predict(test.table), train)
