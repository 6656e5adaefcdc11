"""Show what would be guessed about a table, without selecting anything."""

from typing import Any

import numpy as np

from featsieve.selectors.verdicts import input_kinds, set_aside_notes
from featsieve.table.cells import level_name
from featsieve.table.kinds import Declared
from featsieve.table.problem import describe_table
from featsieve.table.raw import as_series
from featsieve.table.rows import Rows
from featsieve.table.screening import screen
from featsieve.table.target import encode_target, read_target


def inspect_table(
    X: Any, y: Any, declared: Declared, rows: Rows, task: str | None = None, positive: Any = None
) -> dict[str, Any]:
    """The `rows`, `columns`, `notes` and, given `y`, the `classes` of `featsieve inspect`."""
    problem = describe_table(X, rows, declared)
    raw, screening = problem.raw, screen(problem.data)
    gaps = raw.profile.gaps.astype(int)
    gaps[list(raw.others)] = [cells.isna().sum() for cells in raw.others.values()]
    is_plain = ~problem.encoded.is_term
    gaps[problem.encoded.positions[is_plain]] = problem.data.table.profile.gaps[is_plain]
    columns = zip(raw.names, input_kinds(problem, screening), gaps.tolist(), strict=True)
    summary: dict[str, Any] = {
        "rows": raw.n_rows,
        "columns": [{"name": name, "kind": kind, "missing": n} for name, kind, n in columns],
        "notes": [*problem.notes, *set_aside_notes(problem, screening)],
    }
    if y is not None:
        read = read_target(as_series(y, "y").dropna(), task, problem.guess.not_missing)
        labels = read.cells[~read.unlabelled]
        summary["notes"] = read.notes + summary["notes"]
        if labels.nunique() == 1:
            summary["notes"].insert(0, "The target has only one class, so nothing can be selected.")
            return summary | {"classes": {level_name(labels.iloc[0]): len(labels)}}
        target = encode_target(labels, task, positive)
        summary["notes"] = target.notes + summary["notes"]
        summary["classes"] = None
        if target.classes is not None:
            names = map(level_name, target.classes)
            summary["classes"] = dict(zip(names, np.bincount(target.y).tolist(), strict=True))
    return summary
