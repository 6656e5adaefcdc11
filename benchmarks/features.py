"""Options and formats, on a table and at ten times its rows and its columns."""

import time
import warnings
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pyreadstat
from sklearn.linear_model import LogisticRegression

from benchmarks.commands import seconds_and_gigabytes
from benchmarks.harness import duration, table
from featsieve import AutoSelector, evaluate, select_file

SHAPES = [(500, 30), (5_000, 30), (500, 300)]
FEATURES = {
    "The default": (".csv", {}),
    "`--method lasso`": (".csv", {"method": "lasso"}),
    "`--method best-subset`": (".csv", {"method": "best-subset"}),
    "`--adjust`": (".csv", {"adjust": "c0"}),
    "`--duration`": (".survival.csv", {"duration": "time"}),
    "An SPSS file": (".sav", {}),
}


def write(stem: str, n_rows: int, n_columns: int) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(n_rows, n_columns)).round(4)).add_prefix("c")
    times = rng.exponential(np.exp(-frame.iloc[:, :6].sum(axis=1) / 2))
    frame["y"] = 1 * (times < 1)
    frame.to_csv(f"{stem}.csv", index=False)
    frame.assign(time=times.clip(max=1)).to_csv(f"{stem}.survival.csv", index=False)
    pyreadstat.write_sav(frame, f"{stem}.sav")
    return frame


def timed(function: object, *arguments: object, **options: object) -> str:
    started = time.perf_counter()
    function(*arguments, **options)
    return duration(time.perf_counter() - started)


def run() -> str:
    with TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        stems = [f"{folder}/{at}" for at in range(len(SHAPES))]
        frames = [write(stem, *shape) for stem, shape in zip(stems, SHAPES, strict=True)]
        rows, saving = [], {"target": "y", "out": Path(folder, "out"), "overwrite": True}
        for name, (suffix, options) in FEATURES.items():
            select_file(stems[0] + suffix, folds=2, **saving, **options)
            flags = [word for key, value in options.items() for word in (f"--{key}", value)]
            cells = []
            for path in (stem + suffix for stem in stems):
                command = seconds_and_gigabytes(folder, "select", path, "--target", "y", *flags)[0]
                cells.append(
                    f"{duration(command)}, {timed(select_file, path, **saving, **options)}"
                )
            rows.append([name, *cells])
        own = [
            timed(evaluate, AutoSelector(), f.drop(columns="y"), f["y"], model=LogisticRegression())
            for f in frames
        ]
        rows.append(["A scikit-learn model, in Python", *own])
    return table(["Command, Python", *(f"{n:,} x {p:,}" for n, p in SHAPES)], rows)
