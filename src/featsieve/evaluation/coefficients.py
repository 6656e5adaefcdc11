"""A linear model in the columns' own units. It includes the calibration, as `predict` does."""

from typing import NamedTuple

import numpy as np

from featsieve.arrays import Floats, Ints
from featsieve.data.cells import level_name
from featsieve.data.encoding import Column
from featsieve.data.kinds import NUMERIC
from featsieve.data.preprocessing import MISSING, Preprocessor
from featsieve.models.logistic import Logistic
from featsieve.models.predictor import Predictor
from featsieve.results.selection import Selection
from featsieve.results.summary import LinearColumn, LinearModel

USUAL_DIGITS, ALL_DIGITS = 6, 17


class _Sums(NamedTuple):
    """A column of `weights` for each label: a class's log-odds, a log hazard or the target."""

    model: Logistic
    labels: list[str]
    intercept: Floats
    weights: Floats

    @classmethod
    def of(cls, predictor: Predictor | None) -> "_Sums | None":
        if predictor is None or not isinstance(predictor.model, Logistic):
            return None
        weights, intercept = predictor.model.in_own_units()
        if (calibration := predictor.calibration) is not None:
            weights = calibration.slope * weights
            intercept = calibration.slope * intercept + calibration.offsets
        labels = ["target"] if predictor.classes is None else [*map(level_name, predictor.classes)]
        if hazard := predictor.hazard:
            labels, weights = ["risk"], hazard.slope * weights
            intercept = hazard.slope * (intercept - hazard.centre)
        if len(labels) == 2:
            labels, intercept, weights = labels[1:], np.diff(intercept), np.diff(weights)
        return cls(predictor.model, labels, intercept, weights)


def coefficients(
    predictor: Predictor | None, selection: Selection
) -> dict[str, dict[str, float]] | None:
    """By class, the weight of each input of the model, as it was fitted."""
    if (sums := _Sums.of(predictor)) is None:
        return None
    names = ["(intercept)"]
    for source, level in zip(sums.model.design.source, sums.model.design.level, strict=True):
        name = str(selection.output_names[source])
        if level == MISSING:
            name += " is missing"
        elif not np.isnan(level):
            name += f"={(recipe_of(selection, source).levels or ('',))[int(level)]}"
        names.append(name)
    lines = np.vstack([sums.intercept, sums.weights]).T.tolist()
    return {
        label: dict(zip(names, line, strict=True))
        for label, line in zip(sums.labels, lines, strict=True)
    }


def linear_model(predictor: Predictor | None, selection: Selection) -> LinearModel | None:
    """All that it takes to predict by hand, with each category set against a reference level."""
    if predictor is None or (sums := _Sums.of(predictor)) is None:
        return None
    design, intercept, columns = sums.model.design, sums.intercept.copy(), []
    starts = np.searchsorted(design.source, np.arange(1, len(design.fill)))
    for at, inputs in enumerate(np.split(np.arange(len(design.source)), starts)):
        column, of_reference = _column(selection, at, design, inputs, sums.weights[inputs])
        columns.append(column)
        intercept += of_reference
    calibration = predictor.calibration
    return {
        "labels": sums.labels,
        "intercept": intercept.tolist(),
        "columns": columns,
        "limits": None if sums.model.limits is None else list(sums.model.limits),
        "divisors": calibration.shares.tolist() if calibration and len(intercept) > 1 else None,
        "baseline_survival": _baseline_survival(predictor),
        "digits": _digits(design, sums.weights),
    }


def _column(
    selection: Selection, at: int, design: Preprocessor, inputs: Ints, weights: Floats
) -> tuple[LinearColumn, Floats | float]:
    """The output `at`, and what its reference level adds to the intercept."""
    recipe, levels, fill = recipe_of(selection, at), design.level[inputs], float(design.fill[at])
    column: LinearColumn = {"name": str(selection.output_names[at]), "imputed": fill}
    if (levels == MISSING).any():
        column["if_missing"] = weights[levels == MISSING][0].tolist()
    if (reading := recipe.reading).missing_codes or reading.missing_words:
        column["missing_codes"] = [*reading.missing_codes, *reading.missing_words]
    if not recipe.levels:
        column["slope"] = weights[np.isnan(levels)].sum(axis=0).tolist()
        if recipe.offset:
            column["offset"] = recipe.offset
        if selection.passed_through[at] < 0:
            column["is_computed"] = True
        return column, 0.0
    by_level = np.zeros((len(recipe.levels), weights.shape[1]))  # rare ones have no weight
    by_level[levels[levels >= 0].astype(np.intp)] = weights[levels >= 0]
    column["imputed"] = recipe.levels[int(fill)]
    column["levels"] = dict(
        zip(recipe.levels, (by_level - by_level[int(fill)]).tolist(), strict=True)
    )
    return column, by_level[int(fill)]


def _baseline_survival(predictor: Predictor) -> dict[str, float] | None:
    """By horizon, at a risk of 0."""
    if (hazard := predictor.hazard) is None:
        return None
    survival = hazard.predict(np.array([hazard.centre]))[0, 1:].tolist()
    return dict(zip(map(level_name, hazard.horizons), survival, strict=True))


def recipe_of(selection: Selection, at: int) -> Column:
    source = selection.recipe.outputs[at]
    return selection.columns[source] if source < len(selection.columns) else Column(-1, NUMERIC)


def _digits(design: Preprocessor, weights: Floats) -> int:
    """A column that lies far from zero cancels against the intercept, and so needs more."""
    far, usual = (
        np.abs(own) @ np.abs(weights).max(axis=1) for own in (design.centre, design.scale)
    )
    return int(min(USUAL_DIGITS + np.log10(max(far / (usual or 1.0), 1)), ALL_DIGITS))
