"""Why a column was kept or dropped: a code for programs, and a text for people."""

from typing import Literal, NamedTuple

ReasonCode = Literal[
    # Kept.
    "among_the_best",
    "forced",
    "covariate",
    "kept_with_block",
    "make_up_the_count",
    # Judged by the method.
    "ranked_below_the_cut",
    "ruled_out",
    "redundant",
    "fused",
    # Never a candidate.
    "identifier",
    "date",
    "free_text",
    "group_column",
    "weight_column",
    "time_column",
    "follow_up",
    "too_many_missing",
    "empty",
    "constant",
    "duplicate",
    "explained_by_covariates",
    "ignored",
    "screened_out",
]


class Reason(NamedTuple):
    code: ReasonCode
    text: str
