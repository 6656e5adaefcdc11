"""Excel and OpenDocument workbooks."""

from collections.abc import Collection, Iterator

from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from featsieve.errors import InputError, listed
from featsieve.files.grid import as_columns, data_rows
from featsieve.files.header import HEAD_ROWS, find_header
from featsieve.files.layout import Layout
from featsieve.files.limits import check_shape
from featsieve.files.names import find_names, folded
from featsieve.files.numbers import Mark, has_doubtful_comma, shown_mark
from featsieve.files.opening import File, damage_reported
from featsieve.files.raw import Raw, Row, cell_text

BYTES_A_CELL = 150
TOP_ROWS = 20


def read_workbook(
    file: File, layout: Layout, expected: Collection[str], notes: list[str]
) -> Iterator[Raw]:
    with file.open() as stream, damage_reported(file, "workbook"):
        book = CalamineWorkbook.from_filelike(stream)
        if layout.sheet is None:
            rows = _likeliest_sheet(file, book, layout, expected, notes)
        else:
            name = _named_sheet(file, book.sheet_names, layout.sheet)
            rows = _rows(file, book, name, layout.decimal)
    above = layout.header if isinstance(layout.header, int) else 0
    header = find_header(rows[: above + HEAD_ROWS], layout, expected, notes)
    columns = as_columns(rows[header.start :], len(header.names), header.start + 1, notes)
    return data_rows([columns], header, notes)


def _named_sheet(file: File, names: list[str], wanted: str | int) -> str:
    if isinstance(wanted, str) and (found := find_names([wanted], names)):
        return found[wanted]
    if numbered := {str(i): name for i, name in enumerate(names, 1)}.get(str(wanted)):
        return numbered
    raise InputError(f"{file.name} has no sheet {wanted!r}. Use one of {listed(names)}.")


def _likeliest_sheet(
    file: File, book: CalamineWorkbook, layout: Layout, expected: Collection[str], notes: list[str]
) -> list[Row]:
    """The sheet whose headings hold most of the expected names, and among those the largest."""
    names = [
        sheet.name
        for sheet in book.sheets_metadata
        if sheet.typ == SheetTypeEnum.WorkSheet
        and sheet.visible == SheetVisibleEnum.Visible
        and sheet.name != layout.labels
    ]
    sheets = {name: rows for name in names if (rows := _rows(file, book, name, layout.decimal))}
    wanted = set(map(folded, expected))

    def merit(name: str) -> tuple[int, int]:
        rows = sheets[name]
        found = max(len(wanted.intersection(map(folded, row))) for row in rows[:TOP_ROWS])
        return found, len(rows) * len(rows[0])

    if len(sheets) < 2:
        return next(iter(sheets.values()), [])
    chosen = max(sheets, key=merit)
    others = [name for name in sheets if name != chosen]
    notes.append(f"Read the sheet {chosen!r}, not {listed(others)}; --sheet picks another.")
    return sheets[chosen]


def _rows(file: File, book: CalamineWorkbook, name: str, decimal: Mark | None) -> list[Row]:
    """A sheet as text, with its empty top rows, so that row numbers are the spreadsheet's."""
    sheet = book.get_sheet_by_name(name, load_merged_cells=False)
    if sheet.start is None:
        return []
    check_shape(file.name, sheet.start[0] + sheet.height, sheet.width, BYTES_A_CELL)
    values = sheet.to_python()
    texts = (v for row in values[:TOP_ROWS] for v in row if isinstance(v, str) and "," in v)
    # Stored numbers are spelled like those that were typed as text, so one reading fits both.
    spell = _with_comma if (decimal or shown_mark(texts)) == "," else cell_text
    rows: list[Row] = [[""] * sheet.width] * sheet.start[0]
    return rows + [list(map(spell, row)) for row in values]


def _with_comma(value: object) -> str:
    text = cell_text(value)
    if not isinstance(value, float):
        return text
    text = text.replace(".", ",")
    return f"{text}0" if has_doubtful_comma(text) else text
