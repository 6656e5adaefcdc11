"""What each column says about the target on its own: an effect size and a q-value."""

from dataclasses import replace

import numpy as np
import pandas as pd

from featsieve.arrays import Floats, Objects
from featsieve.core.method_view import method_view
from featsieve.data.cells import level_name
from featsieve.data.dataset import Dataset
from featsieve.data.problem import Problem
from featsieve.runtime.parallel import map_ranges
from featsieve.stats.effects import effect_sizes
from featsieve.stats.f_p_values import confirmed_q_values
from featsieve.stats.score_test import marginal_evidence
from featsieve.stats.univariate import FTest

# Every q-value up to here has passed the second, robust, test.
CONFIRMED_UP_TO = 0.1
# Neighbours in time are not independent, so the rows of each of these periods count as a group.
N_PERIODS = 20


def column_evidence(data: Dataset, n_screened_out: int = 0) -> tuple[Floats, Objects, Floats]:
    """Each column's effect, the name of its measure, and its q-value. All columns must vary.

    Columns that a screen has left out still count as tests.
    """
    cells = data.table.values.size / data.n_columns
    _ = data.table.profile  # once for all ranges
    parts = map_ranges(_in_range, data.n_columns, data, seconds_per_item=1e-8 * cells + 1e-6)
    effects, measures, *test = (np.concatenate(own) for own in zip(*parts, strict=True))
    if data.times is not None and data.groups is None:
        data = replace(data, groups=data.times * N_PERIODS // (data.times.max() + 1))
    evidence = FTest(*test).evidence if data.survival is None else marginal_evidence(data)
    q_values = confirmed_q_values(data, evidence, CONFIRMED_UP_TO)
    return effects, measures, np.minimum(q_values * (1 + n_screened_out / data.n_columns), 1.0)


def _in_range(data: Dataset, start: int, stop: int) -> tuple[np.ndarray, ...]:
    effects, measures, test = effect_sizes(data.select(np.arange(start, stop)))
    return effects, measures, *test


def evidence_table(problem: Problem, seed: int, n_candidates: int | None = None) -> pd.DataFrame:
    """A row per input column, in their order. Text and what was set aside have no evidence.

    Nor have covariates, for which that of the other columns is adjusted.
    """
    data, profile = problem.data, problem.data.table.profile
    tested = np.flatnonzero((profile.high > profile.low) & ~problem.is_term)
    tested, seen = method_view(data, tested, seed, takes_weights=True)
    n_inputs, positions = len(problem.raw.names), problem.positions[tested]
    effects, q_values = np.full((2, n_inputs), np.nan)
    measures = np.full(n_inputs, "", object)
    if len(tested):
        n_screened_out = max((n_candidates or 0) - len(tested), 0)
        found = column_evidence(seen, n_screened_out)
        effects[positions], measures[positions], q_values[positions] = found
    for at in tested[data.table.categorical[tested] & ~data.table.nominal[tested]].tolist():
        low, high = problem.schema.levels[position := int(problem.positions[at])][:2]
        if data.n_classes <= 2:
            measures[position] += f", {level_name(high)} against {level_name(low)}"
    if len(data.covariates):
        measures[problem.positions[tested]] += ", adjusted"
    return pd.DataFrame({"effect": effects, "effect_measure": measures, "q_value": q_values})
