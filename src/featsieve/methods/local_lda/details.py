"""Put what Local LDA found into plain JSON, for people and for plots."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np

from featsieve.arrays import Floats, Ints, Objects
from featsieve.methods.local_lda.kernels.clusters import CLASS, HIGH, LOW, MEAN, N_ROWS
from featsieve.methods.local_lda.relevance import Block, Direction, Relevance
from featsieve.runtime.packing import Json

# Blocks are described until their directions times the classes pass this: some 5 MB of JSON.
MOST_CLASS_DIRECTIONS = 20_000


def describe_blocks(
    blocks: list[Block], found: list[Relevance], columns: Objects, classes: list[str]
) -> dict[str, Json]:
    """Describe the blocks in the order given, for as long as there is room."""
    sizes = np.array([relevance.n_directions for relevance in found]) * len(classes)
    found = found[: np.searchsorted(sizes.cumsum(), MOST_CLASS_DIRECTIONS) + 1]
    by_block = [relevance.directions for relevance in found]
    described = _describe([direction for own in by_block for direction in own], classes)
    names = np.array([str(name) for name in columns], object)
    details = {}
    for block, relevance, own in zip(blocks, found, by_block, strict=False):
        directions = list(islice(described, relevance.n_directions))
        source = block.source
        for direction, raw in zip(directions, own, strict=True):
            direction["weights"] = _per_column(names, source, raw.loadings)
        by_class = zip(*(direction["class_scores"] for direction in directions), strict=True)
        details[block.name] = {
            "name": block.name,
            "score": relevance.score,
            "classes": classes,
            "class_scores": [sum(scores) for scores in by_class],
            "directions": directions,
        }
    return details


def _per_column(names: Objects, source: Ints, loadings: Floats) -> dict[str, float]:
    """The columns that have a weight. A category's is the length of its levels' weights."""
    weights: dict[str, float] = {}
    for name, loading in zip(names[source].tolist(), loadings.tolist(), strict=True):
        if loading:
            weights[name] = (weights[name] ** 2 + loading**2) ** 0.5 if name in weights else loading
    return weights


def _describe(directions: list[Direction], classes: list[str]) -> Iterator[Json]:
    counts = [len(direction.clusters) for direction in directions]
    owner = np.repeat(np.arange(len(directions)), counts)
    clusters = np.concatenate([direction.clusters for direction in directions])
    bins = np.array([direction.bins for direction in directions])
    halves = np.array([direction.halves for direction in directions])
    spans = _in_own_units(np.array([direction.span for direction in directions]), halves)
    places = _in_own_units(clusters[:, [LOW, MEAN, HIGH]], halves[owner])
    labels, sizes = clusters[:, CLASS].astype(np.intp), clusters[:, N_ROWS]
    known = bins.sum(axis=2)
    noise = known.astype(float)
    np.subtract.at(noise, (owner, labels), sizes)
    listed = (
        {"class": classes[label], "rows": int(size), "low": low, "mean": mean, "high": high}
        for label, size, (low, mean, high) in zip(
            labels.tolist(), sizes.tolist(), places, strict=True
        )
    )
    noise_shares = (noise / np.maximum(known, 1)).tolist()
    for at, direction in enumerate(directions):
        yield {
            "kind": direction.kind,
            "score": direction.score,
            "class_scores": direction.class_scores.tolist(),
            "noise_shares": noise_shares[at],
            "clusters": list(islice(listed, counts[at])),
            "span": spans[at],
            "histograms": direction.bins.tolist(),
        }


def _in_own_units(positions: Floats, halves: Floats) -> Any:
    return (2 * (halves[:, :1] + halves[:, 1:] * positions)).tolist()
