"""What a transposed file says of a column, such as a gene's name beside its probe's code."""

from collections.abc import Collection

import pandas as pd

from featsieve.results.summary import SelectionSummary

LONGEST_LABEL, FEWEST_LETTERS = 100, 12


def descriptions_of(annotations: pd.DataFrame, names: Collection[str]) -> dict[str, str]:
    """From the annotation that tells the columns apart best, if any has more than a few values."""
    variety = annotations.nunique()
    if variety.max() < len(annotations) / 4:
        return {}
    texts = annotations[variety.idxmax()].reindex(list(names)).dropna().astype(str).str.strip()
    return {str(name): text for name, text in texts.items() if text and text != name}


def labelled(summary: SelectionSummary, name: object, most: int = LONGEST_LABEL) -> str:
    """Such as "Zyxin (X95735_at)". With less room, the description is cut or stands alone."""
    if not (text := summary["charts"].get("descriptions", {}).get(name)):
        return str(name)
    code = f" ({name})" if len(str(name)) + FEWEST_LETTERS < most else ""
    room = most - len(code)
    return (text if len(text) <= room else f"{text[: room - 1].rstrip()}…") + code
