"""What a sheet's XML says and calamine does not report."""

import zipfile
from collections.abc import Iterator
from xml.etree import ElementTree

from featsieve.files.opening import File

# A cell's row and column, counted from 0.
Cell = tuple[int, int]

TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


def merged_ranges_in_ods(file: File, sheet: str) -> Iterator[tuple[Cell, Cell]]:
    """The first and last cell of each range that is merged down rows."""
    with file.open() as stream, zipfile.ZipFile(stream) as archive:
        content = archive.read("content.xml")
    if b"number-rows-spanned" not in content:
        return
    tables = ElementTree.fromstring(content).iter(f"{TABLE}table")
    table = next(table for table in tables if table.get(f"{TABLE}name") == sheet)
    i = 0
    for row in table.iter(f"{TABLE}table-row"):
        j = 0
        for cell in row:
            if (height := int(cell.get(f"{TABLE}number-rows-spanned", 1))) > 1:
                yield (i, j), (i + height - 1, j)
            j += int(cell.get(f"{TABLE}number-columns-repeated", 1))
        i += int(row.get(f"{TABLE}number-rows-repeated", 1))
