"""A ridge-penalised Cox model, with the penalty cross-validated."""

import math
from collections.abc import Sequence

import numpy as np

from featsieve.arrays import Floats
from featsieve.data.dataset import Dataset
from featsieve.data.survival import RiskSets
from featsieve.models.auto.ridge import Outcome, Tuned
from featsieve.stats.cox import fit_cox, risk_sets
from featsieve.validation.folds import Fold

# Per event, on standardised inputs. With more inputs than events they grow in proportion.
PENALTIES = 3 * 10 ** np.arange(0, -6.1, -0.5)
# In nats. Lower penalties are tried until the best is this far ahead, or they change this little.
FAR_BEHIND, TOLERANCE = 3.0, 0.02


def selection_bias(data: Dataset) -> float:
    """For survival, the nats that a column gains by chance for being among the best of many.

    Folds of the rows that chose it cannot see that, and would trust its coefficient too much.
    """
    is_chosen = data.survival is not None and data.n_candidates > data.n_columns
    return math.log(data.n_candidates / data.n_columns) if is_chosen else 0.0


def has_few_events(data: Dataset, n_inputs: int) -> bool:
    """With no more events than inputs, only a strongly penalised linear model stands a chance."""
    return data.survival is not None and int(data.survival["event"].sum()) <= n_inputs


def nats_at_best_slope(scores: Floats, sets: RiskSets) -> float:
    """The partial likelihood of one column of scores, whatever their scale."""
    return fit_cox(scores / (scores.std() or 1.0), sets, 0.01).nats


def tuned_cox(data: Dataset, inputs: Floats, outcome: Outcome, folds: Sequence[Fold]) -> Tuned:
    """Like `tuned_ridge`. The log hazards are scaled to the residuals that other models predict.

    Scores are rescaled afterwards, so a penalty is judged by their best multiple.
    """
    trains = [(inputs[train], risk_sets(data.rows_only(train))) for train, _ in folds]
    tested = risk_sets(data.rows_only(np.concatenate([fold.test for fold in folds])))
    sets, starts = risk_sets(data), [np.zeros(inputs.shape[1])] * len(folds)
    unit = max(float(sets.events.sum()), float(inputs.var(axis=0).sum()))
    patience = 0.0 if has_few_events(data, inputs.shape[1]) else FAR_BEHIND
    # A fold's penalty goes by its events, so that its scores are on the scale of the whole fit's.
    shares = [max(own.events.sum(), 1) / sets.events.sum() for _, own in trains]
    merits: list[float] = []
    for tried in unit * PENALTIES:
        fits = [
            fit_cox(*train, tried * share, start, TOLERANCE)
            for train, share, start in zip(trains, shares, starts, strict=True)
        ]
        starts = [fit.coefficients for fit in fits]
        scores = np.concatenate([inputs[f.test] @ c for f, c in zip(folds, starts, strict=True)])
        n_free = len(starts[0]) - tried * shares[0] * np.trace(np.linalg.inv(fits[0].information))
        nats = nats_at_best_slope(scores[:, None], tested)
        # A chance gain is counted in the folds, and is then lost as much again on new rows.
        merits.append(nats - 2 * selection_bias(data) * n_free)
        if merits[-1] >= max(merits) or len(merits) == 1:
            penalty, start, held_out = tried, np.mean(starts, axis=0), scores
        if merits[-1] < max(merits) - patience or len(start) - n_free < TOLERANCE:
            break
    weights = fit_cox(inputs, sets, penalty, start).coefficients[:, None]
    log_hazards = inputs @ weights
    spread = outcome.weights @ log_hazards**2 + 1e-300
    factor = outcome.weights @ (log_hazards * (outcome.values - outcome.guess())) / spread
    return Tuned(factor * weights, outcome.guess(), factor * held_out[:, None] + outcome.guess())
