"""What gaps add to Relief's differences: a gap takes the expected difference, given its class."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy import sparse

from featsieve.arrays import Floats, Ints, Ints32, Mask
from featsieve.kernels.gaps import add_gap_terms
from featsieve.runtime.memory import require_memory
from featsieve.table.profile import compressed_arrays
from featsieve.table.table import Table


class GapTerms(NamedTuple):
    """Corrections to differences that were taken with each gap at its column's lowest value.

    A slot is a class with a gap in a column. `slots` has a 1 for each row and slot of its gaps.
    The pair of rows (i, j) gains `terms[s, j]` for each slot s of i, and the same the other way.
    """

    slots: sparse.csr_array
    terms: Floats
    columns: Ints

    @classmethod
    def of(cls, table: Table, classes: Ints, weights: Floats) -> GapTerms:
        gappy = np.flatnonzero(table.profile.gaps)
        table = table.select(gappy)
        n_slots = np.minimum(table.profile.gaps, classes.max() + 1).sum()
        require_memory(
            16 * n_slots * table.n_rows,
            "Handling this table's gaps",
            "Fill the gaps, or leave out columns that are mostly gaps.",
        )
        slots, terms, columns = [], [], []
        for block in table.column_blocks():
            values = np.ascontiguousarray(table.select(block).scaled().T)
            is_gap = np.isnan(values)
            lowest = np.nanmin(values, axis=1, keepdims=True)
            for label in np.flatnonzero(np.bincount(classes, is_gap.any(axis=0))):
                has = np.flatnonzero(is_gap[:, classes == label].any(axis=1))
                nominal = table.categorical[block[has]]
                expected = _expected(
                    values[has], nominal, _masses(is_gap[has], classes == label, weights)
                )
                taken = np.where(nominal[:, None], values[has] != lowest[has], values[has])
                both = _between_gaps(expected, is_gap[has], classes, weights)
                terms.append(np.where(is_gap[has], both / 2, expected - taken))
                slots.append(
                    sparse.csr_array((is_gap[has] & (classes == label)).T, dtype=np.float64)
                )
                columns.append(gappy[block[has]])
        return cls(sparse.hstack(slots, format="csr"), np.vstack(terms), np.concatenate(columns))

    def distances(self, queries: Ints) -> Floats:
        total = self.slots[queries] @ self.terms
        total += (self.slots @ self.terms.take(queries, 1)).T
        return np.asarray(total)

    def differences(self, queries: Ints, others: Ints32, factors: Floats) -> Floats:
        """Per slot, the corrections of the pairs (queries[q], others[q, i]) times their factors."""
        sums = np.zeros(len(self.columns))
        starts, slots, _ = compressed_arrays(self.slots)
        add_gap_terms(starts, slots, self.terms, queries, others, factors, sums)
        return sums


def _masses(is_gap: Mask, in_class: Mask, weights: Floats) -> Floats:
    """Each column's distribution over the class's known rows, or all known rows if it has none."""
    masses = np.where(is_gap, 0.0, weights)
    own = masses * in_class
    masses = np.where(own.any(axis=1, keepdims=True), own, masses)
    return np.asarray(masses / masses.sum(axis=1, keepdims=True))


def _expected(values: Floats, nominal: Mask, masses: Floats) -> Floats:
    """The mean difference between each value and a draw from its column's distribution."""
    values = np.nan_to_num(values)
    order = np.argsort(values, axis=1)
    ordered, mass = np.take_along_axis(values, order, 1), np.take_along_axis(masses, order, 1)
    below, moment = np.cumsum(mass, axis=1), np.cumsum(mass * ordered, axis=1)
    expected = np.empty_like(values)
    np.put_along_axis(expected, order, ordered * (2 * below - 1) + moment[:, -1:] - 2 * moment, 1)
    for column in np.flatnonzero(nominal):
        codes = values[column].astype(np.intp)
        expected[column] = 1 - np.bincount(codes, masses[column])[codes]
    return expected


def _between_gaps(expected: Floats, is_gap: Mask, classes: Ints, weights: Floats) -> Floats:
    """The mean of `expected` over each row's class, for when that row has a gap too."""
    known = np.where(is_gap, 0.0, weights)
    membership = sparse.csr_array((np.ones(len(classes)), (classes, np.arange(len(classes)))))
    mass, total = (np.asarray(membership @ part.T) for part in (known, known * expected))
    means = np.where(mass > 0, total / mass.clip(1e-300), total.sum(axis=0) / mass.sum(axis=0))
    return np.asarray(means[classes].T)
