"""The two judges of `auto`, a row and a refit at a time."""

import numpy as np


def vote_nats(places, is_category, y, weights, units, nats_per_row, width, sharpness):
    n_classes, total = y.max() + 1, 0.0
    for row in range(len(y)):
        apart = np.abs(places - places[row])
        distances = np.where(is_category, 0.5 * (apart > 0), apart).sum(axis=1)
        means = []
        for label in range(n_classes):
            references = (y == label) & (units != units[row])
            means.append(
                np.average(np.exp(-distances[references] / width), weights=weights[references])
            )
        odds = (np.array(means) / max(means)) ** sharpness
        chance = 0.98 * odds[y[row]] / odds.sum() + 0.02 / n_classes
        total += nats_per_row[row] * np.log(chance * n_classes)
    return total


def ridge_loss(terms, y, penalty):
    """The least penalised squared error, on standardised terms."""
    terms = (terms - terms.mean(axis=0)) / terms.std(axis=0)
    y, n_terms = y - y.mean(), terms.shape[1]
    stacked = np.vstack([terms, np.sqrt(penalty) * np.eye(n_terms)])
    return np.linalg.lstsq(stacked, np.append(y, np.zeros(n_terms)))[1][0]
