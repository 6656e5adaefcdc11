"""Which of the compared methods to use, and why."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from featsieve.errors import counted
from featsieve.validation.intervals import NEGLIGIBLE, Interval


class Candidate(NamedTuple):
    """`lead` is the score less that of guessing."""

    name: str
    lead: float
    n_columns: int
    beats_chance: bool
    drops_any: bool


class Recommendation(NamedTuple):
    name: str | None
    reason: str


def recommend(
    ranked: Sequence[Candidate], difference: Callable[[str, str], Interval]
) -> Recommendation:
    """The smallest selection that scores nearly as well as the best one. `ranked` is best first."""
    if not any(method.beats_chance for method in ranked):
        return Recommendation(None, "No method predicts clearly better than guessing.")
    if not (useful := [method for method in ranked if method.beats_chance and method.drops_any]):
        return Recommendation(
            None, "No method both drops a column and beats guessing. Try a fixed count (--keep)."
        )
    top = useful[0]
    gaps = {method.name: difference(method.name, top.name) for method in useful[1:]}
    # A wide interval includes zero too, so the loss itself must also be small.
    near = [
        method
        for method in useful[1:]
        if gaps[method.name].high >= 0 and top.lead - method.lead <= NEGLIGIBLE * top.lead
    ]
    chosen = min([top, *near], key=lambda method: method.n_columns)
    if chosen is not top:
        gap = gaps[chosen.name]
        reason = (
            f"It needs {counted(chosen.n_columns, 'column')} where {top.name} needs "
            f"{top.n_columns:,}, and scores only {top.lead - chosen.lead:.3f} lower. On new rows "
            f"the loss could be up to {-gap.low:.3f}."
        )
    elif len(useful) > 1:
        among = "" if top is ranked[0] else " of the methods that select"
        is_leanest = all(top.n_columns <= method.n_columns for method in useful)
        others = (
            "none needs fewer columns" if is_leanest else "those with fewer columns lose too much"
        )
        reason = f"It scores highest{among}, and {others}."
    elif len(ranked) > 1:
        reason = "It is the only method that both drops columns and beats guessing."
    else:
        reason = "It was the only method tried."
    if not ranked[0].drops_any:
        reason += f" The top score is that of {ranked[0].name}, which dropped nothing."
    return Recommendation(chosen.name, reason)
