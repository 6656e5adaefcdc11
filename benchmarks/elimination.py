"""XGBoost elimination against scikit-learn's RFECV, and its memory on a large sparse table.

Both get the same 80% of the rows, inner folds, XGBoost settings, metric and cores. RFECV's step
is set so that it visits as many subset sizes as there are rounds. Each runs once, after a warm-up
on a small table. The same XGBoost model is then fitted on each selection and scored on the other
20%. The sparse table is selected from in a new process, whose peak memory is reported.

The whole `select` command is timed on 500 x 500, beside the release whose `src` folder
`FEATSIEVE_BASELINE` names, if it is set.
"""

import math
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from sklearn.feature_selection import RFECV
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import train_test_split
from xgboost import XGBClassifier

from benchmarks.commands import write_planted
from benchmarks.harness import ROOT, Results, duration, in_new_process, table, versus
from benchmarks.yardstick import load
from featsieve import XGBoostElimination
from featsieve.data.rows import Rows
from featsieve.methods.elimination.xgboost import LARGE_GAMMA, LARGE_ROWS, OWN_SETTINGS
from featsieve.validation.folds import make_folds

SETS = ("madelon", "PCMAC", "Prostate-GE")
SPARSE = """
import numpy as np
from scipy import sparse
from featsieve import XGBoostElimination
rng = np.random.default_rng(0)
X = sparse.random_array((20_000, 50_000), density=0.001, rng=rng, format="csr")
X.data = np.ceil(3 * X.data)
XGBoostElimination().fit(X, X[:, :100].sum(axis=1) > 0)
"""
SELECT = """
import contextlib, time
start = time.perf_counter()
from featsieve.cli.main import main
for out in ("first", "second"):
    with contextlib.suppress(SystemExit), contextlib.redirect_stdout(None):
        main(["select", "table.csv", "--target", "last", "--method", "xgboost", "--out", out])
    print(-start + (start := time.perf_counter()))
"""


def select_seconds(source: str) -> list[float]:
    """In a new process, and then again in the same one."""
    with TemporaryDirectory() as folder:
        write_planted(f"{folder}/table.csv", 500, 500)
        environment = os.environ | {"PYTHONPATH": str(Path(source).resolve())}
        printed = subprocess.check_output(
            [sys.executable, "-c", SELECT], cwd=folder, env=environment, stderr=subprocess.DEVNULL
        )
    return list(map(float, printed.split()))


def select_table() -> str:
    sources = {"This version": str(ROOT / "src"), "Baseline": os.getenv("FEATSIEVE_BASELINE")}
    rows = []
    for name, source in sources.items():
        if source:
            select_seconds(source)  # compiles the kernels
            rows.append([name, *map(duration, select_seconds(source))])
    return table(["`select --method xgboost` on 500 x 500", "New process", "Warm"], rows)


def compare(name: str) -> tuple[list[str], list[object]]:
    X, y, _ = load(name)
    X, X_test, y, y_test = train_test_split(X, y, test_size=0.2, stratify=y, random_state=0)
    ours = XGBoostElimination(gamma=LARGE_GAMMA * (len(y) >= LARGE_ROWS), balanced=False)
    settings = {key: getattr(ours, key) for key in OWN_SETTINGS}
    model = XGBClassifier(**settings, importance_type="total_gain", n_jobs=1)
    folds = make_folds(ours._prepare_data(X, y, Rows()).data)
    ours.fit(X[:, :5], y)
    RFECV(model, step=4, n_jobs=-1).fit(X[:, :5], y)
    our_seconds = seconds_to_fit(ours, X, y)
    step = math.ceil((X.shape[1] - 1) / (len(ours.history_) - 1))
    peer = RFECV(model, step=step, cv=folds, scoring="roc_auc", n_jobs=-1)
    speed = versus(name, our_seconds, "RFECV", seconds_to_fit(peer, X, y))
    results: list[object] = [name, len(ours.history_), len(peer.cv_results_["n_features"])]
    for kept in (ours.get_support(), peer.get_support()):
        predicted = model.fit(X[:, kept], y).predict_proba(X_test[:, kept])[:, 1]
        results += [kept.sum(), f"{roc_auc_score(y_test, predicted):.3f}"]
    return speed, results


def seconds_to_fit(selector, X, y) -> float:
    start = time.perf_counter()
    selector.fit(X, y)
    return time.perf_counter() - start


def run() -> Results:
    speeds, results = zip(*map(compare, SETS), strict=True)
    header = ["Set", "Rounds", "RFECV's sizes", "Kept", "AUC", "RFECV kept", "RFECV's AUC"]
    seconds, gigabytes = in_new_process(SPARSE)
    memory = f"Sparse 20,000 x 50,000 at 0.1%: {duration(seconds)}, {gigabytes:.2f} GB at its peak."
    return Results(list(speeds), f"{table(header, results)}\n\n{memory}\n\n{select_table()}")
