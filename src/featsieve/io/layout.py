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
    """The reading options. Whatever is left at its default is guessed from the file.

    Attributes:
        sheet: A workbook's sheet, by name or by number from 1; or the file inside a zip archive.
        header: The row that holds the column names, counted from 1, or "none".
        transpose: The file has a row for each feature and a column for each sample.
        names: With `transpose`, the column that names the features.
        labels: Another file, or another sheet of the workbook, that holds the target.
        key: The identifier on which `labels` is joined: a name, or "DATA_NAME=LABELS_NAME".
        ignore: Names or glob patterns of columns to leave out.
        sep: The separator of delimited text. A space stands for any run of spaces.
        encoding: The encoding of a text file.
        decimal: The decimal mark.
        day_first: Whether 01/02/2024 is in February.
        missing: More spellings of a missing value, such as "-999".
        not_missing: Spellings that are values, although they usually mean a missing value.
        exact_labels: Keep labels apart that differ only in case or punctuation.
        numeric: Columns to read as numbers, however many cells are something else.
        categorical: Columns in which a cell that is not a number is a value, never a slip.
        seen: Set on the layout that is saved with a selection.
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
