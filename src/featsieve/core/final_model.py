"""The model that is saved with a selection."""

import numpy as np
from msgspec.structs import replace

from featsieve.core.base import Selector
from featsieve.core.choice import Choice
from featsieve.data.dataset import Dataset
from featsieve.models.calibration import Aim
from featsieve.models.logistic import Logistic
from featsieve.models.model import Model
from featsieve.models.predictor import Predictor, calibration_folds
from featsieve.runtime.parallel import map_tasks
from featsieve.validation.folds import Fold
from featsieve.validation.held_out import HeldOut


def fit_final_model(
    selector: Selector,
    choice: Choice,
    data: Dataset,
    kind: type[Model],
    seed: int,
    aim: Aim = None,
    held_out: list[HeldOut] | None = None,
) -> Predictor:
    """`held_out` is from folds that redid the selection. Without any, some are run here."""
    predictor = Predictor.fit(kind, choice.reduce(data), seed, aim)
    if predictor.hazard and issubclass(kind, Logistic):
        return predictor  # the textbook Cox model, as other programs give it
    if not held_out and (predictor.calibration or predictor.hazard) and predictor.knows_columns:
        folds = calibration_folds(data, seed)
        shared = (selector, choice.size, data, kind, predictor, seed)
        held_out = map_tasks(_redo, folds, *shared, label="Calibrating", divisible=True)
    return predictor.corrected(HeldOut.joined(held_out), data, aim) if held_out else predictor


def _redo(
    selector: Selector,
    size: int,
    data: Dataset,
    kind: type[Model],
    final: Predictor,
    seed: int,
    fold: Fold,
) -> HeldOut:
    """Select as many columns again, and calibrate their model as the final one is."""
    train, test = data.split(*fold)
    choice = selector.choose(train, size)
    own = Predictor.fit(kind, choice.reduce(train), seed, None, calibrate=bool(final.hazard))
    if type(own.model) is type(final.model) and len(np.unique(train.y)) == data.n_classes:
        own = replace(own, calibration=final.calibration)
    return own.apply(choice.apply(test.table), fold.test)
