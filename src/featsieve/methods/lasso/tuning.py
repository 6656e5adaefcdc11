"""Choose the penalty by cross-validation. The folds go down the path together, to stop early."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from featsieve.arrays import Floats, Mask
from featsieve.data.dataset import Dataset
from featsieve.methods.lasso.losses import Loss, loss_for
from featsieve.methods.lasso.matrix import DesignMatrix, Terms, needs_encoding
from featsieve.methods.lasso.path import PATH_TOLERANCE
from featsieve.methods.lasso.solver import Solver, compressed
from featsieve.runtime.parallel import map_tasks
from featsieve.runtime.progress import steps
from featsieve.validation.folds import Fold, make_folds

# The path ends after `PATIENCE` steps without gain that enlarge or worsen the model. Correlated
# columns give long stretches in which nothing changes, and those get `LONG_PATIENCE`.
PATIENCE, LONG_PATIENCE = 3, 12
GROWTH, EXTRA_TERMS, NEARLY_ALL = 1.2, 10, 0.9
LEAST_GAIN, CLEARLY_WORSE, NEGLIGIBLE_LOSS = 1e-4, 1.03, 1e-4


class Trial(NamedTuple):
    """A fold's model, and its held-out rows."""

    solver: Solver
    matrix: DesignMatrix
    loss: Loss

    def held_out_loss(self) -> float:
        return self.loss(self.matrix.linear(self.solver.coefficients)).value


def scorable_folds(data: Dataset, seed: int) -> list[Fold]:
    """Less the test rows of classes that a fold never saw, whose loss is always infinite."""
    folds = [
        Fold(train, test[np.isin(data.strata[test], data.strata[train])])
        for train, test in make_folds(data, seed=seed)
    ]
    return [fold for fold in folds if len(fold.test)]


def held_out_losses(
    data: Dataset, folds: list[Fold], penalties: list[float], ridge: float
) -> Floats:
    """Penalties by folds, as far as the path was worth following.

    The first penalty stands for the model without penalised columns, in every fold.
    """
    with steps("Choosing the penalty", len(penalties)) as advance:
        trials = map_tasks(_prepare, folds, data, needs_encoding(data.table), ridge)
        n_terms = np.mean([len(trial.solver.penalised) for trial in trials])
        losses, best = [[trial.held_out_loss() for trial in trials]], 0
        means, sizes = [np.mean(losses[0])], [_mean_size(trials)]
        for step, l1 in enumerate(penalties[1:], 1):
            losses.append(map_tasks(_lower, trials, l1))
            means.append(np.mean(losses[-1]))
            sizes.append(_mean_size(trials))
            advance()
            if means[step] < means[best] * (1 - LEAST_GAIN):
                best = step
            has_grown = sizes[step] >= min(GROWTH * sizes[best] + EXTRA_TERMS, NEARLY_ALL * n_terms)
            overfits = has_grown or means[step] > CLEARLY_WORSE * means[best]
            is_past_best = step - best >= (PATIENCE if overfits else LONG_PATIENCE)
            if is_past_best or means[step] < NEGLIGIBLE_LOSS * means[0]:
                break
    return np.array(losses)


def within_one_error(losses: Floats) -> int:
    """The first row of `losses` whose mean is within one standard error of the lowest.

    The error is that of the ratio to the first row, so folds that are harder for any model, as
    groups and periods are, do not widen it.
    """
    means, n_folds = losses.mean(axis=1), losses.shape[1]
    best = int(np.argmin(means))
    if not best or n_folds < 2:
        return best
    residuals = losses[best] - losses[0] * means[best] / means[0]
    return int(np.argmax(means <= means[best] + residuals.std(ddof=1) / np.sqrt(n_folds)))


def _prepare(data: Dataset, encoded: Mask, ridge: float, fold: Fold) -> Trial:
    train, test = data.split(*fold)
    if data.n_classes:
        codes = np.searchsorted(np.unique(train.y), test.y)
        train = train.without_absent_classes()
        test = replace(test, y=codes, classes=train.classes)
    terms, matrix = Terms.fit(train, encoded)
    solver = Solver(*compressed(matrix, loss_for(train)), terms.penalised(data.forced), ridge)
    return Trial(solver, terms.apply(test.table), loss_for(test))


def _lower(l1: float, trial: Trial) -> float:
    trial.solver.solve(l1, PATH_TOLERANCE)
    return trial.held_out_loss()


def _mean_size(trials: list[Trial]) -> float:
    return sum(np.count_nonzero(t.solver.coefficients.any(axis=0)) for t in trials) / len(trials)
