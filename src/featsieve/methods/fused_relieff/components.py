"""A group of columns, standardised and turned onto its principal axes.

Networks read a fixed number of components, so groups of every size train in one shape.
"""

from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from featsieve.arrays import Floats, Ints
from featsieve.data.dataset import Dataset
from featsieve.data.preprocessing import Preprocessor
from featsieve.data.table import Table
from featsieve.methods.fused_relieff.settings import Settings
from featsieve.results.encoder import Layer
from featsieve.stats.principal_axes import RANK_TOLERANCE, principal_axes

# Minor components are magnified, or gradient descent would never find what they know of the
# labels. This share of the first variance is added to each, to keep noise from taking over.
SHRINKAGE = 0.1
# Tails turn logarithmic at about this many median absolute deviations from the median.
LINEAR_DEVIATIONS = 2.0


class Components(NamedTuple):
    """`projection` turns what `design` gives into `values`, which are padded with zeros."""

    design: Preprocessor
    projection: Layer
    values: Floats
    importance: Floats  # turns squared errors in `values` into the mean one of the columns


def principal_components(data: Dataset, settings: Settings, columns: Ints) -> Components:
    group, shares = data.table.select(columns), data.weights / data.weights.sum()
    design = Preprocessor.fit(group)
    if settings.compress_tails:
        design = _around_the_median(design, group)
    values = np.arcsinh(design.apply(group)) if settings.compress_tails else design.apply(group)
    mean = shares @ values
    values -= mean
    # The levels of a category share a variance of 1, so that it weighs as much as a number.
    spreads = np.sqrt(np.bincount(design.source, shares @ values**2))[design.source]
    variances, axes = principal_axes((values / spreads).T, shares)
    leading = np.flatnonzero(variances > RANK_TOLERANCE * variances[0])[: settings.width]
    variances, axes = variances[leading], axes[leading].T
    # An axis has no sign of its own. This one makes a fused column rise with most of its inputs.
    axes *= np.where(np.linspace(2, 1, len(axes)) @ axes < 0, -1, 1)
    variances += SHRINKAGE * variances[0]
    padding = (0, settings.width - len(variances))
    weights = np.pad(axes / spreads[:, None] / np.sqrt(variances), ((0, 0), padding))
    importance = np.pad(variances / len(columns), padding)
    return Components(
        design, Layer(weights, -mean @ weights, "linear"), values @ weights, importance
    )


def _around_the_median(design: Preprocessor, group: Table) -> Preprocessor:
    """Centre and scale by the bulk of each column, unless most of its values are equal."""
    standard = design.apply(group)
    median = np.median(standard, axis=0)
    deviation = LINEAR_DEVIATIONS * np.median(np.abs(standard - median), axis=0)
    usable = (deviation > 1e-12) & np.isnan(design.level)
    return replace(
        design,
        centre=design.centre + median * design.scale,
        scale=design.scale * np.where(usable, deviation, 1.0),
    )
