"""How often `auto` and `univariate` keep anything from noise of each shape.

Every shape of column meets every kind of target at every size. Takes about 2 CPU-minutes.
"""

from collections.abc import Callable, Iterator
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.harness import table
from featsieve import AutoSelector, Univariate

Size = tuple[int, int]
SIZES = ((40, 200), (100, 1_000), (300, 50), (2_000, 20))
N_DRAWS = 2


def categories(rng: np.random.Generator, size: Size) -> np.ndarray:
    """Up to 60 levels, from equally common to mostly rare."""
    n_rows, n_columns = size
    levels = (np.arange(1, rng.integers(4, min(n_rows // 3, 60))) for _ in range(n_columns))
    odds = (each ** -rng.uniform(0, 2) for each in levels)
    codes = [rng.choice(len(each), n_rows, p=each / each.sum()) for each in odds]
    return np.char.add("level ", np.transpose(codes).astype(str))


def mixture(rng: np.random.Generator, size: Size) -> pd.DataFrame:
    shapes = [shape for shape in SHAPES.values() if shape is not mixture]
    parts = [pd.DataFrame(shape(rng, (size[0], size[1] // len(shapes)))) for shape in shapes]
    return pd.concat(parts, axis=1, ignore_index=True)


SHAPES: dict[str, Callable[[np.random.Generator, Size], Any]] = {
    "normal": lambda rng, size: rng.normal(size=size),
    "log-normal": lambda rng, size: rng.lognormal(0, rng.uniform(1, 2.5), size),
    "heavy tails": lambda rng, size: rng.standard_t(1.5, size),
    "rare flags": lambda rng, size: 1.0 * (rng.random(size) < rng.uniform(0.005, 0.05, size[1])),
    "sparse counts": lambda rng, size: rng.negative_binomial(0.05, 0.2, size),
    "many levels": categories,
    "70% missing": lambda rng, size: np.where(
        rng.random(size) < 0.7, np.nan, rng.exponential(size=size)
    ),
    "mixture": mixture,
}
TARGETS: dict[str, Callable[[np.random.Generator, int], np.ndarray]] = {
    "balanced": lambda rng, n: rng.permutation(n) % 2,
    "imbalanced": lambda rng, n: rng.permutation(n) < max(0.06 * n, 5),
    "8 uneven classes": lambda rng, n: (8 * (rng.permutation(n) / n) ** 2).astype(int),
    "normal": lambda rng, n: rng.normal(size=n),
    "log-normal": lambda rng, n: rng.lognormal(0, 1.5, n),
    "mostly zero": lambda rng, n: rng.exponential(size=n) * (rng.permutation(n) < max(0.1 * n, 12)),
}


def noise_tables(shape: str, target: str, n_draws: int) -> Iterator[tuple[pd.DataFrame, Any]]:
    for size, draw in product(SIZES, range(n_draws)):
        rng = np.random.default_rng([*size, draw, *f"{shape} {target}".encode()])
        yield pd.DataFrame(SHAPES[shape](rng, size)), TARGETS[target](rng, size[0])


def noise(selector: Any, n_draws: int = N_DRAWS) -> str:
    rows, n_tables = [], len(SIZES) * n_draws
    for shape in SHAPES:
        alarms = [
            sum(bool(selector.fit(X, y).selected_) for X, y in noise_tables(shape, target, n_draws))
            for target in TARGETS
        ]
        rows.append([shape, *alarms, f"{np.mean(alarms) / n_tables:.1%}"])
    return table([f"Of {n_tables} tables", *TARGETS, "All"], rows)


def run() -> str:
    return f"{noise(AutoSelector())}\n\n{noise(Univariate())}"
