"""How a file is to be read. Cheap to import, since the command line needs it to show help."""

from typing import Annotated, Literal

from msgspec import Meta, Struct


class Seen(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """What the training file was like, so that a later file is read the same way.

    A column that is in neither `text` nor `dates` holds numbers.
    """

    target: str | None = None
    # Each text column's spellings, where they are few enough to list.
    text: dict[str, tuple[str, ...]] = {}
    dates: tuple[str, ...] = ()
    # The words that were read as missing, in columns of numbers or dates.
    words: dict[str, tuple[str, ...]] = {}
    day_first: bool | None = None
    decimal: Literal[".", ","] | None = None
    # The number of columns, if the file had no header.
    width: int | None = None


class Layout(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """The reading options, which `read_table` describes. Those left at their default are guessed.

    `seen` is set on the layout that is saved with a selection.
    """

    sheet: str | int | None = None
    header: Annotated[int, Meta(ge=1)] | Literal["none"] | None = None
    transpose: bool = False
    names: str | None = None
    labels: str | None = None
    key: str | None = None
    ignore: tuple[str, ...] = ()
    sep: Annotated[str, Meta(min_length=1, max_length=1)] | None = None
    encoding: str | None = None
    decimal: Literal[".", ","] | None = None
    day_first: bool | None = None
    missing: tuple[str, ...] = ()
    not_missing: tuple[str, ...] = ()
    exact_labels: bool = False
    numeric: tuple[str, ...] = ()
    categorical: tuple[str, ...] = ()
    seen: Seen | None = None
