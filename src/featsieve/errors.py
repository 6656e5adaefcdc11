"""The one error that users are meant to see."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches


class InputError(ValueError):
    """Input that cannot be used. The message gives the cause and the remedy."""


def unknown_column(name: object, available: Iterable[object]) -> InputError:
    """Build the error for a name that is not a column, with the nearest names."""
    by_folded = {str(column).casefold(): column for column in available}
    nearest = get_close_matches(str(name).casefold(), by_folded, n=3)
    if nearest:
        return InputError(
            f"There is no column {name!r}. Did you mean {listed([by_folded[n] for n in nearest])}?"
        )
    return InputError(f"There is no column {name!r}. Use one of {listed([*by_folded.values()])}.")


def listed(items: Sequence[object], most: int = 6) -> str:
    """Quote the first few items for a message, and count the rest."""
    shown = ", ".join(repr(str(item)) for item in items[:most])
    return shown if len(items) <= most else f"{shown} and {len(items) - most:,} more"


def counted(count: int, noun: str) -> str:
    """Put a number before a noun that takes a plain plural."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def require_same_rows(first: str, first_rows: int, second: str, second_rows: int) -> None:
    if first_rows != second_rows:
        raise InputError(
            f"{first} has {counted(first_rows, 'row')} but {second} has {second_rows:,}. "
            "Give one value per row."
        )
