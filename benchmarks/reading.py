"""Reading clean CSV files: `read_table` beside plain `pandas.read_csv`.

The files are written first, from a fixed seed, and both readers must give the same values.
`read_table` also finds the encoding, separator and header, checks every cell, and keeps the text.
"""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks.harness import Results, median_seconds, versus
from featsieve import read_table
from featsieve.io.writers.atomic import write_table


def table(n_rows: int, n_columns: int, content: str) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    shape = (n_rows, n_columns)
    values = rng.integers(0, 3, shape) if content == "digits" else rng.normal(size=shape).round(6)
    frame = pd.DataFrame(values).add_prefix("f")
    if content == "mixed":
        for name in frame.columns[::4]:
            frame[name] = rng.choice(["north", "south", "east", "west"], n_rows)
    return pd.concat([frame, pd.Series(rng.choice(["yes", "no"], n_rows), name="label")], axis=1)


def run() -> Results:
    rows = []
    for n_rows, n_columns, content in (
        (215_000, 100, "decimals"),
        (1_200_000, 20, "mixed"),
        (200_000, 500, "digits"),
        (100, 50_000, "decimals"),
    ):
        with TemporaryDirectory() as folder:
            path = Path(folder) / "table.csv"
            write_table(table(n_rows, n_columns, content), path)
            pd.testing.assert_frame_equal(read_table(path), pd.read_csv(path))
            work = f"{n_rows:,} x {n_columns:,} {content}, {path.stat().st_size / 1e6:.0f} MB"
            ours = median_seconds(lambda path=path: read_table(path))
            theirs = median_seconds(lambda path=path: pd.read_csv(path))
        rows.append(versus(work, ours, "pandas.read_csv", theirs))
    return Results(rows)
