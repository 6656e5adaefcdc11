"""Text cells as labels: one spelling for each, and gaps told from classes."""

import re
import unicodedata
from collections.abc import Collection, Mapping

from featsieve.files.names import folded
from featsieve.files.numbers import bare

CLOSING_POINT = re.compile(r"(?<=[^\W\d])\.$")
# A gap's spelling that is this common in the target is more likely a class, such as a region.
LEAST_CLASS_SHARE = 0.1
CLASS_LIKE_GAPS = ("NA", "N/A", "n/a", "NULL", "null")


def label(cell: str) -> str:
    return unicodedata.normalize("NFC", bare(cell))


def label_key(text: str) -> str:
    """The same for "Yes", "YES" and "yes."."""
    return CLOSING_POINT.sub("", folded(text))


def usual_spellings(counts: Mapping[str, int], known: Collection[str] = ()) -> dict[str, str]:
    """Map each label to the `known` or else the commonest spelling of it, where that differs."""
    keys = {text: label_key(text) for text in counts}
    if len(set(keys.values())) == 1 and not known:
        return {}  # Case is all that tells these apart, as in the genotypes AA, Aa and aa.
    ranked = [*known, *sorted(counts, key=lambda text: (-counts[text], text))]
    usual = {label_key(text): text for text in reversed(ranked)}
    return {t: usual[key] for t, key in keys.items() if usual[key] != t and t not in known}


def classes_named_like_gaps(counts: Mapping[str, int]) -> list[str]:
    least = LEAST_CLASS_SHARE * sum(counts.values())
    return [word for word in CLASS_LIKE_GAPS if word in counts and counts[word] >= least]
