"""Column names: tidy them, keep them apart, and find the one that a user means."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

from featsieve.data.numbers import PADDING
from featsieve.data.patterns import match_columns
from featsieve.errors import InputError, listed, unknown_column

REPEAT_SUFFIX = re.compile(r"\.\d+$")


def folded(text: str) -> str:
    """What is left of a name or label without its case, padding and Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", text.strip(PADDING)).casefold().split())


def positional_name(position: int) -> str:
    return f"x{position}"


def unique_names(given: Sequence[str], notes: list[str]) -> list[str]:
    """Strip the padding, and number repeats as pandas does: a, a.1, a.2."""
    names = [name.strip(PADDING) or positional_name(i) for i, name in enumerate(given)]
    taken = set(names)
    repeats: dict[str, int] = {}
    for position, name in enumerate(names):
        if name not in repeats:
            repeats[name] = 0
            continue
        while names[position] in taken:
            repeats[name] += 1
            names[position] = f"{name}.{repeats[name]}"
        taken.add(names[position])
    if repeated := [name for name, count in repeats.items() if count]:
        notes.append(
            f"More than one column is named {listed(repeated)}; the later ones got the endings "
            ".1, .2 and so on."
        )
    return names


def find_names(wanted: Iterable[str], names: Sequence[str]) -> dict[str, str]:
    """Map each wanted name to the column that has it, exactly or else but for case and padding."""
    wanted, exact = list(wanted), set(names)
    found = {name: name for name in wanted if name in exact}
    if len(found) < len(wanted):
        spellings: dict[str, list[str]] = {}
        for name in exact.difference(found):
            spellings.setdefault(folded(name), []).append(name)
        for name in wanted:
            if name not in found and len(spellings.get(folded(name), ())) == 1:
                found[name] = spellings.pop(folded(name))[0]
    return found


def find_name(wanted: str, names: Sequence[str]) -> str:
    if found := find_names([wanted], names):
        return found[wanted]
    raise unknown_column(wanted, names)


def matching(pattern: str, names: Sequence[str]) -> list[str]:
    """The columns that a name or glob pattern stands for, with the repeats of a repeated name."""
    if name := find_names([pattern], names).get(pattern):
        return [other for other in names if name in (other, REPEAT_SUFFIX.sub("", other))]
    try:
        return [names[position] for position in match_columns([pattern], names)]
    except InputError:
        return []
