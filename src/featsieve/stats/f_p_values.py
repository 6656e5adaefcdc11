"""P-values for the F-test that hold whatever the shapes of column and target.

The F distribution is right for normal values. Where a few rows decide the statistic, as with skewed
columns, rare flags and rare classes, its far tail is too thin by orders of magnitude. A likelihood
ratio takes the values as they are, so it must confirm each small p-value.
"""

import numpy as np
from scipy import special

from featsieve.arrays import Floats, Ints, to_unit_range
from featsieve.data.dataset import Dataset
from featsieve.runtime.jit import frozen
from featsieve.runtime.parallel import map_tasks
from featsieve.stats.discovery import q_values
from featsieve.stats.effective_rows import column_design_effects, design_effect
from featsieve.stats.likelihood_ratio import binned, log_likelihood_ratios

# In a taller table, a sample of about this many rows settles the columns that pass by far.
SAMPLE_ROWS, BY_FAR = 30_000, 100


def confirmed_q_values(
    data: Dataset, evidence: Floats, fdr: float, most: int | None = None
) -> Floats:
    """Q-values from the larger p-value of the F-test and the likelihood-ratio test.

    `evidence` is the F-test's -log(p). Columns far from `fdr` are tested no more than they must be,
    and none but the `most` best are.
    """
    inflation = column_design_effects(data)
    p_values = np.exp(-evidence / inflation)
    in_doubt = np.flatnonzero(q_values(p_values) <= fdr)
    in_doubt = np.sort(in_doubt[np.argsort(p_values[in_doubt], kind="stable")[:most]])
    if len(in_doubt) and data.n_rows > 2 * SAMPLE_ROWS:
        sample = data.take(np.arange(0, data.n_rows, data.n_rows // SAMPLE_ROWS)).select(in_doubt)
        by_sample = ratio_p_values(sample, design_effect(sample))
        in_doubt = in_doubt[by_sample > fdr / data.n_columns / BY_FAR]
    if len(in_doubt):
        by_ratio = ratio_p_values(data.select(in_doubt), inflation[in_doubt])
        p_values[in_doubt] = np.maximum(p_values[in_doubt], by_ratio)
    return q_values(p_values)


def ratio_p_values(data: Dataset, inflation: Floats | float = 1.0) -> Floats:
    """The likelihood-ratio test of each column, where groups inflate its variance so many times."""
    ratios, df = likelihood_ratios(data)
    return np.asarray(special.chdtrc(df, 2 * ratios / inflation))


def likelihood_ratios(data: Dataset) -> Floats:
    """Two lines: each column's log-likelihood ratio, where it is known, and degrees of freedom."""
    labels, scores = data.y, np.empty(0)
    if not data.n_classes:
        codes, _, scores = binned(frozen(to_unit_range(data.y)), 0, False)
        occurs = np.bincount(codes, minlength=len(scores)) > 0
        labels, scores = (np.cumsum(occurs) - 1)[codes], scores[occurs]
    table, shares = data.table, data.weights / data.weights.sum()
    weights = shares / (shares @ shares)  # they sum to Kish's effective number of rows
    blocks = [np.arange(table.n_columns)] if table.is_sparse else list(table.column_blocks())
    parts = map_tasks(_ratios_of_block, blocks, data, frozen(labels, np.intp), weights, scores)
    return np.hstack(parts)


def _ratios_of_block(
    data: Dataset, labels: Ints, weights: Floats, scores: Floats, block: Ints
) -> Floats:
    table = data.table.select(block)
    largest = np.fmax(np.abs(table.profile.low), np.abs(table.profile.high))
    scale = np.where(table.categorical | ~(largest > 0), 1.0, largest)
    starts: np.ndarray
    rows: np.ndarray
    if isinstance(table.values, np.ndarray):
        starts, rows = table.n_rows * np.arange(len(block) + 1), np.empty(0)
        values = (table.column_major() / scale[:, None]).ravel()
    else:
        starts, rows = table.values.indptr, table.values.indices
        values = table.values.data / np.repeat(scale, np.diff(starts))
    found = np.empty((2, len(block)))
    columns = frozen(starts, np.intp), frozen(rows, np.intp), frozen(values)
    log_likelihood_ratios(*columns, frozen(table.categorical, bool), labels, weights, scores, found)
    return found.clip(0)
