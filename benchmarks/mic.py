"""MIC against fast-mine, a Numba port of minepy, with the published settings.

Each line scores normal columns, half of them noise and half related to the target, against two
classes or a continuous target. Times are per column on one thread. The peer is timed on two of the
columns, one of each sort, and must agree on them within 1e-6.
"""

from functools import partial

import fast_mine
import numpy as np

from benchmarks.harness import Results, duration, in_new_process, median_seconds, table, versus
from featsieve.stats import mic_scores

SHAPES = [(303, 400), (756, 200), (2000, 60), (10_000, 16)]
TALL_PAIR = """
import numpy as np
from featsieve.stats import mic
x, noise = np.random.default_rng(0).normal(size=(2, 100_000))
mic(x, x + noise)
"""


def peer_scores(X, y):
    problems = (fast_mine.MineProblem(np.ascontiguousarray(x), y, len(y)) for x in X.T)
    settings = fast_mine.MineParameter()
    return [fast_mine.mine_mic(fast_mine.mine_compute_score(p, settings)) for p in problems]


def problem(n_rows, n_columns, target):
    rng = np.random.default_rng(n_rows)
    cause = rng.normal(size=n_rows)
    X = rng.normal(size=(n_rows, n_columns)) + np.outer(cause, np.arange(n_columns) % 2)
    return X, 1.0 * (cause > 0.3) if target == "two classes" else cause


def run() -> Results:
    peer_scores(*problem(50, 1, "continuous"))
    against_peer, on_two_threads = [], []
    for target in ("two classes", "continuous"):
        for n_rows, n_columns in SHAPES:
            X, y = problem(n_rows, n_columns, target)
            np.testing.assert_allclose(mic_scores(X, y)[:2], peer_scores(X[:, :2], y), atol=1e-6)
            one, two = (median_seconds(partial(mic_scores, X, y, n_jobs=n)) for n in (1, 2))
            theirs = median_seconds(partial(peer_scores, X[:, :2], y)) / 2
            work = f"{n_rows:,} rows, {target}"
            against_peer.append(
                versus(f"A column of {work}, one thread", one / n_columns, "fast-mine", theirs)
            )
            on_two_threads.append([work, n_columns, duration(two), f"{one / two:.2f}x"])
    seconds, gigabytes = in_new_process(TALL_PAIR)
    text = "\n\n".join(
        [
            table(["Work", "Columns", "Two threads", "Gain over one"], on_two_threads),
            f"A continuous pair of 100,000 rows, in a new process: {duration(seconds)} and "
            f"{gigabytes:.2f} GB.",
        ]
    )
    return Results(against_peer, text)
