"""The default selector: rank the columns, rule out chance, choose how many, and confirm."""

from functools import partial
from typing import Annotated, Any

import numpy as np
from msgspec import Meta

from featsieve.arrays import Ints
from featsieve.core.base import Selector
from featsieve.core.ranking import Ranking
from featsieve.core.traits import Traits
from featsieve.data.cells import level_name
from featsieve.data.dataset import Dataset
from featsieve.methods.auto.chance import beats_chance, with_diffuse_signal
from featsieve.methods.auto.confirmation import confirmed_columns
from featsieve.methods.auto.count import USUAL_COST, Kept, choose_kept, holds
from featsieve.methods.auto.inner_folds import InnerFolds, has_few_rows
from featsieve.methods.auto.ranking import FULL, POOLED, Ranked, rank_columns
from featsieve.methods.auto.shortlist import RANKERS

CHANCE = "no better than chance, alone or with the other columns"
NOTHING = (
    "Nothing beats chance: no column, pair or set of columns predicts the target better than the "
    "best of as many random ones would."
)


class AutoSelector(Selector):
    """Find main effects and interactions, leave out what is redundant, and choose how many.

    Extra trees, the F-test, the lasso, ReliefF, a search of all pairs and a best-subset search draw
    up a shortlist, which is ordered by what each column adds to the others. The automatic count is
    cross-validated among the columns that beat chance.

    Parameters
    ----------
    column_cost : float, default=0.012
        Trades size against score: the share of the gain over guessing that each doubling of the
        columns must earn. Raise it for fewer columns.

    Attributes
    ----------
    confirmed_ : list
        Those of `selected_` that add more than chance given the other columns, at a false-discovery
        rate of 0.1. The rest are kept because they help prediction.
    details_ : dict
        `shortlist` has, best first, each column's `name`, `gain` in nats, and rank by `trees`,
        `f_test`, `lasso` and `relieff`. `subset` names the best subset. `pairs` has the `columns`
        and `evidence` (-log p) of each interaction. `path` has the kernel classifier's `nats` with
        the best `sizes` columns, and `count` the cross-validated `losses` at its `sizes`.

    Examples
    --------
    >>> import numpy as np
    >>> from featsieve import AutoSelector
    >>> X = np.random.default_rng(0).normal(size=(300, 30))
    >>> selector = AutoSelector().fit(X, 2 * X[:, 3] * X[:, 7] + X[:, 8] > 0)
    >>> sorted(selector.confirmed_)
    ['x3', 'x7', 'x8']
    """

    column_cost: Annotated[float, Meta(gt=0, le=1)] = USUAL_COST

    traits = Traits(
        "auto",
        "The default: main effects and interactions, without redundancy",
        fits_cox=True,
        stays_sparse=True,
        finds_interactions=True,
        score="what a column adds to the others' prediction, in log-likelihood, plus a bonus for "
        "ranking high in the first screening",
        procedure="Columns were shortlisted by extra trees (Geurts et al. 2006), the F-test, the "
        "lasso (Tibshirani 1996), ReliefF (Kononenko 1994) and searches of pairs and "
        "subsets, and then ordered by what each added to the others.",
    )

    @property
    def confirmed_(self) -> list[Any]:
        return self.selection_.confirmed_names or []

    def _rank(self, data: Dataset, count: int | None) -> Ranking:
        is_pooled = count is None and has_few_rows(data)
        ranked = rank_columns(data, self._seed, POOLED if is_pooled else FULL)
        inner = InnerFolds.of(data, ranked, self._seed)
        kept, is_candidate = Kept(ranked.order, 0, [], []), np.ones(data.n_columns, bool)
        if count is None:
            is_candidate = beats_chance(data, ranked, partial(holds, inner))
            is_candidate = with_diffuse_signal(data, ranked, is_candidate, self._seed)
            kept = choose_kept(inner, is_candidate, self.column_cost)
        # A column outlasts every bar that a column after it would have cleared.
        scores = np.empty(data.n_columns)
        scores[kept.order] = np.maximum.accumulate(ranked.merits[kept.order].clip(0)[::-1])[::-1]
        places = dict(zip(RANKERS, ranked.nominations.places + 1, strict=True))
        return Ranking(
            scores,
            kept.order,
            kept.n_kept,
            rejected=dict.fromkeys(np.flatnonzero(~is_candidate).tolist(), CHANCE),
            facts={f"rank_by_{name}": line for name, line in places.items()},
            details=_details(data, ranked, kept, places),
            notes=[] if is_candidate.any() else [NOTHING],
            confirm=partial(confirmed_columns, inner),
        )


def _details(data: Dataset, ranked: Ranked, kept: Kept, places: dict[str, Ints]) -> dict[str, Any]:
    def name(column: int) -> str:
        return level_name(data.table.names[column])

    return {
        "shortlist": [
            {"name": name(column), "gain": float(ranked.gains[column])}
            | {ranker: int(line[column]) for ranker, line in places.items()}
            for column in ranked.order[: len(ranked.path.order)]
        ],
        "subset": list(map(name, ranked.subset.chosen)),
        "pairs": [
            {"columns": list(map(name, members)), "evidence": evidence}
            for evidence, *members in ranked.nominations.pairs
        ],
        "path": {"sizes": ranked.path.sizes.tolist(), "nats": ranked.path.nats.tolist()},
        "count": {"sizes": kept.sizes, "losses": kept.losses},
    }
