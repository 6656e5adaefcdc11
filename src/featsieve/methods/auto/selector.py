"""The default selector: quick rankers nominate, two judges eliminate, and chance is ruled out."""

from typing import Any

import numpy as np

from featsieve.arrays import Floats, Ints, Mask, argsort_descending
from featsieve.core.base import Selector
from featsieve.core.ranking import Ranking
from featsieve.core.traits import Traits
from featsieve.data.cells import level_name
from featsieve.data.dataset import Dataset
from featsieve.methods.auto.chance import Link, beats_chance, chance_level
from featsieve.methods.auto.elimination import Descent, eliminate
from featsieve.methods.auto.shortlist import RANKERS, Nominations, nominate
from featsieve.stats.univariate import f_test

SHORTLIST = 60
# The head start, in nats, of a column with e times the support of another. Gains grow with the
# number of rows and this does not, so the rankers decide when rows are few.
TRUST = 6.0

CHANCE = "no better than chance, alone or with the other columns"
NOTHING = (
    "Nothing beats chance: no column, pair or set of columns predicts the target better than the "
    "best of as many random ones would."
)


class AutoSelector(Selector):
    """Find main effects and interactions, leave out what is redundant, and choose how many.

    Extra trees, the F-test, a ridge regression, ReliefF and a search of all pairs draw up a
    shortlist. Its columns are then dropped in turn by what they add to a vote of near rows and to
    a linear model. The automatic count is cross-validated among the columns that beat chance.

    See `Selector` for the parameters.
    """

    traits = Traits(
        "auto",
        "The default: main effects and interactions, without redundancy",
        stays_sparse=True,
        finds_interactions=True,
    )

    def _rank(self, data: Dataset, count: int | None) -> Ranking:
        """`details` has three keys.

        `shortlist`: best first, each column's `name`, `gain` in nats, and place from 1 by `trees`,
        `f_test`, `ridge` and `relieff`. `pairs`: the `columns` and `evidence` (-log p) of each
        interaction found. `path`: the vote's `nats` with the best `sizes` columns.
        """
        evidence = f_test(data).evidence
        nominations = nominate(data, evidence, self._seed)
        head_starts = TRUST * np.log1p(nominations.support * 4 * SHORTLIST)
        order = argsort_descending(np.where(data.forced, np.inf, nominations.support))
        shortlist = np.sort(order[: SHORTLIST + min(int(data.forced.sum()), SHORTLIST)])
        path = eliminate(data.select(shortlist), head_starts[shortlist], self._seed)
        order[: len(shortlist)] = shortlist[path.order]
        gains = np.zeros(data.n_columns)
        gains[shortlist] = path.gains
        details = _details(data, order[: len(shortlist)], gains, nominations, path)

        rejected: dict[int, str] = {}
        notes = []
        if count is None:
            is_real = _candidates(data, evidence, order, nominations, path)
            order = order[np.argsort(~is_real[order], kind="stable")]
            rejected = dict.fromkeys(np.flatnonzero(~is_real).tolist(), CHANCE)
            notes = [] if is_real.any() else [NOTHING]
        # A column outlasts every bar that a column after it would have cleared.
        scores = np.empty(data.n_columns)
        scores[order] = np.maximum.accumulate((gains + head_starts)[order].clip(0)[::-1])[::-1]
        facts = {f"rank_by_{name}": line + 1 for name, line in _places(nominations).items()}
        return Ranking(scores, order, rejected=rejected, facts=facts, details=details, notes=notes)


def _candidates(
    data: Dataset, evidence: Floats, order: Ints, nominations: Nominations, path: Descent
) -> Mask:
    """The columns that beat chance and, if any does, the leading set that most exceeds it."""
    levels = chance_level(path.sizes, data.n_columns)
    # Two near rows each vote for the other, so the vote counts a coincidence twice.
    best = np.argmax(path.nats / 2 - levels)
    links = [Link(members, strength) for strength, *members in nominations.pairs]
    links.append(Link(order[: path.sizes[best]].tolist(), path.nats[best] / 2))
    is_real, surplus = beats_chance(data, evidence, links), path.nats - levels
    if is_real.any() and surplus.max() > 0:
        is_real[order[: path.sizes[np.argmax(surplus)]]] = True
    return is_real


def _places(nominations: Nominations) -> dict[str, Ints]:
    return dict(zip(RANKERS, nominations.places, strict=True))


def _details(
    data: Dataset, shortlist: Ints, gains: Floats, nominations: Nominations, path: Descent
) -> dict[str, Any]:
    names, places = data.table.names, _places(nominations)
    return {
        "shortlist": [
            {"name": level_name(names[column]), "gain": float(gains[column])}
            | {ranker: int(line[column]) + 1 for ranker, line in places.items()}
            for column in shortlist
        ],
        "pairs": [
            {"columns": [level_name(names[column]) for column in members], "evidence": evidence}
            for evidence, *members in nominations.pairs
        ],
        "path": {"sizes": path.sizes.tolist(), "nats": path.nats.tolist()},
    }
