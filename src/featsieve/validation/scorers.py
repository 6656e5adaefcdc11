"""Any of scikit-learn's scoring names or scorers as a metric, judged from stored predictions."""

from __future__ import annotations

import re
import warnings
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import Tags

from featsieve.arrays import Floats
from featsieve.data.dataset import Dataset
from featsieve.data.target import plain_labels
from featsieve.errors import InputError, listed
from featsieve.validation.metrics import METRICS, Metric, metric_for

LABELS = {
    "neg_log_loss": "negative log loss",
    "neg_brier_score": "negative Brier score",
    "matthews_corrcoef": "Matthews correlation",
}
# The range of a score, by how its name begins. Nothing is assumed of any other.
RANGES = {
    ("neg_",): (-np.inf, 0.0),
    ("f1", "precision", "recall", "jaccard", "roc_auc", "top_k"): (0.0, 1.0),
    ("d2_", "explained_variance", "matthews"): (-np.inf, 1.0),
}
FOR_NUMBERS = re.compile("error|deviance|variance")
TINY = np.finfo(np.float64).tiny


def metric_named(name: str) -> Metric:
    """The label and range of the metric that a summary names."""
    if name in METRICS:
        return METRICS[name]
    unbounded = (-np.inf, np.inf)
    low, high = next((ends for start, ends in RANGES.items() if name.startswith(start)), unbounded)
    words = name.replace("_", " ").replace("neg ", "negative ").replace("f1", "F1")
    label = LABELS.get(name, name if "(" in name else words.replace("roc auc", "AUC"))
    return METRICS["r2"]._replace(name=name, label=label, lowest=low, highest=high)


def chosen_metric(given: Any, data: Dataset, has_probabilities: bool = True) -> Metric:
    """A scorer sees the classes' labels. A name sees codes, so that 1 is the positive class."""
    is_name = isinstance(given, str)
    if given is None or (is_name and given in METRICS) or data.survival is not None:
        return metric_for(data, given)
    from sklearn.metrics import get_scorer, get_scorer_names

    if not (given in get_scorer_names() if is_name else callable(given)):
        own = [name for name, metric in METRICS.items() if metric.task == data.task]
        raise InputError(
            f"There is no metric {given!r}. Use one of {listed(own)}, or another of scikit-learn's "
            "scoring names, such as 'neg_log_loss', 'f1' or 'neg_root_mean_squared_error'."
        )
    if is_name and data.n_classes and FOR_NUMBERS.search(given):
        raise InputError(
            f"{given!r} is not a metric for classes. If the target is a number, say so with "
            "--task regression."
        )
    name = given if is_name else f"scorer({_function_name(given)})"
    labels = (
        np.arange(data.n_classes) if is_name or data.classes is None else plain_labels(data.classes)
    )
    scorer = Scorer(name, get_scorer(given), labels, has_probabilities).checked(data)
    return metric_named(name)._replace(formula=scorer, task=data.task, is_scorer=True)


def _function_name(scorer: Any) -> str:
    made = re.match(r"make_scorer\(([\w<>]+)", repr(scorer))
    return made[1] if made else getattr(scorer, "__name__", type(scorer).__name__)


@dataclass(frozen=True)
class Scorer:
    """A metric's formula. The last column of `predicted` is the decision."""

    name: str
    function: Any
    labels: np.ndarray
    has_probabilities: bool
    takes_weights: bool = True

    def checked(self, data: Dataset) -> Scorer:
        """Refuse, before any work, a scorer that cannot judge this target."""
        unweighted, perfect = replace(self, takes_weights=False), perfect_predictions(data)
        unweighted._score(data.y, perfect, np.ones(data.n_rows))
        try:
            self._score(data.y, perfect, data.weights)
        except InputError:
            if data.is_weighted:
                raise InputError(
                    f"{self.name} takes no sample weights. Leave them out, or give another metric."
                ) from None
            return unweighted
        return self

    def __call__(self, y: np.ndarray, predicted: Floats, weights: Floats) -> Floats:
        return np.array([self._score(y, predicted, line / line.mean()) for line in weights])

    def _score(self, y: np.ndarray, predicted: Floats, weights: Floats) -> float:
        extras = {"sample_weight": weights} if self.takes_weights else {}
        if not self.takes_weights:  # Each row is then repeated about as often as it weighs.
            times = np.diff(np.cumsum(weights).round(), prepend=0).astype(np.intp)
            y, predicted = y.repeat(times), predicted.repeat(times, axis=0)
        model = StoredPredictions(predicted, self.labels, self.has_probabilities)
        try:
            with warnings.catch_warnings(action="ignore"):
                actual = self.labels[y] if len(self.labels) else y
                return float(self.function(model, None, actual, **extras))
        except Exception as error:
            raise InputError(
                f"The metric {self.name} cannot score these predictions ({str(error).rstrip('.')})"
                ". It must suit the target, the model and the rows of every fold, and read nothing "
                "but the target and the predictions."
            ) from error


def perfect_predictions(data: Dataset) -> Floats:
    scores = np.eye(data.n_classes)[data.y] if data.n_classes else data.y
    return np.column_stack([scores, data.y])


class StoredPredictions(BaseEstimator):  # type: ignore[misc]
    """Stands in for the model, so that a bootstrap need not ask it again."""

    def __init__(self, predicted: Floats, labels: np.ndarray, has_probabilities: bool) -> None:
        self.predicted, self.labels, self.has_probabilities = predicted, labels, has_probabilities
        if len(labels):
            self.classes_ = np.sort(labels)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.estimator_type = "classifier" if len(self.labels) else "regressor"
        return tags

    def predict(self, X: None) -> np.ndarray:
        decided = self.predicted[:, -1]
        return self.labels[decided.astype(np.intp)] if len(self.labels) else decided

    def predict_proba(self, X: None) -> Floats:
        if not (self.has_probabilities and len(self.labels)):
            raise AttributeError("the model gives no probabilities")
        return self.predicted[:, np.argsort(self.labels)]

    def decision_function(self, X: None) -> Floats:
        logs = np.log(self.predicted[:, np.argsort(self.labels)].clip(TINY))
        return np.asarray(logs[:, 1] - logs[:, 0] if len(self.labels) == 2 else logs)
