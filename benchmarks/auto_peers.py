"""The selectors that `auto` is measured against. Each gives column numbers, best first."""

import numpy as np
from fast_select import ReliefF
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.feature_selection import f_classif
from sklearn.linear_model import RidgeClassifier
from sklearn.utils.class_weight import compute_sample_weight
from xgboost import XGBClassifier

from benchmarks.yardstick import SIZES


def anova(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    return _falling(_f_values(X, y))


def mrmr(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """F over the mean absolute correlation with the columns so far. `X` is standardised."""
    relevance, redundancy = _f_values(X, y), np.zeros(X.shape[1])
    order = [int(np.argmax(relevance))]
    while len(order) < min(max(SIZES), X.shape[1]):
        redundancy += np.maximum(np.abs(X[:, order[-1]] @ X) / len(X), 0.001)
        quotients = relevance / redundancy
        quotients[order] = -1
        order.append(int(np.argmax(quotients)))
    return np.array(order)


def relieff(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    return _falling(ReliefF(1, n_neighbors=10, backend="cpu").fit(X, y).feature_importances_)


def forest(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    model = RandomForestClassifier(class_weight="balanced", n_jobs=-1, random_state=0)
    return _falling(model.fit(X, y).feature_importances_)


def xgboost(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    model = XGBClassifier(max_depth=4, max_bin=64, importance_type="total_gain")
    model.fit(X, y, sample_weight=compute_sample_weight("balanced", y))
    return _falling(model.feature_importances_)


def rfe_ridge(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    model = RidgeClassifier(alpha=len(y) / 10, class_weight="balanced")
    return _eliminate(X, lambda part: (np.atleast_2d(model.fit(part, y).coef_) ** 2).sum(axis=0))


def rfe_extra_trees(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    model = ExtraTreesClassifier(class_weight="balanced", n_jobs=-1, random_state=0)
    return _eliminate(X, lambda part: model.fit(part, y).feature_importances_)


PEERS = {
    "ANOVA": anova,
    "mRMR": mrmr,
    "ReliefF": relieff,
    "Forest": forest,
    "XGBoost": xgboost,
    "RFE ridge": rfe_ridge,
    "RFE extra trees": rfe_extra_trees,
}


def _eliminate(X: np.ndarray, weigh) -> np.ndarray:
    """Halve while over 200 columns remain, then drop a quarter a round."""
    order, left = np.arange(X.shape[1]), X.shape[1]
    while left > min(SIZES):
        order[:left] = order[:left][_falling(weigh(X[:, order[:left]]))]
        left = left // 2 if left > 200 else left * 3 // 4
    return order


def _f_values(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    varies, values = np.ptp(X, axis=0) > 0, np.zeros(X.shape[1])
    values[varies] = f_classif(X[:, varies], y)[0]
    return values


def _falling(scores: np.ndarray) -> np.ndarray:
    return np.argsort(-scores, kind="stable")
