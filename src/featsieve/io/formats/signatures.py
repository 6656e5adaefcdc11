"""Tell a file's format from how it starts."""

import re
from enum import Enum


class Format(Enum):
    DELIMITED = "delimited text"
    WORKBOOK = "workbook"
    PARQUET = "Parquet"
    FEATHER = "Feather"
    MATLAB = "MATLAB"
    SPSS = "SPSS"
    SPSS_PORTABLE = "SPSS portable"
    STATA = "Stata"
    SAS = "SAS"
    SAS_TRANSPORT = "SAS transport"
    ARFF = "ARFF"
    SVMLIGHT = "svmlight"
    SERIES_MATRIX = "GEO series matrix"


# These are read with a row for each sample, or turned by their own reader.
ALREADY_TURNED = (Format.MATLAB, Format.SERIES_MATRIX)

BINARY = {
    rb"PK\x03\x04|\xd0\xcf\x11\xe0": Format.WORKBOOK,
    rb"PAR1\x15": Format.PARQUET,
    rb"ARROW1\0|\xff{4}..\0\0": Format.FEATHER,
    rb"MATLAB 5\.0 MAT": Format.MATLAB,
    rb"\$FL[23]@": Format.SPSS,
    rb".{40}ASCII SPSS PORT FILE": Format.SPSS_PORTABLE,
    rb"<stata_dta>|[\x66-\x73][\x01\x02]\x01": Format.STATA,
    rb"\0{12}\xc2\xea\x81\x60": Format.SAS,
    rb"HEADER RECORD\*{7}LIB": Format.SAS_TRANSPORT,
}
TEXT = {
    r"(\s*%.*\n)*+\s*@relation": Format.ARFF,
    r'\s*"?!Series_': Format.SERIES_MATRIX,
    (
        r"(\s*#.*\n|\s*[-+.\de]+[ \t]*\n)*+"
        r"\s*[-+.,\de]+([ \t]+qid:\d+)?([ \t]+\d+:[-+.\de]+)++\s*(#|$)"
    ): Format.SVMLIGHT,
}

# What we do not read, and the way to export it.
UNREAD_BINARY = {
    rb"MATLAB 7\.3 MAT": "is in MATLAB's 7.3 format. Save it with the flag '-v7'.",
    rb"(RD[XAB][23]\n)?(X\n\0\0\0[\2\3]|A\n[23]\n\d{6}\n)": (
        "is an R data file. Load it in R, and export the table with write.csv()."
    ),
    rb"\x89HDF\r\n": "is an HDF5 file. Export its table as Parquet or CSV.",
    rb"SQLite format 3\0|.{4}Standard (Jet|ACE) DB|.{8}DUCK\x40": (
        "is a database. Export one of its tables as CSV."
    ),
    rb"\x93NUMPY": "is a NumPy array. Export it with numpy.savetxt().",
    rb"\x80[\2-\5]": (
        "is a Python pickle, which can run code when it is opened. Export the table with "
        "to_parquet() or to_csv()."
    ),
    rb"FEA1.*\0": "is in the first version of Feather. Save it again, or export it as Parquet.",
    rb"ORC[\0-\x08\n\x11].*\0|Obj\x01": "is an ORC or Avro file. Export it as Parquet.",
    rb"\*\*COMPRESSED\*\*": "was made by SAS's PROC CPORT. Export it as sas7bdat or CSV.",
    rb"7z\xbc\xaf|Rar!\x1a|.{257}ustar[\0 ]": "is a 7z, RAR or tar archive. Unpack it first.",
    rb"%PDF-": "is a PDF document, not a table. Export its data as CSV or xlsx.",
}
UNREAD_TEXT = {
    r"\s*<[?!]?(xml|html|doctype|table)\b": (
        "is an HTML or XML document, not a table. Open it in a spreadsheet, and save it as CSV "
        "or xlsx."
    ),
    r'\s*(\[?\s*\{\s*"|\[\s*\[)': (
        "is JSON, not a table. Export it as CSV, for example with pandas.read_json() and to_csv()."
    ),
    r"\^(DATABASE|SERIES|DATASET) = ": "is a GEO SOFT file. Download the series matrix instead.",
    r"%%MatrixMarket": "is a Matrix Market file. Export it with its labels as svmlight or .mat.",
}


def match_bytes(start: bytes) -> Format | str | None:
    """The format, or else why it cannot be read, or None if the bytes do not tell."""
    known: dict[bytes, Format | str] = {**BINARY, **UNREAD_BINARY}
    return next((known[pattern] for pattern in known if re.match(pattern, start, re.S)), None)


def match_text(start: str) -> Format | str:
    known: dict[str, Format | str] = {**TEXT, **UNREAD_TEXT}
    found = (known[pattern] for pattern in known if re.match(pattern, start, re.I | re.M))
    return next(found, Format.DELIMITED)
