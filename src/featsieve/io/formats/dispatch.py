"""Hand a file to the reader of its format. Each is imported only when its format turns up."""

from collections.abc import Collection, Iterator

from featsieve.errors import InputError
from featsieve.io.formats.delimited import read_delimited
from featsieve.io.formats.signatures import Format
from featsieve.io.layout import Layout
from featsieve.io.opening import File
from featsieve.io.raw import Raw, from_frame

TEXT_FORMATS = (Format.DELIMITED, Format.ARFF, Format.SVMLIGHT, Format.SERIES_MATRIX)
OPTION_APPLIES_TO = {
    "sheet": (Format.WORKBOOK,),
    "header": (Format.DELIMITED, Format.WORKBOOK),
    "sep": (Format.DELIMITED,),
    "encoding": (*TEXT_FORMATS, Format.SPSS, Format.STATA, Format.SAS, Format.SAS_TRANSPORT),
}


def raw_batches(
    file: File, layout: Layout, expected: Collection[str], notes: list[str]
) -> Iterator[Raw]:
    """The file's rows, in one or more runs. `expected` are names that its columns should have."""
    _check_options(file, layout)
    match file.format:
        case Format.DELIMITED:
            yield from read_delimited(file, layout, expected, notes)
        case Format.WORKBOOK:
            from featsieve.io.formats.workbooks import read_workbook

            yield from read_workbook(file, layout, expected, notes)
        case Format.PARQUET | Format.FEATHER:
            from featsieve.io.formats.parquet import read_columnar

            only = expected if layout.seen and not (layout.transpose or layout.labels) else None
            yield from read_columnar(file, only, notes)
        case Format.MATLAB:
            from featsieve.io.formats.matlab import read_matlab

            yield from_frame(read_matlab(file, layout.transpose, notes), notes)
        case Format.SVMLIGHT:
            from featsieve.io.formats.matrices import read_svmlight

            yield read_svmlight(file, notes)
        case Format.ARFF:
            from featsieve.io.formats.arff import read_arff

            yield from read_arff(file, notes)
        case Format.SERIES_MATRIX:
            from featsieve.io.formats.series_matrix import read_series_matrix

            yield from read_series_matrix(file, layout, notes)
        case _:
            from featsieve.io.formats.statistical import read_statistical

            yield from read_statistical(file, layout, notes)


def _check_options(file: File, layout: Layout) -> None:
    for option, formats in OPTION_APPLIES_TO.items():
        names_member = option == "sheet" and file.is_archived
        if getattr(layout, option) is not None and file.format not in formats and not names_member:
            raise InputError(
                f"--{option} does not apply to {file.name}, whose format is "
                f"{file.format.value}. Leave it out."
            )
    if layout.names is not None and not layout.transpose:
        raise InputError("--names applies only with --transpose. Add that, or leave it out.")
    if layout.key is not None and layout.labels is None:
        raise InputError("--key applies only with --labels. Add that, or leave it out.")
