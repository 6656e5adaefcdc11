"""Complete linkage on a sparse graph of similarities, by the nearest-neighbour chain.

The neighbours of group g are `others[starts[g] : stops[g]]`: the columns that are linked to all
of its members, each with its weakest such link. A merge only ever shortens such a list.
"""

import numpy as np

from featsieve.arrays import Floats, Ints
from featsieve.runtime.jit import kernel


@kernel
def _nearest(
    others: Ints, links: Floats, groups: Ints, sizes: Ints, seen: Ints, weakest: Floats
) -> int:
    """The wholly linked group whose weakest link is strongest, the lowest on a tie, or -1."""
    for at in range(len(others)):
        group = groups[others[at]]
        weakest[group] = min(weakest[group], links[at]) if seen[group] else links[at]
        seen[group] += 1
    best = -1
    for column in others:
        group = groups[column]
        if seen[group] == sizes[group] and (
            best < 0
            or weakest[group] > weakest[best]
            or (weakest[group] == weakest[best] and group < best)
        ):
            best = group
        seen[group] = 0
    return best


@kernel
def _intersect(others: Ints, links: Floats, their_others: Ints, their_links: Floats) -> int:
    """Keep the neighbours that are in both sorted lists, and return how many there are."""
    kept = theirs = 0
    for at in range(len(others)):
        while theirs < len(their_others) and their_others[theirs] < others[at]:
            theirs += 1
        if theirs < len(their_others) and their_others[theirs] == others[at]:
            others[kept], links[kept] = others[at], min(links[at], their_links[theirs])
            kept += 1
    return kept


@kernel
def complete_linkage(starts: Ints, stops: Ints, others: Ints, links: Floats, groups: Ints) -> None:
    """Turn `groups` from 0, 1, 2, ... into each column's first group mate. Uses up the graph."""
    n = len(groups)
    sizes, seen, chain = np.ones(n, np.intp), np.zeros(n, np.intp), np.zeros(n, np.intp)
    weakest = np.zeros(n)
    for origin in range(n):
        length = 0
        while length or sizes[origin]:
            if not length:
                chain[0], length = origin, 1
            top = chain[length - 1]
            own = slice(starts[top], stops[top])
            nearest = _nearest(others[own], links[own], groups, sizes, seen, weakest)
            if nearest < 0:
                break
            if length == 1 or nearest != chain[length - 2]:
                chain[length], length = nearest, length + 1
                continue
            low, high = min(top, nearest), max(top, nearest)
            own, theirs = slice(starts[low], stops[low]), slice(starts[high], stops[high])
            kept = _intersect(others[own], links[own], others[theirs], links[theirs])
            stops[low], length = starts[low] + kept, length - 2
            sizes[low], sizes[high] = sizes[low] + sizes[high], 0
            for column in range(high, n):
                groups[column] = low if groups[column] == high else groups[column]
