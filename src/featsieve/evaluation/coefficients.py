"""A linear model's coefficients, in the columns' own units."""

import numpy as np

from featsieve.data.cells import level_name
from featsieve.data.preprocessing import MISSING
from featsieve.models.logistic import Logistic
from featsieve.models.predictor import Predictor
from featsieve.results.selection import Selection


def coefficients(
    predictor: Predictor | None, selection: Selection
) -> dict[str, dict[str, float]] | None:
    """A linear model in the columns' own units: log-odds for a class, else the target's units.

    They include the calibration, so they reproduce `predict`.
    """
    if predictor is None or not isinstance(predictor.model, Logistic):
        return None
    model, calibration = predictor.model, predictor.calibration
    weights, intercept = model.in_own_units()
    if calibration is not None:
        weights, intercept = (
            calibration.slope * weights,
            calibration.slope * intercept + calibration.offsets,
        )
    if predictor.hazard:
        slope, centre = predictor.hazard.slope, predictor.hazard.centre
        weights, intercept = slope * weights, slope * (intercept - centre)
    names = []
    for source, level in zip(model.design.source, model.design.level, strict=True):
        name = str(selection.output_names[source])
        if level == MISSING:
            name += " is missing"
        elif not np.isnan(level):
            levels = selection.columns[selection.recipe.outputs[source]].levels or ("",)
            name += f"={levels[int(level)]}"
        names.append(name)
    lines = np.vstack([intercept, weights]).T
    labels = ["target"] if predictor.classes is None else list(map(level_name, predictor.classes))
    labels = ["risk"] if predictor.hazard else labels
    if len(labels) == 2:
        labels, lines = labels[1:], lines[1:] - lines[:1]
    return {
        label: dict(zip(["(intercept)", *names], line.tolist(), strict=True))
        for label, line in zip(labels, lines, strict=True)
    }
