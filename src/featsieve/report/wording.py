"""A summary in plain words, for the terminal, the page and the Python prompt."""

from itertools import accumulate

from featsieve.errors import counted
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

MOST_NAMES, MOST_CHARACTERS = 30, 400
UNSEEN = {"rows": "unseen rows", "groups": "unseen groups", "time": "later rows"}


def span(interval: IntervalSummary, form: str = ".3f") -> str:
    return f"{interval['mean']:{form}} ({interval['low']:{form}} to {interval['high']:{form}})"


def number(value: float, form: str = "z.3f") -> str:
    """For the page: with a real minus sign, and thousands written out whatever the `form`."""
    if 1e3 <= abs(value) < 1e9:
        form = "+,.0f" if form.startswith("+") else ",.0f"
    return format(value, form).replace("-", "\N{MINUS SIGN}")


def metric_label(name: str) -> str:
    """For the start of a line, or an axis."""
    label = METRICS[name].label
    return label[0].upper() + label[1:]


def describe_selection(summary: EvaluationSummary) -> list[str]:
    """The answer as a few lines: what was kept, how well it does, and how sure that is."""
    basis = f"by {summary['method']} on {counted(summary['rows'], 'row')}"
    basis += f" of {counted(summary['groups'], 'group')}" if summary["groups"] else ""
    lines = [f"Kept {what_was_kept(summary)}, {basis}."]
    if selected := [str(name) for name in summary["selected_blocks"] or summary["selected"]]:
        lines.append(f"Best first: {_first_names(selected)}")
        if (confirmed := summary["confirmed"]) is not None:
            rest = " The rest are kept because they help prediction."
            lines.append(
                "Confirmed to add more than chance (false-discovery rate 0.1): "
                f"{_first_names([str(name) for name in confirmed]) or 'none'}."
                + rest
                * (len(confirmed) < len(summary["selected"]))
            )
    if summary["estimate"] and summary["validation"]:
        lines += _estimate(summary["estimate"], summary["validation"])
    if point := summary["operating_point"]:
        rule = decision_rule(str(summary["target"]["positive"]), point["threshold"])
        rates = decision_rates(summary).items()
        shown = ", ".join(f"{name.replace('_', ' ')} {rate['mean']:.0%}" for name, rate in rates)
        lines.append(f"{rule}: {shown}." if shown else f"{rule}.")
    if test := summary["test"]:
        lines.append(
            f"On the holdout set: {METRICS[test['metric']].label} {span(holdout_interval(test))}."
        )
    if (stability := summary["stability"]) is not None:
        lines.append(f"Stability {stability:.2f} of 1: {stability_meaning(stability)}.")
    return lines


def describe_comparison(summary: ComparisonSummary) -> list[str]:
    label = METRICS[summary["metric"]].label
    lines = [f"{label} on unseen rows, with 95% intervals ({summary['model']} model):"]
    width = max(len(name) for name in ["all columns", *(m["name"] for m in summary["methods"])])
    for method in summary["methods"]:
        stability = "n/a" if method["stability"] is None else f"{method['stability']:.2f}"
        behind = f"  against the best {span(method['difference_from_best'], form='+.3f')}"
        lines.append(
            f"  {method['name']:<{width}}  {span(method['score'])}  {len(method['required']):>4} "
            f"columns  stability {stability:>4}  {method['seconds']:6.2f} s a fit"
            + (behind if method["name"] != summary["best"] else "")
        )
    lines.append(f"  {'all columns':<{width}}  {span(summary['all_features'])}")
    agreed = [
        a["column"] for a in summary["agreement"] if len(a["methods"]) == len(summary["methods"])
    ]
    names = _first_names([str(name) for name in agreed]) or "no column"
    return [*lines, f"Every method keeps: {names}"]


def _first_names(names: list[str]) -> str:
    ends = accumulate(map(len, names[:MOST_NAMES]))
    shown = names[: max(1, sum(end <= MOST_CHARACTERS for end in ends))]
    more = f" and {len(names) - len(shown):,} more" if len(names) > len(shown) else ""
    return ", ".join(shown) + more


def what_was_kept(summary: SelectionSummary) -> str:
    """Such as "9 of 30 columns", "2 blocks, with 40 of 90 columns"."""
    columns = f"{len(summary['required']):,} of {counted(summary['columns'], 'column')}"
    if blocks := summary["selected_blocks"]:
        return f"{counted(len(blocks), 'block')}, with {columns}"
    if set(summary["selected"]) == set(summary["required"]):
        return columns
    return f"{counted(len(summary['selected']), 'feature')}, made from {columns}"


def _estimate(estimate: EstimateSummary, validation: ValidationSummary) -> list[str]:
    metric, gain = METRICS[estimate["metric"]], validation["gain_over_all_features"]
    difference = span(gain, form="+.3f")
    if gain["low"] > 0 or gain["high"] < 0:
        way = "better" if gain["low"] > 0 else "worse"
        verdict = f"The kept columns do {way}: the difference is {difference}."
    else:
        verdict = f"The difference is {difference}: either could be the better."
    lines = [
        f"On {UNSEEN[validation['split_by']]} ({estimate['model']} model, 95% intervals; guessing "
        f"scores {validation['chance']:.2f}, perfect is {metric.highest:g}):",
        f"  {metric.label} with the kept columns  {span(estimate['selected'])}",
        f"  {metric.label} with all columns       {span(estimate['all_features'])}",
        f"  {verdict}",
    ]
    if validation["per_subject"]:
        lines.append(f"  Per subject, its rows averaged: {span(validation['per_subject'])}")
    return lines


def decision_rule(positive: str, threshold: float) -> str:
    return f"Predicts {positive!r} from a probability of {threshold:.3g}"


def stability_meaning(index: float) -> str:
    if index >= 0.75:
        return "other rows give much the same columns"
    if index >= 0.4:
        return "other rows give partly different columns"
    return "which columns are kept owes much to the rows at hand"


def describe_coefficients(summary: EvaluationSummary) -> list[str]:
    lines = []
    for label, weights in (summary["coefficients"] or {}).items():
        effect = (
            f"log-odds of {label!r}" if summary["target"]["classes"] else "change in the target"
        )
        lines.append(f"Coefficients, as {effect} per unit of each column:")
        lines += [f"  {value:+12.5g}  {name}" for name, value in list(weights.items())[:MOST_NAMES]]
    return lines
