"""What the report adds to a run, and how large it is.

Each result is computed once. The chart data is timed here. The page is timed in a new process that
has loaded what a run has loaded by then, so it pays for importing matplotlib and Jinja.
"""

import pickle
import statistics
import subprocess
import sys

import numpy as np
import pandas as pd
from sklearn.datasets import load_breast_cancer, load_digits

from benchmarks.harness import duration, median_seconds, table
from featsieve import FusedReliefF, LocalLDA, MICGini, Univariate, XGBoostElimination, evaluate

RENDER = """
import pickle, sys, time
import featsieve.evaluation.estimate
summary, features = pickle.load(sys.stdin.buffer)
start = time.perf_counter()
from featsieve.report.page import selection_page
page = selection_page(summary, features)
print(time.perf_counter() - start, len(page.encode()))
"""


def run() -> str:
    cancer = load_breast_cancer(return_X_y=True, as_frame=True)
    digits = load_digits(return_X_y=True, as_frame=True)
    names = [f"ENSG{number:011}" for number in range(50_000)]
    wide = pd.DataFrame(np.random.default_rng(0).normal(size=(100, len(names))), columns=names)
    cases = [
        ("569 x 30, fused-relieff", FusedReliefF, cancer),
        ("569 x 30, mic-gini", MICGini, cancer),
        ("569 x 30, xgboost", XGBoostElimination, cancer),
        ("1,797 x 64, 10 classes, local-lda", LocalLDA, digits),
        ("100 x 50,000, univariate", Univariate, (wide, wide.iloc[:, :3].sum(axis=1) > 0)),
    ]
    rows = [[name, *_cost(method(n_features_to_select=10), *data)] for name, method, data in cases]
    return table(["Run", "Time that the report adds", "Size"], rows)


def _cost(selector: object, X: pd.DataFrame, y: pd.Series) -> list[str]:
    result = evaluate(selector, X, y, n_folds=3, repeats=1)
    given = pickle.dumps((result.to_dict() | {"command": "featsieve"}, result.selector.explain()))
    command = [sys.executable, "-c", RENDER]
    runs = [subprocess.check_output(command, input=given).split() for _ in range(3)]
    seconds = median_seconds(result.to_dict) + statistics.median(float(run[0]) for run in runs)
    return [duration(seconds), f"{int(runs[0][1]) / 1e6:.2f} MB"]
