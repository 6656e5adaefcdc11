"""The test set gets the figures and charts of the outer folds, from the same code."""

from typing import cast

from featsieve.report.drawing import Chart
from featsieve.report.plots.calibration import calibration_charts
from featsieve.report.plots.predictions import prediction_charts
from featsieve.report.plots.survival import survival_charts
from featsieve.results.summary import DecisionRates, EvaluationSummary


def with_test_set(summary: EvaluationSummary) -> EvaluationSummary | None:
    """The summary, with the test set's predictions in place of the folds'."""
    if (test := summary["test"]) is None:
        return None
    point = summary["operating_point"]
    rates = {name: test.get(name) for name in DecisionRates.__annotations__}
    changed = {
        "charts": summary.get("charts", {}).get("test", {}),
        "calibration": test["calibration"],
        "operating_point": point and {**point, **rates},
        "validation": None,
    }
    return cast(EvaluationSummary, {**summary, **changed})


def held_out_plots(summary: EvaluationSummary) -> dict[str, Chart]:
    return prediction_charts(summary) | survival_charts(summary) | calibration_charts(summary)


def holdout_plots(summary: EvaluationSummary) -> dict[str, Chart]:
    if (tested := with_test_set(summary)) is None:
        return {}
    return {
        f"test_{name}": chart._replace(title=f"{chart.title}, test set")
        for name, chart in held_out_plots(tested).items()
    }
