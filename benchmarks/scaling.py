"""One Dask worker against two, growth in rows and columns, and a projection for 100 workers.

Workers are one-thread processes on loopback, warmed by a small job. Times are whole calls, with
sending the data, and both cluster sizes must give the same scores. Growth is timed locally on one
thread. The projection puts the one-worker times into the cost model of docs/scaling.md.
"""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from distributed import Client, LocalCluster

from benchmarks.harness import duration, median_seconds, table
from featsieve import ReliefF
from featsieve.runtime.cluster import BATCHES_PER_THREAD
from featsieve.runtime.parallel import map_tasks
from featsieve.runtime.progress import Advance, shown_on
from featsieve.runtime.resources import resources
from featsieve.stats import mic_scores

Shape = tuple[int, int]
N_PROJECTED = 100
ASSUMED_BYTES_PER_SECOND = 1e9
# Float64 values, and for ReliefF their 16-bit codes.
BYTES_PER_CELL = 10


def relieff(X: np.ndarray, y: np.ndarray, **where: Any) -> np.ndarray:
    return ReliefF(n_features_to_select=10, **where).fit(X, y > 0).scores_


class Work(NamedTuple):
    """`spread` is the shape that is timed on workers; `rows` and `columns` start their series."""

    name: str
    score: Callable[..., np.ndarray]
    spread: Shape
    rows: Shape
    columns: Shape
    projected: list[Shape]


WORKS = [
    Work(
        "ReliefF",
        relieff,
        (100_000, 150),
        (8_000, 150),
        (4_000, 500),
        [(1_000_000, 500), (100_000, 10_000), (2_350, 230_000)],
    ),
    Work("MIC", mic_scores, (2_000, 4_000), (1_000, 40), (2_000, 50), [(2_000, 230_000)]),
]


class Timed(NamedTuple):
    """`sent` is the part of `whole` that was spent waiting for the cluster."""

    whole: float
    sent: float
    scores: np.ndarray


def sample(shape: Shape) -> tuple[np.ndarray, np.ndarray]:
    X = np.random.default_rng(0).normal(size=shape)
    return X, X[:, :5].sum(axis=1)


def timed_on(client: Client, work: Work) -> Timed:
    waits = []

    @contextmanager
    def stopwatch(label: str, total: int) -> Iterator[Advance]:
        opened = time.perf_counter()
        yield lambda: None
        waits.append(time.perf_counter() - opened)

    work.score(*sample(work.rows), client=client)
    X, y = sample(work.spread)
    with shown_on(stopwatch):
        start = time.perf_counter()
        scores = work.score(X, y, client=client)
        return Timed(time.perf_counter() - start, sum(waits), scores)


def seconds_per_batch(client: Client) -> float:
    """What client, scheduler and worker together spend on a task that does nothing."""
    with resources(None, client):
        nothing = partial(map_tasks, abs, range(BATCHES_PER_THREAD), label="Nothing")
        return median_seconds(nothing) / BATCHES_PER_THREAD


def on_workers(n_workers: int) -> tuple[list[Timed], float]:
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(n_workers=n_workers, threads_per_worker=1, **loopback) as cluster,
        Client(cluster) as client,
    ):
        return [timed_on(client, work) for work in WORKS], seconds_per_batch(client)


def growth(work: Work, axis: int) -> list[str]:
    """Times at one, two and four times the size, and the exponent that they imply."""
    first = (work.rows, work.columns)[axis]
    shapes = [
        (first[0] * k, first[1]) if axis == 0 else (first[0], first[1] * k) for k in (1, 2, 4)
    ]
    times = [median_seconds(partial(work.score, *sample(s), n_jobs=1), 0.5) for s in shapes]
    exponent = math.log(times[-1] / times[0], 4)
    return [
        work.name,
        ("rows", "columns")[axis],
        spelled(first),
        *map(duration, times),
        f"{exponent:.2f}",
    ]


def projection(work: Work, timed: Timed, shape: Shape, per_batch: float) -> list[str]:
    """The spread part is quadratic in rows for ReliefF; MIC is projected at its measured rows."""
    more_rows, more_columns = (new / old for new, old in zip(shape, work.spread, strict=True))
    here = (timed.whole - timed.sent) * more_rows * more_columns
    spread = timed.sent * more_rows**2 * more_columns
    hops = 1 + math.ceil(math.log2(N_PROJECTED))
    sending = hops * BYTES_PER_CELL * math.prod(shape) / ASSUMED_BYTES_PER_SECOND
    scheduling = per_batch * BATCHES_PER_THREAD * N_PROJECTED
    parts = [here, sending, spread / N_PROJECTED, scheduling]
    seconds = [f"{part:,.0f} s" for part in (here + spread, *parts, sum(parts))]
    return [f"{work.name}, {spelled(shape)}", *seconds]


def spelled(shape: Shape) -> str:
    return f"{shape[0]:,} x {shape[1]:,}"


def run() -> str:
    grown = [growth(work, axis) for work in WORKS for axis in (0, 1)]
    (ones, per_batch), (twos, _) = on_workers(1), on_workers(2)
    measured, projected = [], []
    for work, one, two in zip(WORKS, ones, twos, strict=True):
        np.testing.assert_array_equal(one.scores, two.scores)
        times = [duration(one.whole), duration(two.whole), f"{one.whole / two.whole:.2f}x"]
        measured.append([f"{work.name}, {spelled(work.spread)}", *times])
        projected += [projection(work, one, shape, per_batch) for shape in work.projected]
    terms = ["On the client", "Sending", "On the workers", "Scheduling"]
    return "\n\n".join(
        [
            table(["Work", "One worker", "Two workers", "Ratio"], measured),
            "Growth on one thread:",
            table(["Work", "Growing", "From", "1x", "2x", "4x", "Exponent"], grown),
            f"A projection for {N_PROJECTED} one-thread workers, not a measurement. It assumes "
            f"{ASSUMED_BYTES_PER_SECOND / 1e9:g} GB/s between machines, and takes the measured "
            f"{duration(per_batch)} per batch of tasks:",
            table(["Work", "One worker", *terms, f"{N_PROJECTED} workers"], projected),
        ]
    )
