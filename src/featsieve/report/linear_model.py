"""A linear model in words, whole: the same lines for the terminal, the page and methods.md."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from featsieve.errors import counted
from featsieve.results.summary import EvaluationSummary, LinearColumn, LinearModel

# A larger model is left to methods.md.
MOST_TERMINAL_TERMS, MOST_TERMINAL_LABELS = 100, 6
MOST_PAGE_TERMS, MOST_PAGE_LABELS = 300, 8


class Equation(NamedTuple):
    """Each of `terms` has a coefficient for each of `labels`. `rules` turn sums into answers."""

    introduction: str
    labels: list[str]
    terms: list[tuple[str, list[str]]]
    rules: list[str]

    @property
    def fits_a_page(self) -> bool:
        return len(self.terms) <= MOST_PAGE_TERMS and len(self.labels) <= MOST_PAGE_LABELS

    @property
    def elsewhere(self) -> str:
        return f"The linear model has {counted(len(self.terms), 'term')}. methods.md lists them."


def equation(summary: EvaluationSummary) -> Equation | None:
    if (model := summary["linear_model"]) is None:
        return None
    form = f".{model['digits']}g"
    terms = [("intercept", model["intercept"])]
    terms += [term for column in model["columns"] for term in _terms(column, form)]
    meaning, rules = _from_sum_to_answer(summary, model)
    return Equation(
        f"Add up the terms that apply to a row. {meaning}",
        [repr(label) for label in model["labels"]] if model["divisors"] else ["Coefficient"],
        [(text, [format(value, f"+z{form}") for value in values]) for text, values in terms],
        [*_on_columns(model["columns"]), *rules],
    )


def describe_linear_model(summary: EvaluationSummary) -> list[str]:
    if (found := equation(summary)) is None:
        return []
    if len(found.terms) > MOST_TERMINAL_TERMS or len(found.labels) > MOST_TERMINAL_LABELS:
        return [found.elsewhere]
    table = [("", found.labels)] * (len(found.labels) > 1) + found.terms
    width = max(len(cell) for _, cells in table for cell in cells)
    lines = ["  ".join(["", *(cell.rjust(width) for cell in cells), text]) for text, cells in table]
    ratios = [f"  {ratio}  {term}, {change}" for term, ratio, change in hazard_ratio_rows(summary)]
    ratios = ["Hazard ratios, with the other columns held fixed:"] * bool(ratios) + ratios
    return [
        f"The linear model. {found.introduction}",
        *map(str.rstrip, lines),
        *found.rules,
        *ratios,
    ]


def hazard_ratio_rows(summary: EvaluationSummary) -> list[list[str]]:
    """Each term, its ratio with any 95% interval, and the change that it is for."""
    rows = []
    for own in summary["hazard_ratios"] or ():
        interval = (
            "" if own["low"] is None else f" (95% CI {own['low']:#.3g} to {own['high']:#.3g})"
        )
        change = "against the reference" if own["per"] is None else f"per {own['per']:.3g}"
        rows.append([own["term"], f"{own['ratio']:#.3g}{interval}", change])
    return rows


def _terms(column: LinearColumn, form: str) -> Iterator[tuple[str, list[float]]]:
    name, imputed = repr(column["name"]), column["imputed"]
    if "levels" in column:
        for level, values in sorted(column["levels"].items(), key=lambda item: item[0] != imputed):
            remark = " (the reference level; imputed if missing)" * (level == imputed)
            yield f"if {name} is {level!r}{remark}", values
    else:
        value = f"({name} - {column['offset']})" if "offset" in column else name
        yield f"× {value} (imputed if missing: {imputed:{form}})", column["slope"]
    if "if_missing" in column:
        yield f"if {name} is missing", column["if_missing"]


def _on_columns(columns: Sequence[LinearColumn]) -> Iterator[str]:
    if any("levels" in column for column in columns):
        yield "A level that is not listed counts as missing."
    for column in columns:
        for code in column.get("missing_codes", ()):
            yield f"In {column['name']!r}, {code!r} counts as missing."
    if any("is_computed" in column for column in columns):
        yield "Word counts and fused columns have the values that featsieve apply gives them."


def _from_sum_to_answer(summary: EvaluationSummary, model: LinearModel) -> tuple[str, list[str]]:
    if divisors := model["divisors"]:
        pairs = zip(model["labels"], divisors, strict=True)
        return "Each class has its own sum.", [
            "A class's probability is exp(its sum), divided by the total of that over all classes.",
            "The prediction is the class whose probability is highest when divided by: "
            + ", ".join(f"{label!r} {divisor:.6g}" for label, divisor in pairs)
            + ".",
        ]
    if (baseline := model["baseline_survival"]) is not None:
        return "The sum is the risk: the log of the hazard ratio to an average row.", [
            f"Survival at {time} is {survival:.6g} to the power of exp(sum)."
            for time, survival in baseline.items()
        ]
    if point := summary["operating_point"]:
        positive = repr(model["labels"][0])
        return f"The sum is the log-odds of {positive}.", [
            f"The probability is 1 / (1 + exp(-sum)). The prediction is {positive} from "
            f"{point['threshold']:.6g} on."
        ]
    limits = [format(limit, f".{model['digits']}g") for limit in model["limits"] or ()]
    return "The sum is the prediction.", [f"It is held within {' to '.join(limits)}."] * bool(
        limits
    )
