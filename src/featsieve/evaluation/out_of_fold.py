"""The outer folds' predictions as a table."""

import numpy as np
import pandas as pd

from featsieve.evaluation.cross_validation import CrossValidation
from featsieve.validation.held_out import HeldOut


def out_of_fold_frame(
    validation: CrossValidation, identifiers: pd.DataFrame, row_numbers: np.ndarray
) -> pd.DataFrame:
    """By repeat, then row. `identifiers` and `row_numbers` go row for row with the data set."""
    data, parts, predictor = validation.data, validation.held_out, validation.final
    pooled = HeldOut.joined(parts)
    sizes = [len(part.rows) for part in parts]
    repeat, fold = np.repeat(validation.fold_numbers, sizes, axis=0).T
    facts = {"row": row_numbers[pooled.rows], "repeat": repeat, "fold": fold}
    facts["actual"] = predictor.labels(data.y[pooled.rows])
    if data.survival is not None:
        outcomes = data.survival[pooled.rows]
        facts |= {"actual": outcomes["event"].astype(np.intp), "duration": outcomes["time"]}
    own = pd.concat([pd.DataFrame(facts), predictor.frame(pooled)], axis=1)
    given = identifiers.iloc[pooled.rows].rename(columns={n: f"{n} (given)" for n in own.columns})
    frame = pd.concat([given.reset_index(drop=True), own], axis=1)
    return frame.iloc[np.lexsort((pooled.rows, repeat))].reset_index(drop=True)
