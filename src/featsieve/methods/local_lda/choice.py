"""Choose a block's directions, and take out of its score what chance and choosing put in.

Scores have the labelling as last axis, with the true labels first and the null draws after.
"""

from typing import NamedTuple

import numpy as np

from featsieve.arrays import Floats, Ints
from featsieve.methods.local_lda.lines import LEAST_ROOM, Family, Trial, above, null_mean

# A score this many null standard deviations from 0 is halved.
DOUBTFUL_DEVIATIONS = 2.0


class Choice(NamedTuple):
    """The best directions of one family, best first, for each block of a stack."""

    family: Family
    directions: Ints  # block, place
    parts: Floats  # block, place: what each adds to the score
    class_parts: Floats  # block, place, class
    total: Floats  # block, labelling


def choose(trial: Trial, family: Family, counts: Ints) -> Choice:
    """Give each block the `counts[block]` directions that beat their own null by most."""
    scores = _believed(family.scored.scores) if trial.has_null else family.scored.scores
    most = min(int(counts.max()), scores.shape[1])
    if family.kind == "discriminant":
        directions = np.tile(np.arange(most), (len(scores), 1))
        shares, drawn = np.ones(directions.shape), scores[:, :most]
    else:
        directions, shares = _best_unlike(trial, family.lines, scores[..., 0], most)
        drawn = -np.sort(-scores, axis=1)[:, :most]
        drawn[..., 0] = np.take_along_axis(scores[..., 0], directions, axis=1)
    shares = (shares * (np.arange(most) < counts[:, None]))[..., None]
    parts = drawn * shares
    by_class = np.take_along_axis(family.scored.class_scores, directions[..., None], axis=1)
    return Choice(family, directions, parts[..., 0], by_class * shares, parts.sum(axis=1))


def settle(choices: list[Choice], counts: Ints) -> tuple[Floats, Ints]:
    """Each block's score, and which of the choices gave it."""
    totals = np.array([choice.total for choice in choices])
    if len(choices) == 1:
        return totals[0, :, 0], np.zeros(len(counts), np.intp)
    ceiling = counts[:, None]
    totals = above(totals, null_mean(totals), ceiling)
    return _believed(totals.max(axis=0), ceiling)[:, 0], totals[..., 0].argmax(axis=0)


def _believed(scores: Floats, ceiling: Ints | int = 1) -> Floats:
    """Take off what fitting or choosing is worth, and shrink what lies within the null's spread."""
    scores = above(scores, null_mean(scores), ceiling)
    doubt = DOUBTFUL_DEVIATIONS * scores[..., 1:].std(axis=-1, keepdims=True)
    return np.asarray(scores * scores**2 / (scores**2 + doubt**2 + LEAST_ROOM**2))


def _best_unlike(trial: Trial, lines: Floats, scores: Floats, count: int) -> tuple[Ints, Floats]:
    """Pick lines in turn, each counting for the share of its variance that earlier ones leave.

    Fisher's directions are uncorrelated both overall and within classes, so the smaller of those
    two shares counts. Otherwise one good column, copied or seen from several angles, would fill
    every place.
    """
    blocks = np.arange(len(lines))
    picks, shares = np.zeros((len(lines), count), np.intp), np.ones((len(lines), count))
    picks[:, 0] = scores.argmax(axis=1)
    if count == 1:
        return picks, shares
    labels, rest = trial.labellings[0], np.stack([np.nan_to_num(lines)] * 2)
    rest[1] -= (rest[1] @ trial.class_averager(labels))[..., labels]
    rest *= np.sqrt(trial.weights)
    whole = left = np.vecdot(rest, rest) + LEAST_ROOM
    for place in range(1, count):
        last = rest[:, blocks, picks[:, place - 1], None]
        rest -= rest @ last.mT / left[:, blocks, picks[:, place - 1], None, None] * last
        left = np.vecdot(rest, rest) + LEAST_ROOM
        unexplained = (left / whole).min(axis=0)
        worth = scores * unexplained
        worth[blocks[:, None], picks[:, :place]] = -np.inf
        picks[:, place] = worth.argmax(axis=1)
        shares[:, place] = unexplained[blocks, picks[:, place]]
    return picks, shares
