"""What XGBoost elimination keeps of three wide sets, and what that costs in AUC.

`evaluate` redoes the whole selection in each outer fold, and scores the xgboost model on the kept
columns and on all columns. The count is that of the selection on all rows.
"""

from benchmarks.elimination import SETS
from benchmarks.harness import table
from benchmarks.yardstick import load
from featsieve import XGBoostElimination, evaluate


def measure(name: str) -> list[object]:
    X, y, _ = load(name)
    result = evaluate(XGBoostElimination(), X, y, model="xgboost")
    scores = [f"{result.estimate[key]['mean']:.3f}" for key in ("selected", "all_features")]
    return [name, X.shape[1], len(result.selected), *scores]


def run() -> str:
    return table(["Set", "Columns", "Kept", "AUC, kept", "AUC, all"], map(measure, SETS))
