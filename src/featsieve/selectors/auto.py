"""The default selector: quick rankers nominate, two judges eliminate, and chance is ruled out."""

import math
from typing import Any

import numpy as np

from featsieve.arrays import Floats, Ints, Mask, falling
from featsieve.selectors.auto_elimination import Descent, eliminate
from featsieve.selectors.auto_shortlist import RANKERS, Nominations, nominate
from featsieve.selectors.base import Selector
from featsieve.selectors.ranking import Ranking
from featsieve.stats.discovery import q_values
from featsieve.stats.effective_rows import design_effect
from featsieve.stats.univariate import f_test
from featsieve.table.cells import level_name
from featsieve.table.dataset import Dataset

SHORTLIST = 60
# The head start, in nats, of a column with e times the support of another. Gains grow with the
# number of rows and this does not, so the rankers decide when rows are few.
TRUST = 6.0
# A table passes as more than noise at the first level. Its columns are then let in at the second.
FALSE_ALARMS, FALSE_DISCOVERIES = 0.01, 0.1
# What a set of columns must earn beyond log(number of columns) for each, in nats.
MARGIN = 4.0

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

    def _rank(self, data: Dataset, count: int | None) -> Ranking:
        """`details` has three keys.

        `shortlist`: best first, each column's `name`, `gain` in nats, and place from 1 by `trees`,
        `f_test`, `ridge` and `relieff`. `pairs`: the `columns` and `evidence` (-log p) of each
        interaction found. `path`: the vote's `nats` with the best `sizes` columns.
        """
        evidence = f_test(data).evidence
        nominations = nominate(data, evidence, self._seed)
        head_starts = TRUST * np.log1p(nominations.support * 4 * SHORTLIST)
        order = falling(np.where(data.forced, np.inf, nominations.support))
        shortlist = np.sort(order[: SHORTLIST + min(int(data.forced.sum()), SHORTLIST)])
        path = eliminate(data.select(shortlist), head_starts[shortlist], self._seed)
        order[: len(shortlist)] = shortlist[path.order]
        gains = np.zeros(data.n_columns)
        gains[shortlist] = path.gains
        details = _details(data, order[: len(shortlist)], gains, nominations, path)

        rejected: dict[int, str] = {}
        notes = []
        if count is None:
            is_real = _beats_chance(data, evidence, order, nominations, path)
            order = order[np.argsort(~is_real[order], kind="stable")]
            rejected = dict.fromkeys(np.flatnonzero(~is_real).tolist(), CHANCE)
            notes = [] if is_real.any() else [NOTHING]
        # A column outlasts every bar that a column after it would have cleared.
        scores = np.empty(data.n_columns)
        scores[order] = np.maximum.accumulate((gains + head_starts)[order].clip(0)[::-1])[::-1]
        facts = {f"rank_by_{name}": line + 1 for name, line in _places(nominations).items()}
        return Ranking(scores, order, rejected=rejected, facts=facts, details=details, notes=notes)


def _beats_chance(
    data: Dataset, evidence: Floats, order: Ints, nominations: Nominations, path: Descent
) -> Mask:
    """The columns with a link to the target: alone, in a pair, or as one of the leading set."""
    q = q_values(np.exp(-evidence / design_effect(data)))
    bar = math.log(max(math.comb(data.n_columns, 2), 1) / FALSE_ALARMS)
    paired = [column for pair in nominations.pairs if pair.evidence > bar for column in pair[1:]]
    price = path.sizes * math.log(data.n_columns) + MARGIN
    # Two near rows each vote for the other, so the vote counts a coincidence twice.
    if not (paired or q.min() <= FALSE_ALARMS or (path.nats / 2 > price).any()):
        return np.zeros(data.n_columns, bool)
    is_real, surplus = q <= FALSE_DISCOVERIES, path.nats - price
    is_real[paired] = True
    if surplus.max() > 0:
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
