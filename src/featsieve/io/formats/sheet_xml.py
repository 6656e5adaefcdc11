"""What a sheet's XML says and calamine does not report."""

import re
import zipfile
from collections.abc import Iterator
from functools import reduce
from xml.etree import ElementTree

from featsieve.io.opening import File

# A cell's row and column, counted from 0.
Cell = tuple[int, int]

TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
NO_VALUE = re.compile(rb"f>\s*<(/(\w+:)?c>|(\w+:)?v ?/>|(\w+:)?v></)")
REFERENCE = re.compile(r"([A-Z]+)(\d+)")


def uncalculated_cells(file: File, sheet: str) -> dict[int, list[int]]:
    """By column, the rows of the formulas in an xlsx sheet that have no stored value.

    Programs that cannot calculate store nothing, or store zeros and ask Excel to do it on opening.
    """
    if not file.start.startswith(b"PK"):
        return {}
    with file.open() as stream, zipfile.ZipFile(stream) as archive:
        if "xl/workbook.xml" not in archive.namelist():
            return {}
        book = archive.read("xl/workbook.xml")
        content = archive.read(_part_of(archive, book, sheet))
    if b"f>" not in content:
        return {}
    is_pending = re.search(rb'fullCalcOnLoad="(1|true)"', book)
    if not is_pending and not NO_VALUE.search(content):
        return {}
    stored: dict[int, dict[int, str | None]] = {}
    for cell in ElementTree.fromstring(content).iterfind(".//{*}c[{*}f]"):
        if place := REFERENCE.fullmatch(cell.get("r", "")):
            j = reduce(lambda n, letter: 26 * n + ord(letter) - ord("@"), place[1], 0) - 1
            value = cell.findtext("{*}v")
            is_text = cell.get("t") == "inlineStr" or (cell.get("t") == "str" and value is not None)
            stored.setdefault(j, {})[int(place[2]) - 1] = "text" if is_text else value
    return {
        j: [i for i, value in values.items() if not value or (is_pending and are_zeros)]
        for j, values in stored.items()
        for are_zeros in [set(values.values()) == {"0"}]
    }


def _part_of(archive: zipfile.ZipFile, book: bytes, sheet: str) -> str:
    entries = ElementTree.fromstring(book).iterfind(".//{*}sheet")
    entry = next(entry for entry in entries if entry.get("name") == sheet)
    key = next(value for name, value in entry.items() if name.endswith("}id"))
    relations = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    target = next(own.get("Target", "") for own in relations if own.get("Id") == key)
    ending = target.removeprefix("/").lower()
    return next(name for name in archive.namelist() if name.lower() in (ending, f"xl/{ending}"))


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
