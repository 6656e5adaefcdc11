"""Find the numbers, such as -999, that stand for a missing value."""

from collections.abc import Callable, Collection, Sequence

import numpy as np
from scipy import sparse

from featsieve.arrays import Floats, Ints
from featsieve.errors import listed
from featsieve.table.cells import level_name

Codes = tuple[float, ...]

FEWEST_OTHER_ROWS = 5
# How many times their range a code must lie beyond the other values. Two digits may well be a
# value, and a long tail reaches far by itself: it may end in a top code such as 99999.
FAR, FAR_FOR_TWO_DIGITS, FAR_FROM_LONG_TAIL = 1, 3, 6
# A whole number that is no usual code must lie this far from a measurement of many values.
FAR_FOR_ANY_NUMBER, MANY_VALUES = 50, 10
# A tail is long if it is this many times as far from the median as the other end is.
LONG_TAIL = 5
# A code that is the only negative value of this many rows need not be far out.
FEWEST_LONE_NEGATIVES = 3
PROBED_ROWS = 16


def _usual_codes() -> Floats:
    whole = [
        digits
        for n in range(1, 10)
        for digits in (*("9" * n + last for last in "6789"), "7" * (n + 1), "8" * (n + 1))
    ]
    decimal = [f"{'9' * n}.{end}" for n in range(2, 7) for end in ("9", "99", "999", "9999")]
    sizes = np.array([*whole, *decimal], np.float64)
    sizes = np.append(sizes, np.array(decimal, np.float32))
    return np.unique([*sizes, *-sizes, -9, -9.9, -9.99, -999.25])


USUAL_CODES = _usual_codes()


def missing_codes(
    values: Floats, not_missing: Collection[float] = (), known: Collection[float] = ()
) -> Codes:
    """The codes that lie far beyond all other values, and that repeat or are `known`."""
    values = np.sort(values[np.isfinite(values)])
    is_code = _are_usual(values)
    if len(values) and len(np.unique(values)) > MANY_VALUES:
        is_code |= _is_lone_extreme(values) | _is_lone_extreme(-values[::-1])[::-1]
    is_code &= ~np.isin(values, list(not_missing))
    others = values[~is_code]
    if len(others) < FEWEST_OTHER_ROWS or others[0] == others[-1]:
        return ()
    above = _far_above(values[is_code], others, known)
    below = _far_above(-values[is_code][::-1], -others[::-1], [-code for code in known])
    negative = values[values < 0]
    if others[0] >= 0 and len(negative) >= FEWEST_LONE_NEGATIVES:
        below = -negative
    return tuple(np.unique(np.append(above, -below)).tolist())


def _are_usual(values: Floats) -> np.ndarray:
    nearest = np.searchsorted(USUAL_CODES, values).clip(max=len(USUAL_CODES) - 1)
    return np.asarray(USUAL_CODES[nearest] == values)


def _may_be_codes(values: Floats) -> np.ndarray:
    return np.asarray((np.abs(values) >= 100) & (np.floor(values) == values))


def _has_long_tail(rising: Floats) -> bool:
    start, middle, end = rising[[0, len(rising) // 2, -1]].tolist()
    return bool(end - middle > LONG_TAIL * (middle - start))


def _is_lone_extreme(rising: Floats) -> np.ndarray:
    is_top = rising == rising[-1]
    rest = rising[~is_top]
    start, end, top = float(rest[0]), float(rest[-1]), float(rising[-1])
    is_far = top - end > FAR_FOR_ANY_NUMBER * (end - start) and not _has_long_tail(rest)
    return np.asarray(is_top & is_far & _may_be_codes(rising[-1:]))


def _far_above(codes: Floats, others: Floats, known: Collection[float]) -> Floats:
    """The first of `codes` that is far above all before it, and those after it. Both are sorted."""
    start, end = float(others[0]), float(others[-1])
    for code in np.unique(codes[codes > end]).tolist():
        far = FAR_FOR_TWO_DIGITS if abs(code) < 100 else FAR
        if code - end > (FAR_FROM_LONG_TAIL if _has_long_tail(others) else far) * (end - start):
            beyond = codes[codes >= code]
            return beyond if len(beyond) > 1 or code in known else codes[:0]
        end = code
    return codes[:0]


def suspect_columns(values: Floats | sparse.csc_array, low: Floats, high: Floats) -> Ints:
    """The columns that may end in a code, by their ends and a few rows. It spares a full pass."""
    at_low, at_high = (_are_usual(end) | _may_be_codes(end) for end in (low, high))
    ends = np.flatnonzero((at_low | at_high) & (low < high))
    if not len(ends):
        return ends
    low, high, head = low[ends], high[ends], values[:PROBED_ROWS][:, ends]
    head = head if isinstance(head, np.ndarray) else head.toarray()
    head = np.where(_are_usual(head) | (head == low) | (head == high), np.nan, head)
    top, bottom = np.fmax.reduce(head), np.fmin.reduce(head)
    # Other values near an end show that it is not far out, as with percentages up to 99.
    with np.errstate(all="ignore"):
        low_reach, high_reach = (
            np.where(_are_usual(end), FAR, FAR_FOR_ANY_NUMBER) * (top - bottom)
            for end in (low, high)
        )
        is_lone_negative = _are_usual(low) & (low < 0) & ~(bottom < 0)
        far_low = at_low[ends] & (~(bottom - low <= low_reach) | is_lone_negative)
        return np.asarray(ends[far_low | (at_high[ends] & ~(high - top <= high_reach))])


def codes_by_column(
    column: Callable[[int], Floats], positions: Collection[int], not_missing: Collection[float]
) -> dict[int, Codes]:
    """A code that repeats in one column need not repeat in the others."""
    found = {at: missing_codes(column(at), not_missing) for at in positions}
    if known := {code for codes in found.values() for code in codes}:
        found |= {
            at: missing_codes(column(at), not_missing, known) for at in found if not found[at]
        }
    return {at: codes for at, codes in found.items() if codes}


def codes_note(codes: list[float], names: Sequence[object]) -> str:
    return (
        f"Read {listed([level_name(code) for code in codes])} in {listed(names)} as missing: a "
        "code, far from all other values. To keep it, use --not-missing (not_missing=)."
    )
