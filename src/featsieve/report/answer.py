"""The opening of the page: the answer in sentences, and its few figures."""

from typing import NamedTuple

from featsieve.errors import counted
from featsieve.report.drawing import short
from featsieve.report.wording import UNSEEN, metric_label, number, stability_meaning, what_was_kept
from featsieve.results.summary import (
    ComparisonSummary,
    EstimateSummary,
    EvaluationSummary,
    SelectionSummary,
    ValidationSummary,
    decision_rates,
    holdout_interval,
)
from featsieve.validation.intervals import IntervalSummary
from featsieve.validation.metrics import METRICS

MODELS = {
    "auto": "the default model",
    "forest": "a random forest",
    "svm": "a support vector machine",
    "balanced-svm": "a balanced support vector machine",
    "logistic": "a linear model",
    "xgboost": "an XGBoost model",
}
# Scores are about the same if all of their difference's interval is within this share of the lead
# over guessing.
NEGLIGIBLE = 0.05
RATES = {
    "sensitivity": "of “{}” rows are found",
    "specificity": "of the other rows are cleared",
    "precision": "of “{}” answers are right",
}


class Tile(NamedTuple):
    label: str
    value: str
    remark: str


class Answer(NamedTuple):
    """The first of `sentences` is the verdict."""

    headline: str
    sentences: list[str]
    tiles: list[Tile]


def selection_answer(summary: EvaluationSummary) -> Answer:
    sentences = [_verdict(summary)]
    tiles = [Tile("Columns kept", f"{len(summary['required']):,}", f"of {summary['columns']:,}")]
    if (estimate := summary["estimate"]) and (validation := summary["validation"]):
        label = metric_label(estimate["metric"])
        tiles.append(_tile(f"{label}, kept columns", estimate["selected"]))
        tiles.append(_tile(f"{label}, all columns", estimate["all_features"]))
        sentences += _estimate_sentences(estimate, validation, bool(summary["selected"]))
    if test := summary["test"]:
        label = metric_label(test["metric"])
        tiles.append(_tile(f"{label}, test set", holdout_interval(test)))
        sentences.append(f"The holdout test set, used once, gives {number(test['score'])}.")
    if (stability := summary["stability"]) is not None:
        tiles.append(Tile("Stability", f"{stability:.2f}", "1 if all folds choose alike"))
        sentences.append(f"As for the choice itself, {stability_meaning(stability)}.")
    return Answer(kept_headline(summary), sentences, tiles)


def kept_headline(summary: SelectionSummary) -> str:
    kept = what_was_kept(summary)
    name = summary["target"].get("name") if "target" in summary else None
    pause = "," if ", " in kept else ""
    return f"Kept {kept}" + ("" if name is None else f"{pause} to predict “{short(name, 80)}”")


def _verdict(summary: EvaluationSummary) -> str:
    estimate, validation = summary["estimate"], summary["validation"]
    if not (estimate and validation):
        return "No cross-validation was run, so these rows do not say how well the kept columns do."
    if not summary["selected"]:
        return "No column earned a place."
    if not validation["beats_chance"]:
        return "This selection does not predict clearly better than guessing."
    gain = validation["gain_over_all_features"]
    way = "higher" if gain["mean"] > 0 else "lower"
    if not gain["low"] <= 0 <= gain["high"]:
        return f"This selection scores clearly {way} than all columns together."
    lead = estimate["selected"]["mean"] - validation["chance"]
    if max(-gain["low"], gain["high"]) <= NEGLIGIBLE * lead:
        return "This selection scores about the same as all columns together."
    return "These rows do not show whether this selection or all columns together do better."


def _estimate_sentences(
    estimate: EstimateSummary, validation: ValidationSummary, keeps_any: bool
) -> list[str]:
    metric, gain = METRICS[estimate["metric"]], validation["gain_over_all_features"]
    made = "the kept columns" if keeps_any else "what each fold kept"
    scores = (
        f"On {UNSEEN[validation['split_by']]}, {MODELS[estimate['model']]} scores "
        f"{number(estimate['selected']['mean'])} with {made} and "
        f"{number(estimate['all_features']['mean'])} with all ({metric.label}; guessing gives "
        f"{number(validation['chance'], 'z.2f')} and perfect is {metric.highest:g})."
    )
    sureness = f"With 95% confidence, selecting changes the score by {_between(gain, '+.3f')}."
    return [scores, sureness] if gain["low"] < gain["high"] else [scores]


def rate_tiles(summary: EvaluationSummary) -> list[Tile]:
    """The quality of the decisions at the chosen threshold."""
    rates, positive = decision_rates(summary), short(summary["target"]["positive"])
    return [
        Tile(
            name.capitalize(),
            f"{rate['mean']:.0%}",
            f"{meaning.format(positive)} ({_between(rate, '.0%')})",
        )
        for name, meaning in RATES.items()
        if (rate := rates.get(name))
    ]


def comparison_answer(summary: ComparisonSummary) -> Answer:
    best, tied = summary["methods"][0], summary["tied_with_best"]
    label, chance = metric_label(summary["metric"]), number(summary["chance"], "z.2f")
    headline = f"{best['name']} scored highest of {counted(len(summary['methods']), 'method')}"
    sentences = [
        _comparison_verdict(summary),
        f"It scores {number(best['score']['mean'])} with "
        f"{counted(len(best['required']), 'column')}, against "
        f"{number(summary['all_features']['mean'])} with all {summary['columns']:,} "
        f"({METRICS[summary['metric']].label}; guessing gives {chance}).",
        f"Every method chose its columns anew in the same {counted(summary['folds'], 'fold')}, and "
        f"was judged on unseen rows by {MODELS[summary['model']]}.",
    ]
    level = [method for method in summary["methods"] if method["name"] in (best["name"], *tied)]
    leanest = min(level, key=lambda method: len(method["required"]))
    n_agreed = len(set.intersection(*(set(method["required"]) for method in summary["methods"])))
    tiles = [
        _tile(f"{label}, {best['name']}", best["score"]),
        _tile(f"{label}, all columns", summary["all_features"]),
        Tile("Fewest columns among the best", f"{len(leanest['required']):,}", leanest["name"]),
        Tile(
            "Kept by every method", f"{n_agreed:,}", f"of {counted(summary['columns'], 'column')}"
        ),
    ]
    return Answer(headline, sentences, tiles)


def _comparison_verdict(summary: ComparisonSummary) -> str:
    n_others, n_tied = len(summary["methods"]) - 1, len(summary["tied_with_best"])
    if not n_others:
        return "It was the only one tried."
    if not n_tied:
        return "Its lead is more than luck explains."
    if n_tied == n_others:
        return "Its lead may be luck: no other method is clearly worse."
    return f"It is clearly ahead of {n_others - n_tied} of the other {n_others}."


def _tile(label: str, interval: IntervalSummary) -> Tile:
    return Tile(label, number(interval["mean"]), f"95% interval {_between(interval, 'z.3f')}")


def _between(interval: IntervalSummary, form: str) -> str:
    ends = number(interval["low"], form), number(interval["high"], form)
    return "\N{NO-BREAK SPACE}to\N{NO-BREAK SPACE}".join(ends)
