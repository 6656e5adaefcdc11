"""What a transposed file says of a column, such as a gene's name beside its probe's code."""

from collections.abc import Collection

import pandas as pd

from featsieve.results.summary import SelectionSummary

LONGEST_LABEL, FEWEST_LETTERS = 100, 10


def descriptions_of(annotations: pd.DataFrame, names: Collection[str]) -> dict[str, str]:
    """From the annotation that tells the columns apart best, if any has more than a few values."""
    variety = annotations.nunique()
    if variety.max() < len(annotations) / 4:
        return {}
    texts = annotations[variety.idxmax()].reindex(list(names)).dropna().astype(str).str.strip()
    return {str(name): text for name, text in texts.items() if text and text != name}


def labelled(summary: SelectionSummary, name: object, most: int = LONGEST_LABEL) -> str:
    """Such as "Zyxin (X95735_at)". A description loses its end to make room for the name."""
    if not (text := summary["charts"].get("descriptions", {}).get(name)):
        return str(name)
    room = max(most - len(f" ({name})"), FEWEST_LETTERS)
    return f"{text if len(text) <= room else text[: room - 1].rstrip() + '…'} ({name})"
