"""Every chart of a summary, by the name that `plot` takes."""

from featsieve.report.drawing import Chart
from featsieve.report.plots.distributions import distribution_charts
from featsieve.report.plots.holdout import held_out_plots, holdout_plots
from featsieve.report.plots.selection import curve_charts, ranking_charts, score_charts
from featsieve.report.plots.survival import hazard_ratio_charts
from featsieve.report.view import View
from featsieve.results.summary import EvaluationSummary, SelectionSummary


def selector_charts(summary: SelectionSummary, view: View | None) -> dict[str, Chart]:
    return ranking_charts(summary) | curve_charts(summary) | (view.charts if view else {})


def evaluation_charts(summary: EvaluationSummary, view: View | None) -> dict[str, Chart]:
    return (
        selector_charts(summary, view)
        | score_charts(summary)
        | held_out_plots(summary)
        | holdout_plots(summary)
        | hazard_ratio_charts(summary)
        | distribution_charts(summary)
    )
