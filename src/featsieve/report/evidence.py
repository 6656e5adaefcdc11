"""The kept columns' effect sizes and q-values, as a table for the page and for methods.md."""

import re
from typing import NamedTuple

import pandas as pd

from featsieve.report.descriptions import labelled
from featsieve.report.wording import number
from featsieve.results.summary import EvaluationSummary
from featsieve.stats import effects

MOST_ROWS = 50
SMALLEST_Q = 1e-300
MEANINGS = {
    effects.DIFFERENCE: "A standardised difference (Cohen's d) is the mean of {} less that of the "
    "other rows, in standard deviations.",
    effects.ODDS_RATIO: "An odds ratio is for the positive class, at a column's higher or "
    "first-named value against its other; 1 is no effect.",
    effects.HAZARD_RATIO: "A hazard ratio is from a Cox model of that column alone, for its higher "
    "or first-named value or per standard deviation (SD). Above 1, the event comes sooner.",
    effects.CORRELATION: "A correlation is Pearson's r.",
    effects.ETA_SQUARED: "Eta squared is the share of variance between classes or levels.",
    effects.CRAMERS_V: "Cramér's V runs from 0, no association, to 1.",
}


class EvidenceTable(NamedTuple):
    """`key` says what its measures mean."""

    header: list[str]
    rows: list[list[str]]
    key: str


def evidence_table(summary: EvaluationSummary, features: pd.DataFrame) -> EvidenceTable | None:
    if (
        "effect" not in features
        or (kept := features[features["kept"] & features["effect"].notna()]).empty
    ):
        return None
    shown = kept[["column", "effect", "effect_measure", "q_value"]].head(MOST_ROWS)
    rows = [
        [labelled(summary, name), number(effect, "z#.3g").rstrip("."), measure, _q_value(q)]
        for name, effect, measure, q in shown.itertuples(index=False)
    ]
    side = (
        "the positive class"
        if summary["target"]["classes"]
        else "the target at a column's higher value"
    )
    used = {re.split(",| per | of ", measure)[0] for measure in shown["effect_measure"]}
    key = [meaning.format(side) for measure, meaning in MEANINGS.items() if measure in used]
    key += [f"features.csv has the other {len(kept) - MOST_ROWS:,}."] * (len(kept) > MOST_ROWS)
    return EvidenceTable(["Column", "Effect", "Measure", "q-value"], rows, " ".join(key))


def _q_value(value: float) -> str:
    if pd.isna(value):
        return ""
    return f"< {SMALLEST_Q:g}" if value < SMALLEST_Q else format(value, ".2g")


def evidence_test(summary: EvaluationSummary, features: pd.DataFrame) -> str:
    """How the q-values came about. A method that tests columns itself has `p_value` too."""
    test = "the method's own test"
    if "p_value" not in features:
        test = "Cox's score test" if summary["target"]["task"] == "survival" else "an F-test"
        test += ", confirmed by a likelihood-ratio test"
    allowance = ", with an allowance for groups" * bool(summary["groups"])
    how = "given the covariates" if summary["covariates"] else "on its own"
    return (
        f"Each column was also tested against the target {how}, by {test}{allowance}; "
        "q-values control the false-discovery rate over all columns (Benjamini and Hochberg 1995)."
    )
