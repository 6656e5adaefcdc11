"""Keep spreadsheets from running text as a formula, in a way that can be undone.

Such text gets a leading apostrophe. So does text that already has some before its sign, which
makes the escape reversible.
"""

import pyarrow as pa
import pyarrow.compute as pc

RISKY_START = r"^'*[=+\-@\t\r]"
# Signed numbers in any usual spelling, and a lone sign.
HARMLESS = r"^'*[+-]([$€£¥]?[0-9., '\xa0]*([eE][+-]?[0-9]+)?[%$€£¥]?|[iI]nf(inity)?)'?$"


def escaped(cells: pa.Array) -> pa.Array:
    return pc.if_else(_are_risky(cells), pc.utf8_replace_slice(cells, 0, 0, "'"), cells)


def unescaped(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    is_marked = pc.starts_with(cells, "'")
    if not pc.any(is_marked).as_py():
        return cells
    return pc.if_else(
        pc.and_(is_marked, _are_risky(cells)), pc.utf8_slice_codeunits(cells, 1), cells
    )


def _are_risky(cells: pa.Array | pa.ChunkedArray) -> pa.Array:
    return pc.and_not(
        pc.match_substring_regex(cells, RISKY_START), pc.match_substring_regex(cells, HARMLESS)
    )
