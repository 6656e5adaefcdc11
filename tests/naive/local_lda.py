"""The raw Local LDA score, step by step on scikit-learn's LDA and DBSCAN."""

import numpy as np
from sklearn.cluster import DBSCAN
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis


def projections(X, y):
    """Steps B and C, with the ridge d / n written as scikit-learn's shrinkage."""
    X = (X - X.mean(axis=0)) / X.std(axis=0)
    n_rows, width = X.shape
    classes = np.unique(y)
    lda = LinearDiscriminantAnalysis(solver="eigen", covariance_estimator=Ridged(width / n_rows))
    directions = lda.fit(X, y).scalings_.T[: min(len(classes) - 1, width)]
    return [X @ d * np.sign(d[np.abs(d).argmax()]) for d in directions]


class Ridged:
    def __init__(self, ridge):
        self.ridge = ridge

    def fit(self, X):
        centred = X - X.mean(axis=0)
        self.covariance_ = centred.T @ centred / len(X) + self.ridge * np.eye(X.shape[1])
        return self


def clusters_of(x):
    """Step D for one class."""
    x = np.sort(x)
    eps = max(0.9 * x.std() * len(x) ** -0.2, 1e-12)
    found = DBSCAN(eps, min_samples=max(3, round(np.log(len(x))))).fit_predict(x[:, None])
    return [x[found == j] for j in range(found.max() + 1)] or [x]


def separation(a, b, bounded):
    between = len(a) * len(b) / (len(a) + len(b)) * (a.mean() - b.mean()) ** 2
    ratio = between / max(len(a) * a.var() + len(b) * b.var(), 1e-16 * (len(a) + len(b)))
    return ratio / (1 + ratio) if bounded else ratio


def purity(own, third):
    """Step F. Rows share a piece when the same ranges have begun and ended before them."""
    rows = np.concatenate([own, *third])
    inside = (rows >= own.min()) & (rows <= own.max())
    lows, highs = np.sort([c[0] for c in third]), np.sort([c[-1] for c in third])
    piece = np.searchsorted(lows, rows, "right") + np.searchsorted(highs, rows, "left")
    a_and_b = np.bincount(piece[inside])
    a = np.bincount(piece[: len(own)], minlength=len(a_and_b))
    return (a / len(own) * a / np.maximum(a_and_b, 1)).sum()


def score_clusters(clusters, bounded):
    """Steps E to I for one direction; `clusters[i]` lists the sorted clusters of class i."""
    sizes = [sum(map(len, of_class)) for of_class in clusters]
    total, score = sum(sizes), 0.0
    for i, of_class in enumerate(clusters):
        for own in of_class:
            for o, rivals in enumerate(clusters):
                if o == i:
                    continue
                s = sum(len(b) / sizes[o] * separation(own, b, bounded) for b in rivals)
                third = [c for t, found in enumerate(clusters) if t not in (i, o) for c in found]
                if third:
                    s *= purity(own, third)
                score += sizes[i] / total * len(own) / sizes[i] * sizes[o] / (total - sizes[i]) * s
    return score


def raw_score(X, y, bounded):
    return sum(
        score_clusters([clusters_of(line[y == label]) for label in np.unique(y)], bounded)
        for line in projections(X, y)
    )
