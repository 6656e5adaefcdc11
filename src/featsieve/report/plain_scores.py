"""A score in words that need no training in statistics."""

from featsieve.report.drawing import short
from featsieve.report.wording import UNSEEN, best_score, metric_label, number
from featsieve.results.summary import EstimateSummary, EvaluationSummary, ValidationSummary

# By metric: what a score says about the model, and what the metric's name means.
CLAIMS = {
    "roc_auc": "given {pair}, the model tells which is which {share} of the time",
    "accuracy": "the model names the right class {share} of the time",
    "balanced_accuracy": "the model finds {share} of a class's rows, on average",
    "average_precision": "{share} of the model's alarms are right, averaged over all thresholds",
    "c_index": "given two rows, the model tells which has the event first {share} of the time",
    "r2": "the model explains {share} of the variation in {target}",
    "neg_mean_absolute_error": "the model's predictions are off by {size} on average",
}
MEANINGS = {
    "roc_auc": "how often a row of a class is ranked above a row of another",
    "accuracy": "the share of rows that get the right class",
    "balanced_accuracy": "the share of each class's rows that get it, averaged over the classes",
    "average_precision": "the share of alarms that are right, averaged over all thresholds",
    "c_index": "how often the row with the earlier event is given the higher risk",
    "r2": "the share of the target's variation that is explained",
    "neg_mean_absolute_error": "the average size of an error, as a negative number",
}
# The sentence warns where the interval vouches for less than this share of the lead over guessing.
SURE_SHARE = 2 / 3


def plain_score(
    summary: EvaluationSummary, estimate: EstimateSummary, validation: ValidationSummary
) -> str:
    """One sentence on how good the prediction is."""
    metric, score = estimate["metric"], estimate["selected"]["mean"]
    classes, name = list(summary["target"]["classes"] or ()), summary["target"].get("name")
    if len(classes) > 2:  # an AUC near 1 can hide many wrong answers
        matrix = summary["charts"]["confusion"]
        claim = (
            f"the model names the right one of {len(classes):,} classes "
            f"{percent(matrix['accuracy'])} of the time; always naming the commonest gives "
            f"{percent(matrix['commonest_share'])}"
        )
    else:
        claim = CLAIMS.get(metric, "the model scores {score}").format(
            share=percent(score),
            score=number(score),
            size=number(abs(score), ".3g"),
            pair=" and ".join(f"one “{short(label)}”" for label in reversed(classes)),
            target="the target" if name is None else f"“{short(name)}”",
        )
        low, chance = estimate["selected"]["low"], validation["chance"]
        if "{share}" in CLAIMS.get(metric, "") and low - chance < SURE_SHARE * (score - chance):
            claim += f", though the true figure could be as low as {percent(low)}"
    return f"On {UNSEEN[validation['split_by']]}, {claim}."


def metric_meaning(metric: str, chance: float | None = None) -> str:
    meaning = MEANINGS.get(metric, "the score")
    guessing = "" if chance is None else f"guessing gives {number(chance, 'z.2f')} and "
    return f"{metric_label(metric)} is {meaning}: {guessing}{best_score(metric)}."


def percent(share: float) -> str:
    """Never rounded up to 100%."""
    return f"{min(share, 0.999):.1%}" if 0.99 < share < 1 else f"{share:.0%}"
