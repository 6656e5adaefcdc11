"""The default `select` beside that of an earlier release, whose `src` is `FEATSIEVE_BASELINE`."""

import os
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.commands import planted_file, seconds_and_gigabytes
from benchmarks.harness import duration, table

SHAPES = [(350, 40), (2_400, 70), (9_000, 150), (60_000, 120), (130, 16_000)]


def run() -> str:
    sides, rows, ratios = [{}, {"PYTHONPATH": os.environ["FEATSIEVE_BASELINE"]}], [], []
    with TemporaryDirectory() as folder:
        small = planted_file(folder, (200, 20))
        for side in sides:
            seconds_and_gigabytes(folder, "select", *small, "--folds", 2, **side)
        for shape in SHAPES:
            file = planted_file(folder, shape)
            now, then = (seconds_and_gigabytes(folder, "select", *file, **side) for side in sides)
            ratios.append(then[0] / now[0])
            cells = [f"{duration(seconds)}, {size:.2f} GB" for seconds, size in (now, then)]
            rows.append([f"{shape[0]:,} x {shape[1]:,}", *cells, f"{ratios[-1]:.1f}x"])
    rows.append(["Geometric mean", "", "", f"{np.exp(np.log(ratios).mean()):.1f}x"])
    return table(["Table", "Now", "0.2.0", "Ratio"], rows)
