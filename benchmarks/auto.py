"""`auto` with a fixed count against recursive elimination with extra trees, both on all cores.

Each fits the first training fold of every yardstick set and keeps 20 columns. The peer grows 100
class-balanced trees a round, halves while over 200 columns remain and then drops a quarter. The
two choose differently by design; `auto_quality` scores their choices.
"""

from functools import partial

from benchmarks import yardstick
from benchmarks.auto_peers import rfe_extra_trees
from benchmarks.auto_quality import YARDSTICK, by_auto
from benchmarks.harness import Results, median_seconds, versus

PEER = "RFE with scikit-learn's extra trees"


def run() -> Results:
    times = {}
    for name in YARDSTICK:
        train, _ = next(yardstick.splits(name))
        by_auto(*train)
        ours = median_seconds(partial(by_auto, *train), most=3)
        theirs = median_seconds(partial(rfe_extra_trees, train.X, train.y), most=3)
        times[name] = ours, theirs
    times["All sets"] = tuple(map(sum, zip(*times.values(), strict=True)))
    return Results([versus(work, ours, PEER, theirs) for work, (ours, theirs) in times.items()])
