"""What the selected columns add to the covariates, in words."""

from collections.abc import Sequence
from typing import Any

from featsieve.errors import counted
from featsieve.validation.intervals import IntervalSummary

MOST_NAMED = 5


def covariate_names(covariates: Sequence[Any]) -> str:
    if len(covariates) > MOST_NAMED:
        return f"the {counted(len(covariates), 'covariate')}"
    *others, last = map(str, covariates)
    return f"{', '.join(others)} and {last}" if others else last


def added_value_verdict(covariates: Sequence[Any], gain: IntervalSummary, keeps_any: bool) -> str:
    """Without a full stop, for the figures to follow."""
    names = covariate_names(covariates)
    if not keeps_any:
        return f"No column was found to add to {names}"
    if gain["low"] > 0:
        return f"The kept columns add to {names}"
    if gain["high"] < 0:
        return f"The kept columns do worse than {names} alone"
    return f"These rows do not show that the kept columns add to {names}"
