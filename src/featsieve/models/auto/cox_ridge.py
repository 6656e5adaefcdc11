"""A ridge-penalised Cox model, with the penalty cross-validated."""

from collections.abc import Sequence

import numpy as np

from featsieve.arrays import Floats
from featsieve.data.dataset import Dataset
from featsieve.models.auto.ridge import Outcome, Tuned
from featsieve.stats.cox import fit_cox, risk_sets
from featsieve.validation.folds import Fold

# Per event and per input, on standardised inputs.
PENALTIES = 10 ** np.arange(0.5, -6, -0.5)
# Lower penalties are tried while each gains this many nats, and a fit may fall as far short.
LEAST_GAIN = 0.05


def tuned_cox(data: Dataset, inputs: Floats, outcome: Outcome, folds: Sequence[Fold]) -> Tuned:
    """Like `tuned_ridge`. The log hazards are scaled to the residuals that other models predict."""
    trains = [(inputs[train], risk_sets(data.rows_only(train))) for train, _ in folds]
    tests = [(inputs[test], risk_sets(data.rows_only(test))) for _, test in folds]
    sets, fitted = risk_sets(data), [np.zeros(inputs.shape[1])] * len(folds)
    unit = float(sets.events.sum() * inputs.var(axis=0).sum())
    best, penalty = -np.inf, 0.0
    for tried in unit * PENALTIES:
        fits = [
            fit_cox(*train, tried, start, LEAST_GAIN).coefficients
            for train, start in zip(trains, fitted, strict=True)
        ]
        nats = sum(
            own.likelihood(rows @ fit).nats for (rows, own), fit in zip(tests, fits, strict=True)
        )
        if nats < best + LEAST_GAIN:
            break
        best, penalty, fitted = nats, tried, fits
    weights = fit_cox(inputs, sets, penalty, np.mean(fitted, axis=0)).coefficients[:, None]
    held_out = np.concatenate([rows @ fit for (rows, _), fit in zip(tests, fitted, strict=True)])
    log_hazards = inputs @ weights
    spread = outcome.weights @ log_hazards**2 + 1e-300
    factor = outcome.weights @ (log_hazards * (outcome.values - outcome.guess())) / spread
    return Tuned(factor * weights, outcome.guess(), factor * held_out[:, None] + outcome.guess())
