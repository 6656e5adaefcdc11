"""Read short decimals such as -12.5, which most cells of most tables are."""

import numpy as np

from featsieve.arrays import Bytes, Floats, Ints, Ints32
from featsieve.runtime.bits import WORD_BYTES, word_at
from featsieve.runtime.jit import inner_kernel, kernel, signed

# So many digits make a whole number that a float holds, and one division then rounds correctly.
MOST_DIGITS = 15
POWERS_OF_TEN = 10 ** np.arange(MOST_DIGITS + 1, dtype=np.int64)
ZERO, MINUS = b"0-"
EACH_BYTE = 0x0101010101010101
ZEROS, OVER_NINE, TOP_BITS = (np.uint64(byte * EACH_BYTE) for byte in (ZERO, 0x76, 0x80))
# Each step joins neighbouring groups of digits: their bits, the factor, and what to keep.
JOINS = tuple(
    (np.uint64(bits), np.uint64(10 ** (bits // 8)), np.uint64(kept))
    for bits, kept in ((8, 0x00FF00FF00FF00FF), (16, 0x0000FFFF0000FFFF), (32, 0xFFFFFFFF))
)


@inner_kernel
def _digits(text: Bytes, start: int, count: int) -> tuple[int, bool]:
    """The number that the 1 to 8 bytes from `start` spell, and whether any is not a digit."""
    digits = (word_at(text, start) ^ ZEROS) << np.uint64(8 * (WORD_BYTES - count))
    is_odd = ((digits + OVER_NINE) | digits) & TOP_BITS != 0
    for step in range(len(JOINS)):
        bits, factor, kept = JOINS[step]
        digits = (digits * factor + (digits >> bits)) & kept
    return signed(digits), is_odd


@kernel
def read_short_decimals(
    starts: Ints32, text: Bytes, mark: int, values: Floats, others: Ints
) -> int:
    """Fill `values`, with NaN for an empty cell. Returns how many cells it lists in `others`.

    Those are all other cells, codes such as 007 too. `text` has a word of spare bytes at its end.
    """
    n_others = 0
    for cell in range(len(values)):
        first, stop = signed(starts[cell]), signed(starts[cell + 1])
        if first == stop:
            values[cell] = np.nan
            continue
        is_negative = text[np.uint64(first)] == MINUS
        first += is_negative
        at, whole = first, 0
        while at < stop and np.uint8(text[np.uint64(at)] - ZERO) < 10:
            whole, at = 10 * whole + signed(text[np.uint64(at)]) - ZERO, at + 1
        n_before, n_after = at - first, max(stop - at - 1, 0)
        is_odd = n_before == 0 or n_before + n_after > MOST_DIGITS
        is_odd = is_odd or (n_before > 1 and text[first] == ZERO)
        if at < stop and not is_odd:
            is_odd = text[np.uint64(at)] != mark or n_after == 0
            at += 1
            while at < stop and not is_odd:
                count = min(stop - at, WORD_BYTES)
                digits, is_odd = _digits(text, at, count)
                whole, at = whole * POWERS_OF_TEN[np.uint64(count)] + digits, at + count
        if is_odd:
            others[n_others], n_others = cell, n_others + 1
        else:
            values[cell] = whole / POWERS_OF_TEN[np.uint64(n_after)] * (1 - 2 * is_negative)
    return n_others
