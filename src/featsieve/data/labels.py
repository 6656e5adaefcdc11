"""Labels that are no ordinary level: a tick among blanks, and a dash for a missing value."""

from collections.abc import Collection, Mapping

from featsieve.data.numbers import bare

BLANK = "(blank)"
TICKS = frozenset(("x", "y", "yes", "true", "1", "✓", "✔", "√"))
UNTICKED = frozenset(("", "n", "no", "false", "0"))
MOST_SPELLINGS = 6
MOST_REMARK_SHARE = 0.1
PLACEHOLDERS = frozenset(("-", "--", "---", "–", "—", ".", "./."))
MOST_PLACEHOLDER_SHARE = 0.1


def tick_among(labels: Collection[str]) -> str | None:
    """The only label that is not blank, if there is just one."""
    if len(labels) > MOST_SPELLINGS:
        return None
    filled = sorted(label for label in labels if bare(label))
    spellings = {bare(label).casefold() for label in filled}
    is_one_label = len(filled) == 1 or (len(spellings) == 1 and spellings <= TICKS)
    return filled[0] if is_one_label else None


def tick_among_remarks(counts: Mapping[str, int], n_blank: int) -> str | None:
    """The usual tick that fills a column of many blanks, but for a few remarks such as "x?"."""
    spellings = {label: bare(label).casefold() for label in counts if bare(label)}
    ticks = [label for label, spelling in spellings.items() if spelling in TICKS]
    if len({spellings[tick] for tick in ticks}) != 1 or UNTICKED.intersection(spellings.values()):
        return None
    n_ticks = sum(counts[tick] for tick in ticks)
    n_remarks = sum(counts[label] for label in spellings) - n_ticks
    n_blank += sum(count for label, count in counts.items() if label not in spellings)
    return min(ticks) if n_remarks <= MOST_REMARK_SHARE * min(n_ticks, n_blank) else None


def flag_of(label: str, tick: str) -> str:
    """`tick` or `BLANK`, for any usual way to say yes or no. Other labels stay as they are."""
    spelling, ticked = bare(label).casefold(), bare(tick).casefold()
    if spelling == ticked or {spelling, ticked} <= TICKS:
        return tick
    return BLANK if not spelling or (spelling in UNTICKED and ticked in TICKS) else label


def placeholders_among(counts: Mapping[str, int]) -> list[str]:
    """Rare dashes among words. Beside other signs, as in -, + and ++, a dash is a label."""
    found = [label for label in counts if label in PLACEHOLDERS]
    words = [label for label in counts if label and label not in PLACEHOLDERS]
    if not found or len(words) < 2 or any("+" in word for word in words):
        return []
    most = MOST_PLACEHOLDER_SHARE * sum(count for label, count in counts.items() if label)
    return [label for label in found if counts[label] <= most]
