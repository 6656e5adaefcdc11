"""Give each of a file's columns a name of its own."""

from collections.abc import Sequence

from featsieve.data.numbers import PADDING
from featsieve.errors import listed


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
